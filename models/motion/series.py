"""The filter over a table of reports."""

import math

import numba
import numpy as np

from models.motion.dynamics import forecast
from models.motion.jit import Floats, Integers, Records, array_of, entry
from models.motion.reports import begin, observe, open_stream
from models.motion.state import ENGINE, FILTER, STREAM

COLUMNS = ("x", "y", "vx", "vy", "ax", "ay", "x_ahead", "y_ahead")


@entry(
    array_of(float, 2),
    array_of(np.int64),
    array_of(np.int64),
    numba.float64,
    array_of(ENGINE),
    array_of(FILTER),
    array_of(STREAM),
    array_of(float, 2),
)
def _run(
    reports: Floats,
    objects: Integers,
    order: Integers,
    ahead: float,
    engines: Records,
    tracks: Records,
    streams: Records,
    out: Floats,
) -> None:
    engine, track, stream = engines[0], tracks[0], streams[0]
    for place, row in enumerate(order):
        t, x, y = reports[row, 0], reports[row, 1], reports[row, 2]
        if place == 0 or objects[row] != objects[order[place - 1]]:
            open_stream(stream, engine.sigma, engine.jitter if t % 1.0 else engine.coarse_jitter)
            begin(track, stream, engine, t, (x, y, math.nan, math.nan))
        else:
            observe(track, stream, engine, (t, x, y, 0.0, 0.0), 0.0)
        for column, value in enumerate(forecast(track, engine, t)):
            out[row, column] = value
        out[row, 6], out[row, 7] = forecast(track, engine, t + ahead)[:2]


def filter_reports(reports: Floats, objects: Integers, engine: Records, ahead: float) -> Floats:
    """Filter rows of t, x, y, each object by itself and in order of time; returns COLUMNS."""
    reports, objects = np.array(reports, float, order="C"), np.array(objects, np.int64)
    out = np.empty((len(reports), len(COLUMNS)))
    order = np.lexsort((reports[:, 0], objects))
    _run(reports, objects, order, ahead, engine, np.zeros(1, FILTER), np.zeros(1, STREAM), out)
    return out
