"""What the tracker keeps of one object: its filter, its description and how long it lives."""

import math

import numpy as np

from airfield.surveillance import UNKNOWN, Category, Sensor
from models.fusion.channels import (
    CHANNELS,
    UNUSED,
    absorb,
    find_channel,
    found,
    is_live,
    open_channel,
    spare_channel,
)
from models.jit import Record, Records, kernel
from models.motion.dynamics import heading
from models.motion.reports import JUMP, USED, observe_velocity
from models.motion.state import FILTER

# An ENDED slot is freed only after the update, because that update's plots still point at it.
FREE, ENDED, TENTATIVE, CONFIRMED = range(4)
ADSB, CAMERA = int(Sensor.ADSB), int(Sensor.CAMERA)
UNCLASSED, FIXED = int(Category.UNKNOWN), int(Category.FIXED)

TARGET = np.dtype(
    [
        ("stage", "i8"),
        ("id", "i8"),  # given when it is confirmed
        ("heir", "i8"),  # the slot that it was merged into
        ("born", "f8"),
        ("seen", "f8"),
        ("shadowed", "f8"),  # when it last looked like another target's stray radar return
        ("address", "i8"),
        ("callsign", "u8"),  # its eight bytes
        ("category", "i8"),
        ("declared", "?"),  # the category is a transponder's, which a camera does not overrule
        ("on_ground", "i8"),
        ("altitude", "f8"),
        ("described", "f8", (4,)),  # when each of those four was last reported
        ("filter", FILTER),
    ],
    align=True,
)
_CALLSIGN, _CATEGORY, _ON_GROUND, _ALTITUDE = range(4)

# Seconds without a report.
_TENTATIVE_S = 2.6
_CAMERA_S, _RADAR_S = 3.0, 5.0
_FAST_TRANSPONDER_S, _SLOW_TRANSPONDER_S, _STANDING_TRANSPONDER_S = 10.0, 25.0, 60.0
_REMEMBERED_S, _TRANSPONDER_REMEMBERED_S = 15.0, 120.0
_DISOWN_S = 5.0


def as_numbers(dtype: np.dtype[np.void], *appended: str) -> np.dtype[np.void]:
    """The same layout with the callsign as one integer, which compiled code copies cheaply.

    `appended` names floats to follow it.
    """
    fields = dict(dtype.fields or {})
    fields |= {name: (np.dtype("f8"), dtype.itemsize + 8 * n) for n, name in enumerate(appended)}
    size = dtype.itemsize + 8 * len(appended)
    formats = ["u8" if name == "callsign" else field[0] for name, field in fields.items()]
    offsets = [field[1] for field in fields.values()]
    return np.dtype(
        {"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size}
    )


@kernel
def _is_news(target: Record, item: int, t: float) -> bool:
    if t < target.described[item]:
        return False
    target.described[item] = t
    return True


@kernel
def describe(target: Record, plot: Record) -> None:
    """Follow the newest evidence of what the object is."""
    declared = plot.address != UNKNOWN
    if declared:
        target.address = plot.address
    if plot.callsign != 0 and _is_news(target, _CALLSIGN, plot.t):
        target.callsign = plot.callsign
    heeded = plot.category != UNCLASSED and target.category != FIXED
    if heeded and (declared or not target.declared) and _is_news(target, _CATEGORY, plot.t):
        target.category, target.declared = plot.category, declared
    # A radar or camera takes all that it sees to be on the ground; a live transponder knows.
    overruled = not declared and target.address != UNKNOWN
    t = plot.t - _FAST_TRANSPONDER_S if overruled else plot.t
    if plot.on_ground != UNKNOWN and _is_news(target, _ON_GROUND, t):
        target.on_ground = plot.on_ground
    # Surface reports carry no altitude, and the last airborne one would linger.
    if (math.isfinite(plot.altitude) or plot.on_ground == 1) and _is_news(target, _ALTITUDE, t):
        target.altitude = plot.altitude


@kernel
def _channel_for(channels: Records, plot: Record) -> int:
    sensor, source = int(plot.sensor), int(plot.source)
    place = find_channel(channels, sensor, source)
    identified = plot.address != UNKNOWN
    if place == UNUSED:
        place = spare_channel(channels)
        open_channel(channels[place], sensor, source, plot.t)
    elif not identified and channels[place].local_track != plot.local_track:
        # Its new number may be another part of the same object.
        channels[place].first, channels[place].slack = plot.t, math.inf
    channels[place].local_track = plot.local_track
    channels[place].identified |= identified
    stated = channels[place].stream.stated
    stated[0], stated[1], stated[2] = plot.xx, plot.xy, plot.yy
    return place


@kernel
def _restart(target: Record, channels: Records, engine: Record, plot: Record) -> None:
    for place in range(CHANNELS):
        channels[place].sensor = UNUSED
    channel = channels[_channel_for(channels, plot)]
    found(target.filter, channel, engine, plot.t, (plot.x, plot.y, plot.vx, plot.vy))
    target.seen = plot.t


@kernel
def create(target: Record, channels: Records, engine: Record, plot: Record) -> None:
    """A tentative target from one plot."""
    target.stage, target.id, target.heir, target.born = TENTATIVE, UNKNOWN, UNKNOWN, plot.t
    target.shadowed = -math.inf
    target.address, target.callsign, target.category = UNKNOWN, 0, UNCLASSED
    target.declared, target.on_ground, target.altitude = False, UNKNOWN, math.nan
    for item in range(len(target.described)):
        target.described[item] = -math.inf
    _restart(target, channels, engine, plot)
    describe(target, plot)


@kernel
def _is_hijacked(target: Record, channels: Records, t: float) -> bool:
    """Whether only anonymous sources have agreed with the track of late."""
    for place in range(CHANNELS):
        channel = channels[place]
        if channel.sensor != UNUSED and channel.identified and t - channel.last < _DISOWN_S:
            return False
    return bool(t - target.seen < _DISOWN_S)


@kernel
def feed(target: Record, channels: Records, engine: Record, plot: Record) -> None:
    """Give a target one of its plots."""
    place, sparse = _channel_for(channels, plot), plot.t - target.seen > 3.0
    outcome = absorb(target.filter, channels, place, engine, (plot.t, plot.x, plot.y))
    channel, has_velocity = channels[place], math.isfinite(plot.vx + plot.vy)
    if outcome == USED:
        target.seen = max(target.seen, plot.t)
        # Other sensors' velocities are only their own, lagging, filter of the same positions.
        if has_velocity and (plot.sensor == ADSB or sparse or target.filter.updates == 1):
            velocity = (plot.t, plot.vx, plot.vy)
            observe_velocity(target.filter, channel.stream, engine, velocity, sparse)
    insists = outcome == JUMP and plot.address != UNKNOWN and channel.stream.jumps > 1
    if insists and _is_hijacked(target, channels, plot.t):
        _restart(target, channels, engine, plot)
    if outcome != JUMP or plot.address != UNKNOWN:
        describe(target, plot)


@kernel
def _coasting_limit(target: Record, channel: Record) -> float:
    if not channel.identified:
        return _CAMERA_S if channel.sensor == CAMERA else max(_RADAR_S, 2.2 * channel.interval)
    if heading(target.filter)[2] < 1.0 and target.filter.updates > 1:
        return _STANDING_TRANSPONDER_S
    if channel.interval < 1.6 and channel.stream.used >= 20:
        return _FAST_TRANSPONDER_S
    return float(max(_SLOW_TRANSPONDER_S, 2.2 * channel.interval))


@kernel
def is_shown(target: Record, channels: Records, now: float) -> bool:
    """Whether it is a live track. After that it is remembered, to get its id back."""
    if target.stage != CONFIRMED:
        return False
    for place in range(CHANNELS):
        channel = channels[place]
        if channel.sensor != UNUSED and now - channel.last <= _coasting_limit(target, channel):
            return True
    return False


@kernel
def is_forgotten(target: Record, now: float) -> bool:
    """Whether to give the target up."""
    if target.address != UNKNOWN:
        return bool(now - target.seen > _TRANSPONDER_REMEMBERED_S)
    return bool(now - target.seen > (_TENTATIVE_S if target.stage == TENTATIVE else _REMEMBERED_S))


@kernel
def sensor_bits(channels: Records, now: float) -> int:
    """Bit 1 << Sensor for each that still reports it."""
    bits = 0
    for place in range(CHANNELS):
        if is_live(channels[place], now):
            bits |= 1 << channels[place].sensor
    return bits
