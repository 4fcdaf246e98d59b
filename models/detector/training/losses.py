"""What each part of the network is taught."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import grid_sample, one_hot
from torchvision.ops import generalized_box_iou_loss

from models.detector.shapes import CLASS_COUNT, MASK_SIDE, STRIDES
from models.detector.training.network import MaskRCNN, pairwise_overlap, pick, select_proposals

CELLS_PER_OBJECT = 9
MASKS_PER_PICTURE = 8


@dataclass
class Truth:
    """A batch's labels. Rows are padded with empty boxes; object i is i + 1 in `instances`."""

    boxes: Tensor  # (batch, n, 4)
    classes: Tensor  # (batch, n)
    has_mask: Tensor  # (batch, n)
    instances: Tensor  # (batch, height, width)
    ignored: Tensor  # (batch, CLASS_COUNT, height / 8, width / 8): neither object nor background

    def counted_at(self, points: Tensor) -> Tensor:
        """Whether each class (batch, n, CLASS_COUNT) is fully labelled at pixel `points`."""
        height, width = self.ignored.shape[2:]
        column, row = (points / STRIDES[0]).long().unbind(2)
        cell = row.clamp(0, height - 1) * width + column.clamp(0, width - 1)
        return ~pick(self.ignored.flatten(2).transpose(1, 2), cell)


def _box_loss(boxes: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    chosen = weights > 0
    errors: Tensor = generalized_box_iou_loss(boxes[chosen], targets[chosen])
    return (errors * weights[chosen]).sum() / weights.sum().clamp(min=1)


@torch.no_grad()
def _assign(
    network: MaskRCNN, logits: Tensor, boxes: Tensor, truth: Truth
) -> tuple[Tensor, Tensor]:
    """Give each object the cells that already predict it best. Returns owner and quality."""
    centres, strides = network.proposal_network.centres, network.proposal_network.strides[:, 0]
    size = (truth.boxes[..., 2:] - truth.boxes[..., :2])[:, :, None]
    middle = (truth.boxes[..., 2:] + truth.boxes[..., :2])[:, :, None] / 2
    offset = (centres - middle).abs() / (size / 2).clamp(min=STRIDES[0] * 0.6)
    span = size.prod(3).sqrt() / strides
    fits = ((span > 2) | (strides == STRIDES[0])) & (span < 12) & (size[..., 0] > 0)
    overlap = pairwise_overlap(truth.boxes, boxes)
    score = pick(logits.sigmoid().transpose(1, 2), truth.classes)
    merit = score.sqrt() * (overlap + 0.02) ** 3 * (-offset.square().sum(3)).exp()
    merit = merit * (fits & (offset.amax(3) < 1))
    chosen = (merit >= merit.topk(CELLS_PER_OBJECT).values[..., -1:]) & (merit > 0)
    relative = (merit / merit.amax(2, keepdim=True).clamp(min=1e-12)) ** 0.3
    best = (overlap * chosen).amax(2, keepdim=True).clamp(min=0.2)
    quality, owner = (relative * best * chosen).max(1)
    return owner, quality


def _proposal_loss(network: MaskRCNN, logits: Tensor, boxes: Tensor, truth: Truth) -> Tensor:
    """Quality focal loss on the scores, generalised IoU on the boxes."""
    owner, quality = _assign(network, logits, boxes, truth)
    targets = one_hot(truth.classes.gather(1, owner), CLASS_COUNT) * quality[..., None]
    counted = truth.counted_at(network.proposal_network.centres.expand(len(boxes), -1, -1))
    focus = (logits.sigmoid() - targets).square() * (counted | (targets > 0))
    scores = (cross_entropy(logits, targets, reduction="none") * focus).sum()
    placing = _box_loss(boxes, pick(truth.boxes, owner), quality)
    return 2 * scores / quality.sum().clamp(min=10) + 2 * placing


def _jittered(boxes: Tensor, spread: float) -> Tensor:
    size = (boxes[..., 2:] - boxes[..., :2]).repeat(1, 1, 2)
    return boxes + size * spread * torch.randn_like(boxes).clamp(-2, 2)


def _box_head_loss(network: MaskRCNN, table: Tensor, proposals: Tensor, truth: Truth) -> Tensor:
    proposals = torch.cat([proposals, _jittered(truth.boxes, 0.12)], 1)
    logits, refined = network.box_head(table, proposals)
    overlap, owner = pairwise_overlap(proposals, truth.boxes).max(2)
    certainty = ((overlap - 0.35) / 0.3).clamp(0, 1)
    targets = one_hot(truth.classes.gather(1, owner), CLASS_COUNT) * certainty[..., None]
    counted = truth.counted_at((proposals[..., :2] + proposals[..., 2:]) / 2) | (targets > 0)
    counted &= proposals[..., 2:3] > proposals[..., :1]
    scores = (cross_entropy(logits, targets, reduction="none") * counted).sum()
    placing = _box_loss(refined, pick(truth.boxes, owner), (overlap > 0.45).float())
    return 3 * scores / counted.sum().clamp(min=1) + 1.5 * placing


def _mask_loss(network: MaskRCNN, table: Tensor, truth: Truth) -> Tensor:
    priority = truth.has_mask + torch.rand_like(truth.boxes[..., 0])
    chosen = priority.topk(min(MASKS_PER_PICTURE, priority.shape[1])).indices
    boxes = _jittered(pick(truth.boxes, chosen), 0.04)
    logits = network.mask_head(table, boxes)
    batch, count = chosen.shape
    fine = 2 * MASK_SIDE
    steps = (torch.arange(fine, device=boxes.device) + 0.5) / fine
    unit = torch.cartesian_prod(steps, steps).flip(1)
    points = boxes[:, :, None, :2] + unit * (boxes[..., 2:] - boxes[..., :2])[:, :, None]
    grid = 2 * points / points.new_tensor(truth.instances.shape[:0:-1]) - 1
    seen = grid_sample(truth.instances[:, None].float(), grid, "nearest", align_corners=False)
    inside = (seen[:, 0] == chosen[..., None] + 1).float()
    targets = inside.reshape(batch, count, MASK_SIDE, 2, MASK_SIDE, 2).mean((3, 5))
    chances = logits.sigmoid()
    dice = 1 - (2 * (chances * targets).sum((2, 3)) + 1) / ((chances + targets).sum((2, 3)) + 1)
    errors: Tensor = cross_entropy(logits, targets, reduction="none").mean((2, 3)) + 0.5 * dice
    valid = truth.has_mask.gather(1, chosen)
    return (errors * valid).sum() / valid.sum().clamp(min=1)


def losses(network: MaskRCNN, dense: tuple[Tensor, Tensor, Tensor], truth: Truth) -> Tensor:
    """The proposal, box and mask losses (3,), given the network's dense outputs."""
    table, logits, boxes = dense
    proposals, _ = select_proposals(logits.detach(), boxes.detach())
    return torch.stack(
        [
            _proposal_loss(network, logits, boxes, truth),
            _box_head_loss(network, table, proposals, truth),
            _mask_loss(network, table, truth),
        ]
    )
