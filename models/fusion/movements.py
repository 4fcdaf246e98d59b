"""Random but plausible movements on an airfield, with their exact kinematics."""

import numpy as np

from models.jit import Floats

_TICK_S = 0.1


def _speeds(random: np.random.Generator, seconds: float) -> tuple[list[float], list[float]]:
    """The corners of a speed profile: perhaps a landing, some taxiing, perhaps a take-off."""
    times, speeds = [0.0], [random.uniform(0.0, 10.0)]

    def reach(speed: float, acceleration: float, hold: float) -> None:
        reached = times[-1] + abs(speed - speeds[-1]) / acceleration + _TICK_S
        times.extend([reached, reached + hold])
        speeds.extend([speed, speed])

    kind = random.choice(["arrival", "departure", "taxi", "vehicle"])
    if kind == "arrival":
        speeds[0] = random.uniform(40.0, 80.0)
        reach(speeds[0], 1.0, random.uniform(5.0, 25.0))
        reach(random.uniform(6.0, 15.0), random.uniform(1.2, 4.0), 5.0)
    while times[-1] < seconds:
        speed = 0.0 if random.random() < 0.2 else random.uniform(2.0, 14.0)
        hardest = 2.0 if kind == "vehicle" else 0.8
        reach(speed, random.uniform(0.15, hardest), random.uniform(3.0, 25.0))
    if kind == "departure":
        reach(random.choice([0.0, speeds[-1]]), 0.8, 8.0)
        reach(random.uniform(50.0, 90.0), random.uniform(1.4, 3.2), 10.0)
    return times, speeds


def movement(random: np.random.Generator, seconds: float = 90.0) -> Floats:
    """Rows of t, x, y, vx, vy, ax, ay, ten a second, for at least this long."""
    times, speeds = _speeds(random, seconds)
    t = np.arange(0.0, times[-1], _TICK_S)
    speed = np.interp(t, times, speeds)
    curvature, at = np.zeros_like(t), random.uniform(0.0, 30.0)
    while at < t[-1]:
        lasts = random.uniform(4.0, 16.0)
        curvature[(t > at) & (t < at + lasts)] = random.choice([-1, 1]) / random.uniform(25, 150)
        at += lasts + random.uniform(5.0, 45.0)
    hardest = np.interp(speed, [14.0, 25.0], [1.5, 0.0]) / np.maximum(speed, 0.1)
    rate = np.convolve(np.clip(curvature * speed, -hardest, hardest), np.ones(20) / 20, "same")
    velocity = speed * np.exp(1j * (random.uniform(0, 2 * np.pi) + np.cumsum(rate) * _TICK_S))
    position = (np.cumsum(velocity) - velocity / 2) * _TICK_S
    acceleration = np.gradient(velocity, _TICK_S)
    pairs = np.column_stack([position, velocity, acceleration])
    return np.column_stack([t, pairs.view(np.float64)])
