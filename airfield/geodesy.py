"""Degrees on WGS-84 to and from metres east and north of a reference point."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pyproj import Geod

from airfield.layout import Reference

Pair = tuple[NDArray[np.float64], NDArray[np.float64]]

_WGS84 = Geod(ellps="WGS84")


class LocalFrame:
    """The azimuthal equidistant plane: range and bearing from the reference point are exact.

    Arguments are numbers or arrays of one shape. NaN, or a latitude past a pole, gives NaN.
    """

    def __init__(self, reference: Reference) -> None:
        self.reference = reference

    def to_metres(self, latitude: ArrayLike, longitude: ArrayLike) -> Pair:
        """Return x (east) and y (north)."""
        bearing, _, distance = _WGS84.inv(*self._from_reference(longitude, latitude))
        angle = np.radians(bearing)
        return distance * np.sin(angle), distance * np.cos(angle)

    def to_degrees(self, x: ArrayLike, y: ArrayLike) -> Pair:
        """Return latitude and longitude."""
        rays = self._from_reference(np.degrees(np.arctan2(x, y)), np.hypot(x, y))
        longitude, latitude, _ = _WGS84.fwd(*rays)
        return np.asarray(latitude)[()], np.asarray(longitude)[()]

    def _from_reference(self, first: ArrayLike, second: ArrayLike) -> tuple[Any, Any, Any, Any]:
        """The four arguments, all of one shape, that pyproj's geodesics take."""
        start = self.reference.longitude, self.reference.latitude
        columns = np.array(np.broadcast_arrays(*start, first, second), np.float64)
        return columns[0], columns[1], columns[2], columns[3]
