"""The training loop, with checkpoints."""

import logging
import math
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rich.console import Console
from rich.progress import track
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from airfield.errors import InputError
from airfield.saving import saving
from models.detector.labels import LabelledPicture
from models.detector.training.hardware import DEVICE, mixed_precision, normalised
from models.detector.training.hints import HintHead, Hints
from models.detector.training.losses import Truth, losses
from models.detector.training.mosaic import Canvas, MosaicMaker
from models.detector.training.network import MaskRCNN

log = logging.getLogger(__name__)

CHECKPOINT_FORMAT = 1
CHECKPOINT_EVERY = 100
WARM_UP_STEPS = 150
BACKBONE_RATE_SHARE = 0.35


@dataclass(frozen=True)
class Recipe:
    """How long and how hard to train."""

    steps: int
    batch: int = 4
    learning_rate: float = 1.2e-3
    seed: int = 0


def _truth(canvases: list[Canvas]) -> Truth:
    def padded(rows: list[torch.Tensor]) -> torch.Tensor:
        return pad_sequence(rows, batch_first=True).to(DEVICE)

    # The spare row keeps the shapes valid for a batch with no objects.
    return Truth(
        padded([torch.tensor(np.array([*c.boxes, np.zeros(4)])).float() for c in canvases]),
        padded([torch.tensor([*c.classes, 0]) for c in canvases]),
        padded([torch.tensor([*c.has_mask, False]) for c in canvases]),
        padded([torch.from_numpy(c.instances) for c in canvases]),
        padded([torch.from_numpy(c.ignored) for c in canvases]),
    )


def _optimiser(network: MaskRCNN) -> torch.optim.AdamW:
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            share = BACKBONE_RATE_SHARE if name.startswith("pyramid.stages") else 1.0
            groups.setdefault((share, 0.05 * (parameter.ndim > 1)), []).append(parameter)
    return torch.optim.AdamW(
        [
            {"params": parameters, "share": share, "weight_decay": decay}
            for (share, decay), parameters in groups.items()
        ],
        fused=True,
    )


def _rate(step: int, recipe: Recipe) -> float:
    """Warm up, hold, then decay over the second half: a run can be lengthened until then."""
    decay = max(0.0, 2 * step / recipe.steps - 1)
    cosine = 0.01 + 0.99 * (1 + math.cos(math.pi * decay)) / 2
    return recipe.learning_rate * min(1, (step + 1) / WARM_UP_STEPS) * cosine


def read_weights(path: Path) -> dict[str, Any]:
    """What torch saved, without running any of it. Empty if it is something else."""
    try:
        saved = torch.load(path, "cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError):
        return {}
    return saved if isinstance(saved, dict) else {}


def write_start(checkpoint: Path, path: Path) -> None:
    """Keep only what fine-tuning needs of a checkpoint, at half precision."""
    weights = _read_checkpoint(checkpoint)["averaged"]
    halved = {
        k: v.half() if v.is_floating_point() and v.ndim > 1 else v for k, v in weights.items()
    }
    with saving(path) as file:
        torch.save({"format": CHECKPOINT_FORMAT, "averaged": halved}, file)


def _read_checkpoint(path: Path) -> dict[str, Any]:
    saved = read_weights(path)
    if saved.get("format") != CHECKPOINT_FORMAT:
        raise InputError(f"{path}: not a detector checkpoint of format {CHECKPOINT_FORMAT}")
    return saved


def load_trained(checkpoint: Path) -> MaskRCNN:
    """The averaged weights of a checkpoint, ready for inference."""
    averaged = AveragedModel(MaskRCNN())
    averaged.load_state_dict(_read_checkpoint(checkpoint)["averaged"])
    assert isinstance(averaged.module, MaskRCNN)
    return averaged.module.eval()


def train(
    pictures: list[LabelledPicture],
    recipe: Recipe,
    checkpoint: Path,
    start: Path | None,
    hints: Hints,
) -> None:
    """Train into `checkpoint`, resuming if it exists. Else begin at `start`, or at ImageNet."""
    torch.manual_seed(recipe.seed)
    network = load_trained(start) if start else MaskRCNN(pretrained=not checkpoint.exists())
    network.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    network.pyramid.frozen.eval()
    optimiser = _optimiser(network)
    hint_head = HintHead().to(DEVICE)
    hint_optimiser = torch.optim.AdamW([{"params": hint_head.parameters(), "share": 1.0}])
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.98), use_buffers=True)
    parts: dict[str, nn.Module | torch.optim.Optimizer] = {
        "network": network,
        "optimiser": optimiser,
        "averaged": averaged,
        "hint_head": hint_head,
        "hint_optimiser": hint_optimiser,
    }
    first_step = 0
    if checkpoint.exists():
        saved = _read_checkpoint(checkpoint)
        first_step = saved["step"]
        for name in parts.keys() & saved.keys():
            parts[name].load_state_dict(saved[name])
    maker = MosaicMaker(pictures, hints)
    recent = []
    for step in track(range(first_step, recipe.steps), "Training", console=Console(stderr=True)):
        rng = np.random.default_rng([recipe.seed, step])
        torch.manual_seed(int(rng.integers(2**31)))
        canvases = [maker.canvas(rng) for _ in range(recipe.batch)]
        with mixed_precision():
            maps = network.pyramid.backbone(normalised(np.stack([c.pixels for c in canvases])))
            hinted = torch.from_numpy(np.stack([c.hints for c in canvases])).to(DEVICE)
            errors = losses(network, network.dense(maps), _truth(canvases))
            errors = torch.cat([errors, hint_head(maps, hinted)[None]])
        torch.autograd.backward(errors.sum())
        nn.utils.clip_grad_norm_(network.parameters(), 10, error_if_nonfinite=True)
        for each in (optimiser, hint_optimiser):
            for group in each.param_groups:
                group["lr"] = _rate(step, recipe) * group["share"]
            each.step()
            each.zero_grad()
        recent.append(errors.detach().cpu().numpy())
        done = step + 1
        if step % 4 == 0 or done == recipe.steps:
            averaged.update_parameters(network)
        if done % CHECKPOINT_EVERY == 0 or done == recipe.steps:
            log.info(
                "step %d: proposal, box, mask and hint losses %s", done, np.mean(recent, 0).round(3)
            )
            recent.clear()
            states = {name: part.state_dict() for name, part in parts.items()}
            with saving(checkpoint) as file:
                torch.save({"format": CHECKPOINT_FORMAT, "step": done} | states, file)
