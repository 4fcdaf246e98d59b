"""Tunes a filter on the earlier half of the aircraft and on simulated movements.

`python -m benchmarks.motion.tune fhmm-imm imm` rewrites models/motion/weights/settings.json.
Every filter starts from the same guess and gets the same search.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from benchmarks.motion.data import AHEAD_S, Trial, cleaned, halves, simulated, trial
from models.jit import Floats
from models.motion.series import filter_reports
from models.motion.state import SETTINGS_FILE, engine_from

# Rows are standing, steady, accelerating and turning; see models.motion.state.
GUESS: dict[str, Any] = {
    "jerk": [
        [[1e-4] * 2] * 2,
        [[1e-3, 2e-3]] * 2,
        [[0.1, 1], [5e-3, 0.01]],
        [[0.02, 0.05], [0.1] * 2],
    ],
    "push": [
        [[0.05] * 2] * 2,
        [[0.02, 0.05], [0.01, 0.03]],
        [[0.05, 0.2], [0.02, 0.03]],
        [[0.05] * 2] * 2,
    ],
    "memory": [[[0.2] * 2] * 2, [[2, 2], [1, 1]], [[8, 30], [2, 2]], [[4, 6], [8, 12]]],
    "braking": [1, 1],
    "foresight": [[1, 1], [1, 1]],
    "onset": [1.5, 0.5, 0, 0.3],
    "fast": 15,
    "transitions": [[96, 1, 2.5, 0.5], [1, 93, 3, 3], [1, 4, 93, 2], [0.5, 5, 2.5, 92]],
    "tails": 5,
    "sigma": 2.5,
    "least_sigma": 1,
    "jitter": 0.2,
    "coarse_jitter": 0.3,
    "lateness": 1.5,
    "first_lateness": 4,
    "noise_rate": 0.04,
    "first_acceleration": 2,
    "emissions": [[5, 3, 2]] * 4,
    "residual_step": 1.5,
    "acceleration_step": 0.5,
    "transition_prior": 100,
    "emission_prior": 300,
    "forgetting": 100,
    "graded_jerk": [[1, 1]] * 3,
    "graded_memory": [[1, 1]] * 3,
    "graded_foresight": [[1, 1]] * 3,
}
NAMES = list(GUESS)
HELD = {
    "fhmm-imm": [],
    "paper": NAMES[NAMES.index("graded_jerk") :],  # only the Markov matrices adapt
    "imm": NAMES[NAMES.index("emissions") :],
    "fixed": ["noise_rate", "least_sigma", *NAMES[NAMES.index("emissions") :]],  # nor the noise
}
# Barcelona, Orly and their fresh starts; then simulated prediction, position and velocity.
WEIGHTS = [1.0, 1.0, 0.4, 0.3, 0.5, 0.4]
PULL = 0.04  # towards the guess, because there are few aircraft to tune on


def free_entries(name: str, held: list[str]) -> Any:
    """Which entries of a setting the search may change."""
    free = np.array((np.array(GUESS[name]) > 0) & (name not in held))
    if name in ("jerk", "push", "memory"):
        free[0] = False  # standing has no heading and no acceleration
    if name in ("jerk", "push"):
        free[1 if name == "jerk" else slice(2, None)] = False  # small beside the other noise
    if name == "transitions":
        np.fill_diagonal(free, False)
    return free


def settings_at(kind: str, steps: Floats) -> dict[str, Any]:
    """The guess, with each free entry multiplied by exp(step)."""
    settings: dict[str, Any] = {"adaptive": kind in ("fhmm-imm", "paper")}
    for name in NAMES:
        value, free = np.array(GUESS[name], float), free_entries(name, HELD[kind])
        value[free] *= np.exp(steps[: free.sum()])
        steps = steps[free.sum() :]
        if name in ("transitions", "emissions"):
            value /= value.sum(axis=1, keepdims=True)
        settings[name] = value.round(6).tolist()
    return settings | ({"noise_rate": 0.0} if kind == "fixed" else {})


def fresh_starts(aircraft: list[Floats]) -> list[Floats]:
    """Pieces that begin at speed, some on a stale report. Real tracks begin too seldom."""
    random, pieces = np.random.default_rng(0), []
    for reports in map(cleaned, aircraft):
        speeds = (
            np.hypot(*(reports[4:] - reports[:-4])[:, 1:].T) / (reports[4:] - reports[:-4])[:, 0]
        )
        for start in np.flatnonzero((speeds > 25.0) & (reports[4:, 0] < reports[:-4, 0] + 16.0))[
            ::3
        ]:
            piece = reports[start:][reports[start:, 0] < reports[start, 0] + 16.0]
            stale = random.integers(1, 3) * (random.random() < 0.2)
            pieces.append(np.vstack([np.r_[piece[stale, 0], piece[0, 1:]], piece[stale + 1 :]]))
    return pieces


def tune(kind: str, trials: list[Trial], iterations: int) -> dict[str, Any]:
    """Gauss-Newton on the real prediction errors and the simulated estimation errors."""
    reports, objects, truth = simulated(seed=0, count=24)
    settled = np.flatnonzero(objects == np.roll(objects, 8))

    def errors(settings: dict[str, Any]) -> list[Floats]:
        engine, misses = engine_from(settings), []
        for part in trials:
            out = filter_reports(part.reports, part.objects, engine, AHEAD_S)
            misses.append(out[part.scored, 6:] - part.later)
        out = filter_reports(reports, objects, engine, AHEAD_S)[settled]
        miss = out[:, :4] - truth[settled, :4]
        misses.append(out[:, 6:] - truth[settled, 6:])
        # The fourth power weighs the lag at the start of a roll, which delays an alarm.
        return [*misses, miss[:, :2], miss[:, 2:] * np.hypot(*miss[:, 2:].T)[:, None]]

    size = sum(free_entries(name, HELD[kind]).sum() for name in NAMES)
    first = errors(settings_at("imm", np.zeros(1000)))
    weights = WEIGHTS
    scales = np.sqrt(weights) / [np.linalg.norm(miss) for miss in first]

    def residuals(steps: Floats) -> Floats:
        misses = zip(errors(settings_at(kind, steps)), scales, strict=True)
        return np.concatenate([*(miss.ravel() * scale for miss, scale in misses), PULL * steps])

    def slopes(steps: Floats) -> Floats:
        here = residuals(steps)  # a wide step, because gates make the errors rough
        return np.array([(residuals(steps + 0.05 * unit) - here) / 0.05 for unit in np.eye(size)]).T

    best = least_squares(residuals, np.zeros(size), slopes, max_nfev=iterations)
    return settings_at(kind, best.x)


def main() -> None:
    """Tune the named filters, and store their settings."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="+", choices=HELD)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--iterations", type=int, default=12)
    arguments = parser.parse_args()
    stored = json.loads(SETTINGS_FILE.read_text(encoding="utf-8"))
    barcelona, orly = (halves(arguments.data, airport)[0] for airport in ("Barcelona", "Orly"))
    trials = [trial(aircraft) for aircraft in (barcelona, orly, fresh_starts(barcelona + orly))]
    for kind in arguments.filters:
        stored[kind] = tune(kind, trials, arguments.iterations)
    lines = json.dumps(stored).replace(', "', ',\n "')
    SETTINGS_FILE.write_text(lines + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
