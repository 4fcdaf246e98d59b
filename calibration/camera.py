"""A pinhole camera standing on the airfield."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from airfield.pose import Pose

NEAREST_DEPTH = 0.5
FARTHEST_GROUND = 3000.0


@dataclass(frozen=True)
class PinholeCamera:
    """Maps metres (east, north, up) to pixels (right, down; 0, 0 is the top left corner)."""

    pose: Pose
    width: int
    height: int

    @cached_property
    def position(self) -> NDArray[np.float64]:
        """Where the lens is."""
        return np.array([*self.pose.position, self.pose.height])

    @cached_property
    def focal_length(self) -> float:
        """In pixels."""
        return float(self.width / 2 / np.tan(np.radians(self.pose.field_of_view) / 2))

    @cached_property
    def axes(self) -> NDArray[np.float64]:
        """Rows are the camera's right, down and forward directions."""
        heading, tilt, roll = np.radians([self.pose.heading, self.pose.tilt, self.pose.roll])
        level = np.array([np.sin(heading), np.cos(heading), 0])
        forward = level * np.cos(tilt) - np.array([0, 0, np.sin(tilt)])
        right = np.array([np.cos(heading), -np.sin(heading), 0])
        down = np.cross(forward, right)
        rolled = right * np.cos(roll) + down * np.sin(roll)
        return np.array([rolled, np.cross(forward, rolled), forward])

    def view(self, points: ArrayLike) -> NDArray[np.float64]:
        """Points (..., 3) in the camera's own axes."""
        return np.asarray((np.asarray(points) - self.position) @ self.axes.T)

    def project(self, points: ArrayLike) -> NDArray[np.float64]:
        """The pixels (..., 2) of points (..., 3). Points behind the lens give NaN."""
        seen = self.view(points)
        depth = np.where(seen[..., 2:] > 0, seen[..., 2:], np.nan)
        return seen[..., :2] / depth * self.focal_length + (self.width / 2, self.height / 2)

    def rays(self, pixels: ArrayLike) -> NDArray[np.float64]:
        """The direction (..., 3) that each pixel (..., 2) looks in, at unit depth."""
        offsets = (np.asarray(pixels) - (self.width / 2, self.height / 2)) / self.focal_length
        return np.asarray(offsets @ self.axes[:2] + self.axes[2])

    def locate(self, pixels: ArrayLike) -> NDArray[np.float64]:
        """Where pixels (..., 2) meet the ground (..., 2). Sky, and farther than 3 km, is NaN."""
        rays = self.rays(pixels)
        falling = np.where(
            rays[..., 2:] < -self.pose.height / FARTHEST_GROUND, rays[..., 2:], np.nan
        )
        return np.asarray(self.position[:2] - rays[..., :2] / falling * self.pose.height)

    def project_area(self, corners: ArrayLike) -> NDArray[np.float64]:
        """The pixel outline of a polygon (n, 2) on the ground, less any part behind the lens."""
        ground = np.pad(np.asarray(corners, float), ((0, 0), (0, 1)))
        ahead = self.view(ground)[:, 2] - NEAREST_DEPTH
        kept = []
        for index in range(len(ground)):
            if ahead[index - 1] * ahead[index] < 0:
                share = ahead[index - 1] / (ahead[index - 1] - ahead[index])
                kept.append(ground[index - 1] + share * (ground[index] - ground[index - 1]))
            if ahead[index] >= 0:
                kept.append(ground[index])
        return self.project(np.reshape(kept, (-1, 3)))
