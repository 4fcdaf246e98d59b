"""Crossing and close targets under a radar, and the score of a filter on them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment

from models.extent.sensors import radar_points

SCANS = 40  # a second apart
POINTS, DETECTION = 30, 0.95
RANGE_SIGMA, BEARING_SIGMA = 1.0, np.radians(0.15)
FIELD, CLUTTER = 500.0, 1e-4  # the side of the ground in view; points per square metre
SHAPES = np.array([[38, 35], [25, 26], [45, 34], [30, 22], [16, 8], [12, 5]], float)
SCENES = ("crossing", "passing", "following")


class Scan(NamedTuple):
    """`truth` has a row of x, y, heading, length and width for each target that is there."""

    t: float
    points: np.ndarray
    truth: np.ndarray


def _path(rng, speed, turns):
    """Places and headings, a tenth of a second apart, which reach the origin half way."""
    t = np.arange(-100, 10 * SCANS + 100) / 10
    speeds = speed * (1 + 0.25 * np.sin(t / rng.uniform(4, 8) + rng.uniform(0, 7)))
    starts = rng.uniform(5, SCANS - 10)
    headings = np.cumsum(turns * ((t > starts) & (t < starts + 10))) / 10
    middle = len(t) // 2
    headings -= headings[middle]
    places = np.cumsum(speeds * np.exp(1j * headings)) / 10
    return places - places[middle], headings


def _layout(name, rng):
    """Each target's places, headings, shape and lifetime."""
    shapes = SHAPES[rng.permutation(len(SHAPES))[:3]] * rng.uniform(0.9, 1.1, (3, 1))
    turn = rng.choice([-1, 1]) * rng.uniform(0.03, 0.12)
    lead = _path(rng, rng.uniform(5, 8), turn)
    paths = [lead]
    if name == "crossing":
        for angle in (rng.uniform(0.8, 1.6), rng.uniform(2.0, 2.8)):
            places, headings = _path(rng, rng.uniform(5, 8), rng.uniform(-0.08, 0.08))
            paths.append((places * np.exp(1j * angle) + rng.normal(0, 8), headings + angle))
    elif name == "passing":
        for side, shape in zip((1, -1), shapes[1:], strict=True):
            apart = (shapes[0, 1] + shape[1]) / 2 + rng.uniform(2, 6)
            ahead = np.linspace(-1, 1, len(lead[0])) * side * rng.uniform(90, 130)
            places = lead[0] + (ahead + 1j * side * apart) * np.exp(1j * lead[1])
            paths.append((places, np.angle(np.gradient(places))))
    else:
        # They close up behind the leader, to a tow bar's length.
        run = np.cumsum(np.abs(np.diff(lead[0], prepend=lead[0][0])))
        closing, behind = 25 * np.clip(np.linspace(2, -2, len(run)), 0, 1), 0
        for ahead, shape in pairwise(shapes):
            behind = behind + (ahead[0] + shape[0]) / 2 + rng.uniform(3, 6) + closing
            late = np.minimum(run - behind, 0) * np.exp(1j * lead[1][0])
            places = np.interp(run - behind, run, lead[0]) + late
            paths.append((places, np.interp(run - behind, run, lead[1])))
    lives = [(0, SCANS), (rng.integers(0, 8), SCANS), (0, SCANS - rng.integers(0, 8))]
    turned = np.exp(1j * rng.uniform(0, 7))
    return [
        (places[100::10] * turned, headings[100::10] + np.angle(turned), shape, life)
        for (places, headings), shape, life in zip(paths, shapes, lives, strict=True)
    ]


def measure(truth, radar, rng, field=FIELD):
    """Returns from all over each ellipse, with noise in range and bearing, and clutter."""
    false = rng.uniform(-field / 2, field / 2, (rng.poisson(CLUTTER * field**2), 2))
    places = [false @ [1, 1j]]
    for x, y, heading, length, width in truth:
        count = rng.poisson(POINTS) * (rng.random() < DETECTION)
        disc = np.sqrt(rng.random(count)) * np.exp(2j * np.pi * rng.random(count))
        own = (disc.real * length + 1j * disc.imag * width) / 2
        places.append(x + 1j * y + own * np.exp(1j * heading))
    rays = rng.permutation(np.concatenate(places)) - complex(*radar)
    ranges = np.abs(rays) + rng.normal(0, RANGE_SIGMA, len(rays))
    seen = ranges * np.exp(1j * (np.angle(rays) + rng.normal(0, BEARING_SIGMA, len(rays))))
    places = np.column_stack([seen.real, seen.imag]) + radar
    return radar_points(places, radar, RANGE_SIGMA, BEARING_SIGMA)


def scene(name, seed):
    """Three targets, of which one comes late and one leaves early."""
    rng = np.random.default_rng([seed, SCENES.index(name)])
    targets, radar, scans = _layout(name, rng), (0.0, -rng.uniform(400, 700)), []
    for t in range(SCANS):
        truth = [
            (places[t].real, places[t].imag, headings[t], *shape)
            for places, headings, shape, (born, dies) in targets
            if born <= t < dies
        ]
        scans.append(Scan(float(t), measure(truth, radar, rng), np.array(truth)))
    return scans


def ellipses(rows):
    x, y, heading, length, width = np.reshape(rows, (-1, 5)).T[..., None]
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    rim = (np.cos(angles) * length + 1j * np.sin(angles) * width) / 2 * np.exp(1j * heading)
    return shapely.polygons(np.stack([x + rim.real, y + rim.imag], -1))


def jaccard_distances(truth, found):
    """One for each pair of the best matching, and a 1 for each target missed or made up."""
    first, second = ellipses(truth)[:, None], ellipses(found)
    shared = shapely.area(shapely.intersection(first, second))
    distances = 1 - shared / (shapely.area(first) + shapely.area(second) - shared)
    paired = distances[linear_sum_assignment(distances)]
    return np.pad(paired, (0, max(distances.shape) - len(paired)), constant_values=1.0)


def score(new_filter, scenes):
    """Every Jaccard distance. A filter takes points and a time, and returns rows like the truth."""
    distances = []
    for scans in scenes:
        update = new_filter()
        distances += [jaccard_distances(s.truth, update(s.points.copy(), s.t)) for s in scans]
    return np.concatenate(distances)
