"""Barcelona's radar tracks, cut into fragments with their identities hidden, and joined again.

A join is right if the radar gave both fragments one number, or multilateration one address. The
radar breaks tracks too: a join across such a break cannot be judged unless both have addresses.
"""

import itertools
from collections import Counter

import numpy as np
import polars as pl

from benchmarks.association.barcelona import DAY, NIGHT
from models.curves.joining import Prices, bridges, chosen

PIECE_S, GAP_S = (15, 60), (2, 20)
REUSED_AFTER = 15.0  # a track number that is silent for so long has passed to another object


def radar_tracks(data, recording, half):
    """The t, x, y and address (or 0) of each track that starts in that half of the reports."""
    folder = data / "surveillance" / recording
    known = pl.read_parquet(folder / "aligned.parquet").select(
        "t", track="smr_track", address=pl.col("icao24").str.to_integer(base=16)
    )
    table = pl.read_parquet(folder / "smr.parquet").drop_nulls(["x_m", "track"])
    table = table.join(known.unique(["t", "track"]), ["t", "track"], "left").sort("track", "t")
    points = table.select("t", "x_m", "y_m", pl.col("address").fill_null(0)).to_numpy()
    breaks = (np.diff(table["track"]) != 0) | (np.diff(points[:, 0]) > REUSED_AFTER)
    middle = np.median(points[:, 0])
    return [t for t in np.split(points, np.flatnonzero(breaks) + 1) if (t[0, 0] > middle) == half]


def cut(tracks, rng):
    """Fragments, each with its track's number. Short tracks stay whole, as decoys."""
    for number, track in enumerate(tracks):
        start = track[0, 0]
        while start <= track[-1, 0]:
            end = start + rng.uniform(*PIECE_S)
            if len(piece := track[(track[:, 0] >= start) & (track[:, 0] < end)]):
                yield number, piece
            start = end + rng.uniform(*GAP_S)


class Trial:
    def __init__(self, tracks, seed):
        self.owners, self.pieces = zip(*cut(tracks, np.random.default_rng(seed)), strict=True)
        self.moves = [np.hypot(*np.ptp(piece[:, 1:3], 0)) > 30 for piece in self.pieces]
        self.cuts = {n for n, (a, b) in enumerate(itertools.pairwise(self.owners)) if a == b}
        ids = np.repeat(np.arange(len(self.pieces)), [len(piece) for piece in self.pieces])
        self.possible = list(bridges(ids, np.concatenate(self.pieces)[:, :3]))

    def verdict(self, first, second):
        if self.owners[first] == self.owners[second]:
            return "mended"
        addresses = self.pieces[first][-1, 3], self.pieces[second][0, 3]
        if all(addresses):
            return "same address" if addresses[0] == addresses[1] else "wrong"
        return "wrong" if first in self.cuts or second - 1 in self.cuts else "unjudged"

    def counts(self, prices, only_moving):
        joins = [b for b in chosen(self.possible, prices) if self.moves[b.first] >= only_moving]
        cuts = sum(self.moves[n] >= only_moving for n in self.cuts)
        return Counter(self.verdict(b.first, b.second) for b in joins) + Counter(cuts=cuts)


def trials(data, half, seeds):
    halves = [radar_tracks(data, recording, half) for recording in (NIGHT, DAY)]
    return [Trial(tracks, seed) for tracks in halves for seed in seeds]


def totals(some, prices, only_moving):
    return sum((trial.counts(prices, only_moving) for trial in some), Counter())


def print_totals(some, prices):
    for name, only_moving in (("All", False), ("Moving", True)):
        counts = totals(some, prices, only_moving)
        right = counts["mended"] + counts["same address"]
        judged = right + counts["wrong"]
        print(
            f"{name}: {right} of {judged} joins right ({right / judged:.1%});",
            f"{counts['mended'] / counts['cuts']:.1%} of {counts['cuts']} cuts mended;",
            f"{counts['unjudged']} more unjudged",
            f"({right / (judged + counts['unjudged']):.1%} if all were wrong)",
        )


def tune(data):
    """The prices that mend most cuts in the first half, a wrong join counting as six missed."""
    first = trials(data, 0, range(2))

    def merit(prices):
        counts = totals(first, prices, False) + totals(first, prices, True)
        return counts["mended"] - 6 * counts["wrong"]

    grid = (0.4, 0.8), (0.3, 0.8), (0.3, 1), (3, 4.5, 6.5), (0.2, 0.6, 1.2)
    best = max(itertools.starmap(Prices, itertools.product(*grid)), key=merit)
    print(best)
    print_totals(first, best)


def print_joins(data, seed):
    print_totals(trials(data, 1, range(seed, seed + 3)), Prices())
