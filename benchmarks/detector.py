"""The detector's accuracy in each condition, and its time beside the paper's network."""

import argparse
import io
import time
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from airfield.messages import OBJECT_CLASSES
from models.detector import conditions
from models.detector.detector import Detector
from models.detector.fitting import fitted, shrunk
from models.detector.labels import LabelledPicture, labelled_pictures, read_label_file
from models.detector.scoring import Attempt, attempts, average_precision, scores, share_found
from models.detector.shapes import INPUT_HEIGHT, INPUT_WIDTH


def milliseconds(run, repeats):
    times = []
    for _ in range(repeats):
        began = time.process_time()
        run()
        times.append(time.process_time() - began)
    return 1000 * np.median(times)


def papers_network():
    """ResNet-101 FPN at 750 x 1333 with 1,000 proposals; random weights, and 10 detections."""
    import onnxruntime
    import torch
    from torchvision.models.detection import MaskRCNN
    from torchvision.models.detection.backbone_utils import resnet_fpn_backbone

    backbone = resnet_fpn_backbone(
        backbone_name="resnet101", weights=None, norm_layer=torch.nn.BatchNorm2d
    )
    for name, weight in backbone.named_parameters():
        # Untrained residual branches would overflow, and leave no proposals to pay for.
        if name.endswith("bn3.weight"):
            weight.data.fill_(0.1)
    network = MaskRCNN(
        backbone, 4, min_size=750, box_detections_per_img=10, box_score_thresh=0
    ).eval()
    picture, buffer = torch.rand(3, 750, 1333), io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network, ([picture],), buffer, input_names=["picture"], opset_version=17, dynamo=False
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(buffer.getvalue(), options, ["CPUExecutionProvider"])
    return partial(session.run, None, {"picture": picture.numpy()})


def low_contrast(picture, rng):
    return cv2.convertScaleAbs(picture, alpha=0.25, beta=0.75 * picture.mean())


def at_length(detector, picture, category, length):
    """The picture shrunk until its largest such object is `length` input pixels long."""
    longest = max(
        (max(t.bbox[2:]) for t in picture.objects if t.category_id == category), default=0
    )
    pixels = picture.pixels()
    scale = min(length / longest if longest else 0.3, fitted(pixels)[1])
    small = shrunk(pixels, scale)
    room = INPUT_HEIGHT - len(small), INPUT_WIDTH - small.shape[1]
    canvas = cv2.copyMakeBorder(
        small, 0, room[0], 0, room[1], cv2.BORDER_CONSTANT, value=(114,) * 3
    )
    found = detector.detect(canvas, 0.02)
    # Its companions are smaller still, so they count neither way.
    objects = [
        t.model_copy(update={"iscrowd": int(t.iscrowd or max(t.bbox[2:]) < longest)})
        for t in picture.objects
    ]
    return Attempt(
        LabelledPicture(picture.image, objects), replace(found, boxes=found.boxes / scale)
    )


def by_size(detector, pictures):
    small = [at_length(detector, picture, 1, 48) for picture in pictures]
    whole = [at_length(detector, picture, 1, 1e4) for picture in pictures]
    print(
        "  each picture's largest aircraft, box AP50: as it is",
        average_precision(whole, 1),
        end="; ",
    )
    print("48 px long", average_precision(small, 1))
    for category, name in enumerate(OBJECT_CLASSES, 1):
        having = [p for p in pictures if any(t.category_id == category for t in p.objects)][:60]
        shares = {
            length: share_found(
                [at_length(detector, p, category, length) for p in having], category
            )
            for length in (16, 24, 32, 48)
        }
        print(f"  {name} found, by length in pixels:", shares)


def on_the_ground(tried):
    """Military aircraft are among them: the labels do not say which are civil."""
    hits = []
    for attempt in tried:
        if getattr(attempt.picture.image, "aircraft_on_ground", False) and attempt.drawn(1):
            largest = max(attempt.drawn(1), key=lambda truth: truth.bbox[2])
            hits.append(largest not in attempt.mistakes(1)[0])
    grounded = [a for a in tried if getattr(a.picture.image, "aircraft_on_ground", False)]
    print(
        f"aircraft on the ground: the main one found in {sum(hits)} of {len(hits)} pictures;",
        end=" ",
    )
    print(f"{share_found(grounded, 1)}% of all")


def accuracy(detector, data):
    pictures = labelled_pictures(read_label_file(data / "photos-labelled" / "val.json"))
    tried = attempts(detector, pictures)
    print("all sources:", scores(tried))
    for source in sorted({picture.image.source for picture in pictures}):
        print(f"{source}:", scores([a for a in tried if a.picture.image.source == source]))
    hard = [picture for picture in pictures if picture.image.source != "caltech101"]
    print("without Caltech:", scores([a for a in tried if a.picture.image.source != "caltech101"]))
    for condition in (
        conditions.fog,
        conditions.night,
        low_contrast,
        conditions.infrared,
        conditions.rain,
    ):
        altered = attempts(detector, hard, partial(condition, rng=np.random.default_rng(0)))
        print(f"  in {condition.__name__}: aircraft box AP50", average_precision(altered, 1))
    by_size(detector, hard)
    on_the_ground(tried)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data, detector = parser.parse_args().data, Detector()
    if data.is_dir():
        accuracy(detector, data)
    picture = np.random.default_rng(0).integers(0, 255, (750, 1333, 3), np.uint8)
    threshold = detector.detect(picture, 0).scores[:11][-1]
    ours, theirs = (
        milliseconds(lambda: detector.detect(picture, threshold), 50),
        milliseconds(papers_network(), 3),
    )
    print(
        f"a frame with 10 masks: {ours:.1f} ms;",
        f"the paper's {theirs:.0f} ms; {theirs / ours:.0f}x",
    )


if __name__ == "__main__":
    main()
