"""The scenario file. docs/sandbox.md describes it."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from airfield.documents import PlacedError, Section, read_yaml
from airfield.equipment import AnyCase, OneOrMore, SitePath
from airfield.errors import InputError
from airfield.geometry import Point
from airfield.names import RunwayName
from firmware_io.tower.channel import RefusedError
from firmware_io.tower.desk import typed_order
from firmware_io.tower.orders import Mover
from sandbox.fleet import FLEET, TypeName

SCENARIO_FORMAT = 1
SHIPPED = Path(__file__).parent / "scenarios"
LONGEST_RUN = 3600


def _speakable(line: str) -> str:
    try:
        typed_order(line or "?")
    except RefusedError as refusal:
        raise ValueError(str(refusal)) from None
    return line


Seconds = Annotated[float, Field(ge=0, le=LONGEST_RUN)]
Spoken = Annotated[tuple[Annotated[str, AfterValidator(_speakable)], ...], OneOrMore]
OnePointOrMore = BeforeValidator(
    lambda typed: (
        [typed]
        if isinstance(typed, list) and typed and not isinstance(typed[0], list | tuple)
        else typed
    )
)
Verb = Literal["taxi", "wait", "approach", "land", "go_around", "takeoff", "abort", "fly"]


class Step(Section):
    """One leg of a route. `say` is what the tower enters as the leg begins."""

    do: Annotated[Verb, AnyCase]
    to: Annotated[tuple[Point, ...], OnePointOrMore] = ()
    knots: float | None = Field(default=None, gt=0, le=400)
    seconds: Seconds = 0
    height: float | None = Field(default=None, ge=0, le=5000)
    say: Spoken = ()

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> "Step":
        needed = {
            "taxi": "to",
            "fly": "to",
            "wait": "seconds",
            "approach": "seconds",
            "abort": "knots",
        }
        if self.do in needed and not getattr(self, needed[self.do]):
            raise PlacedError(("do",), f"{self.do} needs {needed[self.do]}")
        return self


class Actor(Section):
    """A mover. Its points are metres along `runway` from that end, and to the left of it."""

    id: Mover
    type: Annotated[TypeName, AnyCase]
    runway: RunwayName = "09"
    transponder: bool | None = None  # aircraft have one unless it says otherwise
    start: Point | None = None
    facing: float | None = None  # degrees clockwise from the runway's direction
    begins: Seconds = 0
    meets: Mover | None = None
    early_by: float = Field(default=0, ge=-LONGEST_RUN, le=LONGEST_RUN)
    route: tuple[Step, ...] = Field(default=(), max_length=100)

    @model_validator(mode="after")
    def _can_do_its_route(self) -> "Actor":
        if self.start is None and not (self.route and self.route[0].do == "approach"):
            raise PlacedError(("start",), "give a start, or begin the route with approach")
        for index, step in enumerate(self.route):
            if step.do not in ("taxi", "wait") and not FLEET[self.type].flying_speed:
                raise PlacedError(("route", index, "do"), f"a {self.type} cannot {step.do}")
        return self


class Airfield(Section):
    """A built-in layout around runway 09/27, or a site file."""

    layout: Annotated[Literal["single", "crossing", "parallel"], AnyCase] = "single"
    length: float = Field(default=3000, ge=600, le=6000)
    width: float = Field(default=45, ge=15, le=60)
    hold: float = Field(default=75, ge=30, le=150)
    heading: float = 90
    crossing_at: float = Field(default=900, ge=0)
    taxiways: tuple[float, ...] = Field(default=(60, 1200), max_length=16)
    closed: Annotated[tuple[RunwayName, ...], OneOrMore] = ()
    site: SitePath | None = None


class Sensor(Section):
    """Metres of noise, seconds between reports, and the share of reports lost."""

    noise: float = Field(default=3, ge=0, le=100)
    every: float = Field(default=1, ge=0.1, le=60)
    dropout: float = Field(default=0.05, ge=0, le=1)


class Sensors(Section):
    """The cameras look on every tick, whatever their `every`."""

    adsb: Sensor = Sensor()
    smr: Sensor | None = None
    camera: Sensor = Sensor(noise=2)


class Weather(Section):
    """Visibility is in metres."""

    visibility: float = Field(default=10_000, ge=50)
    night: bool = False
    rain: bool = False


class Fault(Section):
    """`what` is central, adsb, smr or a camera's id."""

    what: str
    at: Seconds
    until: Seconds = LONGEST_RUN


class Scenario(Section):
    """A warning is timed to `impact`, else to the first two movers' closest approach."""

    format: int = SCENARIO_FORMAT
    title: str = ""
    kind: Annotated[Literal["paper", "reconstruction", "normal", "other"], AnyCase] = "other"
    expected: Annotated[Literal["alarm", "silent"], AnyCase]
    airfield: Airfield = Airfield()
    weather: Weather = Weather()
    sensors: Sensors = Sensors()
    tower: bool = True
    say: Spoken = ()
    impact: Seconds | None = None
    movers: tuple[Actor, ...] = Field(min_length=1, max_length=500)
    faults: tuple[Fault, ...] = ()

    @field_validator("format")
    @classmethod
    def _is_known_format(cls, version: int) -> int:
        if version != SCENARIO_FORMAT:
            raise ValueError(f"this release reads format {SCENARIO_FORMAT}, not {version}")
        return version

    @model_validator(mode="after")
    def _movers_are_known(self) -> "Scenario":
        earlier: set[str] = set()
        for index, actor in enumerate(self.movers):
            if actor.id in earlier:
                raise PlacedError(("movers", index, "id"), f"{actor.id} is given twice")
            if actor.meets and actor.meets not in earlier:
                raise PlacedError(("movers", index, "meets"), "name a mover listed above this one")
            earlier.add(actor.id)
        return self


def shipped_names() -> list[str]:
    """The built-in scenarios."""
    return sorted(path.stem for path in SHIPPED.glob("*.yaml"))


def load_scenario(name: str) -> Scenario:
    """A built-in scenario by name, or a file."""
    plain = name.lower().replace("_", "-")
    if plain in shipped_names():
        return read_yaml(SHIPPED / f"{plain}.yaml", Scenario)
    if not Path(name).exists():
        raise InputError(f"{name}: no such file or scenario; `sandbox list` names them")
    return read_yaml(Path(name), Scenario)
