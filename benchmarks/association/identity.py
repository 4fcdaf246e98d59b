"""Whether each moving aircraft has exactly one track, with MLAT withheld as the truth."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from airfield.surveillance import UNKNOWN
from benchmarks.association.barcelona import read_mlat, read_plots, scans
from benchmarks.motion.data import is_covered, positions_at
from central.tracking.tracker import SurfaceTracker

AIRCRAFT = 1
NEAR_M, LAG_S = 50.0, 1.5  # a track is the aircraft's within 50 m + 1.5 s of travel


@dataclass
class Second:
    """One moving aircraft at one moment."""

    t: float
    address: int
    tracks: list[int]
    passing: int  # how many of them are radar-only and stand still, while it moves
    reported: bool  # a sensor gave a plot near it in the last two seconds
    mislabelled: bool  # its track has another aircraft's address


def follow(data: Path, recording: str, fuse: bool = True) -> list[Second]:
    """Run the tracker on radar and ADS-B, and give each track to the nearest MLAT target."""
    plots = read_plots(data, recording, "smr", "adsb")
    batches = list(scans(plots))
    times = np.array([now for now, _ in batches])
    parts = read_mlat(data, recording).partition_by("icao24", maintain_order=True)
    addresses = [int(part["icao24"][0], 16) for part in parts]
    is_aircraft = np.array([(part["target_type"] == AIRCRAFT).any() for part in parts])
    paths = [part.select("t", "x_m", "y_m").to_numpy() for part in parts]
    known = np.array([is_covered(path, times, 2.5) for path in paths]).T
    places = np.array([positions_at(path, times) @ [1, 1j] for path in paths]).T
    speeds = np.array([np.interp(times, part["t"], part["gs_ms"]) for part in parts]).T
    tracker, seconds, previous = SurfaceTracker(fuse=fuse), [], plots[:0]
    for scan, (now, batch) in enumerate(batches):
        tracks = tracker.update(batch, now)
        recent, previous = np.concatenate([previous, batch]), batch
        present = np.flatnonzero(known[scan])
        moving = present[is_aircraft[present] & (speeds[scan, present] > 1.0)]
        if not len(moving):
            continue
        apart = np.abs((tracks["x"] + 1j * tracks["y"])[:, None] - places[scan, present])
        owners = present[apart.argmin(axis=1)]
        for target in moving:
            near = NEAR_M + LAG_S * speeds[scan, target]
            own = tracks[(owners == target) & (apart.min(axis=1) < near)]
            plotted = np.abs(recent["x"] + 1j * recent["y"] - places[scan, target]) < near
            wrong = (own["address"] != UNKNOWN) & (own["address"] != addresses[target])
            passing = (own["address"] == UNKNOWN) & (np.hypot(own["vx"], own["vy"]) < 0.5)
            found = own["id"].tolist(), passing.sum(), plotted.any(), wrong.any()
            seconds.append(Second(now, addresses[target], *found))
    return seconds


def summary(seconds: list[Second]) -> str:
    """Shares of the time, changes of id, and swaps: an id that passed to another aircraft."""
    counts = Counter(min(len(second.tracks), 2) for second in seconds if second.reported)
    last_id: dict[int, int] = {}
    holder: dict[int, int] = {}
    changes = swaps = 0
    for second in seconds:
        if len(second.tracks) == 1:
            (track,) = second.tracks
            changes += last_id.get(second.address, track) != track
            swaps += holder.get(track, second.address) != second.address
            last_id[second.address], holder[track] = track, second.address
    total = counts.total()
    passed = sum(len(s.tracks) > 1 >= len(s.tracks) - s.passing for s in seconds if s.reported)
    return (
        f"{len({second.address for second in seconds})} aircraft, {total} s: "
        f"one track {counts[1] / total:.2%}, none {counts[0] / total:.2%}, "
        f"more {counts[2] / total:.2%} ({passed / total:.2%} passing a standing return); "
        f"{changes} changes of id, {swaps} swaps, "
        f"{sum(second.mislabelled for second in seconds)} s under another's address; with the "
        f"{len(seconds) - total} s that no sensor reported, one track "
        f"{np.mean([len(second.tracks) == 1 for second in seconds]):.2%}"
    )
