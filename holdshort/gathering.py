"""Collects the pictures that `label` is to work on."""

from pathlib import Path

import cv2

from airfield.errors import InputError
from edge.cameras.files import VideoFile, is_picture, read_frames
from models.detector.labels import Image, LabelFile, read_label_file


def gather(source: Path, frames_folder: Path, every: float) -> LabelFile:
    """A COCO file as it is, or the pictures under a folder, or frames saved from a video."""
    if source.suffix.lower() == ".json":
        return read_label_file(source)
    if source.is_dir():
        paths = [path for path in sorted(source.rglob("*")) if path.is_file() and is_picture(path)]
    else:
        video, paths = VideoFile(source), []
        frames_folder.mkdir()
        for frame in video.frames(every * 0.999):
            paths.append(frames_folder / f"{source.stem}_{len(paths):06}.jpg")
            cv2.imwrite(str(paths[-1]), frame.picture)
    if not paths:
        raise InputError(f"{source}: holds no pictures")
    images = []
    for number, path in enumerate(paths, 1):
        height, width = next(read_frames(path)[0]).picture.shape[:2]
        where = {"file_name": str(path.resolve()), "source": path.parent.name}
        images.append(Image(id=number, width=width, height=height, exhaustive=[], **where))
    return LabelFile(images=images)
