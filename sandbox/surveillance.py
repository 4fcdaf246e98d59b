"""Simulated transponders and surface radar."""

import numpy as np

from airfield.surveillance import CATEGORIES, UNKNOWN, Category, Plots, Sensor, blank_plots
from airfield.units import FOOT
from sandbox.routes import Floats
from sandbox.scenario import Sensor as Quality
from sandbox.world import World

FIRST_ADDRESS = 0xF00000
RADAR_CEILING = 60.0


def _plots(
    world: World, mover: int, quality: Quality, sensor: Sensor, rng: np.random.Generator
) -> tuple[Plots, Floats]:
    """Noisy, late and offset positions, with the true heights."""
    times = np.arange(rng.uniform(0, quality.every), world.times[-1], quality.every)
    times = times[rng.random(len(times)) >= quality.dropout]
    times = (
        times[[not world.is_down(sensor.name, t) for t in times]]
        if world.scenario.faults
        else times
    )
    points, _ = world.paths[mover].at(times - rng.uniform(0, 0.4))
    plots = blank_plots(len(times))
    plots["t"], plots["sensor"], plots["source"] = times, sensor, sensor
    errors = rng.normal(0, quality.noise, (len(times), 2)) + rng.normal(0, quality.noise / 2, 2)
    plots["x"], plots["y"] = (points[:, :2] + errors * 0.7).T
    is_present = ~np.isnan(points[:, 2])
    return plots[is_present], points[is_present, 2]


def surveillance_plots(world: World, rng: np.random.Generator) -> Plots:
    """Every report of the run, in order of time from its start."""
    sensors, parts = world.scenario.sensors, [blank_plots(0)]
    ground = (world.site.reference.elevation if world.site.reference else 0) + rng.uniform(
        -150, 150
    )
    for mover, (actor, kind) in enumerate(zip(world.scenario.movers, world.types, strict=True)):
        if kind.kind == "aircraft" if actor.transponder is None else actor.transponder:
            plots, heights = _plots(world, mover, sensors.adsb, Sensor.ADSB, rng)
            plots["address"], plots["callsign"] = FIRST_ADDRESS + mover, actor.id[:8]
            plots["category"] = (
                Category.HELICOPTER if actor.type == "helicopter" else CATEGORIES[kind.kind]
            )
            velocities = world.velocity(world.paths[mover], plots["t"])
            plots["vx"], plots["vy"] = (velocities + rng.normal(0, 0.3, velocities.shape)).T
            altitudes = ((heights + ground) / (25 * FOOT)).round() * 25 * FOOT
            # As in real feeds, some never say whether they are on the ground.
            has_flag = rng.random() < 0.7 or actor.type == "helicopter" or kind.kind != "aircraft"
            plots["on_ground"] = heights < 0.5 if has_flag else UNKNOWN
            plots["altitude"] = np.where(plots["on_ground"] == 1, np.nan, altitudes)
            parts.append(plots)
        if sensors.smr and kind.kind != "person":
            plots, heights = _plots(world, mover, sensors.smr, Sensor.SMR, rng)
            plots["local_track"] = mover
            parts.append(plots[heights < RADAR_CEILING])
    merged = np.concatenate(parts).astype(parts[0].dtype)
    return np.asarray(merged[merged["t"].argsort(kind="stable")])
