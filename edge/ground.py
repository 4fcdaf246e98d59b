"""Puts a camera's zone into its picture, and its objects onto the ground."""

from functools import partial

import numpy as np
import shapely
from numpy.typing import NDArray

from airfield.equipment import Camera
from airfield.messages import MOST_OUTLINE_POINTS, Sighting
from calibration.camera import PinholeCamera
from edge.cameras.capture import Frame
from edge.tracked import TrackedObject
from edge.watcher import Finder, Watcher

# Where one row of pixels spans more metres than this, a position would only mislead.
COARSEST_ROW = 10.0
BASE_COLUMNS = MOST_OUTLINE_POINTS // 2
# No part of an object stands farther than this behind its nearest point, in metres.
DEEPEST = {"aircraft": 25.0, "vehicle": 6.0, "person": 0.5, "unknown": 6.0}


def zone_corners(camera: Camera, width: int, height: int) -> NDArray[np.float64]:
    """The zone in a picture of this size."""
    if camera.ground_zone and camera.pose:
        return PinholeCamera(camera.pose, width, height).project_area(camera.ground_zone)
    stretch = np.divide((width, height), camera.picture_size or (width, height))
    return np.asarray(np.array(camera.zone) * stretch)


def camera_watcher(detector: Finder, camera: Camera, settle: float = 0.0) -> Watcher:
    """A watcher for one of the site's cameras."""
    return Watcher(detector, partial(zone_corners, camera), settle)


def _base(outline: NDArray[np.float64]) -> NDArray[np.float64]:
    """The lowest point of an outline in each of BASE_COLUMNS columns."""
    start, end = outline, np.roll(outline, -1, 0)
    columns = np.linspace(outline[:, 0].min(), outline[:, 0].max(), BASE_COLUMNS)
    with np.errstate(divide="ignore", invalid="ignore"):
        share = (columns[:, None] - start[:, 0]) / (end[:, 0] - start[:, 0])
        rows = start[:, 1] + share * (end[:, 1] - start[:, 1])
    lowest = np.where(np.abs(share - 0.5) < 0.5001, rows, outline[:, 1].min()).max(1)
    return np.column_stack([columns, lowest])


def footprint(tracked: TrackedObject, lens: PinholeCamera) -> shapely.Polygon | None:
    """The ground under an object, or None if it is at the horizon or above.

    Only the wheels touch the ground. A wing or a tail seems to lie far behind them, so each
    column of the base is pulled in to a depth that such an object can have.
    """
    offsets = lens.locate(_base(tracked.outline)) - lens.position[:2]
    reach = np.hypot(*offsets.T)
    if np.isnan(reach).all():
        return None
    nearest = np.nanmin(reach)
    if nearest**2 / lens.focal_length / lens.pose.height > COARSEST_ROW and not tracked.in_zone:
        return None
    bearings = lens.rays(_base(tracked.outline))[:, :2]
    bearings /= np.hypot(*bearings.T)[:, None] + 1e-9
    breadth = nearest * np.hypot(*(bearings[0] - bearings[-1]))
    deepest = nearest + min(DEEPEST[tracked.kind], 0.3 * breadth)
    points = lens.position[:2] + bearings * np.fmin(reach, deepest)[:, None]
    return (
        shapely.MultiPoint(points)
        .convex_hull.simplify(0.2)
        .buffer(0.25, join_style="mitre", mitre_limit=1.5)
    )


def _sighting(tracked: TrackedObject, lens: PinholeCamera | None, now: float) -> Sighting:
    ground = footprint(tracked, lens) if lens else None
    corners = np.round(ground.exterior.coords[:-1], 2).tolist() if ground else []
    return Sighting(
        track=tracked.id,
        kind=tracked.kind,
        in_zone=tracked.in_zone,
        motion=tracked.motion,
        direction=tracked.direction,
        unseen_for=max(now - tracked.seen, 0),
        position=np.round(ground.centroid.coords[0], 2).tolist() if ground else None,
        outline=corners[:MOST_OUTLINE_POINTS],
    )


def sightings(watcher: Watcher, camera: Camera, frame: Frame) -> tuple[Sighting, ...]:
    """The objects in view after `frame`, as the central node is told of them."""
    height, width = frame.picture.shape[:2]
    lens = PinholeCamera(camera.pose, width, height) if camera.pose else None
    return tuple(_sighting(o, lens, frame.t) for o in watcher.objects)
