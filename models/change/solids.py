"""Runs the change network."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from airfield.errors import EquipmentError
from airfield.providers import Provider
from models.inference import open_model

SHIPPED_CHANGE_MODEL = Path(__file__).parent / "weights" / "change.onnx"
CELL = 4
# The network halves a picture four times.
SIDE_MULTIPLE = 16


class SolidFinder:
    """It is too small to gain from a GPU."""

    def __init__(self, path: Path = SHIPPED_CHANGE_MODEL) -> None:
        self._network, _ = open_model(path, Provider.CPU)

    def chances(self, now: NDArray[np.uint8], before: NDArray[np.uint8]) -> NDArray[np.float32]:
        """For each CELL x CELL pixels of two BGR pictures, the chance that a solid has come."""
        (chances,) = self._network.run(None, {"now": now[None], "before": before[None]})
        if not np.isfinite(chances).all():
            raise EquipmentError("the change network's output is not a number")
        return np.asarray(chances[0, 0])
