"""The central node's logic: reports and plots in; alerts, leases and lights out."""

import math
from collections.abc import Mapping

from airfield.alerts import AlertBoard, fault
from airfield.messages import Alert, BoxReport, CentralReport, CircuitReport
from airfield.site import Site
from airfield.surveillance import Plots
from central.judge import Judge
from central.leases import Lessor
from central.safety.logic import NO_MODES
from firmware_io.link.boxes import box_trouble
from firmware_io.link.inbox import Inbox
from firmware_io.link.node import Port
from firmware_io.link.stamps import Stamper

START_UP_TIME = 1.5


class CentralNode:
    """`judge`, `board`, `boxes`, `circuit` and `report` show the state after each step."""

    def __init__(self, site: Site, link: Port) -> None:
        self.judge = Judge(site)
        self.logic = self.judge.logic
        self.board = AlertBoard()
        self.report: CentralReport | None = None
        self._link = link
        self._cameras = {camera.id for camera in site.cameras}
        self._expects_circuit = bool(site.cameras or site.circuit.serial_port)
        self._stamper = Stamper()
        self._lessor = Lessor(site, self._stamper.boot)
        self.boxes: Inbox[BoxReport] = Inbox()
        self.circuit: Inbox[CircuitReport] = Inbox()
        self._began = -math.inf

    def step(
        self, plots: Plots, feed_faults: Mapping[str, str], now: float, utc: float
    ) -> list[Alert]:
        """One pass, with the feeds' new plots. Returns the alerts that began, changed or ended."""
        self._began = now if self._began == -math.inf else self._began
        for message in self._link.receive():
            if isinstance(message, CircuitReport):
                self.circuit.accept("circuit", message, now)
            elif isinstance(message, BoxReport) and message.camera in self._cameras:
                self.boxes.accept(message.camera, message, now)
        troubles = {
            camera: box_trouble(self.boxes, camera, now) for camera in sorted(self._cameras)
        }
        seeing = {
            camera: newest
            for camera, trouble in troubles.items()
            if not trouble and (newest := self.boxes.newest(camera))
        }
        circuit = self.circuit.current("circuit", now)
        own = self._judge(plots, seeing, circuit, utc)
        if now - self._began >= START_UP_TIME:
            own += [
                fault("box_fault", name, cause, utc) for name, cause in troubles.items() if cause
            ]
            own += [fault("feed_fault", name, cause, utc) for name, cause in feed_faults.items()]
            if self._expects_circuit and not circuit:
                own.append(fault("circuit_fault", "circuit", "the circuit is silent", utc))
        report = CentralReport(
            **self._stamper.next(now, utc),
            alerts=tuple(own),
            leases=self._lessor.leases(
                seeing, circuit, self.judge.seen_as, self.logic.alarmed, now
            ),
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
        # Clearances and modes outlast a silence of the circuit, but its inhibits cannot expire.
        last = self.circuit.newest("circuit")
        modes = last.modes if last else NO_MODES
        modes = modes if circuit else modes.model_copy(update={"inhibited": {}})
        tower_is_up = circuit is not None and circuit.tower_is_up
        clearances = last.clearances if last else ()
        return self.judge.update(plots, seeing, clearances, modes, tower_is_up, utc)
