"""Fills in what a COCO file lacks. Everything added is marked `model_labelled`.

File names are absolute here, as `read_label_file` leaves them.
"""

import random
from collections import defaultdict
from typing import Any

import cv2
import numpy as np
from rich.console import Console
from rich.progress import track

from models.detector.training.teachers import BoxTeacher, MaskTeacher

Coco = dict[str, list[dict[str, Any]]]
CATEGORY_IDS = (1, 2, 3)
SURE_SCORE = 0.9
# Between the two scores a box is neither object nor background: it becomes an ignore region.
DOUBTFUL_SCORE = 0.4
SMALLEST_MASKED_SIDE = 40


def _covered_share(box: list[float], other: list[float]) -> float:
    """The share of `box` that `other` covers; both are x, y, width, height."""
    across = min(box[0] + box[2], other[0] + other[2]) - max(box[0], other[0])
    down = min(box[1] + box[3], other[1] + other[3]) - max(box[1], other[1])
    return max(across, 0) * max(down, 0) / max(box[2] * box[3], 1)


def add_boxes(coco: Coco) -> None:
    """Label each picture's classes that are not yet `exhaustive`, keeping existing labels."""
    teacher = BoxTeacher()
    known = defaultdict(list)
    for annotation in coco["annotations"]:
        known[annotation["image_id"], annotation["category_id"]].append(annotation)
    next_id = max((annotation["id"] for annotation in coco["annotations"]), default=0) + 1
    lacking = [image for image in coco["images"] if len(image["exhaustive"]) < len(CATEGORY_IDS)]
    for image in track(lacking, "Boxes", console=Console(stderr=True)):
        boxes, scores = teacher.find(np.asarray(cv2.imread(image["file_name"])))
        for query in np.argsort(-scores.max(1)):
            score, category = float(scores[query].max()), int(scores[query].argmax()) + 1
            x0, y0, x1, y1 = (round(float(value), 1) for value in boxes[query])
            box = [x0, y0, x1 - x0, y1 - y0]
            if score < DOUBTFUL_SCORE or category in image["exhaustive"] or min(box[2:]) < 2:
                continue
            siblings = known[image["id"], category]
            if any(_covered_share(box, other["bbox"]) > 0.7 for other in siblings):
                continue
            annotation = {
                "id": next_id,
                "image_id": image["id"],
                "category_id": category,
                "bbox": box,
                "area": box[2] * box[3],
                "iscrowd": int(score < SURE_SCORE),
                "model_labelled": ["bbox"],
            }
            siblings.append(annotation)
            coco["annotations"].append(annotation)
            next_id += 1
        image["exhaustive"] = list(CATEGORY_IDS)


def add_masks(coco: Coco, most_per_class: int) -> None:
    """Give masks to a seeded sample of the objects that have a tight box and no mask."""
    paths = {image["id"]: image["file_name"] for image in coco["images"]}
    chosen = []
    for category in CATEGORY_IDS:
        bare = [
            annotation
            for annotation in coco["annotations"]
            if annotation["category_id"] == category
            and not any(annotation.get(key) for key in ("segmentation", "iscrowd", "loose_box"))
            and max(annotation["bbox"][2:]) >= SMALLEST_MASKED_SIDE
        ]
        chosen += random.Random(0).sample(bare, min(most_per_class, len(bare)))
    if not chosen:
        return
    # Crops of like shape pack tightly on SAM's sheets.
    chosen.sort(key=lambda annotation: annotation["bbox"][2] / annotation["bbox"][3])
    objects = (
        (np.asarray(cv2.imread(paths[annotation["image_id"]])), np.array([x, y, x + w, y + h]))
        for annotation in track(chosen, "Masks", console=Console(stderr=True))
        for x, y, w, h in [annotation["bbox"]]
    )
    for annotation, polygons in zip(chosen, MaskTeacher().outline(objects), strict=True):
        if polygons:
            annotation["segmentation"] = polygons
            annotation.setdefault("model_labelled", []).append("segmentation")
