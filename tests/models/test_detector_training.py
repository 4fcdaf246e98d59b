import json

import cv2
import numpy as np
import pytest

from models.detector.detector import Detector
from models.detector.labels import labelled_pictures, read_label_file
from sandbox.rendering.training_pictures import write_training_pictures
from tests.support import lens_on, rendered_world

torch = pytest.importorskip("torch", reason="needs the train extra")


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    return write_training_pictures(tmp_path_factory.mktemp("renders"), 6, seed=5)


def test_roi_align_matches_torchvision_on_each_level():
    from torchvision.ops import roi_align as reference

    from models.detector.training.roi_align import LEVEL_HEIGHTS, LEVEL_WIDTHS, roi_align

    torch.manual_seed(0)
    levels = [torch.randn(2, 5, h, w) for h, w in zip(LEVEL_HEIGHTS, LEVEL_WIDTHS, strict=True)]
    table = torch.cat([level.flatten(2).transpose(1, 2) for level in levels], 1)
    boxes = torch.tensor(
        [[0, 3, 50, 41.5], [99, 70, 290, 200], [300, 9, 640, 300], [0, 0, 640, 384]]
    )
    pooled = roi_align(table, boxes.expand(2, -1, -1), 7).permute(0, 3, 1, 2)
    for level, box in enumerate(boxes):
        roi = torch.cat([torch.ones(1), box])[None]
        expected = reference(
            levels[level], roi, 7, 1 / (8 << level), sampling_ratio=1, aligned=True
        )
        assert torch.allclose(pooled[4 + level], expected[0], atol=1e-4)


def test_mosaic_masks_lie_in_their_boxes(labels):
    from models.detector.training.mosaic import MosaicMaker

    maker, checked = MosaicMaker(labelled_pictures(read_label_file(labels))), 0
    for seed in range(20):
        canvas = maker.canvas(np.random.default_rng(seed))
        for instance, box in enumerate(canvas.boxes, 1):
            points = np.argwhere(canvas.instances == instance)[:, ::-1]
            assert ((points >= box[:2] - 2) & (points <= box[2:] + 2)).all()
            checked += len(points) > 0
    assert checked > 40


def test_training_resumes_and_its_export_matches_torch(holdshort, labels, tmp_path):
    from models.detector.fitting import fitted
    from models.detector.training.export import BoxStage
    from models.detector.training.network import MaskRCNN
    from models.detector.training.trainer import load_trained

    start, folder = tmp_path / "start.pt", tmp_path / "model"
    averaged = torch.optim.swa_utils.AveragedModel(MaskRCNN())
    torch.save({"format": 1, "averaged": averaged.state_dict()}, start)
    for steps in (2, 3):
        outcome = holdshort(
            "train", "detector", labels, "-o", folder, "--steps", steps, "--start", start
        )
        assert outcome.status == 0, outcome.err
    saved = torch.load(folder / "checkpoint.pt")
    assert {int(state["step"]) for state in saved["optimiser"]["state"].values()} == {3}
    network = load_trained(folder / "checkpoint.pt")
    assert not torch.equal(
        network.box_head.layers[0].weight, averaged.module.box_head.layers[0].weight
    )
    canvas = fitted(cv2.imread(str(next(labels.parent.glob("*.jpg")))))[0][None]
    table, _, _ = Detector(folder)._box_stage.run(None, {"picture": canvas})
    with torch.no_grad():
        assert np.allclose(table, BoxStage(network)(torch.from_numpy(canvas))[0], atol=1e-3)


def test_label_finds_an_aircraft_and_says_that_a_model_did(holdshort, tmp_path):
    world = rendered_world([{"id": "A", "type": "widebody", "start": [470, 50], "facing": 110}])
    (tmp_path / "pictures").mkdir()
    cv2.imwrite(str(tmp_path / "pictures" / "one.png"), lens_on(world).picture(0))
    outcome = holdshort("label", tmp_path / "pictures", "-o", tmp_path / "labels.json")
    assert outcome.status == 0, outcome.err
    coco = json.loads((tmp_path / "labels.json").read_text())
    (aircraft,) = [label for label in coco["annotations"] if not label["iscrowd"]]
    assert (aircraft["category_id"], aircraft["model_labelled"]) == (1, ["bbox", "segmentation"])
    assert coco["images"][0]["file_name"] == "pictures/one.png"
