"""Exports torchvision's Mask R-CNNs, with the ONNX zoo's input and outputs."""

import json
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn
from torchvision.models.detection import MaskRCNN, maskrcnn_resnet50_fpn_v2
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import FrozenBatchNorm2d

from airfield.errors import InputError
from models.detector.networks import ZOO_MEAN
from models.detector.shapes import COCO_IDS
from models.detector.training.export import write_graph
from models.detector.training.hardware import IMAGENET_DEVIATION, IMAGENET_MEAN

# The paper's 750 x 1333, padded to the pyramid's stride.
PAPERS_INPUT = (768, 1344)
CLASS_SCORES = "roi_heads.box_predictor.cls_score.bias"
# By the number of outputs, background included: aircraft alone, our three, or COCO's.
LABELS = {2: ([1], [], []), 4: ([1], [2], [3]), 91: COCO_IDS}


class _ZooLike(nn.Module):
    def __init__(self, network: MaskRCNN) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        rgb = (image.permute(1, 2, 0) + image.new_tensor(ZOO_MEAN))[..., [2, 1, 0]]
        scaled = (rgb - image.new_tensor(IMAGENET_MEAN)) / image.new_tensor(IMAGENET_DEVIATION)
        batch = ImageList(scaled.permute(2, 0, 1)[None], [tuple(image.shape[1:])])
        features = self.network.backbone(batch.tensors)
        proposals, _ = self.network.rpn(batch, features)
        (found,), _ = self.network.roi_heads(features, proposals, batch.image_sizes)
        return tuple(found[name] for name in ("boxes", "labels", "scores", "masks"))


def _network_for(weights: dict[str, Tensor]) -> MaskRCNN:
    classes = len(weights[CLASS_SCORES])
    if "roi_heads.box_head.0.0.weight" in weights:
        return maskrcnn_resnet50_fpn_v2(weights=None, num_classes=classes)
    blocks = sum(key.startswith("backbone.body.layer3") and "conv1" in key for key in weights)
    is_deep = "backbone.body.layer1.0.conv3.weight" in weights
    depth = {6: 50, 23: 101, 36: 152}.get(blocks, 50) if is_deep else {2: 18}.get(blocks, 34)
    # torchvision's own COCO weights were trained with no epsilon.
    norm = partial(FrozenBatchNorm2d, eps=0.0 if classes == 91 else 1e-5)
    backbone = resnet_fpn_backbone(backbone_name=f"resnet{depth}", weights=None, norm_layer=norm)
    return MaskRCNN(backbone, classes)


def export_torchvision(
    weights: dict[str, Tensor], source: Path, output: Path, size: tuple[int, int] = PAPERS_INPUT
) -> None:
    """Write a state dict as one ONNX file that `Detector` opens."""
    labels = LABELS.get(len(weights[CLASS_SCORES]))
    if labels is None:
        raise InputError(f"{source}: it must have COCO's classes, our three, or aircraft alone")
    network = _network_for(weights)
    try:
        network.load_state_dict(weights)
    except RuntimeError:
        raise InputError(f"{source}: not a torchvision Mask R-CNN on a ResNet") from None
    # The trace must pass through the heads, so it needs some boxes.
    network.roi_heads.score_thresh = 0.0
    write_graph(
        _ZooLike(network),
        {"image": torch.randn(3, *size, generator=torch.Generator().manual_seed(0)) * 60},
        ["boxes", "labels", "scores", "masks"],
        output,
        varying={name: {0: "found"} for name in ("boxes", "labels", "scores", "masks")},
        notes={"holdshort_labels": json.dumps(labels)},
    )
