"""Decides whether a picture can be believed, and how far the camera has shifted."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from airfield.timing import Debounce
from edge.thumbnail import Grey, Thumbnail

FROZEN_AFTER = 4.0
# A clock drawn over a frozen picture changes less of it than this.
OVERLAY_SHARE = 0.04
TILE, SEARCH = 32, 8
TEXTURED = 2.0  # a tile's fine detail, in grey levels
MATCHED = 0.6
WASHED_OUT = 0.15  # of the detail that a tile had
FLAT = 0.15
FEWEST_LANDMARKS = 4
MOST_SHIFT_PIXELS = 14.0
SHIFT_LASTS = 1.0
RELEARN_EVERY = 5.0


class FreezeCheck:
    """A live sensor's noise keeps changing pixels all over the picture, however still the scene."""

    def __init__(self) -> None:
        self._samples: NDArray[np.uint8] | None = None
        self._alive_at = 0.0

    def is_frozen(self, picture: NDArray[np.uint8], t: float) -> bool:
        """Whether next to nothing has changed for FROZEN_AFTER seconds."""
        step = max(picture.shape[1] // 160, 1)
        samples = picture[::step, ::step, 1].copy()
        if self._samples is None or (samples != self._samples).mean() > OVERLAY_SHARE:
            self._samples, self._alive_at = samples, t
        return t - self._alive_at > FROZEN_AFTER


def _detail(grey: Grey) -> Grey:
    return np.asarray(grey - cv2.blur(grey, (9, 9)))


class ViewCheck:
    """Compares tiles of each picture with the scene as it was learned.

    `shift` is how far, in picture pixels, the scene lies from where the first picture had it.
    """

    def __init__(self, first: Thumbnail, zone_box: NDArray[np.float64]) -> None:
        self.shift = np.zeros(2)
        height, width = first.grey.shape
        rows, columns = np.meshgrid(
            *(np.arange(SEARCH, side - TILE - SEARCH + 1, TILE) for side in (height, width))
        )
        self._corners = np.column_stack([columns.ravel(), rows.ravel()])
        self._zone_tiles = self._under([zone_box], first.scale)
        self._scene: Grey | None = None
        self._learned_at = 0.0
        self._knocked = Debounce(SHIFT_LASTS, SHIFT_LASTS)

    def problem(
        self, thumbnail: Thumbnail, objects: Sequence[NDArray[np.floating]], t: float
    ) -> str:
        """Why the picture is no evidence, or "". Tiles under the boxes `objects` have no say."""
        detail = _detail(thumbnail.grey)
        if cv2.meanStdDev(detail)[1][0, 0] < FLAT:
            return "the picture is blank: the lens is covered, or frames are lost"
        if self._scene is None:
            self._scene, self._learned_at = detail, t
        had, has = self._strengths(self._scene), self._strengths(detail)
        free = ~self._under(objects, thumbnail.scale)
        landmarks = free & (had > min(TEXTURED, np.median(had) if len(had) else 0))
        if landmarks.sum() >= FEWEST_LANDMARKS:
            likeness, shifts = self._find(detail, landmarks, self._scene)
            found = likeness > MATCHED
            hidden = ~found & (has < WASHED_OUT * had)[landmarks]
            in_zone = self._zone_tiles[landmarks]
            if hidden.mean() > 0.5 or (in_zone.sum() > 1 and hidden[in_zone].mean() > 0.7):
                return "the view is obscured: fog, glare, darkness or something on the lens"
            if found.mean() < 0.2:
                return "the view has changed: the camera has moved, or something blocks it"
            self.shift = np.median(shifts[found], 0) / thumbnail.scale
        if self._knocked.update(bool(np.hypot(*self.shift) > MOST_SHIFT_PIXELS), t):
            return "the camera has moved: check its zone and calibration"
        if t - self._learned_at >= RELEARN_EVERY:
            self._relearn(_detail(thumbnail.shifted(-self.shift).grey), self._scene)
            self._learned_at = t
        return ""

    def _relearn(self, detail: Grey, scene: Grey) -> None:
        """Follow the light. Fading slowly keeps a fog that creeps in from becoming the scene."""
        is_richer = cv2.blur(np.abs(detail), (TILE, TILE)) > cv2.blur(np.abs(scene), (TILE, TILE))
        scene += np.where(is_richer, 0.1, 0.004) * (detail - scene)

    def _strengths(self, detail: Grey) -> NDArray[np.float64]:
        squares = cv2.integral(detail * detail, sdepth=cv2.CV_64F)
        x, y = self._corners.T
        sums = squares[y + TILE, x + TILE] - squares[y, x + TILE] - squares[y + TILE, x]
        return np.asarray(np.sqrt((sums + squares[y, x]).clip(0)) / TILE)

    def _under(self, boxes: Sequence[NDArray[np.floating]], scale: float) -> NDArray[np.bool_]:
        centres = self._corners[:, None] + TILE / 2
        scaled = np.reshape(boxes, (-1, 4)) * scale
        inside = (centres > scaled[:, :2] - TILE / 4) & (centres < scaled[:, 2:] + TILE / 4)
        return np.asarray(inside.all(2).any(1))

    def _find(
        self, detail: Grey, landmarks: NDArray[np.bool_], scene: Grey
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each landmark's best correlation near its old place, and the shift to it."""
        likeness, shifts = [], []
        for x, y in self._corners[landmarks]:
            around = detail[y - SEARCH : y + TILE + SEARCH, x - SEARCH : x + TILE + SEARCH]
            scores = cv2.matchTemplate(
                around, scene[y : y + TILE, x : x + TILE], cv2.TM_CCOEFF_NORMED
            )
            _, best, _, (column, row) = cv2.minMaxLoc(scores)
            likeness.append(best)
            shifts.append((_peak(scores[row], column), _peak(scores[:, column], row)))
        return np.array(likeness), np.array(shifts) - SEARCH


def _peak(scores: NDArray[np.generic], index: int) -> float:
    """Where a parabola through three scores has its top."""
    if not 0 < index < len(scores) - 1:
        return index
    before, best, after = scores[index - 1 : index + 2].tolist()
    return float(index + (before - after) / min(2 * (before - 2 * best + after), -1e-9))
