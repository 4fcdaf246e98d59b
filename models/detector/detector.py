"""Runs the exported Mask R-CNN: a picture in, boxes and outlines out."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from airfield.errors import EquipmentError, InputError
from airfield.providers import Provider
from models.detector.fitting import fitted
from models.detector.shapes import (
    BOX_STAGE_FILE,
    INPUT_HEIGHT,
    INPUT_WIDTH,
    MASK_STAGE_FILE,
    MASKS_PER_PASS,
    MODEL_FORMAT,
)
from models.inference import open_model

SHIPPED_MODEL = Path(__file__).parent / "weights"
DEFAULT_MIN_SCORE = 0.55
SAME_OBJECT_OVERLAP = 0.5
OUTLINE_GRID = 112


@dataclass(frozen=True)
class Detections:
    """What one picture shows, strongest first, in its own pixels."""

    boxes: NDArray[np.float64]  # (n, 4): x0, y0, x1, y1
    scores: NDArray[np.float64]
    classes: NDArray[np.int64]  # indices into OBJECT_CLASSES
    outlines: list[NDArray[np.float64]]  # (points, 2) each

    def moved(self, offset: NDArray[np.float64]) -> "Detections":
        """The same objects, `offset` pixels away."""
        outlines = [outline + offset for outline in self.outlines]
        return Detections(self.boxes + np.tile(offset, 2), self.scores, self.classes, outlines)


def _trace(logits: NDArray[np.float32], box: NDArray[np.float64]) -> NDArray[np.float64]:
    """One polygon around a mask. Parts that lie apart, as a wingtip may, are bridged."""
    fine = cv2.resize(logits, (OUTLINE_GRID, OUTLINE_GRID))
    mask = np.greater(fine, min(0.0, float(fine.max()) - 1)).view(np.uint8)
    parts, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if len(parts) > 1:
        body = max(parts, key=cv2.contourArea)[:, 0]
        for part in parts:
            gaps = np.abs(part - body).sum(2)
            here, there = np.unravel_index(gaps.argmin(), gaps.shape)
            cv2.line(mask, part[here, 0].tolist(), body[there].tolist(), 1)
        parts, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    corners = cv2.approxPolyDP(parts[0], 0.8, True)[:, 0]
    if len(corners) < 3:
        return box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)
    return np.asarray(box[:2] + corners / (OUTLINE_GRID - 1) * (box[2:] - box[:2]))


class Detector:
    """The two stages of a model folder, loaded and warmed up. Use it from one thread at a time."""

    def __init__(self, folder: Path | None = None, provider: Provider = Provider.AUTO) -> None:
        folder = folder or SHIPPED_MODEL
        self._box_stage, self.provider = open_model(folder / BOX_STAGE_FILE, provider)
        self._mask_stage, _ = open_model(folder / MASK_STAGE_FILE, self.provider)
        for stage in (self._box_stage, self._mask_stage):
            found = stage.get_modelmeta().custom_metadata_map.get("holdshort_format", "none")
            if found != str(MODEL_FORMAT):
                raise InputError(f"{folder}: its model format is {found}, not {MODEL_FORMAT}")
        # TensorRT builds its engines on the first pass.
        self.detect(np.zeros((INPUT_HEIGHT, INPUT_WIDTH, 3), np.uint8), min_score=0)

    def detect(
        self, picture: NDArray[np.uint8], min_score: float = DEFAULT_MIN_SCORE
    ) -> Detections:
        """Find the objects in a BGR picture of any size."""
        canvas, scale = fitted(picture)
        table, boxes, class_scores = self._box_stage.run(None, {"picture": canvas[None]})
        if not (np.isfinite(boxes).all() and np.isfinite(class_scores).all()):
            raise EquipmentError("the detector's output is not a number")
        boxes = boxes.clip(0, np.array(picture.shape[1::-1] * 2) * scale)
        classes, scores = class_scores.argmax(1), class_scores.max(1).astype(np.float64)
        sizes = boxes[:, 2:] - boxes[:, :2]
        scores[sizes.min(1) < 1] = -1
        rectangles = np.hstack([boxes[:, :2], sizes]).tolist()
        survivors = cv2.dnn.NMSBoxesBatched(
            rectangles, scores.tolist(), classes.tolist(), min_score, SAME_OBJECT_OVERLAP
        )
        kept = np.array(survivors, np.int64)
        outlines = []
        for first in range(0, len(kept), MASKS_PER_PASS):
            group = boxes[kept[first : first + MASKS_PER_PASS]]
            padded = np.resize(group, (MASKS_PER_PASS, 4)).astype(np.float32)
            (masks,) = self._mask_stage.run(None, {"table": table, "boxes": padded})
            outlines += [_trace(mask, box / scale) for mask, box in zip(masks, group, strict=False)]
        return Detections(boxes[kept] / scale, scores[kept], classes[kept], outlines)
