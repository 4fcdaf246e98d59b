"""RoIAlign over a feature pyramid, as one gather.

The usual operator runs once per level on a varying number of boxes, which needs NonZero.
With the pyramid flattened to one table, a box's level only changes the rows it reads.
"""

import torch
from torch import Tensor

from models.detector.shapes import INPUT_HEIGHT, INPUT_WIDTH, STRIDES

LEVEL_HEIGHTS = [INPUT_HEIGHT // stride for stride in STRIDES]
LEVEL_WIDTHS = [INPUT_WIDTH // stride for stride in STRIDES]
LEVEL_CELLS = [height * width for height, width in zip(LEVEL_HEIGHTS, LEVEL_WIDTHS, strict=True)]
LEVEL_STARTS = [sum(LEVEL_CELLS[:level]) for level in range(len(STRIDES))]
TABLE_ROWS = sum(LEVEL_CELLS)


def _neighbours(
    low: Tensor, high: Tensor, stride: Tensor, cells: Tensor, side: int
) -> tuple[Tensor, Tensor]:
    """Along one axis, the two cells (n, side, 2) around each bin's centre, and their weights."""
    steps = (torch.arange(side, device=low.device) + 0.5) / side
    last = (cells - 1).float()[:, None]
    position = (low[:, None] + (high - low)[:, None] * steps) / stride[:, None] - 0.5
    position = torch.minimum(position.clamp(min=0), last)
    before = position.floor()
    share = position - before
    indices = torch.stack([before, torch.minimum(before + 1, last)], 2).long()
    return indices, torch.stack([1 - share, share], 2)


def roi_align(table: Tensor, boxes: Tensor, side: int) -> Tensor:
    """Sample `table` (batch, TABLE_ROWS, c) in pixel `boxes` (batch, n, 4).

    Returns (batch * n, side, side, c). Each box reads the finest level on which it spans
    at most 2 * `side` cells, with one bilinear sample per bin and pixel centres aligned.
    """
    batch, count = boxes.shape[:2]
    x0, y0, x1, y1 = boxes.reshape(-1, 4).unbind(1)
    size = (x1 - x0).clamp(min=1).sqrt() * (y1 - y0).clamp(min=1).sqrt()
    level = (size[:, None] > boxes.new_tensor(STRIDES[:-1]) * 2 * side).long().sum(1)
    stride = boxes.new_tensor(STRIDES)[level]
    width = level.new_tensor(LEVEL_WIDTHS)[level]
    columns, across = _neighbours(x0, x1, stride, width, side)
    rows, down = _neighbours(y0, y1, stride, level.new_tensor(LEVEL_HEIGHTS)[level], side)
    # Row numbers stay integers throughout: fp16 cannot count past 2,048.
    picture = torch.arange(batch * count, device=boxes.device) // count
    start = level.new_tensor(LEVEL_STARTS)[level] + picture * TABLE_ROWS
    rows = rows * width[:, None, None] + start[:, None, None]
    indices = (rows[:, :, None, :, None] + columns[:, None, :, None, :]).reshape(-1)
    weights = (down[:, :, None, :, None] * across[:, None, :, None, :]).reshape(-1, 1, 4)
    channels = table.shape[2]
    corners = table.reshape(-1, channels).index_select(0, indices).reshape(-1, 4, channels)
    return (weights.transpose(1, 2) * corners).sum(1).reshape(-1, side, side, channels)
