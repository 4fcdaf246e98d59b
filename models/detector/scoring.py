"""Scores a detector against people's labels, by COCO's rules."""

import contextlib
import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from airfield.messages import OBJECT_CLASSES
from models.detector.detector import DEFAULT_MIN_SCORE, Detections, Detector
from models.detector.labels import Annotation, LabelledPicture, encoded_mask

LEAST_SCORE = 0.02


@dataclass(frozen=True)
class Attempt:
    """What a detector found in one labelled picture."""

    picture: LabelledPicture
    found: Detections

    def truths(self, category: int) -> list[Annotation]:
        """The picture's labels of one category."""
        return [label for label in self.picture.objects if label.category_id == category]

    def drawn(self, category: int) -> list[Annotation]:
        """Those of them that a person drew, with a tight box."""
        return [
            t for t in self.truths(category) if not t.is_ignored and "bbox" not in t.model_labelled
        ]

    def mistakes(self, category: int) -> tuple[list[Annotation], list[int]]:
        """At the default score: the drawn objects that it missed, and its rows that are false."""
        found, labelled = self.found, self.truths(category)
        rows = np.flatnonzero((found.classes == category - 1) & (found.scores >= DEFAULT_MIN_SCORE))
        boxes = np.hstack([found.boxes[rows, :2], found.boxes[rows, 2:] - found.boxes[rows, :2]])
        overlaps = np.reshape(
            coco_masks.iou(
                boxes,
                np.reshape([t.bbox for t in labelled], (-1, 4)),
                [t.iscrowd for t in labelled],
            ),
            (len(rows), len(labelled)),
        )
        hits = zip(labelled, overlaps.max(0, initial=0) >= 0.5, strict=True)
        missed = [truth for truth, is_hit in hits if not is_hit and truth in self.drawn(category)]
        return missed, rows[~(overlaps >= 0.5).any(1)].tolist() if self.can_score(category) else []

    def can_score(self, category: int) -> bool:
        """Whether people labelled that category completely, with tight boxes."""
        is_unfit = any(t.loose_box or "bbox" in t.model_labelled for t in self.truths(category))
        return category in (self.picture.image.exhaustive or ()) and not is_unfit


def attempts(
    detector: Detector,
    pictures: Iterable[LabelledPicture],
    alter: Callable[[NDArray[np.uint8]], NDArray[np.uint8]] = lambda pixels: pixels,
) -> list[Attempt]:
    """Run the detector, on each picture as `alter` leaves it."""
    return [Attempt(p, detector.detect(alter(p.pixels()), LEAST_SCORE)) for p in pictures]


def _has_drawn_masks(attempt: Attempt, category: int) -> bool:
    objects = [truth for truth in attempt.truths(category) if not truth.is_ignored]
    return bool(objects) and all(t.segmentation and not t.model_labelled for t in objects)


def _coco(images: list[dict[str, Any]], annotations: list[dict[str, Any]]) -> COCO:
    numbered = [
        entry | {"id": number, "category_id": 1, "area": entry["bbox"][2] * entry["bbox"][3]}
        for number, entry in enumerate(annotations, 1)
    ]
    coco = COCO()
    coco.dataset = {"images": images, "annotations": numbered, "categories": [{"id": 1}]}
    coco.createIndex()
    return coco


def average_precision(tried: list[Attempt], category: int, masks: bool = False) -> float | None:
    """AP at an overlap of 0.5, in per cent. None if there is nothing to score."""
    images, truths, found = [], [], []
    for number, attempt in enumerate(tried):
        if not attempt.can_score(category) or (masks and not _has_drawn_masks(attempt, category)):
            continue
        image = attempt.picture.image
        images.append({"id": number, "width": image.width, "height": image.height})
        for truth in attempt.truths(category):
            entry = {"image_id": number, "bbox": list(truth.bbox), "iscrowd": truth.iscrowd}
            if masks:
                whole_box = coco_masks.frPyObjects(
                    np.array([truth.bbox]), image.height, image.width
                )[0]
                entry["segmentation"] = (
                    encoded_mask(truth, image) if truth.segmentation else whole_box
                )
            truths.append(entry)
        for index in np.flatnonzero(attempt.found.classes == category - 1):
            x0, y0, x1, y1 = attempt.found.boxes[index].tolist()
            outline = [attempt.found.outlines[index].ravel().tolist()]
            entry = {
                "image_id": number,
                "bbox": [x0, y0, x1 - x0, y1 - y0],
                "segmentation": outline,
            }
            found.append(entry | {"score": attempt.found.scores[index], "iscrowd": 0})
    if all(truth["iscrowd"] for truth in truths):
        return None
    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(
            _coco(images, truths), _coco(images, found), "segm" if masks else "bbox"
        )
        evaluation.params.iouThrs, evaluation.params.areaRng = np.array([0.5]), [[0, 1e12]]
        evaluation.evaluate()
        evaluation.accumulate()
    return round(100 * float(evaluation.eval["precision"][0, :, 0, 0, -1].mean()), 1)


def presence_accuracy(tried: list[Attempt]) -> float | None:
    """How often it rightly says whether a picture holds an aircraft, in per cent."""
    verdicts = [
        any(not truth.is_ignored for truth in attempt.truths(1))
        == bool(((attempt.found.classes == 0) & (attempt.found.scores >= DEFAULT_MIN_SCORE)).any())
        for attempt in tried
        if attempt.can_score(1)
        and not (attempt.truths(1) and all(t.iscrowd for t in attempt.truths(1)))
    ]
    return round(100 * float(np.mean(verdicts)), 1) if verdicts else None


def share_found(tried: list[Attempt], category: int) -> float | None:
    """Of the drawn objects, in per cent. It needs no picture to be fully labelled."""
    drawn = sum(len(attempt.drawn(category)) for attempt in tried)
    missed = sum(len(attempt.mistakes(category)[0]) for attempt in tried)
    return round(100 - 100 * missed / drawn, 1) if drawn else None


def scores(tried: list[Attempt]) -> dict[str, float | None]:
    """Box and mask AP50 and the share found for each class, and aircraft presence."""
    result = {
        f"{name}_{'mask' if masks else 'box'}_ap50": average_precision(tried, category, masks)
        for masks in (False, True)
        for category, name in enumerate(OBJECT_CLASSES, 1)
    }
    result |= {f"{name}_found": share_found(tried, n) for n, name in enumerate(OBJECT_CLASSES, 1)}
    return result | {"aircraft_presence": presence_accuracy(tried)}
