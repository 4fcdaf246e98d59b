"""Makes pairs of pictures of one scene, which differ by light, weather and solid things."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from models.detector import conditions
from models.detector.fitting import shrunk
from models.detector.labels import LabelledPicture, object_mask
from models.detector.training.decoys import decoy

SIDE = 112
MOST_SCENES, MOST_THINGS = 1500, 1500
THING_LENGTHS = (9, 260)
WEATHER: dict[Callable[[NDArray[np.uint8], np.random.Generator], NDArray[np.uint8]], float] = {
    conditions.exposure: 0.6,
    conditions.fog: 0.06,
    conditions.infrared: 0.08,
    partial(conditions.rain, most_drops=80): 0.1,
    conditions.blur: 0.1,
    conditions.noise: 0.4,
    conditions.compression: 0.3,
}

Picture = NDArray[np.uint8]
Field = NDArray[np.float32]
Thing = tuple[Picture, Field]  # pixels and opacity


def _soft(field: Field, sigma: float) -> Field:
    return np.asarray(cv2.GaussianBlur(field, (0, 0), sigma))


def _clouds(cells: int, rng: np.random.Generator) -> Field:
    coarse = rng.standard_normal((cells, max(int(cells * rng.uniform(0.3, 1)), 2)), np.float32)
    return np.asarray(cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC))


def _lamp(rng: np.random.Generator) -> Field:
    """A pool of light, a halo, or a lamp's streak on wet ground."""
    pool = np.zeros((SIDE, SIDE), np.float32)
    radii = np.exp(rng.uniform(0.3, 3.4, 2)).astype(int)
    centre = rng.integers(SIDE, size=2).tolist()
    cv2.ellipse(pool, centre, radii.tolist(), rng.normal(0, 20), 0, 360, 1, -1)
    return _soft(pool, min(max(radii.min() * rng.uniform(0.3, 0.8), 1.2), 7))


class PairMaker:
    """Draws (now, before, where a solid has come) from labelled pictures."""

    def __init__(self, pictures: list[LabelledPicture], rng: np.random.Generator) -> None:
        self._rng = rng
        order = [pictures[index] for index in rng.permutation(len(pictures))]
        self._scenes = [
            shrunk(p.pixels(), max(2 * SIDE / min(p.image.width, p.image.height), 0.6))
            for p in order[:MOST_SCENES]
        ]
        masked = [(p, o) for p in order for o in p.objects if o.segmentation and o.bbox[3] > 30]
        self._things: list[Thing] = []
        for picture, label in masked[:MOST_THINGS]:
            mask = object_mask(label, picture.image)
            x, y, width, height = cv2.boundingRect(mask)
            if width and height:
                area, scale = np.s_[y : y + height, x : x + width], min(2 * SIDE / width, 1)
                opacity = shrunk(mask[area] * np.uint8(255), scale) / np.float32(255)
                self._things.append(
                    (shrunk(picture.pixels()[area], scale), opacity.astype(np.float32))
                )

    def pair(self) -> tuple[Picture, Picture, Field]:
        """One pair, SIDE pixels square."""
        rng, scene = self._rng, self._scene()
        wobble = np.eye(2, 3) + rng.normal(0, (0.003, 0.003, rng.uniform(0.1, 1)), (2, 3))
        before = cv2.warpAffine(scene, wobble, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
        before, now = (
            self._lit(each) if rng.random() < 0.6 else each
            for each in (np.asarray(before, np.float32), scene.astype(np.float32))
        )
        # What has gone, wholly or half forgotten, is no newcomer.
        for _ in range(rng.choice(3, p=(0.5, 0.35, 0.15))):
            self._add_solid(before, min(rng.uniform(0.2, 2), 1))
        come = np.zeros((SIDE, SIDE), np.float32)
        for _ in range(rng.choice(3, p=(0.35, 0.5, 0.15))):
            come = np.maximum(come, self._add_solid(now, 1))
        for _ in range(rng.integers(6) * (rng.random() < 0.15)):
            bird = np.cumsum(rng.uniform(-3, 3, (3, 2)), 0) + rng.uniform(0, SIDE, 2)
            cv2.polylines(now, [bird.astype(np.int32)], False, (rng.uniform(0, 255),) * 3)
        contrast = min(rng.uniform(0.3, 2), 1)
        veil = rng.uniform(0, 200) * (1 - contrast)
        harshness = rng.choice([0.2, 1])
        seen, known = (self._filmed(each * contrast + veil, harshness) for each in (now, before))
        return seen, known, come

    def _scene(self) -> Picture:
        rng = self._rng
        whole = self._scenes[rng.integers(len(self._scenes))]
        top, left = rng.integers(np.subtract(whole.shape[:2], SIDE) + 1)
        return whole[top : top + SIDE, left : left + SIDE]

    def _shape(self) -> Thing:
        """A real object, a made-up one, or a slab, somewhere in the square."""
        rng = self._rng
        kind = rng.random()
        if kind < 0.72 and self._things:
            pixels, opacity = self._things[rng.integers(len(self._things))]
        elif kind < 0.86:
            pixels, opacity = decoy(self._scene(), rng)
        else:
            pixels = self._scene()[: rng.integers(30, SIDE)]
            paint = np.full_like(pixels, rng.uniform(0, 255) + rng.normal(0, 40, 3), np.float32)
            plain = min(rng.uniform(0.3, 1.3), 1)
            pixels = (plain * paint + (1 - plain) * pixels).clip(0, 255).astype(np.uint8)
            opacity = np.ones(pixels.shape[:2], np.float32)
        scale = np.exp(rng.uniform(*np.log(THING_LENGTHS))) / max(opacity.shape)
        pixels, opacity = shrunk(pixels, scale), shrunk(opacity, scale)  # type: ignore[arg-type,assignment]
        middle = np.array(opacity.shape[::-1]) / 2
        move = cv2.getRotationMatrix2D(middle.tolist(), rng.normal(0, 8), 1)
        move[:, 2] += rng.uniform(0, SIDE, 2) - middle
        moved = cv2.warpAffine(pixels, move, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(moved), np.asarray(cv2.warpAffine(opacity, move, (SIDE, SIDE)))

    def _shade(self, picture: Field, shadow: Field) -> None:
        """Shade is lit by the sky, so it is bluer."""
        rng = self._rng
        kept = rng.uniform(0.35, 0.85) * (1 + rng.uniform(0, 0.25) * np.array([1, 0, -1]))
        picture *= 1 - shadow[..., None] * (1 - kept).astype(np.float32)

    def _add_solid(self, picture: Field, strength: float) -> Field:
        rng = self._rng
        pixels, opacity = self._shape()
        if rng.random() < 0.6:
            cast = np.array([[1, 0, rng.normal(0, 5)], [0, 1, rng.uniform(0, 6)]])
            self._shade(picture, np.asarray(cv2.warpAffine(opacity, cast, (SIDE, SIDE))) * strength)
        if rng.random() < 0.2 and opacity.any():
            # Wet ground mirrors it, blurred downwards.
            mirror = np.array(
                [[1, 0, 0], [0, -1, 2 * opacity.nonzero()[0].max() + rng.uniform(0, 12)]]
            )
            image, share = (
                cv2.blur(cv2.warpAffine(each, mirror, (SIDE, SIDE)), (2, 7))
                for each in (pixels, opacity)
            )
            picture += (image - picture) * (share * np.float32(rng.uniform(0.2, 0.7)))[..., None]
        light = np.float32(rng.uniform(0.6, 1.3))
        picture += (pixels * light - picture) * (opacity * strength)[..., None]
        return opacity

    def _lit(self, picture: Field) -> Field:
        rng = self._rng
        if rng.random() < 0.35:
            edge = np.float32(np.exp(rng.uniform(0, 3)))
            self._shade(picture, (_clouds(int(rng.integers(2, 7)), rng) * edge).clip(0, 1))
        for _ in range(rng.choice(3, p=(0.6, 0.3, 0.1))):
            self._shade(picture, _soft(self._shape()[1], rng.uniform(0.3, 1.5)))
        for _ in range(rng.choice(4, p=(0.65, 0.2, 0.1, 0.05))):
            colour = rng.uniform(0.1 if rng.random() < 0.5 else 0.8, 1, 3).astype(np.float32)
            lit = picture * rng.uniform(0.2, 1.5) if rng.random() < 0.4 else rng.uniform(30, 300)
            picture += _lamp(rng)[..., None] * colour * lit
        if rng.random() < 0.25:
            wet = _clouds(int(rng.integers(10, 50)), rng) - rng.uniform(0, 1)
            puddles = (wet * rng.uniform(1, 4)).clip(0, 1) * _clouds(4, rng).clip(0, 1)
            picture *= 1 + puddles[..., None] * np.float32(rng.uniform(-0.5, 0.7))
        return picture

    def _filmed(self, picture: Field, harshness: float) -> Picture:
        filmed = picture.clip(0, 255).astype(np.uint8)
        for condition, chance in WEATHER.items():
            if self._rng.random() < chance * harshness:
                filmed = condition(filmed, self._rng)
        return filmed
