"""Saves the node's state, so that a replay can begin in the middle of a run.

Recordings are passed around, so loading one must not run its author's code: nothing is loaded but
the node's own classes, plain containers, arrays of numbers and shapes.
"""

import hashlib
import io
import pickle
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

import airfield
from airfield.equipment import Camera
from airfield.feed_settings import Feed
from airfield.site import Site
from central.node import CentralNode
from models.fusion.fuser import Fuser, open_fuser

# The code that can change an alert, given the same inputs.
DECIDING = ("airfield", "central", "firmware_io/circuit", "firmware_io/link", "models")
NOT_DECIDING = {"display", "recording", "detector", "training", "importing", "__pycache__"}
# The link and the recording, pictures, and what other threads add to. None of it decides an alert.
UNSAVED = {"_link", "_tap", "_run", "previews", "arrived", "_courier", "_receipts"}
CONTAINERS = {("collections", name) for name in ("deque", "defaultdict", "Counter", "OrderedDict")}
CONTAINERS |= {("builtins", name) for name in ("list", "dict", "set", "int", "float")}
OWN_MODULES = ("airfield.", "central.", "models.")
LINK_MODULES = ("firmware_io.link.inbox", "firmware_io.link.stamps")


@cache
def build() -> str:
    """A digest of the code that decides alerts. A state suits only the build that saved it."""
    root, digest = Path(airfield.__file__).parents[1], hashlib.sha256()
    for package in DECIDING:
        for path in sorted((root / package).rglob("*")):
            is_code = path.suffix == ".py" or path.parent.name == "weights"
            if is_code and NOT_DECIDING.isdisjoint(path.relative_to(root).parts):
                digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _array(content: bytes, is_scalar: bool) -> NDArray[Any] | np.generic:
    array: NDArray[Any] = np.load(io.BytesIO(content), allow_pickle=False, max_header_size=1 << 20)
    return array[()] if is_scalar else array


def _shape(content: bytes, is_prepared: bool) -> shapely.Geometry:
    shape = shapely.from_wkb(content)
    if is_prepared:
        shapely.prepare(shape)
    return shape


def _given(kind: str, name: str) -> None:
    """Stands in a saved state for what the loader supplies."""
    raise pickle.UnpicklingError(f"only a loader can supply the {kind} {name}")


class _Saver(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            content = io.BytesIO()
            np.save(content, value, allow_pickle=False)
            return _array, (content.getvalue(), isinstance(value, np.generic))
        if isinstance(value, shapely.Geometry):
            return _shape, (shapely.to_wkb(value), bool(shapely.is_prepared(value)))
        # Cameras and feeds hold passwords.
        if isinstance(value, Site | Camera | Feed | Fuser):
            return _given, (type(value).__name__, getattr(value, "id", getattr(value, "name", "")))
        return NotImplemented


class _Loader(pickle.Unpickler):
    def __init__(self, content: bytes, site: Site) -> None:
        super().__init__(io.BytesIO(content))
        self._site = site

    def _given(self, kind: str, name: str) -> object:
        if kind == "Camera":
            return {camera.id: camera for camera in self._site.cameras}[name]
        if kind == "Feed":
            return {feed.name: feed for feed in self._site.feeds}[name]
        return self._site if kind == "Site" else open_fuser(self._site.fusion_model)

    def find_class(self, module: str, name: str) -> Any:
        makers = {"_array": _array, "_shape": _shape, "_given": self._given}
        if module == __name__ and name in makers:
            return makers[name]
        is_own = module.startswith(OWN_MODULES) and NOT_DECIDING.isdisjoint(module.split("."))
        if is_own or module in LINK_MODULES or (module, name) in CONTAINERS:
            found = getattr(sys.modules.get(module), name, None)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} has no place in a saved state")


def save_state(node: CentralNode) -> bytes:
    """All that the node's next steps depend on."""
    content = io.BytesIO()
    _Saver(content, protocol=4).dump({k: v for k, v in vars(node).items() if k not in UNSAVED})
    return content.getvalue()


def restore_state(node: CentralNode, site: Site, content: bytes) -> None:
    """Bring a new node of the same site and build to a saved state."""
    vars(node).update(_Loader(content, site).load())
