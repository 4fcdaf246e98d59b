"""Which target each plot belongs to: by its name if that is known, else by global assignment."""

import numpy as np

from airfield.surveillance import UNKNOWN
from central.tracking.gates import OUTSIDE, has_strayed, plot_cost
from central.tracking.review import NEWBORN_RADIUS, confirm, spatial_index
from central.tracking.targets import (
    ADSB,
    CAMERA,
    FREE,
    TENTATIVE,
    create,
    feed,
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
from models.fusion.channels import CHANNELS, UNUSED, find_channel
from models.fusion.features import SENSORS
from models.jit import Integers, Record, Records, kernel

_CHOICES = 6
_BIRTH_COST = 20.0
_TENTATIVE_COST = 1.0
_WAITING = -2


@kernel
def _key(sensor: int, source: int, local_track: int, address: int) -> int:
    """What names the object: its address, else its source's number for it, else END."""
    if address != UNKNOWN:
        return address & 0xFFFFFFFF
    if local_track == UNKNOWN:
        return END
    return (scramble(local_track) ^ ((source & 0xFFFF) * SENSORS + sensor)) | 1 << 62


@kernel
def _plot_key(plot: Record) -> int:
    return _key(int(plot.sensor), int(plot.source), plot.local_track, int(plot.address))


@kernel
def known_names(targets: Records, channels: Records, plots: int) -> Integers:
    """An index from name to slot, with room for what this many plots may add."""
    room = 2 * plots
    for slot in range(len(targets)):
        room += (CHANNELS + 1) * (targets[slot].stage >= TENTATIVE)
    names = new_index(room)
    for slot in range(len(targets)):
        if targets[slot].stage < TENTATIVE:
            continue
        if targets[slot].address != UNKNOWN:
            insert(names, targets[slot].address & 0xFFFFFFFF, slot)
        for place in range(CHANNELS):
            channel = channels[slot, place]
            if channel.sensor != UNUSED and channel.local_track != UNKNOWN:
                key = _key(channel.sensor, channel.source, channel.local_track, UNKNOWN)
                insert(names, key, slot)
    return names


@kernel
def _give(target: Record, channels: Records, engine: Record, ledger: Record, plot: Record) -> None:
    """Feed a target, or create it in a free slot."""
    if target.stage == FREE:
        create(target, channels, engine, plot)
    else:
        feed(target, channels, engine, plot)
    vouched = plot.sensor == ADSB or target.filter.updates > 1
    if plot.sensor == CAMERA or (plot.address != UNKNOWN and vouched):
        confirm(target, ledger)


@kernel
def _follow_name(
    target: Record, channels: Records, engine: Record, ledger: Record, plot: Record
) -> bool:
    """Give a plot to the target that its name points at, unless the name has moved on."""
    if target.stage < TENTATIVE:
        return False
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
def take_slice(
    targets: Records,
    channels: Records,
    engine: Record,
    ledger: Record,
    plots: Records,
    rows: Integers,
    names: Integers,
    slots: Integers,
) -> None:
    """Named plots go to their targets. The rest are assigned source by source, or start one."""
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
                    insert(names, key, _WAITING)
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
