"""What the box knows about one tracked object, beyond its box."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import shapely
from numpy.typing import NDArray

from airfield.messages import Direction, Motion, ObjectClass
from airfield.timing import Debounce
from edge.presence import Evidence, Look

LEAVE_TIME = 0.4
# About the time to the next look. Nothing that is moving can stop within it.
LOOK_AHEAD = 0.1
# Of the object's size: a mask's edge wobbles by less than this.
LEAVE_MARGIN = 0.02
PROOF_TIME = 2.0
IMMINENT = 0.5

# Whether an object, moved by some pixels, is over the zone on the ground. None if it cannot say.
GroundTest = Callable[["TrackedObject", NDArray[np.floating]], bool | None]


@dataclass
class TrackedObject:
    """Positions are pixels of the first picture, with any shift of the camera taken out."""

    id: int
    born: float
    seen: float
    kind: ObjectClass
    box: NDArray[np.float64]
    outline: NDArray[np.float64]
    look: Look
    score: float = 0.0
    confirmed: bool = False
    motion: Motion = "stopped"
    direction: Direction | None = None
    is_about_to_enter: bool = False
    sure_for: float = 0.0
    resting_outline: NDArray[np.float64] | None = None
    stirred: float = -math.inf  # when its box and its pixels last moved together
    evidence: Evidence | None = None  # None while the detector finds it
    doubted_since: float | None = None
    seen_against: frozenset[int] = frozenset()  # objects that it was last seen in front of
    _in_zone: Debounce = field(default_factory=lambda: Debounce(0, LEAVE_TIME))

    @property
    def in_zone(self) -> bool:
        """Whether any part of it is over the zone's edge."""
        return self._in_zone.level

    @property
    def is_proven(self) -> bool:
        """Whether it has been recognised too well to be a false detection."""
        return self.sure_for >= PROOF_TIME

    @property
    def area(self) -> float:
        """Its box's, in square pixels."""
        x0, y0, x1, y1 = self.box.tolist()
        return float((x1 - x0) * (y1 - y0))

    def place(
        self,
        zone: shapely.Geometry,
        ground: GroundTest | None,
        track: np.void,
        t: float,
    ) -> None:
        """Decide from its outline and its last step whether it is in the zone, and its way."""
        step, velocity = track["step"], (track["velocity"][:2] + track["velocity"][2:]) / 2
        lead = velocity * LOOK_AHEAD * (self.motion == "moving" and not self.in_zone)
        is_over = ground(self, lead) if ground else None
        if is_over is None:
            gap = float(shapely.distance(zone, shapely.Polygon(self.outline + lead)))
            is_over = gap <= (LEAVE_MARGIN * self.area**0.5 if self.in_zone else 0)
        self._in_zone.update(is_over, t)
        reach = float(np.hypot(*velocity)) * IMMINENT + 0.2 * self.area**0.5
        self.is_about_to_enter = (
            self.motion == "moving"
            and not self.in_zone
            and bool(shapely.dwithin(zone, shapely.box(*self.box), reach))
        )
        towards = (
            shapely.get_coordinates(shapely.centroid(zone))[0] - (self.box[:2] + self.box[2:]) / 2
        )
        alignment = towards @ step / (np.hypot(*towards) * np.hypot(*step) + 1e-9)
        if self.motion == "stopped":
            self.direction = None
        elif self.direction is None or abs(alignment) > 0.3:
            self.direction = "entering" if alignment >= 0 else "leaving"

    def touches(self, other: "TrackedObject") -> bool:
        """Whether its box overlaps another's, or all but."""
        gaps = np.maximum(self.box[:2] - other.box[2:], other.box[:2] - self.box[2:])
        return bool(gaps.max() < 0.15 * other.area**0.5)

    def share_inside(self, other: "TrackedObject") -> float:
        """How much of its box lies within another's."""
        x0, y0, x1, y1 = self.box.tolist()
        left, top, right, bottom = other.box.tolist()
        across, down = min(x1, right) - max(x0, left), min(y1, bottom) - max(y0, top)
        return float(max(across, 0) * max(down, 0) / ((x1 - x0) * (y1 - y0)))
