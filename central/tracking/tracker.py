"""The tracker that the central node runs."""

from pathlib import Path

import numpy as np

from airfield.surveillance import PLOT, TRACK, Plots, Tracks
from central.tracking.scan import LEDGER, PLOT_NUMBERS, TRACK_NUMBERS, scan
from central.tracking.targets import TARGET
from models.fusion.channels import CHANNEL, CHANNELS
from models.motion.jit import Integers
from models.motion.state import new_engine

MOST_TARGETS = 16384
_FIRST_SLOTS = 16


class SurfaceTracker:
    """Makes one track per object from the plots of any sensors.

    `fusion` is a model from `holdshort train fusion`, in place of the built-in one. Without
    `fuse`, positions are the filter's own.
    """

    def __init__(self, fusion: Path | None = None, fuse: bool = True) -> None:
        self.assigned: Integers = np.empty(0, np.int64)
        """The id of the track that took each plot of the last update, or UNKNOWN."""
        self._targets = np.zeros(_FIRST_SLOTS, TARGET)
        self._channels = np.zeros((_FIRST_SLOTS, CHANNELS), CHANNEL)
        self._engine = new_engine()
        self._ledger = np.zeros(1, LEDGER)

    @property
    def refused(self) -> int:
        """Plots dropped so far: no position, a time far from `now`, or too many targets."""
        return int(self._ledger["refused"][0])

    def update(self, plots: Plots, now: float) -> Tracks:
        """Take the plots that came since the last call; return the live tracks as of `now`."""
        numbers = np.ascontiguousarray(plots, PLOT).view(PLOT_NUMBERS)
        order = numbers["t"].argsort(kind="stable")
        self.assigned = np.empty(len(plots), np.int64)
        while True:
            slots = len(self._targets)
            tracks, shown = np.zeros(slots, TRACK_NUMBERS), np.empty(slots, np.int64)
            state = self._targets, self._channels, self._engine, self._ledger
            can_grow = slots < MOST_TARGETS
            count = scan(*state, numbers, order, now, can_grow, self.assigned, tracks, shown)
            if count >= 0:
                break
            self._grow()
        return tracks[:count].view(TRACK)

    def _grow(self) -> None:
        slots = len(self._targets)
        targets, channels = np.zeros(2 * slots, TARGET), np.zeros((2 * slots, CHANNELS), CHANNEL)
        targets[:slots], channels[:slots] = self._targets, self._channels
        self._targets, self._channels = targets, channels
