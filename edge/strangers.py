"""Solid things in and near the zone that the detector does not recognise."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from edge.plausibility import Plausibility
from edge.presence import Look, is_glared
from edge.thumbnail import Thumbnail
from edge.tracked import GroundTest, TrackedObject
from models.box_tracker.tracker import BoxTracker
from models.change.solids import CELL, LEAST_CHANCE, SIDE_MULTIPLE, SolidFinder
from models.detector.detector import Detections
from models.detector.fitting import shrunk

FIRST_ID = 1_000_000_000  # clear of the recognised objects' numbers
MOST_STRANGERS = 32
MARGIN = 0.06  # of the picture's width, around the zone
MOST_PIXELS, FINEST_WIDTH = 384 * 160, 960
LOOK_EVERY = 0.25  # while nothing is followed
STARTS = 0.65
# What was never seen to move is more often a reflection or a ghost than an arrival.
STARTS_UNMOVED = 0.9
FEWEST_CELLS = 4
# A bird or a raindrop is not in one place for so long.
CONFIRMED_AFTER, LOST_AFTER = 0.5, 0.8
KNOWN_MARGIN, KNOWN_SHARE = 0.12, 0.5
SCENE_MEMORY = 20.0

Picture = NDArray[np.uint8]


def _in_pixels(cells: NDArray[np.bool_]) -> Picture:
    return np.asarray(
        cv2.resize(cells.view(np.uint8), None, fx=CELL, fy=CELL, interpolation=cv2.INTER_NEAREST)
    )


class Strangers:
    """Compares the ground with `scene`, which is how it looked with nothing new on it."""

    def __init__(
        self,
        polygon: shapely.Geometry,
        size: tuple[int, int],
        ground: GroundTest | None,
        plausibility: Plausibility,
    ) -> None:
        self.objects: dict[int, TrackedObject] = {}
        self.scene: NDArray[np.float32] | None = None
        self._polygon, self._ground, self._plausibility = polygon, ground, plausibility
        bounds = np.add(shapely.bounds(polygon), MARGIN * max(size) * np.array([-1, -1, 1, 1]))
        self._origin, self._end = bounds.reshape(2, 2).clip(0, size).astype(int)
        span = self._end - self._origin
        self._scale = min(FINEST_WIDTH / max(size), (MOST_PIXELS / span.prod()) ** 0.5, 1)
        self._size = (np.ceil(span * self._scale / SIDE_MULTIPLE) * SIDE_MULTIPLE).astype(int)
        self._unseen = np.zeros(self._size[::-1] // CELL, np.bool_)
        self._finder = SolidFinder()
        self._tracker = BoxTracker(*size, STARTS, MOST_STRANGERS)
        self._looked_at = -math.inf

    def update(
        self,
        picture: Picture,
        thumbnail: Thumbnail,
        shift: NDArray[np.float64],
        known: Sequence[NDArray[np.float64]],
        t: float,
    ) -> None:
        """Take a believable picture. `known` are the boxes of the recognised objects."""
        if not self.objects and t - self._looked_at < LOOK_EVERY:
            return
        elapsed, self._looked_at = min(t - self._looked_at, 1), t
        now, taken = self._cut(picture, shift), self._cells_under(known)
        if self.scene is None or self.scene.shape != now.shape:
            self.scene, self._unseen = now.astype(np.float32), taken.copy()
        if self._unseen.any():
            # Ground that has been under a known object from the start is learned as it is bared.
            np.copyto(self.scene, now, where=_in_pixels(self._unseen)[..., None] > 0)
            self._unseen &= taken
        chances = self._finder.arrivals(now, np.asarray(cv2.convertScaleAbs(self.scene)), ~taken)
        self._follow(self._blobs(chances, taken), thumbnail, t)
        taken |= self._cells_under([each.box for each in self.objects.values()])
        taken |= cv2.dilate((chances > LEAST_CHANCE).view(np.uint8), np.ones((3, 3))) > 0
        cv2.accumulateWeighted(now, self.scene, elapsed / SCENE_MEMORY, _in_pixels(~taken))

    @property
    def is_full(self) -> bool:
        """Whether a newcomer would get no track."""
        return len(self.objects) >= MOST_STRANGERS

    def forget(self) -> None:
        """Learn the ground afresh from the next picture."""
        self.scene = None

    def distinct(self, known: list[TrackedObject]) -> list[TrackedObject]:
        """The confirmed ones. One that touches an occupant may be its wing, trailer or image."""
        kept: list[TrackedObject] = []
        for stranger in sorted(self.objects.values(), key=lambda each: -each.area):
            is_part = any(o.in_zone and stranger.touches(o) for o in (*known, *kept))
            if stranger.confirmed and not is_part:
                kept.append(stranger)
        return kept

    def is_undecided(self, t: float) -> bool:
        """Whether something new in the zone may yet turn out to be solid."""
        return any(o.in_zone and t - o.born < 2 * CONFIRMED_AFTER for o in self.objects.values())

    def _cut(self, picture: Picture, shift: NDArray[np.float64]) -> Picture:
        (left, top), (right, bottom) = self._origin, self._end
        small = shrunk(picture[top:bottom, left:right], self._scale)
        move = np.column_stack([np.eye(2), -shift * self._scale])
        size = self._size.tolist()
        return np.asarray(cv2.warpAffine(small, move, size, borderMode=cv2.BORDER_REPLICATE))

    def _cells_under(self, boxes: Sequence[NDArray[np.float64]]) -> NDArray[np.bool_]:
        under = np.zeros_like(self._unseen)
        for box in boxes:
            low, high = (box.reshape(2, 2) - self._origin) * self._scale / CELL
            rim = KNOWN_MARGIN * (high - low) + 1
            (left, top), (right, bottom) = np.clip([low - rim, high + rim + 1], 0, None).astype(int)
            under[top:bottom, left:right] = True
        return under

    def _blobs(self, chances: NDArray[np.float32], taken: NDArray[np.bool_]) -> Detections:
        """The patches of solid that no known object accounts for."""
        solid = cv2.morphologyEx(
            (chances > LEAST_CHANCE).view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3))
        )
        count, labels, spans, _ = cv2.connectedComponentsWithStats(solid)
        outlines, scores = [], []
        large = [label for label in range(1, count) if spans[label, 4] >= FEWEST_CELLS]
        for label in sorted(large, key=lambda label: -spans[label, 4])[:MOST_STRANGERS]:
            blob = labels == label
            if taken[blob].mean() > KNOWN_SHARE:
                continue
            cells = (
                np.argwhere(blob)[:, None, ::-1] + np.array([[1, 1], [1, 3], [3, 1], [3, 3]]) / 4
            )
            hull = cv2.convexHull(cells.reshape(-1, 2).astype(np.float32))[:, 0]
            outline = hull * CELL / self._scale + self._origin
            if not self._plausibility.is_bird_sized(np.append(outline.min(0), outline.max(0))):
                outlines.append(outline)
                scores.append(np.sort(chances[blob])[-FEWEST_CELLS:].mean())
        boxes = np.reshape([[*each.min(0), *each.max(0)] for each in outlines], (-1, 4))
        return Detections(boxes, np.array(scores), np.zeros(len(boxes), np.int64), outlines)

    def _follow(self, found: Detections, thumbnail: Thumbnail, t: float) -> None:
        rows = np.column_stack([found.boxes, found.scores, found.classes]).astype(np.float32)
        before, self.objects = self.objects, {}
        for track in self._tracker.update(rows, t):
            number, row = FIRST_ID + int(track["id"]), int(track["detection"])
            tracked = before.get(number)
            if row >= 0:
                box, outline = found.boxes[row], found.outlines[row]
                look = Look.of(thumbnail, box)
                tracked = tracked or TrackedObject(number, t, t, "unknown", box, outline, look)
                tracked.stirred = t if track["moving"] else tracked.stirred
                needed = STARTS if tracked.stirred > -math.inf else STARTS_UNMOVED
                tracked.sure_for += min(t - tracked.seen, 1) * float(found.scores[row] >= needed)
                tracked.seen, tracked.box, tracked.outline, tracked.look = t, box, outline, look
                tracked.score, tracked.doubted_since = float(found.scores[row]), None
                tracked.confirmed = tracked.sure_for >= CONFIRMED_AFTER
                tracked.motion = "moving" if track["moving"] else "stopped"
                tracked.place(self._polygon, self._ground, track, t)
            elif tracked and (tracked.doubted_since is None or is_glared(tracked.look, thumbnail)):
                tracked.doubted_since = t
            assert tracked is not None
            doubted_for = 0 if tracked.doubted_since is None else t - tracked.doubted_since
            track["held"] = True
            track["released"] = doubted_for >= LOST_AFTER or (row < 0 and not tracked.confirmed)
            if not track["released"]:
                self.objects[number] = tracked
