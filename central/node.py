"""The central node's logic: reports and plots in; alerts, leases and lights out."""

import math
from collections.abc import Mapping

import numpy as np

from airfield.alerts import AlertBoard, fault
from airfield.messages import Alert, BoxReport, CentralReport, CircuitReport
from airfield.site import Site
from airfield.surveillance import TRACK, Plots, Tracks
from central.camera_plots import CameraPlots
from central.leases import Lessor
from central.safety.logic import NO_MODES, SafetyLogic
from central.tracking.tracker import SurfaceTracker
from firmware_io.link.boxes import box_trouble
from firmware_io.link.inbox import Inbox
from firmware_io.link.node import Port
from firmware_io.link.stamps import Stamper

START_UP_TIME = 1.5


class CentralNode:
    """`tracks`, `logic` and `report` show the state after each step."""

    def __init__(self, site: Site, link: Port) -> None:
        self.logic = SafetyLogic(site)
        self.tracks: Tracks = np.zeros(0, TRACK)
        self.board = AlertBoard()
        self.report: CentralReport | None = None
        self._link = link
        self._cameras = {camera.id for camera in site.cameras}
        self._expects_circuit = bool(site.cameras or site.circuit.serial_port)
        self._tracker = SurfaceTracker(site.fusion_model)
        self._camera_plots = CameraPlots(site)
        self._stamper = Stamper()
        self._lessor = Lessor(site, self._stamper.boot)
        self._boxes: Inbox[BoxReport] = Inbox()
        self._circuit: Inbox[CircuitReport] = Inbox()
        self._began = -math.inf

    def step(
        self, plots: Plots, feed_faults: Mapping[str, str], now: float, utc: float
    ) -> list[Alert]:
        """One pass, with the feeds' new plots. Returns the alerts that began, changed or ended."""
        self._began = now if self._began == -math.inf else self._began
        for message in self._link.receive():
            if isinstance(message, CircuitReport):
                self._circuit.accept("circuit", message, now)
            elif isinstance(message, BoxReport) and message.camera in self._cameras:
                self._boxes.accept(message.camera, message, now)
        troubles = {
            camera: box_trouble(self._boxes, camera, now) for camera in sorted(self._cameras)
        }
        seeing = {
            camera: newest
            for camera, trouble in troubles.items()
            if not trouble and (newest := self._boxes.newest(camera))
        }
        circuit = self._circuit.current("circuit", now)
        own = self._judge(plots, seeing, circuit, utc)
        if now - self._began >= START_UP_TIME:
            own += [
                fault("box_fault", name, cause, utc) for name, cause in troubles.items() if cause
            ]
            own += [fault("feed_fault", name, cause, utc) for name, cause in feed_faults.items()]
            if self._expects_circuit and not circuit:
                own.append(fault("circuit_fault", "circuit", "the circuit is silent", utc))
        judged = {
            seen for seen, track in self._camera_plots.tracks.items() if track in self.logic.movers
        }
        report = CentralReport(
            **self._stamper.next(now, utc),
            alerts=tuple(own),
            leases=self._lessor.leases(seeing, circuit, judged, self.logic.alarmed, now),
            lit=self.logic.lit(utc),
            used=self.logic.grants.used,
        )
        self._link.send(report)
        self.report = report
        relayed = [a for a in circuit.alerts if a.kind != "central_fault"] if circuit else []
        return self.board.update(own + relayed, utc)

    def _judge(
        self,
        plots: Plots,
        seeing: Mapping[str, BoxReport],
        circuit: CircuitReport | None,
        utc: float,
    ) -> list[Alert]:
        from_cameras = self._camera_plots.plots(seeing, utc)
        everything = np.empty(len(from_cameras) + len(plots), plots.dtype)
        everything[: len(from_cameras)], everything[len(from_cameras) :] = from_cameras, plots
        self.tracks = self._tracker.update(everything, utc)
        views = self._camera_plots.views(self._tracker.assigned[: len(from_cameras)])
        # Clearances and modes outlast a silence of the circuit, but its inhibits cannot expire.
        last = self._circuit.newest("circuit")
        modes = last.modes if last else NO_MODES
        modes = modes if circuit else modes.model_copy(update={"inhibited": {}})
        tower_is_up = circuit is not None and circuit.tower_is_up
        clearances = last.clearances if last else ()
        return self.logic.update(self.tracks, utc, views, clearances, modes, tower_is_up)
