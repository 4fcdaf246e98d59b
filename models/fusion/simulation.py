"""Simulated sensors, each with its own random offset, lag, noise, dropouts and jumps."""

from collections.abc import Sequence

import numpy as np
from scipy.signal import lfilter

from airfield.surveillance import Sensor
from models.fusion.features import SENSORS
from models.fusion.movements import movement
from models.fusion.series import REPORT
from models.jit import Floats, Records

# Seconds between reports; the most noise and offset, in metres; the longest lag, in seconds.
_KINDS = {
    Sensor.ADSB: ((0.5, 0.5, 0.5, 1.0, 1.0, 5.0), 4.0, 6.0, 1.0),
    Sensor.SMR: ((1.0,), 6.0, 14.0, 0.4),
    Sensor.MLAT: ((1.0,), 6.0, 5.0, 0.3),
    Sensor.CAMERA: ((0.1, 0.2, 0.5), 3.0, 18.0, 0.2),
}


def _noise(random: np.random.Generator, count: int) -> Floats:
    return random.normal(size=2 * count).view(complex)


def _spells(random: np.random.Generator, t: Floats, every: float, longest: float) -> list[slice]:
    starts = random.uniform(0.0, t[-1], random.poisson(t[-1] / every))
    ends = starts + random.uniform(0.0, longest, len(starts))
    return [slice(*np.searchsorted(t, span)) for span in zip(starts, ends, strict=True)]


def _position(truth: Floats, t: Floats, column: int = 1) -> Floats:
    return np.interp(t, truth[:, 0], truth[:, column] + 1j * truth[:, column + 1])


def _sense(random: np.random.Generator, truth: Floats, kind: Sensor, lag: float) -> Records:
    intervals, noise, offset, _ = _KINDS[kind]
    interval = random.choice(intervals)
    t = np.arange(random.uniform(1.0, 2.0), truth[-1, 0], interval)
    jitter = random.normal(0.0, random.uniform(0.0, 0.5) ** 2, len(t)) * (kind is Sensor.ADSB)
    seen = _position(truth, t - lag + jitter)
    course = np.exp(1j * np.angle(_position(truth, t, 3)))
    kept = np.exp(-interval / random.uniform(5.0, 40.0))
    wander = lfilter([np.sqrt(1.0 - kept**2)], [1.0, -kept], _noise(random, len(t)))
    fixed, on_body = _noise(random, 2)
    seen += random.uniform(0.0, offset) * (fixed + on_body * course + wander) / np.sqrt(3.0)
    seen += random.uniform(0.1, 1.0) * noise * _noise(random, len(t))
    for spell in _spells(random, t, random.choice([40.0, 400.0]), 3.0):
        seen[spell] += 10.0 ** random.uniform(1.0, 3.0) * _noise(random, 1)
    heard = random.random(len(t)) > random.uniform(0.0, 0.5) ** 2
    for spell in _spells(random, t, 100.0, 30.0):
        heard[spell] = False
    reports = np.zeros(len(t), REPORT)
    reports["t"], reports["x"], reports["y"] = t, seen.real, seen.imag
    return reports[heard]


def simulate(
    seed: int, count: int, kinds: Sequence[Sensor] = tuple(Sensor)
) -> tuple[Records, Floats]:
    """REPORT rows of `count` objects, and the true x, y at each."""
    random = np.random.default_rng(seed)
    tables, truths = [], []
    for number in range(count):
        truth = movement(random)
        chosen = [Sensor(kind) for kind in random.choice(kinds, random.choice([1, 2, 2, 3, 3, 4]))]
        lags = np.array([random.uniform(0.0, _KINDS[kind][3]) for kind in chosen])
        # A lag that all sources share cannot be seen, and guessing one would bias a good sensor.
        for source, (kind, lag) in enumerate(zip(chosen, lags - lags.min(), strict=True)):
            reports = _sense(random, truth, kind, lag)
            reports["object"], reports["source"] = number, source * SENSORS + kind
            tables.append(reports)
            truths.append(_position(truth, reports["t"]))
    return np.concatenate(tables), np.concatenate(truths)[:, None].view(np.float64)
