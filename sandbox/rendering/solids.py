"""Triangle meshes, and the few solids that every model is built from.

A model's axes are x forward, y left and z up, in metres, with the ground at z = 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Colour = Sequence[float] | NDArray[np.float64]
TYRE = (25.0, 25.0, 25.0)
GLASS = (55.0, 40.0, 30.0)


@dataclass(frozen=True)
class Mesh:
    """Triangles (n, 3, 3), a normal at each corner (n, 3, 3), and a BGR colour each (n, 3)."""

    corners: NDArray[np.float64]
    normals: NDArray[np.float64]
    colours: NDArray[np.float64]

    def moved(self, offset: ArrayLike, turn: ArrayLike | None = None) -> "Mesh":
        """Apply the rotation or mirror `turn` (3, 3), then `offset`."""
        matrix = np.eye(3) if turn is None else np.asarray(turn).T
        return Mesh(self.corners @ matrix + np.asarray(offset), self.normals @ matrix, self.colours)

    def paired(self) -> "Mesh":
        """This mesh with its mirror image on the other side."""
        return joined(self, self.moved((0, 0, 0), np.diag([1, -1, 1])))

    def painted(self, chosen: NDArray[np.bool_], colour: Colour) -> "Mesh":
        """Recolour the chosen triangles."""
        return Mesh(self.corners, self.normals, np.where(chosen[:, None], colour, self.colours))


def joined(*meshes: Mesh) -> Mesh:
    """Several meshes as one."""
    return Mesh(
        np.concatenate([mesh.corners for mesh in meshes]),
        np.concatenate([mesh.normals for mesh in meshes]),
        np.concatenate([mesh.colours for mesh in meshes]),
    )


def skin(rings: ArrayLike, colour: Colour, smooth: bool = False) -> Mesh:
    """The closed surface over cross-sections (rings, points, 3)."""
    grid = np.asarray(rings, float)
    caps = np.broadcast_to(grid[[0, -1]].mean(1, keepdims=True), grid[[0, -1]].shape)
    grid = np.concatenate([caps[:1], grid, caps[1:]])

    def triangles(values: NDArray[np.float64]) -> NDArray[np.float64]:
        turned = np.roll(values, -1, 1)
        first = np.stack([values[:-1], values[1:], turned[1:]], 2)
        second = np.stack([values[:-1], turned[1:], turned[:-1]], 2)
        return np.concatenate([first, second]).reshape(-1, 3, 3)

    corners = triangles(grid)
    flat = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals = np.repeat(flat[:, None], 3, 1)
    if smooth:
        around = np.roll(grid, -1, 1) - np.roll(grid, 1, 1)
        normals = triangles(np.cross(np.gradient(grid, axis=0), around)) + 1e-3 * normals
    solid = np.linalg.norm(flat, axis=1) > 1e-9
    normals = normals[solid] / np.linalg.norm(normals[solid], axis=2, keepdims=True)
    return Mesh(corners[solid], normals, np.tile(np.asarray(colour, float), (solid.sum(), 1)))


def tube(x: ArrayLike, radius: ArrayLike, z: ArrayLike, colour: Colour, sides: int = 12) -> Mesh:
    """A round body along x, with a radius and an axis height at each station."""
    along, radii, heights = (row[:, None] for row in np.broadcast_arrays(x, radius, z))
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    rings = np.broadcast_arrays(along, radii * np.cos(angles), heights + radii * np.sin(angles))
    return skin(np.stack(rings, 2), colour, smooth=True)


def block(centre: ArrayLike, size: ArrayLike, colour: Colour, taper: float = 1.0) -> Mesh:
    """A box, whose top is `taper` times as long as its base."""
    base = np.array([[-1, -1, -1], [1, -1, -1], [1, 1, -1], [-1, 1, -1]]) / 2
    top = base * (taper, (3 + taper) / 4, -1)
    return skin(np.array([base, top]) * np.asarray(size) + np.asarray(centre), colour)


def aerofoil(leading_edge: ArrayLike, chords: ArrayLike, colour: Colour, fin: bool = False) -> Mesh:
    """A wing through leading-edge points (n, 3), with a chord at each."""
    section = np.array([[0, 0, 0], [-0.3, 0, 0.06], [-1, 0, 0], [-0.3, 0, -0.05]])
    section = section[:, [0, 2, 1]] if fin else section
    edge, lengths = np.asarray(leading_edge, float), np.asarray(chords, float)
    return skin(edge[:, None] + section * lengths[:, None, None], colour)


def wheel(x: float, y: float, radius: float) -> Mesh:
    """A tyre standing on the ground."""
    tyre = tube([-0.4 * radius, 0.4 * radius], radius, radius, TYRE, 8)
    return tyre.moved((x, y, 0), [[0, -1, 0], [1, 0, 0], [0, 0, 1]])
