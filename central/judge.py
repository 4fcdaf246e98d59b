"""From plots and sightings to tracks, and from tracks to the rules' alerts."""

from collections.abc import Mapping

import numpy as np

from airfield.messages import Alert, BoxReport, Clearance, Modes
from airfield.site import Site
from airfield.surveillance import TRACK, Plots, Tracks
from central.camera_plots import CameraPlots
from central.leases import Seen
from central.outlines import Outliner
from central.safety.logic import SafetyLogic
from central.tracking.tracker import SurfaceTracker


class Judge:
    """`tracks` and `logic` show the state after each update. Equal inputs give equal alerts."""

    def __init__(self, site: Site) -> None:
        self.logic = SafetyLogic(site)
        self.tracks: Tracks = np.zeros(0, TRACK)
        self._tracker = SurfaceTracker(site.fusion_model)
        self._camera_plots = CameraPlots(site)
        self._outliner = Outliner(site)

    @property
    def seen_as(self) -> dict[Seen, int]:
        """The track of each box's object that the rules have weighed."""
        movers = self.logic.movers
        return {seen: track for seen, track in self._camera_plots.tracks.items() if track in movers}

    def update(
        self,
        plots: Plots,
        seeing: Mapping[str, BoxReport],
        clearances: tuple[Clearance, ...],
        modes: Modes,
        tower_is_up: bool,
        utc: float,
    ) -> list[Alert]:
        """One pass. `seeing` holds the newest report of each box that can see."""
        cameras, outliner = self._camera_plots, self._outliner
        outliner.update(cameras.fresh(seeing), cameras.tracks, self.logic.movers, utc)
        from_cameras, covariances = cameras.plots(seeing, outliner.parts, utc)
        everything = np.empty(len(from_cameras) + len(plots), plots.dtype)
        everything[: len(from_cameras)], everything[len(from_cameras) :] = from_cameras, plots
        self.tracks = self._tracker.update(everything, utc, covariances)
        views = cameras.views(seeing, self._tracker.assigned[: len(from_cameras)])
        outliner.note_radar(plots, self._tracker.assigned[len(from_cameras) :])
        return self.logic.update(
            self.tracks, utc, views, clearances, modes, tower_is_up, outliner.outline
        )
