"""The circuit service's logic: lines and orders in; alarms out to the horn and the tower."""

import logging
import math

from airfield.alerts import AlertBoard, AlertKey, fault
from airfield.messages import (
    SWITCH,
    Alert,
    BoxReport,
    CentralReport,
    CircuitReport,
    Clearance,
    RunwayLines,
)
from airfield.site import Site
from firmware_io.circuit.panel import Panel
from firmware_io.circuit.runway import RunwayCircuit
from firmware_io.circuit.standing import StandingOrders
from firmware_io.link.boxes import box_trouble
from firmware_io.link.inbox import Inbox
from firmware_io.link.node import Port
from firmware_io.link.stamps import Stamper
from firmware_io.pins.wires import LOW, Levels
from firmware_io.tower.channel import Channel, Words
from firmware_io.tower.notices import ClearanceNotice, Notice, notice_words
from firmware_io.tower.orders import Order, Silence, parse_order

log = logging.getLogger(__name__)

REPORT_EVERY = 0.1
# Long enough to hear a heartbeat, so that a start with all well sounds no caution.
START_UP_TIME = 1.5


class Hub:
    """Needs neither the link nor the tower: each that is missing is a fault, and no more."""

    def __init__(self, site: Site, link: Port, panel: Panel, tower: Channel | None = None) -> None:
        self.lines: dict[str, RunwayLines] = {}
        self.board = AlertBoard()
        self._link, self._panel, self._tower = link, panel, tower
        self._circuits = [RunwayCircuit(site, runway) for runway in site.runways]
        self._levels = {camera.id: LOW for camera in site.cameras}
        self._orders = StandingOrders(site)
        self._boxes: Inbox[BoxReport] = Inbox()
        self._central: Inbox[CentralReport] = Inbox()
        self._silenced: set[AlertKey] = set()
        self._stamper = Stamper()
        self._began = self._reported_at = -math.inf

    def obey(self, order: Order, now: float) -> None:
        """Carry out an order from the tower. Raises RefusedError."""
        if isinstance(order, Silence):
            runway = order.runway and self._orders.full_name(order.runway)
            self._silenced |= {key for key in self.board.standing if runway in (None, key[1])}
        else:
            self._orders.obey(order, now)

    def step(self, now: float, utc: float) -> list[Alert]:
        """One pass. Returns the alerts that began, changed or ended."""
        self._began = now if self._began == -math.inf else self._began
        self._receive(now)
        if self._tower:
            self._tower.poll(now, lambda words: self._hear(words, now))
        central = self._central.current("central", now)
        notices: list[Notice] = [*self._orders.update(central.used if central else (), now)]
        troubles, switched = self._read_boxes(now), self._panel.switched_on()
        is_starting = now - self._began < START_UP_TIME
        # Low lines from a box that has not been heard must never pass for clear, even briefly.
        own = [fault("box_fault", camera, cause, utc) for camera, cause in troubles.items()]
        own += [] if is_starting else self._link_faults(now, utc)
        for circuit in self._circuits:
            landing = self._orders.landing(circuit.name) + [SWITCH] * (circuit.name in switched)
            lines = circuit.update(landing, self._levels, now)
            own += circuit.alerts(lines, {} if is_starting else troubles, utc)
            if lines != self.lines.get(circuit.name):
                self.lines[circuit.name] = lines
                notices.append(lines)
        relayed = (
            [alert for alert in central.alerts if alert.kind != "box_fault"] if central else []
        )
        changes = self.board.update(relayed + own, utc)
        self._silenced -= {alert.key for alert in changes}
        self._sound(central)
        self._tell_tower([*changes, *notices], now)
        if notices or changes or now - self._reported_at >= REPORT_EVERY:
            self._report(own, switched, now, utc)
        return changes

    def _hear(self, words: Words, now: float) -> None:
        order = parse_order(words)
        self.obey(order, now)
        log.info("tower: %s", " ".join(order.words()))

    def _receive(self, now: float) -> None:
        for message in self._link.receive():
            if isinstance(message, CentralReport):
                self._central.accept("central", message, now)
            elif isinstance(message, BoxReport) and message.camera in self._levels:
                self._boxes.accept(message.camera, message, now)

    def _read_boxes(self, now: float) -> dict[str, str]:
        """Update each box's levels. Returns why those that are latched are so."""
        troubles = {}
        for camera, held in self._levels.items():
            report = self._boxes.current(camera, now)
            if wires := self._panel.wires.get(camera):
                self._levels[camera], trouble = wires.read(now)
                trouble = trouble and ((report and report.reason) or trouble)
            else:
                trouble = box_trouble(self._boxes, camera, now)
                # A restarted box reports low lines before it has seen anything.
                floor = held if trouble else LOW
                if report:
                    self._levels[camera] = Levels(
                        report.line or floor.line, report.second or floor.second
                    )
            if trouble:
                troubles[camera] = trouble
        return troubles

    def _link_faults(self, now: float, utc: float) -> list[Alert]:
        faults = []
        if self._tower and (cause := self._tower.problem(now)):
            faults.append(fault("serial_fault", "tower", cause, utc))
        if self._central.newest("central") and not self._central.current("central", now):
            cause = "the central node is silent; the wired layer warns alone"
            faults.append(fault("central_fault", "central", cause, utc))
        return faults

    def _sound(self, central: CentralReport | None) -> None:
        active: set[tuple[str, str | None]] = {
            ("light", name) for name in (central.lit if central else ())
        }
        for key, alert in self.board.standing.items():
            if alert.stage == "alarm":
                # An alarm on a taxiway belongs to no runway, so it sounds on all.
                for runway in [alert.runway] if alert.runway else self.lines:
                    active.add(("lamp", runway))
                    if key not in self._silenced:
                        active.add(("horn", runway))
            elif alert.kind == "caution" and key not in self._silenced:
                active.add(("caution", alert.runway))
        self._panel.show(active)

    def _tell_tower(self, notices: list[Notice], now: float) -> None:
        if self._tower is None:
            return
        if self._tower.peer_is_new:
            standing = [
                ClearanceNotice(state="standing", clearance=c) for c in self._orders.clearances
            ]
            notices = [*notices, *self.board.standing.values(), *self.lines.values(), *standing]
        for notice in notices:
            is_alarm = isinstance(notice, Alert) and notice.stage == "alarm"
            self._tower.send(*notice_words(notice), urgent=is_alarm)
        self._tower.flush(now)

    def _report(self, own: list[Alert], switched: list[str], now: float, utc: float) -> None:
        self._reported_at = now
        by_switch = (Clearance(kind="land", runway=runway, mover=SWITCH) for runway in switched)
        self._link.send(
            CircuitReport(
                **self._stamper.next(now, utc, self._central.newest("central")),
                runways=tuple(self.lines.values()),
                clearances=(*self._orders.clearances, *by_switch),
                modes=self._orders.modes(now),
                tower_is_up=not (self._tower and self._tower.problem(now)),
                alerts=tuple(own),
            )
        )
