import shutil

import numpy as np
import onnx
import pytest
import shapely

from airfield.errors import EquipmentError, InputError
from airfield.providers import Provider
from models.detector.detector import SHIPPED_MODEL, Detector
from models.detector.labels import labelled_pictures, read_label_file
from models.detector.scoring import attempts, average_precision
from models.inference import provider_options
from sandbox.rendering.training_pictures import write_training_pictures

STAGES = sorted(SHIPPED_MODEL.glob("*.onnx"))


def test_the_model_is_under_20_mb():
    assert len(STAGES) == 2 and sum(path.stat().st_size for path in STAGES) < 20e6


@pytest.mark.parametrize("path", STAGES, ids=lambda path: path.name)
def test_the_graphs_suit_tensorrt(path):
    graph = onnx.shape_inference.infer_shapes(onnx.load(path), strict_mode=True).graph
    operators = {node.op_type for node in graph.node}
    assert not operators & {"If", "Loop", "Scan", "NonZero", "NonMaxSuppression", "RoiAlign"}
    for value in (*graph.input, *graph.value_info, *graph.output):
        assert all(side.dim_value > 0 for side in value.type.tensor_type.shape.dim), value.name
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "TopK":
            assert onnx.numpy_helper.to_array(constants[node.input[1]]) < 3840


def test_it_finds_and_outlines_renders_that_it_has_not_seen(detector, tmp_path):
    pictures = labelled_pictures(read_label_file(write_training_pictures(tmp_path, 25, seed=99)))
    for picture in pictures:
        for label in picture.objects:
            label.model_labelled = []
    tried = attempts(detector, pictures)
    assert average_precision(tried, 1) > 80 and average_precision(tried, 1, masks=True) > 60
    for found in (attempt.found for attempt in tried):
        for box, outline in zip(found.boxes, found.outlines, strict=True):
            assert shapely.box(*box).buffer(0.01).contains(shapely.MultiPoint(outline))


def test_aircraft_ap50_on_real_photographs(detector, shared_data):
    pictures = labelled_pictures(read_label_file(shared_data / "photos-labelled" / "val.json"))
    pictures = [picture for picture in pictures if picture.image.source != "caltech101"]
    assert average_precision(attempts(detector, pictures), 1) >= 80


@pytest.mark.parametrize("shape", [(1, 1), (3, 4000), (2160, 3840)])
def test_a_blank_picture_of_any_size_holds_nothing(detector, shape):
    assert len(detector.detect(np.full((*shape, 3), 90, np.uint8)).boxes) == 0


@pytest.mark.parametrize("provider", [Provider.TENSORRT, Provider.CUDA])
def test_a_provider_that_was_asked_for_runs_or_is_a_fault(provider):
    try:
        assert Detector(provider=provider).provider is provider
    except EquipmentError as error:
        assert f"provider {provider.value} was asked for" in str(error)


def test_tensorrt_gets_fp16_and_an_engine_cache_for_each_model():
    (_, first), (fallback, _) = provider_options(Provider.TENSORRT, b"one model")
    (_, second), _ = provider_options(Provider.TENSORRT, b"another")
    assert first["trt_fp16_enable"] and first["trt_engine_cache_enable"] and "CUDA" in fallback
    assert first["trt_engine_cache_path"] != second["trt_engine_cache_path"]


def test_a_damaged_model_is_refused(tmp_path):
    shutil.copytree(SHIPPED_MODEL, tmp_path / "model")
    (tmp_path / "model" / "boxes.onnx").write_bytes(STAGES[0].read_bytes()[:100_000])
    with pytest.raises(InputError, match=r"boxes\.onnx: not a usable ONNX model"):
        Detector(tmp_path / "model")
