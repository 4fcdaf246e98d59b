"""Where a camera stands and looks."""

from pydantic import Field

from airfield.documents import Section


class Pose(Section):
    """Metres and degrees. Heading is clockwise from north, and tilt is down from the horizon."""

    position: tuple[float, float]
    height: float = Field(gt=0)
    heading: float = Field(ge=-360, le=360)
    tilt: float = Field(ge=-30, le=90)
    roll: float = Field(default=0, ge=-180, le=180)
    field_of_view: float = Field(gt=1, lt=170)
