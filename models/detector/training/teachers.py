"""The large models that label pictures: DETR for boxes, SAM for masks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from transformers import DetrForObjectDetection, SamModel

from models.detector.shapes import COCO_IDS
from models.detector.training.hardware import DEVICE, mixed_precision, normalised

DETR_SIDE = 640
SHEET_SIDE = 1024
CELL_AREA = 190**2
CELL_SIDE = 340
MARGIN = 0.12

Picture = NDArray[np.uint8]


class BoxTeacher:
    """DETR, with COCO's classes folded into ours."""

    def __init__(self) -> None:
        self._model = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")
        torch.nn.Module.to(self._model, DEVICE)

    @torch.inference_mode()
    def find(self, picture: Picture) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Return pixel boxes (100, 4) as x0, y0, x1, y1, and their class scores (100, 3)."""
        height, width = picture.shape[:2]
        scale = min(DETR_SIDE / max(height, width), 1.5)
        resized = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        with mixed_precision():
            output = self._model(pixel_values=normalised(np.asarray(resized, np.uint8)[None]))
        chances = output.logits[0].float().softmax(-1)
        scores = torch.stack([chances[:, ids].sum(1) for ids in COCO_IDS], 1)
        centres, sizes = output.pred_boxes[0].float().cpu().split(2, 1)
        corners = torch.cat([centres - sizes / 2, centres + sizes / 2], 1).clamp(0, 1)
        return (corners * torch.tensor([width, height] * 2)).numpy(), scores.cpu().numpy()


@dataclass
class _Cell:
    """One object's crop, and where it lies on the sheet and in its picture."""

    crop: Picture
    box: NDArray[np.float64]
    origin: NDArray[np.int64]
    scale: float
    left: int = 0
    top: int = 0


def _cut_cell(picture: Picture, box: NDArray[np.float64]) -> _Cell:
    margin = MARGIN * np.sqrt(np.prod(box[2:] - box[:2])) + 2
    origin = np.maximum(box[:2] - margin, 0).astype(np.int64)
    right, bottom = (box[2:] + margin).astype(np.int64)
    crop = picture[origin[1] : bottom, origin[0] : right]
    height, width = crop.shape[:2]
    scale = min((CELL_AREA / (height * width)) ** 0.5, CELL_SIDE / max(height, width))
    resized = cv2.resize(crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return _Cell(np.asarray(resized), (box - np.tile(origin, 2)) * scale, origin, scale)


def _pack_sheets(cells: Iterable[_Cell]) -> Iterator[list[_Cell]]:
    sheet: list[_Cell] = []
    left = top = shelf_bottom = 0
    for cell in cells:
        height, width = cell.crop.shape[:2]
        if left + width > SHEET_SIDE:
            left, top = 0, shelf_bottom
        if top + height > SHEET_SIDE:
            yield sheet
            sheet, left, top, shelf_bottom = [], 0, 0, 0
        cell.left, cell.top = left, top
        sheet.append(cell)
        left, shelf_bottom = left + width, max(shelf_bottom, top + height)
    if sheet:
        yield sheet


class MaskTeacher:
    """SAM. A pass costs the same whatever it shows, so many objects share one sheet."""

    def __init__(self) -> None:
        self._model = SamModel.from_pretrained("facebook/sam-vit-base")
        torch.nn.Module.to(self._model, DEVICE)

    def outline(
        self, objects: Iterable[tuple[Picture, NDArray[np.float64]]]
    ) -> Iterator[list[list[float]]]:
        """Yield COCO polygons for each picture and x0, y0, x1, y1 box, in the order given."""
        for cells in _pack_sheets(_cut_cell(*found) for found in objects):
            for cell, logits in zip(cells, self._segment(cells), strict=True):
                height, width = cell.crop.shape[:2]
                sheet = cv2.resize(logits, (SHEET_SIDE, SHEET_SIDE))
                mask = sheet[cell.top : cell.top + height, cell.left : cell.left + width] > 0
                contours, _ = cv2.findContours(
                    mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
                )
                yield [
                    ((contour[:, 0] + 0.5) / cell.scale + cell.origin).round(1).ravel().tolist()
                    for contour in contours
                    if cv2.contourArea(contour) > 12
                ]

    @torch.inference_mode()
    def _segment(self, cells: list[_Cell]) -> NDArray[np.float32]:
        sheet = np.full((SHEET_SIDE, SHEET_SIDE, 3), 114, np.uint8)
        for cell in cells:
            height, width = cell.crop.shape[:2]
            sheet[cell.top : cell.top + height, cell.left : cell.left + width] = cell.crop
        boxes = np.array([cell.box + [cell.left, cell.top] * 2 for cell in cells], np.float32)
        with mixed_precision():
            output = self._model(
                pixel_values=normalised(sheet[None]),
                input_boxes=torch.from_numpy(boxes)[None].to(DEVICE),
                multimask_output=False,
            )
        return np.asarray(output.pred_masks[0, :, 0].float().cpu())
