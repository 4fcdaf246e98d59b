"""Shapes that are no object. Without them, the network learns that whatever is pasted is one."""

import cv2
import numpy as np
from numpy.typing import NDArray

LENGTHS = (16, 220)


def _silhouette(side: int, rng: np.random.Generator) -> NDArray[np.uint8]:
    """Bars, blobs and slabs about one hub: a stand, a sign, a stain, a piece of machinery."""
    shape = np.zeros((side, side), np.uint8)
    hub, squash = rng.uniform(0.35, 0.65, 2) * side, (1, rng.uniform(0.3, 1))
    for _ in range(rng.integers(1, 7)):
        angle = (
            rng.choice([0, np.pi / 2, np.pi]) if rng.random() < 0.3 else rng.uniform(0, 2 * np.pi)
        )
        reach = rng.uniform(0.2, 0.5) * side * np.array([np.cos(angle), np.sin(angle)]) * squash
        start, end = hub.astype(int).tolist(), (hub + reach).astype(int).tolist()
        kind, girth = rng.random(), max(int(side * rng.uniform(0.02, 0.13)), 1)
        if kind < 0.6:
            cv2.line(shape, start, end, int(rng.uniform(150, 255)), girth, cv2.LINE_AA)
        elif kind < 0.8:
            cv2.ellipse(
                shape, end, (2 * girth, girth), np.degrees(angle), 0, 360, 255, -1, cv2.LINE_AA
            )
        else:
            cv2.rectangle(shape, start, end, int(rng.uniform(150, 255)), -1)
    return shape


def decoy(
    texture: NDArray[np.uint8], rng: np.random.Generator
) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """A square of pixels cut from `texture`, shaded as if solid, and its opacity."""
    side = int(np.exp(rng.uniform(*np.log(LENGTHS))))
    shape = _silhouette(side, rng)
    top, left = (rng.random(2) * np.array(texture.shape[:2]) * 0.7).astype(int)
    span = int(rng.uniform(8, 150))
    skin = cv2.resize(texture[top : top + span, left : left + span], (side, side)).astype(
        np.float32
    )
    relief = cv2.Sobel(cv2.GaussianBlur(shape, (0, 0), side / 50 + 0.5), cv2.CV_32F, 0, 1)
    lit = skin + (relief / (np.abs(relief).max() + 1) * rng.uniform(0, 110))[..., None]
    return lit.clip(0, 255).astype(np.uint8), (shape / np.float32(150)).clip(0, 1)
