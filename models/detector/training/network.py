"""The Mask R-CNN: backbone, feature pyramid, region proposals, box head and mask head."""

from typing import cast

import timm
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from models.detector.shapes import (
    CHANNELS,
    CLASS_COUNT,
    INPUT_HEIGHT,
    INPUT_WIDTH,
    MASK_SIDE,
    PROPOSALS,
    STRIDES,
)
from models.detector.training.hardware import avoid_slow_gradients
from models.detector.training.roi_align import LEVEL_HEIGHTS, LEVEL_WIDTHS, roi_align

BACKBONE = "mobilenetv3_large_100.ra_in1k"
BACKBONE_WIDTHS = (40, 112, 160)
BOX_SIDE = 7
CANDIDATES = 300
PROPOSAL_OVERLAP = 0.65
BACKGROUND_LOGIT = -4.5


def block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    """A convolution, normalised and rectified."""
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def pairwise_overlap(boxes: Tensor, others: Tensor) -> Tensor:
    """IoU (batch, n, m) of pixel boxes (batch, n, 4) and (batch, m, 4)."""
    # Areas in square pixels would overflow fp16.
    ax0, ay0, ax1, ay1 = (boxes / 16)[:, :, None].unbind(3)
    bx0, by0, bx1, by1 = (others / 16)[:, None].unbind(3)
    across = (torch.minimum(ax1, bx1) - torch.maximum(ax0, bx0)).relu()
    shared = across * (torch.minimum(ay1, by1) - torch.maximum(ay0, by0)).relu()
    return shared / ((ax1 - ax0) * (ay1 - ay0) + 1e-3 + (bx1 - bx0) * (by1 - by0) - shared)


def pick(values: Tensor, indices: Tensor) -> Tensor:
    """Take rows `indices` (batch, k) of `values` (batch, n, c)."""
    return values.gather(1, indices[..., None].expand(-1, -1, values.shape[2]))


class Pyramid(nn.Module):
    """MobileNetV3 under a top-down and a bottom-up path. Gives one map per stride."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        source = timm.create_model(BACKBONE, pretrained=pretrained, features_only=True)
        stages = list(source.get_submodule("blocks").children())
        stem = [source.get_submodule(name) for name in ("conv_stem", "bn1", "act1")]
        self.frozen = nn.Sequential(*stem, *stages[:2]).requires_grad_(False)
        self.stages = nn.ModuleList([stages[2], nn.Sequential(*stages[3:5]), stages[5]])
        avoid_slow_gradients(self.stages)
        self.lateral = nn.ModuleList(block(width, CHANNELS, 1) for width in BACKBONE_WIDTHS)
        self.top_down = nn.ModuleList(block(CHANNELS, CHANNELS) for _ in range(2))
        self.shrink = nn.ModuleList(block(CHANNELS, CHANNELS, stride=2) for _ in range(3))
        self.bottom_up = nn.ModuleList(block(CHANNELS, CHANNELS) for _ in range(3))

    def backbone(self, pictures: Tensor) -> list[Tensor]:
        """MobileNetV3's maps at strides 8, 16 and 32."""
        maps = [self.frozen(pictures)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return maps[1:]

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        levels = [lateral(each) for lateral, each in zip(self.lateral, maps, strict=True)]
        for level in (1, 0):
            coarser = interpolate(levels[level + 1], scale_factor=2.0)
            levels[level] = self.top_down[level](levels[level] + coarser)
        for level in (1, 2):
            finer = self.shrink[level - 1](levels[level - 1])
            levels[level] = self.bottom_up[level - 1](levels[level] + finer)
        return [*levels, self.bottom_up[2](self.shrink[2](levels[2]))]


class ProposalNetwork(nn.Module):
    """Predicts class logits and the distances to a box's four sides at every pyramid cell."""

    centres: Tensor
    strides: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.heads = nn.ModuleList()
        centres, strides = [], []
        for stride, height, width in zip(STRIDES, LEVEL_HEIGHTS, LEVEL_WIDTHS, strict=True):
            # The finest level has three quarters of the cells, so it gets half the width.
            hidden = CHANNELS // 2 if stride == STRIDES[0] else CHANNELS * 3 // 2
            output = nn.Conv2d(hidden, CLASS_COUNT + 4, 1)
            nn.init.normal_(output.weight, std=0.01)
            output.bias = nn.Parameter(torch.tensor([BACKGROUND_LOGIT] * CLASS_COUNT + [1.0] * 4))
            self.heads.append(nn.Sequential(block(CHANNELS, hidden), output))
            cells = torch.cartesian_prod(torch.arange(height), torch.arange(width)).flip(1)
            centres.append((cells + 0.5) * stride)
            strides.append(torch.full((height * width, 1), float(stride)))
        self.register_buffer("centres", torch.cat(centres), persistent=False)
        self.register_buffer("strides", torch.cat(strides), persistent=False)

    def forward(self, levels: list[Tensor]) -> tuple[Tensor, Tensor]:
        raw = _flatten([head(level) for head, level in zip(self.heads, levels, strict=True)])
        logits, sides = raw.float().split([CLASS_COUNT, 4], 2)
        reach = sides.clamp(max=5).exp() * self.strides
        return logits, torch.cat([self.centres - reach[..., :2], self.centres + reach[..., 2:]], 2)


def _flatten(levels: list[Tensor]) -> Tensor:
    return torch.cat([level.permute(0, 2, 3, 1).flatten(1, 2) for level in levels], 1)


def select_proposals(logits: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
    """Keep the best PROPOSALS boxes and their class scores, by suppression of fixed shape."""
    strength, best = logits.amax(2).topk(CANDIDATES)
    boxes = pick(boxes, best).relu()
    boxes = torch.minimum(boxes, boxes.new_tensor([INPUT_WIDTH, INPUT_HEIGHT] * 2))
    stronger = torch.ones(CANDIDATES, CANDIDATES, device=boxes.device).tril(-1)
    repeated = (pairwise_overlap(boxes, boxes) * stronger).amax(2) > PROPOSAL_OVERLAP
    kept = (strength - 100 * repeated.float()).topk(PROPOSALS).indices
    return pick(boxes, kept), pick(pick(logits, best), kept).sigmoid()


class BoxHead(nn.Module):
    """Scores and refines each proposal."""

    def __init__(self) -> None:
        super().__init__()
        output = nn.Linear(256, CLASS_COUNT + 4)
        nn.init.normal_(output.weight, std=0.002)
        output.bias = nn.Parameter(torch.tensor([-2.5] * CLASS_COUNT + [0.0] * 4))
        self.layers = nn.Sequential(
            nn.Linear(CHANNELS * BOX_SIDE**2, 256),
            nn.LayerNorm(256),
            nn.ReLU(),
            nn.Linear(256, 256),
            nn.ReLU(),
            output,
        )

    def forward(self, table: Tensor, proposals: Tensor) -> tuple[Tensor, Tensor]:
        size = proposals[..., 2:] - proposals[..., :2]
        size = torch.cat([size, size], 2)
        # A margin shows the head where the object ends.
        regions = proposals + size * proposals.new_tensor([-0.1, -0.1, 0.1, 0.1])
        pooled = roi_align(table, regions, BOX_SIDE).reshape(*proposals.shape[:2], -1)
        logits, shifts = self.layers(pooled).float().split([CLASS_COUNT, 4], 2)
        return logits, proposals + 0.2 * shifts * size


class MaskHead(nn.Module):
    """Gives MASK_SIDE x MASK_SIDE mask logits within each box, whatever its class."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            block(CHANNELS, 48),
            block(48, 48),
            block(48, 48),
            nn.Conv2d(48, 4, 3, padding=1),
            nn.PixelShuffle(2),
        )

    def forward(self, table: Tensor, boxes: Tensor) -> Tensor:
        pooled = roi_align(table, boxes, MASK_SIDE // 2).permute(0, 3, 1, 2)
        logits = self.layers(pooled).float()
        return cast(Tensor, logits.reshape(*boxes.shape[:2], MASK_SIDE, MASK_SIDE))


class MaskRCNN(nn.Module):
    """The whole network. `forward` is the dense part; the heads read the table it returns."""

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.pyramid = Pyramid(pretrained)
        self.proposal_network = ProposalNetwork()
        self.box_head = BoxHead()
        self.mask_head = MaskHead()

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the pyramid as a table, and each of its cells' class logits and box."""
        return self.dense(self.pyramid.backbone(pictures))

    def dense(self, maps: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """The same, from the backbone's maps."""
        levels = self.pyramid(maps)
        logits, boxes = self.proposal_network(levels)
        return _flatten(levels).float(), logits, boxes
