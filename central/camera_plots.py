"""Turns the boxes' sightings into plots, and ties them back to the tracks that took them."""

import math
import zlib
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from airfield.messages import BoxReport
from airfield.site import Site
from airfield.surveillance import CATEGORIES, UNKNOWN, Plots, Sensor, blank_plots
from central.leases import Seen
from central.safety.movers import CameraView

FIRST_SOURCE = 20_000  # clear of the feeds' numbers
REPEAT_WHEN_BLIND = 1.0


class CameraPlots:
    """A blind or silent box's occupants are taken to be still there, as its lines are."""

    def __init__(self, site: Site) -> None:
        self.tracks: dict[Seen, int] = {}
        self._sources = {camera.id: FIRST_SOURCE + n for n, camera in enumerate(site.cameras)}
        self._runways = {
            camera.id: {runway.name for runway in site.runways if camera in site.cameras_of(runway)}
            for camera in site.cameras
        }
        self._reports: dict[str, BoxReport] = {}
        self._plotted: dict[str, tuple[float, float]] = {}
        self._order: list[Seen] = []

    def plots(self, seeing: Mapping[str, BoxReport], utc: float) -> Plots:
        """The plots that are new. Boxes' clocks are not trusted, so they bear the time `utc`."""
        self._reports.update(seeing)
        self._order, rows = [], []
        for camera, report in self._reports.items():
            picture, plotted_at = self._plotted.get(camera, (math.nan, -math.inf))
            is_blind = camera not in seeing
            if utc - plotted_at < REPEAT_WHEN_BLIND if is_blind else picture == report.sighted:
                continue
            self._plotted[camera] = report.sighted, utc
            # A restarted box numbers its tracks afresh.
            run = zlib.crc32(report.boot.encode()) >> 1 << 32
            for sighting in report.sightings:
                is_memory = is_blind or sighting.unseen_for > 0
                stands = sighting.motion == "stopped" and sighting.in_zone
                if sighting.position and (stands or not is_memory):
                    self._order.append(Seen(camera, sighting.track))
                    number = run | sighting.track & 0xFFFFFFFF
                    rows.append(
                        (
                            *sighting.position,
                            self._sources[camera],
                            number,
                            CATEGORIES[sighting.kind],
                        )
                    )
        plots = blank_plots(len(rows))
        if rows:
            plots["t"], plots["sensor"] = utc, Sensor.CAMERA
            columns = ("x", "y", "source", "local_track", "category")
            for name, values in zip(columns, zip(*rows, strict=True), strict=True):
                plots[name] = values
        return plots

    def views(self, assigned: Sequence[int] | NDArray[np.int64]) -> dict[int, CameraView]:
        """What the cameras say of each track, given the track that took each of the last plots."""
        known = self.tracks | {
            s: int(t) for s, t in zip(self._order, assigned, strict=True) if t != UNKNOWN
        }
        self.tracks, views = {}, dict[int, CameraView]()
        for camera, report in self._reports.items():
            for sighting in report.sightings:
                if (track := known.get(seen := Seen(camera, sighting.track))) is None:
                    continue
                self.tracks[seen] = track
                view = views.setdefault(track, CameraView())
                view.outline += sighting.outline
                if sighting.in_zone:
                    view.zones |= self._runways[camera]
        return views
