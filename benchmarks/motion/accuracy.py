"""Prediction and estimation errors, on the aircraft that tuning did not see."""

from pathlib import Path

import numpy as np

from benchmarks.motion.data import AHEAD_S, Trial, halves, simulated, trial
from models.jit import Floats, Integers
from models.motion.series import filter_reports
from models.motion.state import new_engine

FILTERS = ("fixed", "imm", "paper", "fhmm-imm")


def print_predictions(data: Path) -> None:
    """RMSE 5 s ahead, in metres and as a share of plain extrapolation's."""
    for airport in ("Barcelona", "Orly"):
        for name, aircraft in zip(("tuning", "test"), halves(data, airport), strict=True):
            part = trial(aircraft)
            plain = part.rmse(part.extrapolated)
            line = f"{airport}, {name} ({len(aircraft)} aircraft): extrapolation {plain:.2f} m"
            for kind in FILTERS:
                out = filter_reports(part.reports, part.objects, new_engine(kind), AHEAD_S)
                error = part.rmse(out[part.scored, 6:])
                line += f", {kind} {error:.2f} ({error / plain:.3f})"
            print(line)


def hindsight(part: Trial) -> Floats:
    """For each scored row, x to ay from a parabola through the other reports within 5 s."""
    states = []
    for row in part.scored:
        near = np.arange(max(row - 15, 0), min(row + 16, len(part.reports)))
        dt = part.reports[near, 0] - part.reports[row, 0]
        kept = (part.objects[near] == part.objects[row]) & (np.abs(dt) <= 5.0) & (near != row)
        if kept.sum() < 5 or dt[kept].min() > 0 or dt[kept].max() < 0:
            states.append(np.full(6, np.nan))
            continue
        terms = np.polynomial.polynomial.polyfit(dt[kept], part.reports[near[kept], 1:], 2)
        states.append((terms * [[1], [1], [2]]).ravel())
    return np.array(states)


def _print_table(reports: Floats, objects: Integers, rows: Integers, truth: Floats) -> None:
    figures = {}
    for kind in FILTERS:
        miss = filter_reports(reports, objects, new_engine(kind), 0.0)[rows, :6] - truth
        errors = np.linalg.norm(miss[np.isfinite(truth[:, 0])].reshape(-1, 3, 2), axis=2)
        rmse = np.sqrt(np.mean(errors**2, axis=0))
        figures[kind] = np.array([rmse, errors.mean(0), errors.std(0), errors.max(0)]).T
    for quantity, name in enumerate(("position", "velocity", "acceleration")):
        for kind in FILTERS:
            values = figures[kind][quantity]
            gains = " ".join(f"{gain:+7.1%}" for gain in 1 - values / figures["imm"][quantity])
            print(f"  {name:13}{kind:9}", *(f"{value:7.2f}" for value in values), " gain", gains)


def print_paper_table(data: Path) -> None:
    """The paper's table: RMSE, mean, deviation and peak."""
    print("Simulated, against the truth: RMSE, mean, deviation, peak")
    reports, objects, truth = simulated(seed=1, count=200)
    settled = np.flatnonzero(objects == np.roll(objects, 8))
    _print_table(reports, objects, settled, truth[settled, :6])
    print("Barcelona and Orly, against a fit in hindsight")
    part = trial(halves(data, "Barcelona")[1] + halves(data, "Orly")[1])
    _print_table(part.reports, part.objects, part.scored, hindsight(part))
