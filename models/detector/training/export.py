"""Writes a trained network as two ONNX graphs of fixed shape."""

import io
import warnings
from pathlib import Path

import onnx
import onnxslim
import torch
from torch import Tensor, nn

from models.detector.shapes import (
    BOX_STAGE_FILE,
    CHANNELS,
    INPUT_HEIGHT,
    INPUT_WIDTH,
    MASK_STAGE_FILE,
    MASKS_PER_PASS,
    MODEL_FORMAT,
)
from models.detector.training.hardware import IMAGENET_DEVIATION, IMAGENET_MEAN
from models.detector.training.network import MaskRCNN, select_proposals
from models.detector.training.roi_align import TABLE_ROWS

OPSET = 17


class BoxStage(nn.Module):
    """A BGR picture (1, h, w, 3) to the pyramid's table, boxes (n, 4) and scores (n, 3)."""

    def __init__(self, network: MaskRCNN) -> None:
        super().__init__()
        self.network = network
        self.normalise = nn.Conv2d(3, 3, 1)
        gain = 1 / torch.tensor(IMAGENET_DEVIATION)
        self.normalise.weight = nn.Parameter(torch.diag(gain).flip(1)[..., None, None])
        self.normalise.bias = nn.Parameter(-gain * torch.tensor(IMAGENET_MEAN))

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        table, logits, boxes = self.network(self.normalise(picture.float().permute(0, 3, 1, 2)))
        proposals, first_scores = select_proposals(logits, boxes)
        second_logits, refined = self.network.box_head(table, proposals)
        return table, refined[0], (first_scores * second_logits.sigmoid()).sqrt()[0]


class MaskStage(nn.Module):
    """The table and MASKS_PER_PASS boxes to their mask logits."""

    def __init__(self, network: MaskRCNN) -> None:
        super().__init__()
        self.head = network.mask_head

    def forward(self, table: Tensor, boxes: Tensor) -> Tensor:
        masks: Tensor = self.head(table, boxes[None])[0]
        return masks


def _write(stage: nn.Module, inputs: dict[str, Tensor], outputs: list[str], path: Path) -> None:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # The tracer warns of each shape that it freezes, and frozen shapes are the aim.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            stage.eval(),
            tuple(inputs.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            opset_version=OPSET,
            dynamo=False,
        )
    model = onnxslim.slim(onnx.load_from_string(buffer.getvalue()))
    onnx.helper.set_model_props(model, {"holdshort_format": str(MODEL_FORMAT)})
    onnx.save(model, path)


def export(network: MaskRCNN, folder: Path) -> None:
    """Write a model folder that `Detector` opens."""
    folder.mkdir(parents=True, exist_ok=True)
    picture = torch.zeros(1, INPUT_HEIGHT, INPUT_WIDTH, 3, dtype=torch.uint8)
    outputs = ["table", "boxes", "scores"]
    _write(BoxStage(network), {"picture": picture}, outputs, folder / BOX_STAGE_FILE)
    inputs = {"table": torch.zeros(1, TABLE_ROWS, CHANNELS), "boxes": torch.ones(MASKS_PER_PASS, 4)}
    _write(MaskStage(network), inputs, ["masks"], folder / MASK_STAGE_FILE)
