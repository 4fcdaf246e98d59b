"""Runs the change network."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from airfield.errors import EquipmentError
from airfield.providers import Provider
from models.inference import open_model

SHIPPED_CHANGE_MODEL = Path(__file__).parent / "weights" / "change.onnx"
CELL = 4
# The network halves a picture four times.
SIDE_MULTIPLE = 16
LEAST_CHANCE = 0.4
STIRRED = 12  # grey levels
# A solid's edge makes this much of its contrast within two pixels. A cloud's shadow does not.
SHARP = 0.5
# In natural logarithms: how dark shade gets, and how far it changes a colour.
DEEPEST_SHADE, SHADE_TINT = 1.0, 0.3
# Ground that is a little out of register differs by less than this share of its brightness.
LEAST_CONTRAST = 0.1


def _stands_out(
    now: NDArray[np.uint8], before: NDArray[np.uint8], cells: NDArray[np.bool_]
) -> bool:
    """Whether the change under `cells` is unlike that around them, and is no soft shadow."""
    ratio = np.log((now + np.float32(12)) / (before + np.float32(12)))
    ratio = np.asarray(cv2.GaussianBlur(ratio, (3, 3), 0))
    coarse = np.asarray(cv2.resize(ratio, cells.shape[::-1], interpolation=cv2.INTER_AREA))
    around = np.median(coarse[~cells], 0) if not cells.all() else 0
    contrast = np.abs(coarse[cells] - around).max(1)
    if np.quantile(contrast, 0.7) < LEAST_CONTRAST:
        return False
    dimming = np.quantile(coarse, 0.9, (0, 1)) - coarse[cells]
    depth, tint = np.quantile(dimming.mean(1), 0.95), np.quantile(np.ptp(dimming, axis=1), 0.9)
    steps = cv2.morphologyEx(ratio, cv2.MORPH_GRADIENT, np.ones((3, 3))).max(2)
    may_be_shade = (
        np.median(dimming) > LEAST_CONTRAST and depth < DEEPEST_SHADE and tint < SHADE_TINT
    )
    return bool(not may_be_shade or np.quantile(steps, 0.98) > SHARP * depth)


class SolidFinder:
    """It is too small to gain from a GPU."""

    def __init__(self, path: Path = SHIPPED_CHANGE_MODEL) -> None:
        self._network, _ = open_model(path, Provider.CPU)

    def chances(self, now: NDArray[np.uint8], before: NDArray[np.uint8]) -> NDArray[np.float32]:
        """For each CELL x CELL pixels of two BGR pictures, the chance that a solid has come."""
        (chances,) = self._network.run(None, {"now": now[None], "before": before[None]})
        if not np.isfinite(chances).all():
            raise EquipmentError("the change network's output is not a number")
        return np.asarray(chances[0, 0])

    def arrivals(
        self, now: NDArray[np.uint8], before: NDArray[np.uint8], wanted: NDArray[np.bool_]
    ) -> NDArray[np.float32]:
        """`chances`, less ghosts and soft shadows. Zero if no `wanted` cell holds anything."""
        change = cv2.resize(
            cv2.absdiff(now, before), wanted.shape[::-1], interpolation=cv2.INTER_AREA
        )
        nothing = np.zeros(wanted.shape, np.float32)
        if not (change[wanted] >= STIRRED).any():
            return nothing
        come = self.chances(now, before)
        if not (come[wanted] > LEAST_CHANCE).any():
            return nothing
        # A place that something has left looks more solid with the pictures swapped.
        come *= cv2.blur(come - self.chances(before, now), (5, 5)) > 0
        _, labels, spans, _ = cv2.connectedComponentsWithStats((come > LEAST_CHANCE).view(np.uint8))
        for label, (left, top, width, height, _) in enumerate(spans[1:], 1):
            cells = np.s_[max(top - 2, 0) : top + height + 2, max(left - 2, 0) : left + width + 2]
            area = tuple(slice(side.start * CELL, side.stop * CELL) for side in cells)
            blob = labels[cells] == label
            if wanted[cells][blob].any() and not _stands_out(now[area], before[area], blob):
                come[cells][blob] = 0
        return come
