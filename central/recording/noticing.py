"""Notices the changes in the node's state that a person would want listed."""

from collections.abc import Iterator, Mapping

from airfield.messages import Clearance
from central.node import CentralNode
from central.recording.events import EventType

News = Iterator[tuple[EventType, Mapping[str, object]]]


class Noticer:
    """One run's clearances, modes, leases and movements."""

    def __init__(self) -> None:
        self._clearances: tuple[Clearance, ...] = ()
        self._modes: object = (False, {}, set())
        self._leased: set[tuple[str, int]] = set()
        self._movements: dict[int, str] = {}

    def orders(self, node: CentralNode) -> News:
        """What the tower has changed in this step."""
        for verdict in node.verdicts:
            yield "order", verdict.model_dump()
        before, self._clearances = self._clearances, node.clearances
        if before != node.clearances:
            for state, these, others in (
                ("ended", before, node.clearances),
                ("standing", node.clearances, before),
            ):
                for clearance in (c for c in these if c not in others):
                    yield "clearance", clearance.model_dump() | {"state": state}
        # An inhibit's countdown is no change.
        modes = node.modes.low_visibility, node.modes.closed, set(node.modes.inhibited)
        if modes != self._modes:
            self._modes = modes
            yield "modes", node.modes.model_dump()

    def leases(self, node: CentralNode) -> News:
        """The leases that this step granted or let lapse. A renewal is no change."""
        leases = node.report.leases if node.report else ()
        before, self._leased = self._leased, {(lease.camera, lease.track) for lease in leases}
        for camera, track in sorted(before ^ self._leased):
            state = "ended" if (camera, track) in before else "granted"
            yield "lease", {"camera": camera, "track": track, "state": state}

    def movements(self, node: CentralNode) -> News:
        """The landings and take-offs that have begun since the last call."""
        movers = node.logic.movers
        self._movements = {key: last for key, last in self._movements.items() if key in movers}
        for key, mover in movers.items():
            movement = mover.movement
            if movement and not mover.is_shadow and movement != self._movements.get(key):
                self._movements[key] = movement
                runway = mover.course.name if mover.course else None
                yield "movement", {"movement": movement, "target": mover.name, "runway": runway}
