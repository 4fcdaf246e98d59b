"""Quantises a model folder's first stage to int8, for CPUs."""

import shutil
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

from models.detector.fitting import fitted
from models.detector.labels import LabelledPicture
from models.detector.shapes import BOX_STAGE_FILE, MASK_STAGE_FILE, MODEL_FORMAT
from models.detector.training.export import with_weights_as
from models.inference import sealed

CALIBRATION_PICTURES = 48


class _Pictures(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, pictures: list[LabelledPicture]) -> None:
        self._left = pictures[:: -(-len(pictures) // CALIBRATION_PICTURES)]

    def get_next(self) -> dict[str, NDArray[np.uint8]] | None:
        return {"picture": fitted(self._left.pop().pixels())[0][None]} if self._left else None


def quantise(source: Path, pictures: list[LabelledPicture], folder: Path) -> None:
    """Only the pyramid and the heads: MobileNetV3's own layers lose much, and gain no time."""
    model = with_weights_as(onnx.load(source / BOX_STAGE_FILE), np.float32)
    onnx.helper.set_model_props(model, {"holdshort_format": str(MODEL_FORMAT)})
    parts = ("top_down", "shrink", "bottom_up", "heads", "box_head/layers/layers.0")
    heavy = [
        node.name
        for node in model.graph.node
        if node.op_type in ("Conv", "Gemm", "MatMul", "Relu")
        and any(part in node.name for part in parts)
        and not node.name.endswith(".1/Conv")
    ]
    folder.mkdir(parents=True, exist_ok=True)
    quantize_static(
        model,
        folder / BOX_STAGE_FILE,
        _Pictures(pictures),
        per_channel=True,
        activation_type=QuantType.QUInt8,
        nodes_to_quantize=heavy,
    )
    (folder / BOX_STAGE_FILE).write_bytes(sealed((folder / BOX_STAGE_FILE).read_bytes()))
    shutil.copyfile(source / MASK_STAGE_FILE, folder / MASK_STAGE_FILE)
