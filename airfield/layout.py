"""The airport's ground: metres east and north of its reference point."""

from pydantic import Field, model_validator

from airfield.documents import PlacedError, Section
from airfield.geometry import Point
from airfield.names import RunwayName


class Reference(Section):
    """The origin of every position, in WGS-84 degrees, and its elevation in metres."""

    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)
    elevation: float = Field(default=0, ge=-500, le=5000)


class Runway(Section):
    """A strip of pavement. For the name `09/27`, `ends` lists the 09 end first."""

    name: RunwayName
    ends: tuple[Point, Point]
    width: float = Field(default=45, gt=0, le=200)

    @model_validator(mode="after")
    def _has_two_ends(self) -> "Runway":
        if len(set(self.end_names)) != 2:
            raise PlacedError(("name",), "name both ends, as in 09/27")
        if self.ends[0] == self.ends[1]:
            raise PlacedError(("ends",), "the two ends are the same point")
        return self

    @property
    def end_names(self) -> list[str]:
        """For example 09 and 27."""
        return self.name.split("/")

    def answers_to(self, name: str) -> bool:
        """Whether a standard name means this runway: either end's, or both in either order."""
        return set(name.split("/")) <= set(self.end_names)


class Taxiway(Section):
    """A taxiway's centre line."""

    name: str = ""
    path: tuple[Point, ...] = Field(min_length=2)


class HoldLine(Section):
    """A runway holding position, as the two ends of its painted line."""

    name: str = ""
    runway: RunwayName
    line: tuple[Point, Point]
    low_visibility: bool = False
