"""Surface ADS-B, split for tuning and testing, and simulated movements with a known truth."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from pyproj import Proj

from models.fusion.movements import movement
from models.jit import Floats, Integers

AHEAD_S = 5.0
AIRPORTS = {
    "Barcelona": "lebl_2016-05-10/adsb.parquet",
    "Orly": "adsb_surface/lfpo_2021-10-07.parquet",
    "Zurich": "adsb_surface/lszh_2019.parquet",
}


@dataclass
class Trial:
    """Reports of t, x, y; the rows that are scored; and for those, where the object got to."""

    reports: Floats
    objects: Integers
    scored: Integers
    later: Floats
    extrapolated: Floats

    def rmse(self, predicted: Floats) -> float:
        """Of predictions for the scored rows."""
        return float(np.sqrt(np.mean(np.sum((predicted - self.later) ** 2, axis=1))))


def ground_reports(data: Path, airport: str) -> list[Floats]:
    """Each aircraft's t, x, y on the ground, in the order in which they first appear."""
    table = pl.read_parquet(data / "surveillance" / AIRPORTS[airport])
    if "x_m" in table.columns:
        table = table.filter(on_ground=1).rename({"x_m": "x", "y_m": "y"})
    else:
        table = table.filter("onground").drop_nulls("latitude")
        plane = Proj(proj="aeqd", lat_0=table["latitude"][0], lon_0=table["longitude"][0])
        x, y = plane(table["longitude"].to_numpy(), table["latitude"].to_numpy())
        table = table.with_columns(t=pl.col("timestamp").dt.epoch("ms") / 1e3, x=x, y=y)
    parts = table.sort("t", "icao24").partition_by("icao24", maintain_order=True)
    return [part.select("t", "x", "y").to_numpy() for part in parts]


def positions_at(reports: Floats, t: Floats) -> Floats:
    """Linear interpolation of t, x, y."""
    return np.column_stack([np.interp(t, reports[:, 0], reports[:, axis]) for axis in (1, 2)])


def is_covered(reports: Floats, t: Floats, gap: float) -> Integers:
    """Whether reports at most `gap` apart lie on both sides of each time."""
    times = np.concatenate([[-np.inf], reports[:, 0], [np.inf]])
    after = np.searchsorted(times, t)
    return (times[after] - times[after - 1] <= gap) | (times[after] == t)


def cleaned(reports: Floats) -> Floats:
    """Without repeats, or spikes of over 200 m."""
    changes = np.diff(reports, axis=0, prepend=np.nan)
    reports = reports[(changes[:, 0] != 0) & (changes[:, 1:] != 0).any(axis=1)]
    if len(reports) < 3:
        return reports
    before, here, after = reports[:-2], reports[1:-1], reports[2:]
    share = ((here - before)[:, 0] / (after - before)[:, 0])[:, None]
    off = np.hypot(*(here - before - share * (after - before))[:, 1:].T)
    worst = off >= np.maximum(np.r_[off[1:], 0], np.r_[0, off[:-1]])
    return reports[np.r_[True, ~((off > 200) & worst), True]]


def trial(aircraft: list[Floats]) -> Trial:
    """Score what moves at over 1 m/s against its own report 5 s on.

    Plain extrapolation takes its velocity from the last 3 s.
    """
    aircraft = [cleaned(reports) for reports in aircraft]
    scored, later, extrapolated = [], [], []
    for reports in aircraft:
        t, here = reports[:, 0], reports[:, 1:]
        velocity = (here - positions_at(reports, t - 3.0)) / 3.0
        known = is_covered(reports, t - 3.0, 3.0) & is_covered(reports, t + AHEAD_S, 3.0)
        scored.append(known & (np.hypot(*velocity.T) > 1.0))
        later.append(positions_at(reports, t + AHEAD_S))
        extrapolated.append(here + AHEAD_S * velocity)
    rows = np.flatnonzero(np.concatenate(scored))
    objects = np.repeat(np.arange(len(aircraft)), [len(reports) for reports in aircraft])
    reports, ends, guesses = map(np.concatenate, (aircraft, later, extrapolated))
    return Trial(reports, objects, rows, ends[rows], guesses[rows])


def halves(data: Path, airport: str) -> tuple[list[Floats], list[Floats]]:
    """The earlier half of the aircraft, for tuning, and the later half, for testing."""
    aircraft = ground_reports(data, airport)
    return aircraft[: len(aircraft) // 2], aircraft[len(aircraft) // 2 :]


def simulated(seed: int, count: int) -> tuple[Floats, Integers, Floats]:
    """Noisy t, x, y at uneven intervals; their objects; the truth, as the filter's COLUMNS."""
    random = np.random.default_rng(seed)
    reports, truths = [], []
    for _ in range(count):
        truth = movement(random)
        t = np.cumsum(random.uniform(0.8, 1.2, 1000) * random.choice([0.5, 1.0]))
        t = t[(t < truth[-1, 0] - AHEAD_S) & (random.random(len(t)) > 0.05)]
        state = np.column_stack([np.interp(t, truth[:, 0], column) for column in truth.T[1:]])
        reports.append(np.column_stack([t, random.normal(state[:, :2], random.uniform(1, 5))]))
        truths.append(np.hstack([state, positions_at(truth, t + AHEAD_S)]))
    objects = np.repeat(np.arange(count), [len(part) for part in reports])
    return np.concatenate(reports), objects, np.concatenate(truths)
