"""Sky, grass, pavement and markings, as a fixed camera sees them."""

from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from calibration.camera import PinholeCamera

WHITE, YELLOW = (235, 235, 235), (40, 200, 235)
SUBPIXEL_BITS = 3


@dataclass(frozen=True)
class Patch:
    """A flat-coloured polygon (n, 2) on the ground."""

    corners: NDArray[np.float64]
    colour: tuple[float, ...]


def strip(start: ArrayLike, end: ArrayLike, width: float, colour: tuple[float, ...]) -> Patch:
    """A straight band."""
    first, last = np.asarray(start, float), np.asarray(end, float)
    side = (last - first)[::-1] * (1, -1) / np.linalg.norm(last - first) * width / 2
    return Patch(np.array([first - side, last - side, last + side, first + side]), colour)


def runway_patches(start: ArrayLike, end: ArrayLike, width: float, grey: float) -> list[Patch]:
    """Pavement, edge lines, centre line and threshold bars."""
    first, last = np.asarray(start, float), np.asarray(end, float)
    length = float(np.linalg.norm(last - first))
    along = (last - first) / length
    across = along[::-1] * (1, -1)
    patches = [strip(first, last, width, (grey,) * 3)]
    for side in (-0.47 * width * across, 0.47 * width * across):
        patches.append(strip(first + side, last + side, 0.6, WHITE))
    for distance in np.arange(60, length - 80, 50):
        patches.append(strip(first + along * distance, first + along * (distance + 30), 0.8, WHITE))
    for offset in np.linspace(-0.4, 0.4, 8)[:, None] * width * across:
        for bar in (first + along * 6, last - along * 36):
            patches.append(strip(bar + offset, bar + offset + along * 30, 1.7, WHITE))
    return patches


def taxiway_patches(start: ArrayLike, end: ArrayLike, width: float, grey: float) -> list[Patch]:
    """Pavement and centre line."""
    return [strip(start, end, width, (grey,) * 3), strip(start, end, 0.35, YELLOW)]


def _mottle(
    points: NDArray[np.float64], size: float, rng: np.random.Generator
) -> NDArray[np.float32]:
    """Smooth noise about zero, with features of `size`."""
    lattice = rng.standard_normal((64, 64), np.float32)
    coordinates = (points / size).astype(np.float32) % 64
    x, y = cv2.split(coordinates)
    return np.asarray(cv2.remap(lattice, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP))


def _paint(
    picture: NDArray[np.uint8],
    outline: NDArray[np.float64],
    colour: tuple[float, ...],
    is_bent: bool,
) -> None:
    if len(outline) < 3:
        return
    if not is_bent:
        points = (outline.clip(-3e6, 3e6) * 2**SUBPIXEL_BITS).astype(np.int32)
        cv2.fillConvexPoly(picture, points, colour, cv2.LINE_AA, SUBPIXEL_BITS)
        return
    frame = shapely.box(-2, -2, picture.shape[1] + 2, picture.shape[0] + 2)
    for part in shapely.get_parts(shapely.make_valid(shapely.Polygon(outline)) & frame):
        if part.area:
            points = (shapely.get_coordinates(part) * 2**SUBPIXEL_BITS).astype(np.int32)
            cv2.fillPoly(picture, [points], colour, cv2.LINE_AA, SUBPIXEL_BITS)


def backdrop(
    camera: PinholeCamera, patches: list[Patch], rng: np.random.Generator
) -> NDArray[np.uint8]:
    """Draw the empty scene. The season and the weather come from `rng`."""
    grass = np.array([55, 115, 85]) * rng.uniform(0.7, 1.3) + rng.uniform(-10, (15, 15, 45))
    flat = np.empty((camera.height, camera.width, 3), np.uint8)
    flat[:] = grass
    for patch in patches:
        _paint(flat, camera.project_area(patch.corners), patch.colour, any(camera.pose.distortion))
    pixels = np.indices((camera.width, camera.height)).T + 0.5
    ground = camera.locate(pixels)
    is_sky = np.isnan(ground[..., 0])
    ground[is_sky] = 0
    texture = sum(rng.uniform(0.01, 0.06) * _mottle(ground, size, rng) for size in (0.5, 3, 25))
    lit = flat * (1 + np.asarray(texture))[..., None]
    haze = np.array([232, 222, 212]) * rng.uniform(0.8, 1.05)
    distance = np.linalg.norm(ground - camera.position[:2], axis=2, keepdims=True)
    lit += (haze - lit) * (1 - np.exp(-distance / rng.uniform(2500, 9000)))
    elevation = camera.rays(pixels[is_sky])[:, 2:].clip(0, 0.3)
    cloud = _mottle(pixels * (1, 4), camera.width / 7, rng)[is_sky][:, None]
    lit[is_sky] = haze - elevation * rng.uniform(0, 1) * (30, 220, 400) + cloud * rng.uniform(1, 9)
    return np.asarray(lit.clip(0, 255), np.uint8)
