"""What DINOv2 sees in each patch of each training picture, for the backbone to imitate.

Boxes teach a few cells a picture. These hints teach every cell, which matters with so few pictures.
"""

from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track
from torch import Tensor, nn
from torch.nn.functional import interpolate
from transformers import Dinov2Model

from airfield.saving import saving
from models.detector.labels import LabelledPicture
from models.detector.training.hardware import DEVICE, mixed_precision, normalised
from models.detector.training.network import BACKBONE_WIDTHS

HINT_CHANNELS = 96
HINT_STRIDE = 16
HINT_WEIGHT = 3.0
PATCH, PATCHES_PER_PICTURE = 14, 330

Hints = dict[str, NDArray[np.float16]]


@torch.inference_mode()
def _patches(teacher: Dinov2Model, picture: NDArray[np.uint8]) -> NDArray[np.float16]:
    height, width = picture.shape[:2]
    rows = max(round((PATCHES_PER_PICTURE * height / width) ** 0.5), 1)
    columns = max(PATCHES_PER_PICTURE // rows, 1)
    small = cv2.resize(picture, (columns * PATCH, rows * PATCH), interpolation=cv2.INTER_AREA)
    with mixed_precision():
        tokens = teacher(normalised(np.asarray(small, np.uint8)[None])).last_hidden_state
    return np.asarray(tokens[0, 1:].reshape(rows, columns, -1).half().cpu())


def hints_for(pictures: list[LabelledPicture], cache: Path) -> Hints:
    """Each picture's grid (rows, columns, HINT_CHANNELS) of principal components, by file name."""
    if not cache.exists():
        teacher = Dinov2Model.from_pretrained("facebook/dinov2-small")
        torch.nn.Module.to(teacher, DEVICE)
        shown = track(pictures, "Hints", console=Console(stderr=True))
        grids = {p.image.file_name: _patches(teacher, p.pixels()) for p in shown}
        sample = np.concatenate([g.reshape(-1, g.shape[2])[::17] for g in grids.values()])
        mean = sample.mean(0, np.float32)
        axes = np.linalg.eigh(np.cov(sample.T))[1][:, -HINT_CHANNELS:].astype(np.float32)
        reduced = {name: ((g - mean) @ axes).astype(np.float16) for name, g in grids.items()}
        with saving(cache) as file:
            np.savez(file, allow_pickle=False, **reduced)
    with np.load(cache) as stored:
        return dict(stored)


class HintHead(nn.Module):
    """Guesses the hints from the backbone's maps. It is not exported."""

    def __init__(self) -> None:
        super().__init__()
        self.fine, self.coarse = (nn.Conv2d(width, 256, 1) for width in BACKBONE_WIDTHS[1:])
        self.output = nn.Sequential(nn.BatchNorm2d(256), nn.ReLU())
        self.output.append(last := nn.Conv2d(256, HINT_CHANNELS, 1))
        nn.init.zeros_(last.weight)

    def forward(self, maps: list[Tensor], hints: Tensor) -> Tensor:
        """The loss against `hints` (batch, rows, columns, channels), which are 0 where unknown."""
        coarse = interpolate(self.coarse(maps[2]), scale_factor=2.0)
        guess: Tensor = self.output(self.fine(maps[1]) + coarse).permute(0, 2, 3, 1).float()
        length = hints.norm(dim=3, keepdim=True)
        errors: Tensor = (guess / HINT_CHANNELS**0.5 - hints / length.clamp(min=1e-6)).square()
        known: Tensor = length > 0
        return HINT_WEIGHT * (errors * known).sum() / known.sum().clamp(min=1)
