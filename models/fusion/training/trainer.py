"""Fits the network to examples, and stores it as ONNX.

`python -m models.fusion.training.trainer` rebuilds the built-in model from simulated sensors.
"""

import io
import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import torch
from rich.console import Console
from rich.progress import track
from torch import Tensor, nn

from models.fusion.channels import CHANNELS
from models.fusion.features import DIRECT_AT, VARIANTS, WIDTH
from models.fusion.fuser import BUILT_IN, FORMAT, FORMAT_KEY, VARIANTS_KEY
from models.fusion.series import align
from models.fusion.simulation import simulate
from models.fusion.training.network import TransAttention
from models.jit import Floats, Records

_BATCH = 256
_FARTHEST_M = 200.0  # beyond this the reference itself has jumped
_QUADRATIC_M = 10.0
_ERRORS_RATE = 20.0  # a site's constant errors are learnt this much faster than the rest


@dataclass
class Examples:
    """The network's inputs, and the corrections that it should give."""

    features: Tensor
    sources: Tensor
    wanted: Tensor


def examples(reports: Records, truth: Floats, most: int) -> Examples:
    """From about `most` of the rows whose true x, y is not NaN."""
    random = np.random.default_rng(0)
    share = most / max(np.isfinite(truth[:, 0]).sum(), 1)
    parts = []
    for part in align(reports):
        wanted = (truth[part.rows] - part.positions).astype(np.float32)
        kept = (np.hypot(*wanted.T) < _FARTHEST_M) & (random.random(len(wanted)) < share)
        parts.append(
            Examples(*(torch.from_numpy(a[kept]) for a in (part.features, part.sources, wanted)))
        )
    return joined(parts)


def joined(parts: Sequence[Examples]) -> Examples:
    """All of them as one."""
    return Examples(*(torch.cat([vars(part)[name] for part in parts]) for name in vars(parts[0])))


def fit(network: TransAttention, data: Examples, steps: int, rate: float) -> None:
    """AdamW on a Huber loss of the distance, with a one-cycle schedule."""
    others = [parameter for parameter in network.parameters() if parameter is not network.errors]
    optimiser = torch.optim.AdamW(others, weight_decay=0.05, fused=True)
    optimiser.add_param_group({"params": [network.errors], "weight_decay": 0.0})
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, [rate, rate * _ERRORS_RATE], total_steps=steps, pct_start=0.1
    )
    slots = int((data.sources >= 0).sum(dim=1).max())
    network.train()
    for _ in track(range(steps), "Training", console=Console(stderr=True)):
        rows = torch.randint(len(data.wanted), (_BATCH,))
        features = data.features[rows, :slots]
        # Live feeds have no names, so it must cope without them too.
        features[: _BATCH // 4, :, DIRECT_AT - VARIANTS : DIRECT_AT] = 0.0
        miss = (
            (network(features, data.sources[rows, :slots])[0] - data.wanted[rows]).square().sum(1)
        )
        optimiser.zero_grad()
        (1.0 + miss / _QUADRATIC_M**2).sqrt().mean().backward()
        nn.utils.clip_grad_norm_(others, 1.0, foreach=True)
        optimiser.step()
        schedule.step()
    network.eval()


def as_onnx(network: TransAttention, variants: Mapping[str, int]) -> bytes:
    """The model file. Its weights keep their names, so that `from_onnx` can train it further."""
    buffer, names = io.BytesIO(), ["features", "sources", "corrections", "weights"]
    inputs = torch.zeros(2, CHANNELS, WIDTH), torch.arange(2 * CHANNELS).reshape(2, CHANNELS)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network.eval(),
            inputs,
            buffer,  # type: ignore[arg-type]
            input_names=names[:2],
            output_names=names[2:],
            dynamic_axes={name: {0: "objects"} for name in names},
            opset_version=17,
            do_constant_folding=False,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    for node in model.graph.node:
        node.ClearField("doc_string")  # holds the paths of this code
    onnx.helper.set_model_props(model, {FORMAT_KEY: FORMAT, VARIANTS_KEY: json.dumps(variants)})
    return bytes(model.SerializeToString())


def from_onnx(path: Path) -> TransAttention:
    """The network of a model file."""
    stored = {
        item.name: onnx.numpy_helper.to_array(item) for item in onnx.load(path).graph.initializer
    }
    network = TransAttention()
    network.load_state_dict({name: torch.tensor(stored[name]) for name in network.state_dict()})
    return network


def train_built_in() -> None:
    """Train on simulated sensors alone, so that it carries no airport's errors."""
    torch.manual_seed(0)
    network = TransAttention()
    fit(network, examples(*simulate(seed=0, count=4000), most=200_000), steps=6000, rate=3e-3)
    BUILT_IN.write_bytes(as_onnx(network, {}))


if __name__ == "__main__":
    train_built_in()
