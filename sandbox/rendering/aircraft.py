"""Aircraft models. Proportions and liveries vary with the random generator."""

import numpy as np

from sandbox.rendering.solids import GLASS, TYRE, Colour, Mesh, aerofoil, block, joined, tube, wheel

METAL = (150.0, 150.0, 150.0)


def _livery(rng: np.random.Generator) -> tuple[Colour, Colour]:
    accent = rng.uniform(10, 240, 3)
    body = rng.uniform(225, 255) + rng.uniform(-5, 0, 3) if rng.random() < 0.8 else accent[::-1]
    return body, accent


def _fuselage(
    length: float, radius: float, axis: float, colours: tuple[Colour, Colour], tail_share: float
) -> Mesh:
    """A rounded nose with a windscreen, a cabin, and an upswept tail cone."""
    nose = np.array([0, 0.08, 0.3, 0.6, 0.9, 1.2, 1.5, 2.0, 2.8]) * radius
    back = np.append(nose, np.array([1 - tail_share, 1 - tail_share / 2, 1]) * length)
    girth = np.array([0.03, 0.2, 0.4, 0.55, 0.66, 0.8, 0.88, 0.96, 1, 1, 0.66, 0.16])
    lift = np.where(back < length / 2, -0.35, 0.6) * (1 - girth)
    body = tube(length / 2 - back, girth * radius, axis + lift * radius, colours[0], 16)
    x, _, z = body.corners.mean(1).T
    from_nose, above = (length / 2 - x) / radius, (z - axis) / radius
    return body.painted((from_nose > 0.9) & (from_nose < 1.2) & (above > 0.15), GLASS).painted(
        above < -0.55, colours[1]
    )


def _undercarriage(nose_x: float, main_x: float, track: float, height: float, tyre: float) -> Mesh:
    legs = []
    for x, y, radius in ((nose_x, 0.0, 0.7 * tyre), (main_x, track, tyre)):
        legs += [block((x, y, height / 2), (0.4 * tyre, 0.4 * tyre, height - tyre), METAL)]
        legs += [wheel(x, y + side * 0.6 * radius, radius) for side in (-1, 1)]
    return joined(*legs).paired()


def _empennage(x: float, z: float, size: float, high: bool, paint: tuple[Colour, Colour]) -> Mesh:
    tip = (x - 0.75 * size, 0, z + 1.1 * size)
    fin = aerofoil([(x, 0, z), tip], [0.95 * size, 0.35 * size], paint[1], fin=True)
    root = np.array(tip if high else (x - 0.3 * size, 0, z))
    edge = [root, root + np.array([-0.45, 0.95, 0.08]) * size]
    return joined(fin, aerofoil(edge, [0.55 * size, 0.2 * size], paint[0]).paired())


def _propeller(hub: tuple[float, float, float], radius: float) -> Mesh:
    blades = [(0.05, 2 * radius, 0.15 * radius), (0.05, 0.15 * radius, 2 * radius)]
    return joined(*(block(hub, blade, TYRE) for blade in blades))


def jet(rng: np.random.Generator, length: float) -> Mesh:
    """An airliner, or a business jet with its engines at the tail."""
    body, accent = _livery(rng)
    radius = length * rng.uniform(0.046, 0.06)
    rear_engined = rng.random() < (0.8 if length < 25 else 0.12)
    axis = radius * (1.6 if rear_engined else 1.95)
    belly = (body, body, accent, METAL)[rng.integers(4)]
    span, root = length * rng.uniform(0.43, 0.52), np.array([0.13 * length, 0, axis - radius / 2])
    rake = np.array([-rng.uniform(0.4, 0.6), 1, rng.uniform(0.07, 0.15)]) * span
    edge = [root, root + 0.35 * rake, root + rake]
    wing_paint = np.full(3, rng.uniform(150, 245))
    wing = aerofoil(edge, np.array([0.2, 0.11, 0.035]) * length, wing_paint)
    winglet_tip = edge[2] + np.array([-0.03, 0.01, rng.uniform(0.005, 0.06)]) * length
    winglet = aerofoil([edge[2], winglet_tip], [0.035 * length, 0.012 * length], accent, fin=True)
    size = radius * rng.uniform(0.48, 0.66)
    stations, girth = np.array([0, -0.5, -2.2, -3.8]) * size, np.array([0.88, 1, 1, 0.45]) * size
    engine = joined(
        tube(stations, girth, 0, (body, accent)[rng.integers(2)]),
        tube([0.03, 0], 0.76 * size, 0, TYRE),
    )
    mounts = [root + share * rake + (2.2 * size, 0, -size) for share in (0.33, 0.62)]
    mounts = mounts[: 1 + (length > 55 and rng.random() < 0.5)]
    if rear_engined:
        mounts = [np.array([-0.2 * length, radius + size, axis + 0.3 * radius])]
    windows = [
        block(
            (x, 0.95 * radius, axis + 0.27 * radius), np.array([1.4, 0.6, 1.8]) * radius / 9, GLASS
        )
        for x in np.arange(-0.2 * length, length / 2 - 3 * radius, 0.42 * radius)
    ]
    titles = [
        block((x, 0.8 * radius, axis + 0.58 * radius), np.array([3, 1, 2.5]) * radius / 9, accent)
        for x in length / 2 - radius * (3.5 + 0.5 * np.arange(rng.integers(9)))
    ]
    side = joined(wing, winglet, *(engine.moved(mount) for mount in mounts), *windows, *titles)
    return joined(
        _fuselage(length, radius, axis, (body, belly), 0.28),
        side.paired(),
        _empennage(-0.3 * length, axis + radius / 2, 0.17 * length, rear_engined, (body, accent)),
        _undercarriage(0.37 * length, -0.04 * length, 1.7 * radius, axis, 0.3 * radius),
    )


def propeller_aircraft(rng: np.random.Generator, length: float) -> Mesh:
    """A light single, or from 11 m a twin."""
    body, accent = _livery(rng)
    twin = length >= 11
    radius = length * (0.055 if twin else 0.08)
    axis = 1.8 * radius
    z = axis + radius * (0.9 if rng.random() < 0.6 else -0.6)
    span = length * (0.52 if twin else 0.66)
    edge = [(0.2 * length, 0, z), (0.18 * length, span, z + 0.04 * span)]
    parts = [aerofoil(edge, np.array([0.11, 0.07] if twin else [0.19, 0.14]) * length, body)]
    if twin:
        stations = np.array([0.3, 0.27, 0.15, 0.05]) * length
        nacelle = tube(stations, np.array([0.1, 0.4, 0.5, 0.15]) * radius, z, body)
        parts += [nacelle.moved((0, 0.3 * span, 0))]
    hub = (0.29 * length, 0.3 * span, z) if twin else (0.49 * length, 0, axis - 0.3 * radius)
    parts += [_propeller(hub, 1.2 * radius)]
    cabin = block((0.2 * length, 0, axis + 0.4 * radius), np.array([2.4, 1.9, 0.5]) * radius, GLASS)
    return joined(
        _fuselage(length, radius, axis, (body, accent), 0.3 if twin else 0.6),
        joined(*parts, cabin).paired(),
        _empennage(-0.31 * length, axis + radius / 2, 0.17 * length, twin, (body, accent)),
        _undercarriage(0.36 * length, 0.06 * length, 1.7 * radius, axis, 0.33 * radius),
    )


def helicopter(rng: np.random.Generator, length: float) -> Mesh:
    """A pod and boom on skids."""
    body, accent = _livery(rng)
    stations = np.array([0.36, 0.33, 0.25, 0.16, 0, -0.1, -0.5]) * length
    girth = np.array([0.01, 0.05, 0.085, 0.095, 0.09, 0.035, 0.012]) * length
    heights = np.array([0.11, 0.115, 0.13, 0.135, 0.14, 0.17, 0.19]) * length
    pod = tube(stations, girth, heights, accent)
    x, _, z = pod.corners.mean(1).T / length
    blade = block((0, 0, 0), np.array([0.85, 0.025, 0.004]) * length, TYRE)
    rotor = [
        blade.moved((0.08 * length, 0, 0.29 * length), [[c, -s, 0], [s, c, 0], [0, 0, 1]])
        for angle in rng.uniform(0, np.pi) + np.array([0, np.pi / 2])
        for c, s in [(np.cos(angle), np.sin(angle))]
    ]
    skid = block(np.array([0.12, 0.09, 0.006]) * length, np.array([30, 1, 1]) * length / 90, TYRE)
    mast = block(
        np.array([0.08, 0, 0.25]) * length, np.array([0.2, 0.06, 0.08]) * length, body, 0.1
    )
    return joined(
        pod.painted((x > 0.17) & (z > 0.12), GLASS),
        _empennage(-0.42 * length, 0.19 * length, 0.08 * length, False, (body, body)),
        skid.paired(),
        mast,
        *rotor,
    )
