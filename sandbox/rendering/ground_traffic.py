"""Models of vehicles, people, and the airfield furniture that must not be mistaken for them."""

import numpy as np

from sandbox.rendering.solids import GLASS, TYRE, Mesh, block, joined, tube, wheel

VEHICLE_PAINTS = ((240, 240, 240), (20, 200, 245), (30, 30, 200), (20, 120, 240), (70, 65, 60))
CLOTHES = ((40, 240, 200), (20, 110, 250), (70, 40, 25), (35, 35, 35), (200, 200, 200))
UPRIGHT = [[0, 0, -1], [0, 1, 0], [1, 0, 0]]


def vehicle(rng: np.random.Generator, length: float) -> Mesh:
    """A car, van, pickup or tug; from 6.5 m a lorry, tanker or bus."""
    paint = np.array(VEHICLE_PAINTS[rng.integers(len(VEHICLE_PAINTS))]) + rng.uniform(-15, 15, 3)
    heavy = length >= 6.5
    width, tyre = (2.5, 0.55) if heavy else (1.9, 0.37)
    waist = rng.uniform(1.6, 2) if heavy else rng.uniform(0.9, 1.15)
    floor, glazing = 0.7 * tyre, rng.uniform(0.5, 0.8)
    cab = length * (rng.choice([0.25, 0.25, 1]) if heavy else rng.choice([0.35, 0.55, 0.75]))
    cab_x = (length - cab) / 2 - (0 if heavy else 0.22 * length)
    taper = 0.93 if heavy else 0.7
    parts = [
        block((0, 0, (waist + floor) / 2), (length, width, waist - floor), paint, 0.97),
        block((cab_x, 0, waist + glazing / 2), (cab * 0.97, width * 0.96, glazing), GLASS, taper),
        block((cab_x, 0, waist + glazing), (cab * taper, width * 0.92, 0.12), paint),
        block((cab_x, 0, waist + glazing / 2), (0.16, width * 0.97, glazing), paint),
        block((cab_x, 0, waist + glazing + 0.12), (0.25, 0.9, 0.14), (0, 150, 255)),
        block((0, 0, floor + 0.1), (length * 1.02, width * 0.95, 0.22), TYRE),
    ]
    for x, lamp in ((length / 2, (235, 245, 250)), (-length / 2, (20, 20, 170))):
        parts += [block((x, 0.36 * width, 0.75 * waist), (0.1, 0.35, 0.16), lamp).paired()]
        parts += [wheel(0.63 * x, 0.46 * width, tyre).paired()]
    if cab < 0.3 * length:
        load = block((-0.13 * length, 0, waist + 0.6), (0.72 * length, width, 1.5), paint * 0.95)
        tank = tube([-0.49 * length, 0.22 * length], 1.1, waist + 0.5, (225, 225, 225))
        parts += [load if rng.random() < 0.7 else tank]
    return joined(*parts)


def person(rng: np.random.Generator, height: float) -> Mesh:
    """Someone in working clothes, standing or in mid-stride."""
    coat, trousers = (np.array(CLOTHES[i], float) for i in rng.integers(len(CLOTHES), size=2))
    face = np.array([0.6, 0.72, 1]) * rng.uniform(90, 230)
    trunk = tube([0.85, 1.1, 1.4, 1.5], [0.18, 0.18, 0.21, 0.08], 0, coat, 8)
    head = tube([1.5, 1.58, 1.68], [0.06, 0.1, 0.11], 0, face, 8)
    hair = tube([1.68, 1.76, 1.8], [0.115, 0.09, 0.02], 0, face * rng.uniform(0.1, 0.5), 8)
    parts = [joined(trunk, head, hair).moved((0, 0, 0), UPRIGHT)]
    stride = rng.uniform(0, 0.35)
    for side in (-1, 1):
        leg = tube([0, 0.92], [0.07, 0.105], [side * stride, 0], trousers, 6)
        arm = tube([0.8, 1.44], [0.045, 0.07], [-side * stride, 0], coat, 6)
        parts += [leg.moved((0, 0.11 * side, 0), UPRIGHT), arm.moved((0, 0.26 * side, 0), UPRIGHT)]
    return joined(*parts).moved((0, 0, 0), np.eye(3) * height / 1.8)


def furniture(rng: np.random.Generator) -> Mesh:
    """A sign, mast, cone, shed, tree or boarding bridge."""
    grey = rng.uniform(70, 220) + rng.uniform(-12, 12, 3)
    kind = rng.integers(6)
    if kind == 0:
        face = ((25, 25, 200), (20, 200, 240))[rng.integers(2)]
        legend = [block((0, y, 0.9), (0.3, 0.25, 0.5), grey) for y in (-0.7, -0.2, 0.6)]
        return joined(block((0, 0, 0.9), (0.25, rng.uniform(2, 4), 1), face), *legend)
    if kind == 1:
        top = rng.uniform(2, 20)
        return joined(block((0, 0, top / 2), (0.3, 0.3, top), grey), block((0, 0, top), 0.8, grey))
    if kind == 2:
        return tube([0, 0.9], [0.3, 0.03], 0, (20, 100, 250), 6).moved((0, 0, 0), UPRIGHT)
    if kind == 3:
        size = rng.uniform((5, 5, 3), (40, 20, 10))
        door = block((0, 0, 0.3 * size[2]), size * (0.6, 1.01, 0.6), grey * 0.5)
        roof = block((0, 0, 1.1 * size[2]), size * (1, 1, 0.2), grey * 0.7, 0.1)
        return joined(block((0, 0, size[2] / 2), size, grey), door, roof)
    if kind == 4:
        crown = tube(
            [0, 2, 2.2, 4, 7, 9], [0.3, 0.3, 2, 3, 2.2, 0.2], 0, grey * (0.2, 0.45, 0.25), 7
        )
        return crown.moved((0, 0, 0), UPRIGHT)
    reach = rng.uniform(12, 28)
    legs = [block((x * reach, 0, 1.7), (0.7, 1.5, 3.4), grey * 0.6) for x in (-0.45, 0.3)]
    glazing = block((0, 0, 5), (reach * 0.7, 2.7, 1.2), grey * 0.55)
    return joined(block((0, 0, 4.8), (reach, 2.6, 2.8), grey), glazing, *legs)
