"""The box tracker beside its peers: time per update, and identity scores on MOT15."""

import argparse
import sys
import time
from pathlib import Path

import numpy as np

from models.box_tracker.tracker import BoxTracker

FRAME_RATE = 25
FRAMES = 300
SEQUENCES = ("TUD-Campus", "TUD-Stadtmitte")


class Ours:
    """Each entrant prepares its input outside the timing, and reads out rows of box and id."""

    def __init__(self):
        self.tracker = BoxTracker(4000, 4000, strong_score=0.7)
        self.update = self.tracker.update

    def prepare(self, boxes, frame):
        return np.pad(boxes, ((0, 0), (0, 1))).astype(np.float32), frame / FRAME_RATE

    def read(self, tracks):
        shown = tracks[tracks["confirmed"] & (tracks["detection"] >= 0)]
        return np.column_stack([shown["box"], shown["id"]])


class PyxSort:
    dtype = np.float64

    def __init__(self):
        from pyxtrackers import Sort

        self.update = Sort().update

    def prepare(self, boxes, frame):
        return (boxes.astype(self.dtype),)

    def read(self, tracks):
        return np.reshape(tracks, (-1, 5))


class IouByteTrack(PyxSort):
    dtype = np.float32

    def __init__(self):
        from ioutrack import ByteTrack

        self.update = ByteTrack().update


class NorfairRs:
    def __init__(self):
        import norfair_rs

        self.detection = norfair_rs.Detection
        self.update = norfair_rs.Tracker("iou", 0.7, hit_counter_max=5).update

    def prepare(self, boxes, frame):
        return ([self.detection(box[:4].reshape(2, 2)) for box in boxes],)

    def read(self, tracks):
        return np.reshape([[*np.ravel(track.estimate), track.id] for track in tracks], (-1, 5))


ENTRANTS = {"holdshort": Ours, "pyxtrackers SORT": PyxSort, "ioutrack-rs ByteTrack": IouByteTrack}
if sys.version_info >= (3, 12):
    ENTRANTS["norfair-rs"] = NorfairRs


def drifting_boxes(count):
    """Boxes scattered over a 1080p frame, in a new order each frame."""
    rng = np.random.default_rng(count)
    corner, size = rng.uniform(0, (1920, 1080), (count, 2)), rng.uniform(20, 80, (count, 2))
    velocity = rng.normal(0, 1.5, (count, 2))
    for frame in range(FRAMES):
        at = corner + frame * velocity
        boxes = np.hstack([at, at + size]) + rng.normal(0, 0.5, (count, 4))
        yield rng.permutation(np.column_stack([boxes, rng.uniform(0.8, 1, count)]))


def microseconds(entrant, frames):
    tracker = entrant()
    inputs = [tracker.prepare(boxes, frame) for frame, boxes in enumerate(frames)]
    update, began = tracker.update, time.process_time()
    for arguments in inputs:
        update(*arguments)
    return (time.process_time() - began) / len(frames) * 1e6


def corners(rows):
    return np.hstack([rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6]])


def scored_sequence(entrant, folder):
    """One sequence in the form that TrackEval's metrics take."""
    from trackeval.datasets._base_dataset import _BaseDataset

    truth, found = (np.loadtxt(folder / name, delimiter=",") for name in ("gt.txt", "det.txt"))
    tracker, truths, outputs = entrant(), [], []
    for frame in range(1, int(truth[:, 0].max()) + 1):
        rows = found[found[:, 0] == frame]
        boxes = np.column_stack([corners(rows), rows[:, 6]])
        outputs.append(tracker.read(tracker.update(*tracker.prepare(boxes, frame))))
        truths.append(truth[truth[:, 0] == frame])
    true_ids, ids = np.unique(truth[:, 1]), np.unique(np.vstack(outputs)[:, 4])
    return {
        "num_timesteps": len(truths),
        "num_gt_ids": len(true_ids),
        "num_tracker_ids": len(ids),
        "num_gt_dets": len(truth),
        "num_tracker_dets": sum(map(len, outputs)),
        "gt_ids": [true_ids.searchsorted(rows[:, 1]) for rows in truths],
        "tracker_ids": [ids.searchsorted(rows[:, 4]) for rows in outputs],
        "similarity_scores": [
            _BaseDataset._calculate_box_ious(corners(rows), output[:, :4], "x0y0x1y1")
            for rows, output in zip(truths, outputs, strict=True)
        ],
    }


def identity_scores(entrant, data):
    from trackeval.metrics import CLEAR, HOTA, Identity

    sequences = {name: scored_sequence(entrant, data / "mot" / name) for name in SEQUENCES}
    for field, kind in (("MOTA", CLEAR), ("IDF1", Identity), ("HOTA", HOTA)):
        metric = kind({"PRINT_CONFIG": False})
        each = {name: metric.eval_sequence(sequence) for name, sequence in sequences.items()}
        yield f"{field} {100 * np.mean(metric.combine_sequences(each)[field]):.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    for count in (10, 50, 200):
        frames = list(drifting_boxes(count))
        runs = [[microseconds(entrant, frames) for entrant in ENTRANTS.values()] for _ in range(7)]
        times = np.min(runs, 0)
        cells = ", ".join(f"{name} {us:.1f}" for name, us in zip(ENTRANTS, times, strict=True))
        print(f"{count} objects, µs: {cells}; {times[1:].min() / times[0]:.1f}x the fastest peer")
    for name, entrant in ENTRANTS.items() if (data / "mot").is_dir() else ():
        print(f"{name}:", ", ".join(identity_scores(entrant, data)))


if __name__ == "__main__":
    main()
