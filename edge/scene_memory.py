"""Keeps the learned scene on disk, so that a restart forgets neither fog nor a knock."""

import logging
import threading
import time
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from airfield.errors import InputError
from airfield.saving import saving

log = logging.getLogger(__name__)

SCENE_FORMAT = 1
SAVE_EVERY = 120.0
# Beyond this the light may have changed too much to tell fog from night.
RECENT = 1800.0


class Scenes(NamedTuple):
    """The view check's scene, and the bare ground that strangers are found against."""

    view: NDArray[np.float32]
    ground: NDArray[np.float32]


class SceneMemory:
    """A scene is recalled only under the `setting` that it was learned in: size and zone."""

    def __init__(self, path: Path, setting: NDArray[np.float64]) -> None:
        self._path, self._setting = path, setting
        self._saved_at: float | None = None

    def recall(self) -> tuple[Scenes, bool] | None:
        """The scenes, and whether they are recent."""
        try:
            with np.load(self._path) as stored:
                if stored["format"] != SCENE_FORMAT or not np.array_equal(
                    stored["setting"], self._setting
                ):
                    return None
                scenes = Scenes(*(stored[name].astype(np.float32) for name in Scenes._fields))
                return scenes, abs(time.time() - float(stored["time"])) < RECENT
        except FileNotFoundError:
            return None
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            log.warning("%s cannot be read, so the scene is learned afresh: %s", self._path, error)
            return None

    def keep(self, scenes: Scenes, t: float) -> None:
        """Save now and then, on a thread of its own."""
        if self._saved_at is None or t - self._saved_at >= SAVE_EVERY:
            self._saved_at = t
            copies = scenes.view.astype(np.float16), scenes.ground.round().astype(np.uint8)
            threading.Thread(target=self._save, args=copies).start()

    def _save(self, view: NDArray[np.float16], ground: NDArray[np.uint8]) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with saving(self._path) as file:
                np.savez(
                    file,
                    format=SCENE_FORMAT,
                    setting=self._setting,
                    time=time.time(),
                    view=view,
                    ground=ground,
                )
        except (OSError, InputError) as error:
            log.warning("the scene is not saved: %s", error)
