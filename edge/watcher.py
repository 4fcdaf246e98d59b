"""From pictures to what is in a zone."""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np
import shapely
from numpy.typing import NDArray

from airfield.errors import EquipmentError, InputError
from edge.cameras.capture import Frame
from edge.lines import STARTING, Occupant, Outlook
from edge.thumbnail import Thumbnail
from edge.tracked import GroundTest, TrackedObject
from edge.view import FreezeCheck, ViewCheck
from edge.zone import Zone
from models.detector.detector import Detections

DETECTION_INTERVAL = 0.075
# Too weak to start a track, but enough to keep one.
SUSTAINING_SCORE = 0.3
# One damaged picture is skipped in silence. Only a run of them makes the zone unknown.
BLIND_AFTER = 0.3

# Gives the zone's corners in a picture of this width and height.
ZoneDrawing = Callable[[int, int], NDArray[np.float64]]


# Gives the test on the ground for a picture of this width and height.
GroundTestMaker = Callable[[int, int], GroundTest]


class Finder(Protocol):
    """Finds objects in pictures."""

    def detect(self, picture: NDArray[np.uint8], min_score: float, /) -> Detections:
        """Those in a BGR picture that score at least `min_score`."""


class Watcher:
    """One camera's judgement. It calls nothing clear until it has looked for `settle` seconds."""

    def __init__(
        self,
        detector: Finder,
        drawing: ZoneDrawing,
        settle: float = 0.0,
        ground: GroundTestMaker | None = None,
    ) -> None:
        self.zone: Zone | None = None
        self.objects: list[TrackedObject] = []
        self.shift = np.zeros(2)
        self.outlook = Outlook(blind_because=STARTING)
        self._detector, self._drawing = detector, drawing
        self._settle, self._ground = settle, ground
        self._view: ViewCheck | None = None
        self._freeze = FreezeCheck()
        self._shape: tuple[int, ...] = ()
        self._believed_at = -math.inf
        self._sighted_since: float | None = None

    def see(self, frame: Frame) -> None:
        """Take the next picture."""
        thumbnail = Thumbnail.of(frame.picture)
        if self.zone is None or self._view is None:
            self.zone, self._view = self._begin(frame.picture, thumbnail)
        if frame.picture.shape != self._shape:
            return self.lose_sight("the picture's size has changed")
        if self._freeze.is_frozen(frame.picture, frame.t):
            return self.lose_sight("the picture is frozen")
        problem = self._view.problem(thumbnail, [o.box for o in self.objects], frame.t)
        if problem:
            return self.lose_sight(problem) if frame.t - self._believed_at > BLIND_AFTER else None
        self.shift, self._believed_at = self._view.shift, frame.t
        try:
            found = self._detector.detect(frame.picture, SUSTAINING_SCORE).moved(-self.shift)
        except EquipmentError as error:
            return self.lose_sight(str(error))
        boxes = {tracked.id: tracked.box for tracked in self.objects if tracked.motion == "moving"}
        self.zone.update(found, thumbnail.shifted(-self.shift), frame.t)
        self.objects = self.zone.distinct()
        if any(np.abs(o.box - boxes[o.id]).max() > 1 for o in self.objects if o.id in boxes):
            self._freeze.note_life(frame.t)
        occupants = [tracked for tracked in self.objects if tracked.in_zone]
        if self.zone.is_full and not occupants:
            return self.lose_sight("there are too many objects to follow")
        if self._sighted_since is None:
            self._sighted_since = frame.t
        is_settled = frame.t - self._sighted_since >= self._settle and not self.zone.is_undecided
        if occupants or is_settled or not self.outlook.blind_because:
            self.outlook = Outlook(
                tuple(Occupant(o.id, o.kind, o.motion, o.direction) for o in occupants)
            )
        return None

    def lose_sight(self, reason: str) -> None:
        """Make the zone unknown."""
        self.outlook = Outlook(blind_because=reason)
        self._sighted_since = None

    def _begin(self, picture: NDArray[np.uint8], thumbnail: Thumbnail) -> tuple[Zone, ViewCheck]:
        self._shape = picture.shape
        height, width = picture.shape[:2]
        corners = self._drawing(width, height)
        polygon = shapely.Polygon(corners if len(corners) > 2 else None)
        visible = shapely.intersection(
            shapely.make_valid(polygon), shapely.box(0, 0, width, height)
        )
        if visible.area == 0:
            raise InputError(f"the zone lies outside the {width}x{height} picture")
        ground = self._ground(width, height) if self._ground else None
        view = ViewCheck(thumbnail, np.array(visible.bounds))
        return Zone(visible, (width, height), thumbnail, ground), view
