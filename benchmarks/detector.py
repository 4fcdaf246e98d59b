"""The detector's accuracy in each condition, and its time beside the paper's network."""

import argparse
import io
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np

from models.detector import conditions
from models.detector.detector import Detector
from models.detector.labels import labelled_pictures, read_label_file
from models.detector.scoring import attempts, average_precision, scores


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


def accuracy(detector, data):
    pictures = labelled_pictures(read_label_file(data / "photos-labelled" / "val.json"))
    tried = attempts(detector, pictures)
    print("all sources:", scores(tried))
    for source in sorted({picture.image.source for picture in pictures}):
        print(f"{source}:", scores([a for a in tried if a.picture.image.source == source]))
    hard = [picture for picture in pictures if picture.image.source != "caltech101"]
    print("without Caltech:", scores([a for a in tried if a.picture.image.source != "caltech101"]))
    for condition in (conditions.fog, conditions.night, conditions.infrared, conditions.rain):
        altered = attempts(detector, hard, partial(condition, rng=np.random.default_rng(0)))
        print(f"  in {condition.__name__}: aircraft box AP50", average_precision(altered, 1))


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
