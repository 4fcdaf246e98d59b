"""Builds training canvases: tiles of photographs, with cut-out objects pasted over them."""

from collections import Counter
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from models.detector.conditions import degraded, exposure
from models.detector.labels import Annotation, LabelledPicture, object_mask
from models.detector.shapes import CLASS_COUNT, INPUT_HEIGHT, INPUT_WIDTH, PADDING_GREY, STRIDES
from models.detector.training.decoys import decoy
from models.detector.training.hints import HINT_CHANNELS, HINT_STRIDE, Hints

MOST_OBJECTS = 60
# How often a canvas is cut into (columns, rows).
LAYOUTS = {(1, 1): 0.24, (2, 1): 0.22, (2, 2): 0.2, (3, 2): 0.14, (5, 3): 0.13, (7, 4): 0.07}
# Some pictures are shrunk well inside their tiles, which puts small things in real surroundings.
SHRUNK_CHANCE, SHRUNK_SIDES = 0.2, (50, 190)
PASTED_LENGTHS = ((26, 280), (20, 130), (18, 150))
LEAST_VISIBLE = 0.18


@dataclass
class Canvas:
    """A training picture. Object i has the value i + 1 in `instances`."""

    pixels: NDArray[np.uint8] = field(
        default_factory=lambda: np.full((INPUT_HEIGHT, INPUT_WIDTH, 3), PADDING_GREY, np.uint8)
    )
    instances: NDArray[np.uint8] = field(
        default_factory=lambda: np.zeros((INPUT_HEIGHT, INPUT_WIDTH), np.uint8)
    )
    ignored: NDArray[np.bool_] = field(
        default_factory=lambda: np.zeros(
            (CLASS_COUNT, INPUT_HEIGHT // STRIDES[0], INPUT_WIDTH // STRIDES[0]), np.bool_
        )
    )
    hints: NDArray[np.float32] = field(
        default_factory=lambda: np.zeros(
            (INPUT_HEIGHT // HINT_STRIDE, INPUT_WIDTH // HINT_STRIDE, HINT_CHANNELS), np.float32
        )
    )
    boxes: list[NDArray[np.float64]] = field(default_factory=list)
    classes: list[int] = field(default_factory=list)
    has_mask: list[bool] = field(default_factory=list)

    def ignore(self, category: int, box: NDArray[np.float64]) -> None:
        """Teach nothing about one category inside a box."""
        x0, y0, x1, y1 = (box / STRIDES[0]).astype(int)
        self.ignored[category - 1, y0 : y1 + 1, x0 : x1 + 1] = True

    def hint(
        self,
        grid: NDArray[np.float16] | None,
        covered: NDArray[np.bool_],
        spread: NDArray[np.float64],
    ) -> None:
        """Lay a picture's hints under the `covered` pixels. Its corners are at `spread` (2, 2)."""
        middle = HINT_STRIDE // 2
        rows, columns = covered[middle::HINT_STRIDE, middle::HINT_STRIDE].nonzero()
        self.hints[rows, columns] = 0
        if grid is not None:
            pixels = np.column_stack([columns, rows]) * HINT_STRIDE + middle
            shares = (pixels - spread[0]) / (spread[1] - spread[0])
            inside = ((shares >= 0) & (shares < 1)).all(1)
            across, down = (shares[inside] * grid.shape[1::-1]).astype(int).T
            self.hints[rows[inside], columns[inside]] = grid[down, across]

    def would_hide(self, box: NDArray[np.float64]) -> bool:
        """Whether something pasted in a box would cover a quarter of any object."""
        others = np.reshape(self.boxes, (-1, 4))
        shared = (np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])).clip(0)
        return bool((shared.prod(1) > 0.25 * (others[:, 2:] - others[:, :2]).prod(1)).any())

    def add(self, label: Annotation, box: NDArray[np.float64], window: NDArray[np.int64]) -> int:
        """Label the part of `box` inside `window`. Returns its instance value, or 0."""
        seen = box.clip(np.tile(window[:2], 2), np.tile(window[2:], 2))
        size = seen[2:] - seen[:2]
        if size.min() <= 0:
            return 0
        too_little = size.prod() < LEAST_VISIBLE * (box[2:] - box[:2]).prod() or size.max() < 10
        if label.is_ignored or too_little or size.min() < 3 or len(self.boxes) >= MOST_OBJECTS:
            self.ignore(label.category_id, seen)
            return 0
        self.boxes.append(seen)
        self.classes.append(label.category_id - 1)
        self.has_mask.append(bool(label.segmentation))
        return len(self.boxes)


def _sampling_weights(pictures: list[LabelledPicture]) -> NDArray[np.float64]:
    """Favour rare sources and classes, busy pictures, and boxes that no model drew."""
    groups, worth = [], []
    for picture in pictures:
        objects = [label for label in picture.objects if not label.is_ignored]
        groups.append((picture.image.source, min((o.category_id for o in objects), default=0)))
        trusted = sum("bbox" not in label.model_labelled for label in objects)
        worth.append(min(1 + 0.25 * trusted, 2) if trusted else 0.6 if objects else 1.2)
    sizes = Counter(groups)
    weights = np.array([sizes[group] ** -0.3 for group in groups]) * worth
    return np.asarray(weights / weights.sum())


class MosaicMaker:
    """Draws random canvases from labelled pictures."""

    def __init__(self, pictures: list[LabelledPicture], hints: Hints) -> None:
        self._pictures, self._hints = pictures, hints
        self._weights = _sampling_weights(pictures)
        cutouts: dict[int, list[tuple[LabelledPicture, Annotation]]] = {}
        for picture in pictures:
            for label in picture.objects:
                if label.segmentation and not label.is_ignored and max(label.bbox[2:]) > 70:
                    cutouts.setdefault(label.category_id, []).append((picture, label))
        self._cutouts = list(cutouts.values())
        self._backgrounds = [picture for picture in pictures if not picture.objects]

    def canvas(self, rng: np.random.Generator) -> Canvas:
        """Make one canvas."""
        canvas = Canvas()
        columns, rows = list(LAYOUTS)[rng.choice(len(LAYOUTS), p=list(LAYOUTS.values()))]
        lefts = self._cuts(INPUT_WIDTH, columns, rng)
        for column in range(columns):
            tops = self._cuts(INPUT_HEIGHT, rows, rng)
            for row in range(rows):
                window = np.array([lefts[column], tops[row], lefts[column + 1], tops[row + 1]])
                self._fill_tile(canvas, window, rng)
        for _ in range(rng.integers(4) if self._backgrounds else 0):
            self._paste_decoy(canvas, rng)
        for _ in range(rng.integers(3) if self._cutouts else 0):
            self._paste(canvas, rng)
        canvas.pixels = degraded(canvas.pixels, rng)
        return canvas

    @staticmethod
    def _cuts(length: int, parts: int, rng: np.random.Generator) -> list[int]:
        inner = (np.arange(1, parts) + rng.uniform(-0.25, 0.25, parts - 1)) * length / parts
        return [0, *inner.astype(int), length]

    def _fill_tile(
        self, canvas: Canvas, window: NDArray[np.int64], rng: np.random.Generator
    ) -> None:
        picture = self._pictures[rng.choice(len(self._pictures), p=self._weights)]
        size, room = np.array([picture.image.width, picture.image.height]), window[2:] - window[:2]
        scale = np.sqrt((room / size).prod()) * np.exp(rng.uniform(-0.25, 0.45))
        if rng.random() < SHRUNK_CHANCE and room.max() < INPUT_WIDTH:
            scale = min(scale, rng.uniform(*SHRUNK_SIDES) / size.max())
        scaled = size * scale * np.exp(rng.uniform(-0.1, 0.1, 2))
        corner = rng.random(2) * (room - scaled)
        if picture.objects and rng.random() < 0.7:
            focus = picture.objects[rng.integers(len(picture.objects))].corners
            centred = room / 2 - (focus[:2] + focus[2:]) / 2 * scaled / size
            corner = np.where(scaled > room, centred.clip(room - scaled, 0), corner)
        self._place(canvas, picture, picture.objects, window, window[:2] + corner, scaled, rng)
        for category in set(range(1, CLASS_COUNT + 1)) - set(picture.image.exhaustive or ()):
            canvas.ignore(category, window.astype(float))

    def _paste_decoy(self, canvas: Canvas, rng: np.random.Generator) -> None:
        pixels, opacity = decoy(
            self._backgrounds[rng.integers(len(self._backgrounds))].pixels(), rng
        )
        side = len(pixels)
        left, top = rng.integers((INPUT_WIDTH - side, INPUT_HEIGHT - side))
        if not canvas.would_hide(np.array([left, top, left + side, top + side], float)):
            area = np.s_[top : top + side, left : left + side]
            canvas.pixels[area] = cv2.blendLinear(pixels, canvas.pixels[area], opacity, 1 - opacity)
            canvas.instances[area][opacity > 0.5] = 0

    def _paste(self, canvas: Canvas, rng: np.random.Generator) -> None:
        """Paste one object at a hold-line camera's scale, where it hides no other."""
        pool = self._cutouts[rng.integers(len(self._cutouts))]
        picture, label = pool[rng.integers(len(pool))]
        length = np.exp(rng.uniform(*np.log(PASTED_LENGTHS[label.category_id - 1])))
        scale = min(length / max(label.bbox[2:]), 1.3)
        size = np.array(label.bbox[2:]) * scale
        corner = rng.random(2) * (INPUT_WIDTH, INPUT_HEIGHT) - size / 2
        box = np.concatenate([corner, corner + size])
        if canvas.would_hide(box):
            return
        window = box.round().astype(int).clip(0, [INPUT_WIDTH, INPUT_HEIGHT] * 2)
        if (window[2:] - window[:2]).min() > 2:
            scaled = np.array([picture.image.width, picture.image.height]) * scale
            origin = corner - np.array(label.bbox[:2]) * scale
            self._place(canvas, picture, [label], window, origin, scaled, rng, cut_out=True)

    def _place(
        self,
        canvas: Canvas,
        picture: LabelledPicture,
        labels: list[Annotation],
        window: NDArray[np.int64],
        origin: NDArray[np.float64],
        scaled: NDArray[np.float64],
        rng: np.random.Generator,
        cut_out: bool = False,
    ) -> None:
        """Draw `picture`, resized to `scaled` with its corner at `origin`, inside `window`."""
        size = tuple(np.maximum(scaled.round().astype(int), 1).tolist())
        factor = np.array(size) / (picture.image.width, picture.image.height)
        shift = (origin - window[:2]).round()
        room = tuple((window[2:] - window[:2]).tolist())
        mirrored = rng.random() < 0.5

        def fitted(source: NDArray[np.uint8], outside: int) -> NDArray[np.uint8]:
            method = cv2.INTER_AREA if factor.min() < 0.6 else cv2.INTER_LINEAR
            resized = cv2.resize(source, size, interpolation=method)
            move = np.column_stack([np.eye(2), shift])
            moved = cv2.warpAffine(
                resized, move, room, flags=cv2.INTER_NEAREST, borderValue=(outside,) * 3
            )
            return np.asarray(cv2.flip(moved, 1) if mirrored else moved)

        area = np.s_[window[1] : window[3], window[0] : window[2]]
        pixels = exposure(fitted(picture.pixels(), PADDING_GREY), rng)
        covered = np.zeros(canvas.instances.shape, np.bool_)
        covered[area] = True
        for label in labels:
            box = label.corners * np.tile(factor, 2) + np.tile(shift, 2)
            if mirrored:
                box[[0, 2]] = room[0] - box[[2, 0]]
            box += np.tile(window[:2], 2)
            if not label.segmentation or label.is_ignored:
                canvas.add(label, box, window)
                continue
            cover = fitted(object_mask(label, picture.image) * np.uint8(255), 0)
            visible = window
            if (box[:2] < window[:2] - 2).any() or (box[2:] > window[2:] + 2).any():
                # A nose at the frame's edge gets the nose's box, not the height of the fin.
                x, y, width, height = cv2.boundingRect(cover)
                visible = np.tile(window[:2], 2) + (x, y, x + width, y + height)
            canvas.instances[area][cover > 127] = canvas.add(label, box, visible)
            if cut_out:
                opacity = cover.astype(np.float32) / 255
                blended = cv2.blendLinear(pixels, canvas.pixels[area], opacity, 1 - opacity)
                pixels, covered[area] = np.asarray(blended), cover > 127
        canvas.pixels[area] = pixels
        spread = np.array([shift, shift + size])
        spread[:, 0] = room[0] - spread[:, 0] if mirrored else spread[:, 0]
        canvas.hint(self._hints.get(picture.image.file_name), covered, spread + window[:2])
