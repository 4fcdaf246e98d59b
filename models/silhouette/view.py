"""One object's outline, as a camera aimed straight at it would see it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.jit import Floats

POINTS = 48
# A mask's edge errs by this share of the object's size, and by this many pixels.
MASK_ERROR, PIXEL_ERROR = 0.011, 1.0


@dataclass(frozen=True)
class View:
    """The arguments of `matching.mismatch`, and the object's size in radians."""

    camera: Floats
    outline: Floats
    points: Floats
    sides: Floats
    size: float

    @staticmethod
    def of(
        position: Floats, rays: Floats, side_rays: Floats, is_cut: NDArray[np.bool_], pixel: float
    ) -> "View":
        """From the outline's rays (n, 3), and two rays (4, 2, 3) along each side of its box.

        `is_cut` marks the sides at the picture's edge. A pixel is `pixel` radians wide.
        """
        forward = side_rays.sum((0, 1))
        forward /= np.linalg.norm(forward)
        bearing = np.arctan2(forward[1], forward[0])
        east, north, level = np.cos(bearing), np.sin(bearing), np.hypot(*forward[:2])
        axes = np.array(
            [(north, -east, 0), (forward[2] * east, forward[2] * north, -level), forward]
        )
        seen = np.vstack([side_rays.reshape(8, 3), rays]) @ axes.T
        flat = seen[:, :2] / np.maximum(seen[:, 2:], 0.05)
        size = float(np.hypot(*np.ptp(flat, axis=0)))
        zoom = 1 / np.hypot(MASK_ERROR * size, PIXEL_ERROR * pixel)
        starts, ends, outline = flat[:8:2] * zoom, flat[1:8:2] * zoom, flat[8:] * zoom
        normals = (ends - starts)[:, ::-1] * (1, -1)
        normals /= np.hypot(*normals.T)[:, None] + 1e-12
        offsets = (normals * starts).sum(1)
        sides = np.column_stack([normals * np.sign(offsets)[:, None], np.abs(offsets), ~is_cut])
        ring = np.vstack([outline, outline[:1]])
        along = np.append(0, np.hypot(*np.diff(ring, axis=0).T).cumsum())
        steps = np.arange(POINTS) * along[-1] / POINTS
        points = np.column_stack([np.interp(steps, along, ring[:, axis]) for axis in (0, 1)])
        is_true_edge = (points @ sides[is_cut, :2].T < sides[is_cut, 2] - 1.5).all(1)
        camera = np.vstack([axes, position, (zoom, 0, 0)])
        return View(camera, outline, points[is_true_edge].T.copy(), sides, size)
