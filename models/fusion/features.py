"""Time alignment: an object's sources, as the network sees them.

Every report is compared with where the filter puts the object at that report's time, along and
across its course. Nothing here depends on where the origin lies.
"""

import math

import numpy as np
from numpy.typing import NDArray

from airfield.surveillance import Sensor
from models.fusion.channels import CHANNELS, HISTORY, UNUSED, trust
from models.jit import Integers, Record, Records, kernel
from models.motion.dynamics import forecast

Features = NDArray[np.float32]

SENSORS = len(Sensor)
# A source's row: HISTORY tokens, newest first; its context; then values that bypass the encoder.
TOKEN = 4  # present, age, along, across
VARIANTS = 4  # sources of one kind that a site's model tells apart
CONTEXT = 12 + VARIANTS
CONTEXT_AT = HISTORY * TOKEN
DIRECT_AT = CONTEXT_AT + CONTEXT  # its share of the filter; its offset, the course, the velocity
WIDTH = DIRECT_AT + 7
NAMED = 1 << 16  # source numbers from here on are a site's variants
_WINDOW_S = 10.0


@kernel
def _squash(value: float, scale: float) -> float:
    """About value / scale near zero, and never beyond 4."""
    return value / (scale + abs(value) / 4.0)


@kernel
def _write_tokens(track: Record, channel: Record, engine: Record, row: Features) -> None:
    ux, uy = track.course[0], track.course[1]
    for token in range(min(channel.stored, HISTORY)):
        report = channel.history[(channel.stored - 1 - token) % HISTORY]
        age = track.t - report[0]
        if token and age > _WINDOW_S:
            break
        ex, ey = channel.east, channel.north
        if age <= _WINDOW_S:
            then = forecast(track, engine, report[0])
            ex, ey = report[1] - then[0], report[2] - then[1]
        row[token * TOKEN], row[token * TOKEN + 1] = 1.0, _squash(age, 3.0)
        row[token * TOKEN + 2] = _squash(ex * ux + ey * uy, 8.0)
        row[token * TOKEN + 3] = _squash(ey * ux - ex * uy, 8.0)


@kernel
def write_features(
    track: Record, channels: Records, engine: Record, rows: Features, sources: Integers
) -> None:
    """Fill zeroed `rows` (CHANNELS, WIDTH), and `sources` with source * SENSORS + sensor."""
    total = 0.0
    for place in range(CHANNELS):
        total += trust(channels[place], track.t)
        sources[place] = UNUSED
    ux, uy, now = track.course[0], track.course[1], track.estimate
    count = 0
    for place in range(CHANNELS):
        channel, row = channels[place], rows[count]
        share = trust(channel, track.t) / total
        if not share > 0.0:
            continue
        sources[count] = (channel.source & (2 * NAMED - 1)) * SENSORS + channel.sensor
        count += 1
        _write_tokens(track, channel, engine, row)
        context = (
            _squash(now[2] * ux + now[3] * uy, 12.0),
            _squash(now[4] * ux + now[5] * uy, 0.7),
            _squash(now[5] * ux - now[4] * uy, 0.7),
            ux * track.has_moved,
            uy * track.has_moved,
            1.0 * track.has_moved,
            _squash(channel.east * ux + channel.north * uy, 8.0),
            _squash(channel.north * ux - channel.east * uy, 8.0),
            _squash(math.sqrt(channel.stream.variance), 3.0),
            _squash(math.sqrt(track.position_variance), 3.0),
            _squash(channel.interval, 2.0),
            share,
        )
        for column, value in enumerate(context):
            row[CONTEXT_AT + column] = value
        if NAMED <= channel.source < NAMED + VARIANTS:
            row[DIRECT_AT - VARIANTS + channel.source - NAMED] = 1.0
        aimed = 1.0 * track.has_moved
        east, north = channel.east + track.glide[0], channel.north + track.glide[1]
        direct = (share, east, north, ux * aimed, uy * aimed, now[2], now[3])
        for column, value in enumerate(direct):
            row[DIRECT_AT + column] = value
