"""Weather, light and camera faults, laid over a clean picture."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]


def _toned(picture: Picture, curve: NDArray[np.float64]) -> Picture:
    """Apply a curve (256, 3) or (256, 1) of output levels."""
    table = np.broadcast_to(curve, (256, 3)).clip(0, 255).astype(np.uint8)
    return np.asarray(cv2.LUT(picture, np.ascontiguousarray(table[:, None])))


_LEVELS = np.linspace(0, 1, 256)[:, None]


def exposure(picture: Picture, rng: np.random.Generator) -> Picture:
    """Another gain, gamma and white balance."""
    gain = rng.uniform(0.7, 1.25) * rng.uniform(0.93, 1.07, 3)
    return _toned(picture, 255 * gain * _LEVELS ** rng.uniform(0.7, 1.4))


def fog(picture: Picture, rng: np.random.Generator) -> Picture:
    """Only 25 to 60% of the scene's light gets through."""
    clarity = rng.uniform(0.25, 0.6)
    return _toned(picture, 255 * _LEVELS * clarity + rng.uniform(130, 220) * (1 - clarity))


def night(picture: Picture, rng: np.random.Generator) -> Picture:
    """Dim sodium light, lamps and sensor noise."""
    tint = np.array([rng.uniform(0.5, 1), rng.uniform(0.8, 1), 1])
    dark = _toned(picture, 255 * rng.uniform(0.2, 0.55) * tint * _LEVELS ** rng.uniform(1, 1.6))
    height, width = picture.shape[:2]
    lamps = np.zeros((height // 4 + 1, width // 4 + 1, 3), np.uint8)
    for _ in range(rng.integers(8)):
        centre = int(rng.integers(width // 4 + 1)), int(rng.integers(height // 4 + 1))
        cv2.circle(lamps, centre, int(rng.integers(1, 4)), rng.uniform(170, 255, 3).tolist(), -1)
    glow = cv2.resize(cv2.GaussianBlur(lamps, (0, 0), 1), (width, height))
    return noise(np.asarray(cv2.add(dark, glow)), rng)


def noise(picture: Picture, rng: np.random.Generator) -> Picture:
    """Sensor grain."""
    reach = int(rng.integers(2, 10))
    grain = rng.integers(-reach, reach + 1, picture.shape, np.int16)
    return np.asarray(cv2.add(picture, grain, dtype=cv2.CV_8U))


def infrared(picture: Picture, rng: np.random.Generator) -> Picture:
    """Grey, from an arbitrary mix of the colours."""
    return np.asarray(cv2.transform(picture, np.tile(rng.dirichlet([3, 3, 3]), (3, 1))))


def rain(picture: Picture, rng: np.random.Generator, most_drops: int = 500) -> Picture:
    """Streaks of rain, or flakes of snow."""
    height, width = picture.shape[:2]
    starts = rng.uniform(0, (width, height), (int(rng.integers(most_drops // 5, most_drops)), 1, 2))
    fall = np.array([[0, 0], [rng.uniform(-0.4, 0.4), 1]]) * rng.uniform(2, 20)
    streaked = picture.copy()
    cv2.polylines(streaked, list((starts + fall).astype(np.int32)), False, (220, 220, 220))
    return np.asarray(cv2.addWeighted(picture, 0.6, streaked, 0.4, 0))


def blur(picture: Picture, rng: np.random.Generator) -> Picture:
    """Poor focus."""
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 1.4)))


def compression(picture: Picture, rng: np.random.Generator) -> Picture:
    """A low bit rate."""
    _, encoded = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.uniform(20, 70))])
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))


CHANCES: dict[Callable[[Picture, np.random.Generator], Picture], float] = {
    fog: 0.12,
    night: 0.12,
    infrared: 0.1,
    rain: 0.06,
    blur: 0.12,
    noise: 0.08,
    compression: 0.15,
}


def degraded(picture: Picture, rng: np.random.Generator) -> Picture:
    """Apply each condition with its chance."""
    for condition, chance in CHANCES.items():
        if rng.random() < chance:
            picture = condition(picture, rng)
    return picture
