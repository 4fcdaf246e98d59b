"""`label`, `train detector`, `export` and `evaluate`: making and scoring a detector."""

import json
import os
from pathlib import Path
from typing import Annotated

import typer

from airfield.errors import InputError
from airfield.saving import saving
from holdshort.groups import app, train
from holdshort.options import ModelOption
from holdshort.output import JsonFlag, emit

FolderOption = Annotated[Path, typer.Option("--output", "-o", help="The model's folder.")]
CHECKPOINT_FILE = "checkpoint.pt"


@app.command()
def label(
    source: Annotated[Path, typer.Argument(help="A folder of pictures, a video or a COCO file.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The COCO file to write.")],
    every: Annotated[float, typer.Option(min=0, help="Seconds between a video's frames.")] = 5,
    without: Annotated[
        list[str] | None, typer.Option(help="A class that is known to be absent.")
    ] = None,
    masks: Annotated[int, typer.Option(min=0, help="Masks to draw for each class.")] = 600,
    as_json: JsonFlag = False,
) -> None:
    """Label pictures with DETR and SAM. Needs the train extra."""
    from airfield.messages import OBJECT_CLASSES
    from holdshort.gathering import gather
    from models.detector.training.labelling import add_boxes, add_masks

    if unknown := set(without or ()) - set(OBJECT_CLASSES):
        raise InputError(f"--without {unknown.pop()}: use one of {', '.join(OBJECT_CLASSES)}")
    absent = [number for number, name in enumerate(OBJECT_CLASSES, 1) if name in (without or ())]
    if output.exists() or not output.parent.is_dir():
        raise InputError(f"{output}: name a new file in a folder that exists")
    coco = gather(source, output.with_suffix(".frames"), every).model_dump(exclude_none=True)
    for image in coco["images"]:
        image["exhaustive"] = sorted({*image["exhaustive"], *absent})
    add_boxes(coco)
    add_masks(coco, masks)
    for image in coco["images"]:
        image["file_name"] = os.path.relpath(image["file_name"], output.resolve().parent)
    with saving(output) as file:
        file.write(json.dumps(coco).encode())
    counts = {"pictures": len(coco["images"]), "labels": len(coco["annotations"])}
    emit(as_json, counts, f"{output}: {counts['labels']} labels in {counts['pictures']} pictures")


@train.command("detector")
def train_detector(
    labels: Annotated[list[Path], typer.Argument(metavar="COCO...", help="Label files.")],
    output: FolderOption,
    steps: Annotated[int, typer.Option(min=1, help="Each takes four mosaics.")] = 14000,
    start: Annotated[Path | None, typer.Option(help="A checkpoint to fine-tune.")] = None,
    learning_rate: Annotated[float, typer.Option(min=0, max=0.1)] = 1.2e-3,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    as_json: JsonFlag = False,
) -> None:
    """Train the Mask R-CNN and export it. Run it again to resume."""
    from models.detector.labels import labelled_pictures, read_label_file
    from models.detector.training import export as exporting
    from models.detector.training import trainer

    pictures = [
        p for path in labels for p in labelled_pictures(read_label_file(path)) if not p.is_held_out
    ]
    if not any(picture.objects for picture in pictures):
        raise InputError(f"{labels[0]}: there are no labelled objects to learn from")
    output.mkdir(parents=True, exist_ok=True)
    checkpoint = output / CHECKPOINT_FILE
    trainer.train(
        pictures, trainer.Recipe(steps, learning_rate=learning_rate, seed=seed), checkpoint, start
    )
    exporting.export(trainer.load_trained(checkpoint), output)
    emit(as_json, {"model": str(output), "pictures": len(pictures)}, str(output))


@app.command()
def export(
    checkpoint: Annotated[Path, typer.Argument(help="A checkpoint from `train detector`.")],
    output: FolderOption,
    as_json: JsonFlag = False,
) -> None:
    """Write a checkpoint as ONNX. Needs the train extra."""
    from models.detector.training import export as exporting
    from models.detector.training.trainer import load_trained

    exporting.export(load_trained(checkpoint), output)
    emit(as_json, {"model": str(output)}, str(output))


@app.command()
def evaluate(
    labels: Annotated[Path, typer.Argument(metavar="COCO", help="People's labels.")],
    model: ModelOption = None,
    without: Annotated[list[str] | None, typer.Option(help="Leave out this source.")] = None,
    held_out: Annotated[
        bool, typer.Option("--held-out", help="Only what training left out.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Score a detector: AP50 of boxes and masks. Model-labelled objects are never scored."""
    from rich.console import Console
    from rich.progress import track

    from models.detector.detector import Detector
    from models.detector.labels import labelled_pictures, read_label_file
    from models.detector.scoring import attempts, scores

    pictures = [
        picture
        for picture in labelled_pictures(read_label_file(labels))
        if picture.image.source not in (without or ()) and (picture.is_held_out or not held_out)
    ]
    result = scores(
        attempts(Detector(model), track(pictures, "Scoring", console=Console(stderr=True)))
    )
    text = "\n".join(
        f"{name:20}{'-' if value is None else value}" for name, value in result.items()
    )
    emit(as_json, {"pictures": len(pictures)} | result, text)
