"""`detect`: the Mask R-CNN on pictures and video."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from airfield.errors import InputError
from airfield.providers import Provider
from holdshort.groups import app
from holdshort.options import ModelOption, ProviderOption
from holdshort.output import JsonFlag, emit

log = logging.getLogger(__name__)


@app.command()
def detect(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Pictures or videos.")],
    min_score: Annotated[
        float | None, typer.Option(min=0, max=1, help="Leave out weaker detections.")
    ] = None,
    annotate: Annotated[
        Path | None, typer.Option("--annotate", "-o", help="A folder for annotated copies.")
    ] = None,
    model: ModelOption = None,
    provider: ProviderOption = Provider.AUTO,
    as_json: JsonFlag = False,
) -> None:
    """Find aircraft, vehicles and people."""
    from airfield.messages import OBJECT_CLASSES
    from edge.annotation import annotated_copy, with_detections
    from edge.cameras.files import read_frames
    from models.detector.detector import DEFAULT_MIN_SCORE, Detector

    if annotate and len({path.name for path in files}) < len(files):
        raise InputError(f"{annotate}: two files have the same name, so their copies would clash")
    for path in files:
        path.open("rb").close()
    detector = Detector(model, provider)
    for path in files:
        frames, frame_rate = read_frames(path)
        if path is files[0]:
            log.info("provider %s", detector.provider.value)
        with annotated_copy(path, annotate, frame_rate) as copy:
            for number, frame in enumerate(frames):
                threshold = DEFAULT_MIN_SCORE if min_score is None else min_score
                found = detector.detect(frame.picture, threshold)
                objects = [
                    {
                        "class": OBJECT_CLASSES[found.classes[index]],
                        "score": round(found.scores[index], 4),
                        "box": found.boxes[index].round(1).tolist(),
                        "outline": outline.round(1).tolist(),
                    }
                    for index, outline in enumerate(found.outlines)
                ]
                names = ", ".join(f"{o['class']} {o['score']:.2f}" for o in objects) or "nothing"
                record = {"source": str(path), "frame": number, "detections": objects}
                record["provider"] = detector.provider.value
                emit(as_json, record, f"{path} frame {number}: {names}")
                if copy:
                    copy.write(with_detections(frame.picture, found), frame.t)
