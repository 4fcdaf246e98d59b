"""A week of traffic through one judge, unpaced, with its memory read each day."""

import itertools
import pickle
import resource
import time

import numpy as np

from airfield.messages import BoxReport, Clearance
from airfield.surveillance import UNKNOWN
from central.judge import Judge
from central.safety.logic import NO_MODES
from sandbox.layouts import build_site
from sandbox.runner import EPOCH, cameras_for
from sandbox.scenario import Scenario
from sandbox.surveillance import surveillance_plots
from sandbox.world import World

DAY, IDLE_STEP = 86_400, 10.0
TURN_OFF = {"do": "taxi", "to": [[1900, 0], [2000, 180]], "knots": 25}
# An arrival, a van that crosses in front of it, and a truck that never leaves.
VISIT = {
    "expected": "silent",
    "airfield": {"taxiways": [900]},
    "sensors": {"smr": {}},
    "movers": [
        {
            "id": "ARR",
            "type": "airliner",
            "route": [{"do": "approach", "seconds": 20}, {"do": "land"}, TURN_OFF],
        },
        {
            "id": "VAN",
            "type": "van",
            "start": [900, 110],
            "route": [{"do": "taxi", "to": [900, -110]}],
        },
        {"id": "TRUCK", "type": "truck", "start": [950, 130]},
    ],
}
TRUCK = 3  # the boxes' number for it


def visits(world, every):
    """Passes for ever: a second apart in a visit. Each visit has new names and track numbers."""
    rng = np.random.default_rng(0)
    cameras, plots = cameras_for(world, rng, None), surveillance_plots(world, rng)
    looks = [
        {name: camera.look(tick, t)[1] for name, camera in cameras.items()}
        for tick, t in enumerate(world.times)
    ]
    batches = np.split(plots, plots["t"].searchsorted(world.times, "right")[:-1])
    idle = np.arange(world.times[-1] + IDLE_STEP, every, IDLE_STEP)
    quiet = {name: [s for s in seen if s.track == TRUCK] for name, seen in looks[0].items()}
    steps = [*zip(world.times, batches, looks, strict=True), *((t, plots[:0], quiet) for t in idle)]
    for visit in itertools.count():
        began, name = EPOCH + visit * every, f"HS{visit}"
        clearance = Clearance(kind="land", runway="09", mover=name, number=visit)
        for t, batch, look in steps:
            batch = batch.copy()
            batch["t"] += began
            is_named = batch["address"] != UNKNOWN
            batch["address"][is_named], batch["callsign"][is_named] = visit + 1, name
            batch["local_track"][~is_named] += 10 * visit
            seeing = {
                camera: BoxReport.model_construct(
                    boot="1",
                    sighted=began + t,
                    sightings=[
                        s
                        if s.track == TRUCK
                        else s.model_copy(update={"track": s.track + 10 * visit})
                        for s in seen
                    ],
                )
                for camera, seen in look.items()
                if seen or t < world.times[-1] + 2 * IDLE_STEP
            }
            yield batch, seeing, (clearance,) * bool(t < 60), float(began + t)


def days(count, every=1800, day=DAY):
    """After each day: the alarms so far, and the bytes of the judge's whole state."""
    scenario = Scenario.model_validate(VISIT)
    world = World(scenario, build_site(scenario.airfield), 1.0)
    judge, alarms, passes = Judge(world.site), 0, visits(world, every)
    standing = set()
    for number in range(1, count + 1):
        for plots, seeing, clearances, utc in passes:
            alerts = judge.update(plots, seeing, clearances, NO_MODES, True, utc)
            before, standing = standing, {a.key for a in alerts if a.stage == "alarm"}
            alarms += len(standing - before)
            if utc >= EPOCH + number * day - 2 * IDLE_STEP:
                break
        yield alarms, len(pickle.dumps(judge))


def print_week():
    began = time.process_time()
    for number, (alarms, size) in enumerate(days(7), 1):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"Day {number}: {alarms} alarms; state {size:,} bytes; peak memory {peak:.1f} MB;",
            f"{time.process_time() - began:.0f} s",
            flush=True,
        )
