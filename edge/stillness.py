"""Whether an object's own pixels have changed: a box can wander while the object stands."""

from collections import deque

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.thumbnail import Thumbnail, correlation, fine_detail

LOOK_BACK, KEEP_EVERY = 2.0, 0.5
UNMOVED = 0.7


class Stillness:
    """Remembers the last few seconds of pictures."""

    def __init__(self) -> None:
        self._past: deque[tuple[float, Thumbnail]] = deque()

    def remember(self, thumbnail: Thumbnail, t: float) -> None:
        """Take each picture, after it has been asked about."""
        if not self._past or t - self._past[-1][0] >= KEEP_EVERY:
            self._past.append((t, thumbnail))
        while len(self._past) > 1 and t - self._past[1][0] >= LOOK_BACK:
            self._past.popleft()

    def is_unmoved(self, outline: NDArray[np.float64], thumbnail: Thumbnail) -> bool:
        """Whether the edges within an outline lie where they did LOOK_BACK seconds ago."""
        if not self._past:
            return False
        box = np.append(outline.min(0), outline.max(0))
        thumbnail, earlier = thumbnail.suited_to(box), self._past[0][1].suited_to(box)
        rows, columns = window = thumbnail.window(box, 2)
        now, then = (fine_detail(each.grey[window]) for each in (thumbnail, earlier))
        inside = np.zeros(now.shape, np.uint8)
        corners = outline * thumbnail.scale - (columns.start, rows.start)
        cv2.fillPoly(inside, [corners.round().astype(np.int32)], 1)
        return bool(inside.any()) and correlation(now[inside > 0], then[inside > 0]) > UNMOVED
