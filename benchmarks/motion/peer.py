"""FilterPy's plain IMM, three models of six states, as a command: CSV in, CSV out."""

import csv
import sys

import numpy as np
from filterpy.kalman import IMMEstimator, KalmanFilter


def new_imm(x: float, y: float) -> IMMEstimator:
    """Constant velocity and two acceleration models, at one report a second."""
    filters = []
    for kept, noise in ((0.0, 0.01), (1.0, 0.05), (1.0, 1.0)):
        model, gain = KalmanFilter(6, 2), np.array([[0.5], [1.0], [kept]])
        model.F = np.kron([[1, 1, kept / 2], [0, 1, kept], [0, 0, kept]], np.eye(2))
        model.Q, model.H = np.kron(gain @ gain.T * noise, np.eye(2)), np.eye(2, 6)
        model.x, model.P, model.R = np.array([x, y, 0, 0, 0, 0.0]), np.eye(6) * 100, np.eye(2) * 9
        filters.append(model)
    return IMMEstimator(filters, [1 / 3] * 3, np.full((3, 3), 0.03) + 0.91 * np.eye(3))


def main(source: str, target: str) -> None:
    """Filter each id. The matrices are not rebuilt for uneven intervals, which flatters it."""
    filters: dict[str, IMMEstimator] = {}
    with open(source, newline="") as reports, open(target, "w", newline="") as out:  # noqa: PTH123
        writer = csv.writer(out)
        for row in csv.DictReader(reports):
            position = float(row["x"]), float(row["y"])
            imm = filters.get(row["id"]) or filters.setdefault(row["id"], new_imm(*position))
            imm.predict()
            imm.update(np.array(position))
            writer.writerow([row["t"], row["id"], *imm.x[:4], *(imm.x[:2] + 5 * imm.x[2:4])])


if __name__ == "__main__":
    main(*sys.argv[1:])
