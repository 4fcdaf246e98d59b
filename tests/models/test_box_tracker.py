import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.box_tracker.tracker import BoxTracker


def rows(*boxes, score=0.9, kind=0):
    return np.array(
        [[x, y, x + w, y + h, score, kind] for x, y, w, h in boxes], np.float32
    ).reshape(-1, 6)


def ids(tracks):
    """Each detection's track, in the detections' order."""
    seen = tracks[tracks["detection"] >= 0]
    return seen["id"][seen["detection"].argsort()].tolist()


@pytest.fixture
def tracker():
    return BoxTracker(2000, 2000, strong_score=0.5)


@given(st.integers(0, 10**6))
def test_identities_hold_through_misses_and_uneven_intervals(seed):
    rng, tracker = np.random.default_rng(seed), BoxTracker(9000, 9000, 0.5)
    speeds, t, owners = rng.uniform(-40, 40, 8), 0, {}
    for frame in range(60):
        t += rng.choice([0.03, 0.04, 0.1, 0.3])
        shown = [n for n in rng.permutation(8) if frame < 4 or rng.random() < 0.8]
        boxes = [(2000 + speeds[n] * t, 200 * n + 50, 80, 50) + rng.normal(0, 1, 4) for n in shown]
        for number, track in zip(shown, ids(tracker.update(rows(*boxes), t)), strict=True):
            assert owners.setdefault(number, track) == track


def test_a_small_box_passes_behind_a_large_one(tracker):
    for frame in range(70):
        small = [] if 30 <= frame < 45 else [(300 + 5 * frame, 520, 30, 20)]
        assert (
            ids(tracker.update(rows((440, 480, 110, 90), *small), frame / 25))
            == [1, 2][: 1 + len(small)]
        )


def test_crossing_tracks_do_not_swap_when_one_is_missed(tracker):
    for frame in range(60):
        second = [] if 28 <= frame < 33 else [(740 - 4 * frame, 505, 30, 80)]
        found = ids(tracker.update(rows((500 + 4 * frame, 500, 30, 80), *second), frame / 25))
        assert found == [1, 2][: len(found)]


def test_a_standing_object_is_kept_until_it_is_released(tracker):
    for t in range(4):
        tracker.update(rows((500, 500, 80, 50)), t)
    for t in range(4, 7200, 10):
        assert len(tracker.update(rows(), t)) == 1
    tracks = tracker.update(rows((501, 500, 80, 50)), 7200)
    assert ids(tracks) == [1]
    tracks["released"] = True
    assert len(tracker.update(rows(), 7201)) == 0


@pytest.mark.parametrize("held", [False, True])
def test_a_moving_object_that_vanishes_is_dropped_unless_held(tracker, held):
    for frame in range(20):
        tracker.update(rows((500 + 5 * frame, 500, 80, 50)), frame / 10)["held"] = held
    assert [len(tracker.update(rows(), 2 + frame / 10)) for frame in range(50)][-1] == held


def test_a_weak_detection_sustains_a_track_but_starts_none(tracker):
    assert len(tracker.update(rows((500, 500, 80, 50), score=0.3), 0)) == 0
    assert not tracker.update(rows((500, 500, 80, 50), score=0.6), 0.1)["confirmed"][0]
    assert tracker.update(rows((500, 500, 80, 50), score=0.6), 0.2)["confirmed"][0]
    assert ids(tracker.update(rows((500, 500, 80, 50), score=0.3), 0.3)) == [1]


@given(st.integers(0, 10**6))
def test_flickering_edges_are_not_motion(seed):
    rng, tracker = np.random.default_rng(seed), BoxTracker(2000, 2000, 0.5)
    for frame in range(100):
        box = rows((500, 500, 300, 100))
        box[0, :4] += rng.normal(0, 1.5, 4)
        box[0, 2] -= 60 * (rng.random() < 0.3)  # a wingtip that comes and goes
        assert not tracker.update(box, frame / 12)["moving"].any()


@pytest.mark.parametrize("rate", [1, 5, 25])
def test_motion_begins_and_ends_once(tracker, rate):
    rng, states = np.random.default_rng(rate), []
    for t in np.arange(0, 30, 1 / rate):
        box = (500 + 12 * np.clip(t - 5, 0, 15), 500, 200, 80) + rng.normal(0, 0.7, 4)
        states.append(tracker.update(rows(box), t)["moving"][0])
    rise, fall = np.flatnonzero(np.diff(states)) / rate
    assert 5 <= rise < 7 and 20 < fall < 25


def test_a_full_tracker_keeps_what_it_has():
    tracker = BoxTracker(2000, 2000, 0.5, capacity=2)
    assert ids(tracker.update(rows(*[(100 * n, 9, 20, 20) for n in range(5)]), 0)) == [1, 2]
