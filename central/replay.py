"""The tracker and the safety logic over recorded plots, on their own timestamps."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from airfield.alerts import AlertBoard
from airfield.messages import Alert
from airfield.site import Site
from airfield.surveillance import Plots, Tracks
from central.safety.logic import SafetyLogic
from central.safety.movers import Mover
from central.tracking.tracker import SurfaceTracker

SCAN = 1.0


class Scan(NamedTuple):
    """One second of a replay. `assigned` gives the track that took each of its plots."""

    time: float
    plots: Plots
    assigned: list[int]
    tracks: Tracks
    movers: dict[int, Mover]
    changes: list[Alert]


def scans(site: Site, plots: Plots) -> Iterator[Scan]:
    """Yield every scan that has a plot, a track or an alert. `plots` are in order of time."""
    tracker, logic, board = SurfaceTracker(site.fusion_model), SafetyLogic(site), AlertBoard()
    times, first, now = plots["t"].copy(), 0, -math.inf
    while first < len(plots):
        is_idle = not logic.movers and not board.standing
        now = max(now + SCAN, math.ceil(times[first])) if is_idle else now + SCAN
        last = int(times.searchsorted(now, "right"))
        tracks = tracker.update(plots[first:last], now)
        changes = board.update(logic.update(tracks, now), now)
        if last == len(plots):
            changes += board.update([], now)
        yield Scan(now, plots[first:last], tracker.assigned.tolist(), tracks, logic.movers, changes)
        first = last
