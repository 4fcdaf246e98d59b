"""Fits the detector to one real camera: labels its day with no person's help, and tests at night.

It needs the train extra, and takes about six minutes on one core.
"""

import argparse
import json
import tempfile
from pathlib import Path

from holdshort.cli import main as holdshort
from models.detector.detector import Detector
from models.detector.labels import labelled_pictures, read_label_file
from models.detector.scoring import attempts, share_found

NIGHT = "22_11_2023"


def night_pictures(folder):
    """The other day's stills, with the polygons that the data set's author drew."""
    index = json.loads((folder / "index.json").read_text())
    names = {Path(entry["file_name"]).name for entry in index if NIGHT in entry["source_path"]}
    pictures = labelled_pictures(read_label_file(folder / "gdansk_masks.json"))
    return [picture for picture in pictures if picture.name in names]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    folder = parser.parse_args().data / "photos-more"
    with tempfile.TemporaryDirectory() as scratch:
        labels, model, day = (
            f"{scratch}/day.json",
            f"{scratch}/model",
            folder / "clips/gdansk_day.mp4",
        )
        assert not holdshort(["label", str(day), "-o", labels, "--every", "2", "--masks", "40"])
        fitting = ["--start", "shipped", "--steps", "300", "--learning-rate", "0.0002"]
        assert not holdshort(["train", "detector", labels, "-o", model, *fitting])
        pictures = night_pictures(folder)
        for name, detector in (("shipped", Detector()), ("fitted", Detector(Path(model)))):
            tried = attempts(detector, pictures)
            counts = [sum(len(attempt.drawn(kind)) for attempt in tried) for kind in (1, 2, 3)]
            found = [share_found(tried, kind) for kind in (1, 2, 3)]
            unmatched = sum((a.found.scores >= 0.55).sum() for a in tried)
            print(f"{name}: of {counts} aircraft, vehicles and people, found {found}%;", end=" ")
            print(f"{unmatched} detections in all")


if __name__ == "__main__":
    main()
