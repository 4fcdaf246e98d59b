"""Fits the detector to one real camera: trains on its day, and tests on its wet night.

It needs the train extra, and takes about eight minutes on one core.
"""

import argparse
import json
import tempfile
from pathlib import Path

from airfield.messages import OBJECT_CLASSES
from holdshort.cli import main as holdshort
from models.detector.detector import Detector
from models.detector.labels import labelled_pictures, read_label_file
from models.detector.scoring import attempts

DAY, NIGHT = "08_11_2023", "22_11_2023"
FITTING = ["--start", "shipped", "--steps", "300", "--learning-rate", "0.0003"]
LARGE = 32  # pixels, in stills 512 wide


def stills(folder, date):
    """One day's pictures, with the polygons that the data set's author drew. They miss objects."""
    index = json.loads((folder / "index.json").read_text())
    names = {Path(entry["file_name"]).name for entry in index if date in entry["source_path"]}
    labels = read_label_file(folder / "gdansk_masks.json")
    labels.images = [image for image in labels.images if Path(image.file_name).name in names]
    for image in labels.images:
        image.exhaustive = []
    kept = {image.id for image in labels.images}
    labels.annotations = [label for label in labels.annotations if label.image_id in kept]
    return labels


def report(name, detector, pictures):
    tried = attempts(detector, pictures)
    print(f"{name}: {sum((a.found.scores >= 0.55).sum() for a in tried)} detections")
    for kind, kind_name in enumerate(OBJECT_CLASSES, 1):
        drawn = [truth for attempt in tried for truth in attempt.drawn(kind)]
        missed = [truth for attempt in tried for truth in attempt.mistakes(kind)[0]]
        large, lost = (sum(max(t.bbox[2:]) >= LARGE for t in each) for each in (drawn, missed))
        print(f"  {kind_name}: {len(drawn) - len(missed)} of {len(drawn)};", end=" ")
        print(f"{large - lost} of the {large} large ones", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", choices=["video", "drawn"], help="Which labels to fit on.")
    arguments = parser.parse_args()
    folder = arguments.data / "photos-more"
    night = labelled_pictures(stills(folder, NIGHT))
    report("shipped", Detector(), night)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "day.json").write_text(stills(folder, DAY).model_dump_json())
        sources = {"video": folder / "clips/gdansk_day.mp4", "drawn": Path(scratch, "day.json")}
        for name in [arguments.only] if arguments.only else sources:
            labels, model = f"{scratch}/{name}.json", f"{scratch}/{name}"
            source = str(sources[name])
            assert not holdshort(["label", source, "-o", labels, "--every", "2", "--masks", "40"])
            assert not holdshort(["train", "detector", labels, "-o", model, *FITTING])
            report(f"fitted on the day's {name} labels", Detector(Path(model)), night)


if __name__ == "__main__":
    main()
