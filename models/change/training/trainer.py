"""The change network, its training and its export."""

import logging
from pathlib import Path

import numpy as np
import torch
from rich.console import Console
from rich.progress import track
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits, interpolate

from models.change.solids import CELL
from models.change.training.pairs import SIDE, PairMaker
from models.detector.labels import LabelledPicture
from models.detector.training.export import write_graph
from models.detector.training.hardware import DEVICE, mixed_precision
from models.detector.training.network import block

log = logging.getLogger(__name__)

BATCH, FRESH_EACH_STEP, REMEMBERED = 24, 8, 4000


class ChangeNetwork(nn.Module):
    """Two BGR pictures (n, h, w, 3) to logits (n, 1, h / CELL, w / CELL)."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(block(9, 16, stride=2), block(16, 32, stride=2), block(32, 32))
        self.coarse = nn.Sequential(block(32, 48, stride=2), block(48, 48))
        self.widest = nn.Sequential(block(48, 48, stride=2), block(48, 48), block(48, 48))
        self.merge = block(48, 32)
        self.output = nn.Sequential(block(32, 16), nn.Conv2d(16, 1, 1))

    def forward(self, now: Tensor, before: Tensor) -> Tensor:
        # In logarithms, a change of light is a step that is the same on any ground.
        now, before = ((each.float().permute(0, 3, 1, 2) + 12).log() for each in (now, before))
        now, before = (each - each.mean((2, 3), keepdim=True) for each in (now, before))
        fine = self.fine(torch.cat([now, before, 2 * (now - before)], 1))
        coarse = self.coarse(fine)
        coarse = self.merge(coarse + interpolate(self.widest(coarse), scale_factor=2.0))
        logits: Tensor = self.output(fine + interpolate(coarse, scale_factor=2.0))
        return logits.float()


class _Chances(nn.Module):
    def __init__(self, network: ChangeNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, now: Tensor, before: Tensor) -> Tensor:
        return torch.sigmoid(self.network(now, before))


def train(pictures: list[LabelledPicture], steps: int, seed: int, path: Path) -> None:
    """Train from nothing, and write the ONNX file."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    maker, network = PairMaker(pictures, rng), ChangeNetwork().to(DEVICE)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, steps + 20, pct_start=0.1)
    pairs, recent = [maker.pair() for _ in range(BATCH)], []
    for step in track(range(steps), "Training", console=Console(stderr=True)):
        # Making a pair costs more than learning from it, so each is used a few times.
        pairs = pairs[-REMEMBERED:] + [maker.pair() for _ in range(FRESH_EACH_STEP)]
        chosen = zip(*(pairs[index] for index in rng.integers(len(pairs), size=BATCH)), strict=True)
        flips = [2] if step % 2 else []
        now, before, come = (torch.from_numpy(np.stack(c)).flip(flips).to(DEVICE) for c in chosen)
        with mixed_precision():
            logits = network(now, before)
        loss = binary_cross_entropy_with_logits(logits, avg_pool2d(come[:, None], CELL))
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()
        recent.append(loss.item())
        if len(recent) == 500:
            log.info("step %d: loss %.4f", step + 1, np.mean(recent))
            recent.clear()
    blank = torch.zeros(1, SIDE, SIDE, 3, dtype=torch.uint8)
    inputs = {"now": blank, "before": blank.clone()}
    write_graph(
        _Chances(network.cpu()),
        inputs,
        ["chances"],
        path,
        {name: {1: "height", 2: "width"} for name in inputs},
    )
