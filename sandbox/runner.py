"""Plays a scenario through the real logic, and scores it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from airfield.errors import InputError
from airfield.messages import Alert
from models.detector.detector import Detector
from sandbox.generator import vary
from sandbox.layouts import build_site
from sandbox.paper_rule import paper_rule_alarm
from sandbox.rig import Eyes, Rig
from sandbox.scenario import Scenario
from sandbox.simulated_cameras import SimulatedCamera
from sandbox.virtual_cameras import Lens, VirtualCamera, fleet_meshes
from sandbox.world import World

TRACK_LEVEL_TICK, RENDERED_TICK = 0.5, 0.25
EPOCH = 1_800_000_000.0


@dataclass(frozen=True)
class Outcome:
    """`alerts` are the changes that the tower was given, timed in seconds into the run."""

    name: str
    world: World
    alerts: list[Alert]

    def _first(self, stages: tuple[str, ...], kind: str = "") -> float | None:
        chosen = (
            a
            for a in self.alerts
            if a.stage in stages and not a.kind.endswith("_fault") and kind in ("", a.kind)
        )
        return next((alert.time for alert in chosen), None)

    def _lead(self, time: float | None) -> float | None:
        impact = self.world.impact
        return None if time is None or impact is None else round(impact - time, 1)

    @property
    def is_right(self) -> bool:
        """Whether it alarmed, or stayed silent, as expected."""
        return (self._first(("alarm",)) is not None) == (self.world.scenario.expected == "alarm")

    def record(self) -> dict[str, object]:
        """Its row of the results. Warnings are seconds before the impact."""
        alarm, paper = self._first(("alarm",)), paper_rule_alarm(self.world)
        return {
            "scenario": self.name,
            "kind": self.world.scenario.kind,
            "expected": self.world.scenario.expected,
            "alarmed": alarm is not None,
            "warning_s": self._lead(alarm),
            "first_alert_s": self._lead(self._first(("alarm", "information"))),
            "circuit_alarmed": self._first(("alarm",), "circuit") is not None,
            "information": self._first(("information",)) is not None,
            "alarms": list(dict.fromkeys(a.kind for a in self.alerts if a.stage == "alarm")),
            "paper_rule_alarmed": paper is not None,
            "paper_rule_warning_s": self._lead(paper),
        }


def cameras_for(
    world: World, rng: np.random.Generator, detector: Detector | None
) -> dict[str, Eyes]:
    """Rendered cameras if there is a detector, else simulated ones."""
    if detector is None:
        return {camera.id: SimulatedCamera(world, camera, rng) for camera in world.site.cameras}
    return dict(virtual_cameras(world, rng, detector))


def virtual_cameras(
    world: World, rng: np.random.Generator, detector: Detector
) -> dict[str, VirtualCamera]:
    """A rendered camera for each of the site's."""
    meshes = fleet_meshes(world, rng)
    return {
        c.id: VirtualCamera(Lens(world, c, meshes, rng), c, detector) for c in world.site.cameras
    }


def play(
    name: str,
    scenario: Scenario,
    seed: int = 0,
    paces: Sequence[float] = (),
    detector: Detector | None = None,
) -> Outcome:
    """Run to the impact, or until everything has stopped. With a detector, cameras are rendered."""
    rng = np.random.default_rng(seed)
    site = build_site(scenario.airfield, rendered=detector is not None)
    world = World(scenario, site, RENDERED_TICK if detector else TRACK_LEVEL_TICK, paces)
    rig, alerts = Rig(world, cameras_for(world, rng, detector), rng), []
    for tick, t in enumerate(world.times.tolist()):
        rig.obey(tick, t)
        alerts += [alert.model_copy(update={"time": t}) for alert in rig.step(tick, t, EPOCH + t)]
    in_time = [alert for alert in alerts if world.impact is None or alert.time <= world.impact]
    return Outcome(name, world, in_time)


def play_all(
    scenarios: Mapping[str, Scenario], variations: int, seed: int, detector: Detector | None = None
) -> Iterator[Outcome]:
    """Play each scenario as written, or so many variations of them in turn, from `seed` on."""
    names = list(scenarios)
    for number in range(variations or len(names)):
        name = names[((seed if variations else 0) + number) % len(names)]
        try:
            if variations:
                varied, paces = vary(scenarios[name], np.random.default_rng([seed + number, 1]))
                yield play(f"{name}~{seed + number}", varied, seed + number, paces, detector)
            else:
                yield play(name, scenarios[name], seed, (), detector)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
