"""The ground that a target covers."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

# Ahead and to the left, in half-lengths and half-widths, from the nose round.
_ELLIPSE = np.exp(2j * np.pi * np.arange(16) / 16)[:, None].view(np.float64)
_BOX = np.array([(1.0, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])


class Outline(NamedTuple):
    """An ellipse through nose, wingtips and tail, or a vehicle's rectangle.

    `heading` is in degrees clockwise from north. The true edge lies within `doubt` metres.
    """

    x: float
    y: float
    heading: float
    length: float
    width: float
    is_box: bool
    doubt: float

    def corners(self) -> NDArray[np.float64]:
        """A polygon (n, 2) that starts at the nose."""
        east, north = math.sin(math.radians(self.heading)), math.cos(math.radians(self.heading))
        ahead, left = self.length / 2, self.width / 2
        axes = (east * ahead, north * ahead), (-north * left, east * left)
        return np.asarray((_BOX if self.is_box else _ELLIPSE) @ axes + (self.x, self.y))

    def reach(self, east: float, north: float) -> float:
        """How far it extends from its centre along a unit vector."""
        sin, cos = math.sin(math.radians(self.heading)), math.cos(math.radians(self.heading))
        along = abs(east * sin + north * cos) * self.length / 2
        across = abs(east * cos - north * sin) * self.width / 2
        return along + across if self.is_box else math.hypot(along, across)

    def is_over(self, area: shapely.Polygon, ignored: Sequence[shapely.Polygon]) -> bool:
        """Whether some part is surely in `area`, elsewhere than on the `ignored` ground."""
        corners = self.corners()
        corners = corners[shapely.contains_xy(area, corners)]
        for ground in ignored if len(corners) else ():
            corners = corners[~shapely.intersects_xy(ground, corners)]
        if not len(corners):
            return False
        return bool(shapely.distance(area.exterior, shapely.points(corners)).max() >= self.doubt)
