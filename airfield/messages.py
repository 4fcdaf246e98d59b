"""What the boxes, the circuit and the central node say to each other.

Positions are metres east and north of the reference point, and times are Unix seconds, UTC.
"""

from typing import Annotated, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from airfield.geometry import Point
from airfield.names import Identifier, RunwayName

MOST_SIGHTINGS = 256
MOST_OUTLINE_POINTS = 32

ObjectClass = Literal["aircraft", "vehicle", "person"]
OBJECT_CLASSES: tuple[ObjectClass, ...] = get_args(ObjectClass)
ZoneState = Literal["clear", "occupied", "unknown"]
Motion = Literal["moving", "stopped"]
Direction = Literal["entering", "leaving"]
Stage = Literal["information", "alarm", "end"]
ClearanceKind = Literal["land", "takeoff", "lineup", "cross", "enter"]
Text = Annotated[str, Field(max_length=200)]


class Record(BaseModel):
    """Part of a message. Unknown fields are ignored, so a version can grow."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Message(Record):
    """One publication. `sequence` orders a sender's messages; `boot` changes when it restarts."""

    version: Literal[1] = 1
    boot: Text
    sequence: int = Field(ge=0)
    time: float = Field(ge=0, lt=1e11)


class Sighting(Record):
    """One object that a box tracks. It has no ground fields if the camera has no pose."""

    track: int
    kind: ObjectClass
    in_zone: bool
    motion: Motion
    direction: Direction | None = None
    unseen_for: float = Field(default=0, ge=0)
    position: Point | None = None
    outline: tuple[Point, ...] = Field(default=(), max_length=MOST_OUTLINE_POINTS)


class BoxReport(Message):
    """A box's lines, tracks and health."""

    camera: Identifier
    state: ZoneState
    reason: Text = ""
    line: bool
    second: bool
    sightings: tuple[Sighting, ...] = Field(default=(), max_length=MOST_SIGHTINGS)
    provider: Text = ""
    pins: Literal["wired", "emulated"] = "emulated"


class Clearance(Record):
    """Permission for one mover to use a runway. `runway` is as spoken: usually one end's name."""

    kind: ClearanceKind
    runway: RunwayName
    mover: Identifier


class Alert(Record):
    """A change in one alert. Its kind, runway and subject identify it until its stage is `end`."""

    time: float = Field(ge=0, lt=1e11)
    kind: Identifier
    stage: Stage
    runway: RunwayName | None = None
    subject: Text = ""
    targets: tuple[Text, ...] = ()
    seconds_left: float | None = None
    detail: Text = ""

    @property
    def key(self) -> tuple[str, str | None, str]:
        """What stays the same while the alert stands."""
        return self.kind, self.runway, self.subject

    def describe(self) -> str:
        """One line for a person to read."""
        parts = [
            f"{self.stage.upper()} {self.kind}",
            self.runway and f"runway {self.runway}",
            ", ".join(self.targets),
            self.seconds_left is not None and f"{self.seconds_left:.0f} s left",
            self.detail,
        ]
        return "; ".join(part for part in parts if part)


class RunwayLines(Record):
    """One runway's circuit: its inputs by name, its gates' output, and the confirmed output."""

    runway: RunwayName
    lines: dict[str, bool]
    output: bool
    confirmed: bool


class CircuitReport(Message):
    """The circuit's lines, the standing clearances, and the circuit's own standing alerts."""

    runways: tuple[RunwayLines, ...]
    clearances: tuple[Clearance, ...]
    alerts: tuple[Alert, ...]


class CentralReport(Message):
    """The central node's standing alerts."""

    alerts: tuple[Alert, ...]
