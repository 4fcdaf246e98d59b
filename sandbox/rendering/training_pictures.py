"""Writes random rendered scenes, with exact masks, as a COCO folder."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rich.console import Console
from rich.progress import track

from airfield.messages import OBJECT_CLASSES
from airfield.pose import Pose
from calibration.camera import PinholeCamera
from sandbox.rendering.aircraft import helicopter, jet, propeller_aircraft
from sandbox.rendering.ground_traffic import furniture, person, vehicle
from sandbox.rendering.scene import OVERSAMPLING, Placed, Scene
from sandbox.rendering.scenery import WHITE, YELLOW, Patch, runway_patches, strip, taxiway_patches
from sandbox.rendering.solids import Mesh

WIDTH, HEIGHT = 640, 384
# Category, builder, range of sizes in metres, and how often it is a picture's subject.
SUBJECTS = (
    (1, jet, (16, 70), 0.52),
    (1, propeller_aircraft, (7, 28), 0.18),
    (1, helicopter, (10, 16), 0.05),
    (2, vehicle, (3.5, 11), 0.17),
    (3, person, (1.6, 1.95), 0.08),
)
SMALLEST_OBJECT_PIXELS = 25
BRIDGE_LENGTH = 35

# Gives someone else's model of a category and a size in metres, if it has one.
Borrow = Callable[[int, float, np.random.Generator], Mesh | None]


def _pavement(rng: np.random.Generator, reach: float) -> list[Patch]:
    def line(length: float) -> tuple[Any, Any]:
        middle, bearing = rng.normal(0, reach, 2), rng.uniform(0, np.pi)
        half = np.array([np.cos(bearing), np.sin(bearing)]) * length / 2
        return middle - half, middle + half

    grey = rng.uniform(70, 185)
    patches = [strip(*line(900), 700, (grey,) * 3)] if rng.random() < 0.4 else []
    for _ in range(rng.integers(1, 4)):
        patches += taxiway_patches(*line(800), rng.uniform(12, 30), grey * rng.uniform(0.85, 1.15))
    if rng.random() < 0.6:
        patches += runway_patches(*line(rng.uniform(400, 1500)), 45, grey * rng.uniform(0.6, 1))
    paints = (WHITE, YELLOW, (60, 60, 190), (grey * 0.7,) * 3)
    for paint in rng.integers(len(paints), size=rng.integers(12)):
        patches.append(strip(*line(rng.uniform(3, 50)), rng.uniform(0.2, 1), paints[paint]))
    return patches


def _random_scene(
    rng: np.random.Generator, borrow: Borrow
) -> tuple[Scene, list[Placed], list[int]]:
    """A subject near the origin, and company around it. Category 0 is furniture."""
    chances = [subject[3] for subject in SUBJECTS]
    category, build, sizes, _ = SUBJECTS[rng.choice(len(SUBJECTS), p=chances)]
    size, field_of_view = rng.uniform(*sizes), rng.uniform(25, 80)
    view_width = size / np.exp(rng.uniform(*np.log((0.15, 1.3) if category == 1 else (0.06, 0.3))))
    distance = max(view_width / 2 / np.tan(np.radians(field_of_view / 2)), 0.9 * size)
    elevation = rng.uniform(30, 88) if rng.random() < 0.17 else rng.uniform(2, 24)
    pose = Pose(
        position=(0, -distance * np.cos(np.radians(elevation))),
        height=max(distance * np.sin(np.radians(elevation)), 2),
        heading=rng.uniform(-0.4, 0.4) * field_of_view,
        tilt=min(elevation + rng.uniform(-0.2, 0.15) * field_of_view, 90),
        roll=rng.normal(0, 1.5),
        field_of_view=field_of_view,
    )
    camera = PinholeCamera(pose, WIDTH, HEIGHT)
    # Aircraft come at a camera head-on more often than photographers show them.
    heading = rng.normal(180, 15) if rng.random() < 0.25 else rng.uniform(0, 360)
    models, categories = (
        [Placed(borrow(category, size, rng) or build(rng, size), (0, 0, 0), heading)],
        [category],
    )
    taken = [(np.zeros(2), size)]
    for spot in camera.locate(rng.random((rng.integers(4, 16), 2)) * (WIDTH, HEIGHT)):
        category, build, sizes, _ = SUBJECTS[rng.choice(5, p=(0.12, 0.06, 0.02, 0.4, 0.4))]
        size = rng.uniform(*sizes)
        mesh = (rng.random() < 0.15 and borrow(category, size, rng)) or build(rng, size)
        if rng.random() < 0.45:
            category = 0
            mesh = (rng.random() < 0.2 and borrow(0, BRIDGE_LENGTH, rng)) or furniture(rng)
            size = np.ptp(mesh.corners[..., :2])
        far_enough = np.linalg.norm(spot - camera.position[:2]) > max(1.5 * size, 0.5 * distance)
        if far_enough and all(np.linalg.norm(spot - at) > (size + s) / 2.4 for at, s in taken):
            models.append(Placed(mesh, (*spot, 0), rng.uniform(0, 360)))
            categories.append(category)
            taken.append((spot, size))
    return Scene(camera, _pavement(rng, view_width / 2), rng), models, categories


def write_training_pictures(
    folder: Path, count: int, seed: int, borrow: Borrow = lambda *_: None
) -> Path:
    """Render `count` pictures into `folder`, and return the path of their label file."""
    folder.mkdir(parents=True, exist_ok=True)
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for number in track(range(count), "Rendering", console=Console(stderr=True)):
        scene, models, categories = _random_scene(np.random.default_rng([seed, number]), borrow)
        picture, instances = scene.draw(models)
        name = f"rendered_{seed}_{number:05}.jpg"
        cv2.imwrite(str(folder / name), picture)
        images.append(
            {
                "id": number,
                "file_name": name,
                "width": WIDTH,
                "height": HEIGHT,
                "source": "rendered",
            }
        )
        for index, category in enumerate(categories, 1):
            mask = (instances == index).view(np.uint8)
            contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
            polygons = [(c.ravel() + 0.5) / OVERSAMPLING for c in contours if len(c) > 2]
            if category and polygons:
                area = cv2.countNonZero(mask) / OVERSAMPLING**2
                annotations.append(
                    {
                        "id": len(annotations) + 1,
                        "image_id": number,
                        "category_id": category,
                        "bbox": [side / OVERSAMPLING for side in cv2.boundingRect(mask)],
                        "area": area,
                        "iscrowd": int(area < SMALLEST_OBJECT_PIXELS),
                        "segmentation": [polygon.tolist() for polygon in polygons],
                        "model_labelled": ["bbox", "segmentation"],
                    }
                )
    names = [{"id": number, "name": name} for number, name in enumerate(OBJECT_CLASSES, 1)]
    path = folder / "labels.json"
    path.write_text(json.dumps({"images": images, "annotations": annotations, "categories": names}))
    return path
