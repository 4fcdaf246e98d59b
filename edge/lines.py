"""The wired layer's table: from what is in a zone to its state and lines."""

from collections.abc import Collection
from typing import NamedTuple

from airfield.messages import Direction, Motion, ObjectClass, ZoneState
from airfield.site import LineRule
from firmware_io.pins.wires import LOW, Levels

STARTING = "starting"


class Occupant(NamedTuple):
    """A distinct object in the zone."""

    track: int
    kind: ObjectClass
    motion: Motion
    direction: Direction | None = None


class Outlook(NamedTuple):
    """The zone's occupants, largest first, or why they cannot be known."""

    occupants: tuple[Occupant, ...] = ()
    blind_because: str = ""


class ZoneStatus(NamedTuple):
    """`motion` and `direction` are the largest occupant's. `reason` explains `unknown`."""

    state: ZoneState = "unknown"
    levels: Levels = LOW
    motion: Motion | None = None
    direction: Direction | None = None
    reason: str = STARTING

    def after(
        self, outlook: Outlook, rule: LineRule = "occupied", leased: Collection[int] = ()
    ) -> "ZoneStatus":
        """The status that follows this one. `leased` tracks are left off the lines."""
        if outlook.blind_because:
            return ZoneStatus("unknown", self.levels, reason=outlook.blind_because)
        if not outlook.occupants:
            return ZoneStatus("clear", reason="")
        if rule == "moving":
            levels = Levels(
                any(o.kind == "aircraft" and o.motion == "moving" for o in outlook.occupants)
            )
        else:
            count = sum(occupant.track not in leased for occupant in outlook.occupants)
            levels = Levels(count >= 1, count >= 2)
        largest = outlook.occupants[0]
        return ZoneStatus("occupied", levels, largest.motion, largest.direction, "")
