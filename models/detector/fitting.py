"""Scales pictures quickly, without aliasing."""

import cv2
import numpy as np
from numpy.typing import NDArray

from models.detector.shapes import INPUT_HEIGHT, INPUT_WIDTH, PADDING_GREY


def shrunk(picture: NDArray[np.uint8], scale: float) -> NDArray[np.uint8]:
    """Resize by `scale`."""
    height, width = picture.shape[:2]
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    # Averaging is slow except by exactly a half, and bilinear sampling aliases beyond that.
    while picture.shape[1] > 2 * size[0] and min(picture.shape[:2]) > 1:
        picture = np.asarray(cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2)))
    return np.asarray(cv2.resize(picture, size))


def fitted(picture: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], float]:
    """Scale a picture into the top left of the network's input. Returns it and the scale."""
    scale = min(INPUT_HEIGHT / picture.shape[0], INPUT_WIDTH / picture.shape[1])
    small = shrunk(picture, scale)
    canvas = np.full((INPUT_HEIGHT, INPUT_WIDTH, 3), PADDING_GREY, np.uint8)
    canvas[: small.shape[0], : small.shape[1]] = small
    return canvas, scale
