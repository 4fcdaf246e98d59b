"""One picture of a detector's worst errors: green for what it missed, red for what it made up."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from airfield.messages import OBJECT_CLASSES
from models.detector.fitting import fitted
from models.detector.scoring import Attempt

COLUMNS, MOST_CELLS = 4, 24
CELL = (480, 288)
MISSED, MADE_UP = (0, 255, 0), (0, 0, 255)


class _Error(NamedTuple):
    gravity: float
    box: NDArray[np.float64]
    caption: str
    colour: tuple[int, int, int]


def _errors(attempt: Attempt) -> list[_Error]:
    errors = []
    for category, name in enumerate(OBJECT_CLASSES, 1):
        missed, made_up = attempt.mistakes(category)
        side = attempt.picture.image.width
        errors += [
            _Error(0.5 + t.bbox[2] / side, t.corners, f"missed {name}", MISSED) for t in missed
        ]
        for row in made_up:
            score = attempt.found.scores[row]
            errors.append(
                _Error(score, attempt.found.boxes[row], f"false {name} {score:.2f}", MADE_UP)
            )
    return errors


def contact_sheet(tried: list[Attempt]) -> NDArray[np.uint8]:
    """The pictures with the largest misses and the surest false detections, worst first."""
    flawed = [(attempt, errors) for attempt in tried if (errors := _errors(attempt))]
    flawed.sort(key=lambda pair: -max(error.gravity for error in pair[1]))
    rows = max(-(-min(len(flawed), MOST_CELLS) // COLUMNS), 1)
    cells = np.zeros((rows * COLUMNS, *CELL[::-1], 3), np.uint8)
    for cell, (attempt, errors) in zip(cells, flawed, strict=False):
        canvas, scale = fitted(attempt.picture.pixels())
        captions = [(attempt.picture.name, (4, len(canvas) - 8), (255, 255, 255))]
        for error in errors:
            x0, y0, x1, y1 = (error.box * scale).astype(int).tolist()
            cv2.rectangle(canvas, (x0, y0), (x1, y1), error.colour, 2)
            captions.append((error.caption, (x0, max(y0 - 5, 16)), error.colour))
        for text, place, colour in captions:
            cv2.putText(canvas, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.6, colour, 2)
        cell[:] = cv2.resize(canvas, CELL, interpolation=cv2.INTER_AREA)
    return np.vstack([np.hstack(list(row)) for row in np.split(cells, rows)])
