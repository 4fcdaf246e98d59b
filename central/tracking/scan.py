"""One update of the tracker: plots to targets, then targets to tracks."""

import math

import numba
import numpy as np

from airfield.surveillance import PLOT, TRACK, UNKNOWN, Sensor
from central.tracking.gates import OUTSIDE, drift, has_strayed, plot_cost
from central.tracking.review import NEWBORN_RADIUS, confirm, review, spatial_index
from central.tracking.targets import (
    ADSB,
    CAMERA,
    CONFIRMED,
    ENDED,
    FREE,
    TARGET,
    TENTATIVE,
    as_numbers,
    create,
    feed,
    is_forgotten,
    is_shown,
    sensor_bits,
)
from models.association.auction import NONE, auction
from models.association.index import (
    END,
    cell_key,
    following,
    insert,
    insert_disc,
    new_index,
    scramble,
)
from models.fusion.channels import CHANNEL, CHANNELS, UNUSED, find_channel
from models.motion.dynamics import forecast
from models.motion.jit import Integers, Record, Records, array_of, entry, kernel
from models.motion.state import ENGINE

PLOT_NUMBERS, TRACK_NUMBERS = as_numbers(PLOT), as_numbers(TRACK)
LEDGER = np.dtype([("last_id", "i8"), ("reviewed", "f8"), ("taken", "i8"), ("refused", "i8")])

_SLICE_S = 0.25  # shorter than a radar's scan, so that a slice holds each object once
_REVIEW_S = 0.45
_CHOICES = 6
_BIRTH_COST = 20.0
_TENTATIVE_COST = 1.0
_FARTHEST, _EARLIEST_S, _OLDEST_S = 1e6, 5.0, 60.0
_SENSORS = len(Sensor)
_WAITING = -2


@kernel
def _key(sensor: int, source: int, local_track: int, address: int) -> int:
    """What names the object: its address, else its source's number for it, else END."""
    if address != UNKNOWN:
        return address & 0xFFFFFFFF
    if local_track == UNKNOWN:
        return END
    return (scramble(local_track) ^ ((source & 0xFFFF) * _SENSORS + sensor)) | 1 << 62


@kernel
def _plot_key(plot: Record) -> int:
    return _key(int(plot.sensor), int(plot.source), plot.local_track, int(plot.address))


@kernel
def _known_names(targets: Records, channels: Records, room: int) -> Integers:
    names = new_index(len(targets) * (CHANNELS + 1) + room)
    for slot in range(len(targets)):
        if targets[slot].stage < TENTATIVE:
            continue
        if targets[slot].address != UNKNOWN:
            insert(names, targets[slot].address & 0xFFFFFFFF, slot)
        for place in range(CHANNELS):
            channel = channels[slot, place]
            if channel.sensor != UNUSED and channel.local_track != UNKNOWN:
                key = _key(channel.sensor, channel.source, channel.local_track, np.int64(UNKNOWN))
                insert(names, key, slot)
    return names


@kernel
def _give(target: Record, channels: Records, engine: Record, ledger: Record, plot: Record) -> int:
    """Feed a target, or create it in a free slot. Returns the source's jumps in a row."""
    jumps = 0
    if target.stage == FREE:
        create(target, channels, engine, plot)
    else:
        jumps = feed(target, channels, engine, plot)
    vouched = plot.sensor == ADSB or target.filter.updates > 1
    if plot.sensor == CAMERA or (plot.address != UNKNOWN and vouched):
        confirm(target, ledger)
    return jumps


@kernel
def _follow_name(
    target: Record, channels: Records, engine: Record, ledger: Record, plot: Record
) -> bool:
    """Give a plot to the target that its name points at, unless the name has moved on."""
    if plot.address != UNKNOWN:
        _give(target, channels, engine, ledger, plot)
        return True
    place = find_channel(channels, int(plot.sensor), int(plot.source))
    if place == UNUSED or channels[place].local_track != plot.local_track:
        return False
    channel = channels[place]
    if has_strayed(target, channels, engine, plot):
        channel.stream.jumps += 1
    else:
        _give(target, channels, engine, ledger, plot)
    if channel.stream.jumps < 2 or plot.t - channel.last < 1.0:
        return True
    channel.sensor = UNUSED
    return False


@kernel
def _assign(
    targets: Records,
    channels: Records,
    engine: Record,
    grid: Integers,
    plots: Records,
    rows: Integers,
) -> Integers:
    """The best slots for some plots of one source, taken together."""
    candidates = np.full((len(rows), _CHOICES), NONE, np.int64)
    gains = np.zeros((len(rows), _CHOICES))
    for bidder in range(len(rows)):
        plot = plots[rows[bidder]]
        key = cell_key(plot.x, plot.y)
        row = following(grid, key, END)
        while row != END:
            slot, row = grid[row, 1], following(grid, key, row)
            cost = plot_cost(targets[slot], channels[slot], engine, plot)
            if cost == OUTSIDE:
                continue
            gain = _BIRTH_COST - cost - _TENTATIVE_COST * (targets[slot].stage == TENTATIVE)
            worst = 0
            for choice in range(_CHOICES):
                if gains[bidder, choice] < gains[bidder, worst]:
                    worst = choice
            if gain > gains[bidder, worst]:
                candidates[bidder, worst], gains[bidder, worst] = slot, gain
    return auction(candidates, gains, len(targets))


@kernel
def _take_slice(
    targets: Records,
    channels: Records,
    engine: Record,
    ledger: Record,
    plots: Records,
    rows: Integers,
    slots: Integers,
) -> None:
    """Named plots go to their targets. The rest are assigned source by source, or start one."""
    names = _known_names(targets, channels, 2 * len(rows))
    strangers, group = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    # A second pass takes the plots that waited for an earlier one with the same new name.
    for last_pass in (False, True):
        count = 0
        for row in rows:
            if last_pass and slots[row] != _WAITING:
                continue
            plot = plots[row]
            key = _plot_key(plot)
            entry_row = END if key == END else following(names, key, END)
            slot = NONE if entry_row == END else names[entry_row, 1]
            if slot == _WAITING:
                slots[row] = NONE if last_pass else _WAITING
            elif slot != NONE and _follow_name(targets[slot], channels[slot], engine, ledger, plot):
                slots[row] = slot
            elif last_pass:
                slots[row] = NONE
            else:
                strangers[count], count = row, count + 1
                if key != END:
                    insert(names, key, np.int64(_WAITING))
        if count == 0:
            return
        grid, spare = spatial_index(targets, engine, plots[rows[0]].t, count), 0
        while count:
            first, size, left = plots[strangers[0]], 0, 0
            for row in strangers[:count]:
                if plots[row].sensor == first.sensor and plots[row].source == first.source:
                    group[size], size = row, size + 1
                else:
                    strangers[left], left = row, left + 1
            count = left
            won = _assign(targets, channels, engine, grid, plots, group[:size])
            for bidder in range(size):
                plot, slot = plots[group[bidder]], won[bidder]
                if slot == NONE:
                    while spare < len(targets) and targets[spare].stage != FREE:
                        spare += 1
                    if spare == len(targets):
                        ledger.refused += 1
                        continue
                    slot = spare
                    insert_disc(grid, plot.x, plot.y, NEWBORN_RADIUS, slot)
                _give(targets[slot], channels[slot], engine, ledger, plot)
                slots[group[bidder]] = slot
                if _plot_key(plot) != END:
                    insert(names, _plot_key(plot), slot)


@kernel
def _expire(targets: Records, now: float) -> int:
    """End what is forgotten, and count the free slots."""
    free = 0
    for slot in range(len(targets)):
        target = targets[slot]
        if target.stage >= TENTATIVE and is_forgotten(target, now):
            target.stage = ENDED
        free += target.stage == FREE
    return free


@kernel
def _report(target: Record, channels: Records, engine: Record, now: float, track: Record) -> None:
    track.x, track.y, track.vx, track.vy, track.ax, track.ay = forecast(target.filter, engine, now)
    along, across = drift(target, now)
    track.sigma = math.sqrt((along * along + across * across) / 2.0)
    track.id, track.born, track.seen = target.id, target.born, target.seen
    track.sensors, track.address = sensor_bits(channels, now), target.address
    track.callsign, track.category = target.callsign, target.category
    track.on_ground, track.altitude = target.on_ground, target.altitude


@entry(
    array_of(TARGET),
    array_of(CHANNEL, 2),
    array_of(ENGINE),
    array_of(LEDGER),
    array_of(PLOT_NUMBERS, readonly=True),
    array_of(np.int64),
    numba.float64,
    numba.boolean,
    array_of(np.int64),
    array_of(TRACK_NUMBERS),
    array_of(np.int64),
)
def scan(
    targets: Records,
    channels: Records,
    engines: Records,
    ledgers: Records,
    plots: Records,
    order: Integers,
    now: float,
    can_grow: bool,
    assigned: Integers,
    tracks: Records,
    shown: Integers,
) -> int:
    """Take the plots in `order`, fill in `assigned`, `tracks` and their slots, and count tracks.

    If it may run out of slots and `can_grow`, it returns NONE, to be called again with more.
    """
    engine, ledger = engines[0], ledgers[0]
    rows = np.empty(len(order), np.int64)
    while ledger.taken < len(order):
        place, count, start = ledger.taken, 0, now
        while place < len(order):
            plot = plots[order[place]]
            if count and plot.t - start >= _SLICE_S:
                break
            assigned[order[place]] = NONE
            timely = -_OLDEST_S < plot.t - now < _EARLIEST_S
            if timely and abs(plot.x) + abs(plot.y) < _FARTHEST and 0 <= plot.sensor < _SENSORS:
                start = start if count else plot.t
                rows[count], count = order[place], count + 1
            place += 1
        if _expire(targets, start) < count and can_grow:
            return NONE
        ledger.refused += place - ledger.taken - count
        ledger.taken = place
        if count:
            _take_slice(targets, channels, engine, ledger, plots, rows[:count], assigned)
            if place == len(order) or start - ledger.reviewed > 1.0:
                latest = plots[rows[count - 1]].t
                if abs(latest - ledger.reviewed) > _REVIEW_S:
                    review(targets, channels, engine, ledger, latest)
                    ledger.reviewed = latest
    ledger.taken = 0
    for row in range(len(assigned)):
        slot = assigned[row]
        while slot != NONE and targets[slot].heir != UNKNOWN:
            slot = targets[slot].heir
        assigned[row] = UNKNOWN if slot == NONE else targets[slot].id
    # A tentative target waits for plots that are on their way.
    _expire(targets, now - 3.0)
    count = 0
    for slot in range(len(targets)):
        target = targets[slot]
        if target.stage == ENDED:
            target.stage = FREE
        elif target.stage == CONFIRMED and is_shown(target, channels[slot], now):
            _report(target, channels[slot], engine, now, tracks[count])
            shown[count], count = slot, count + 1
    return count
