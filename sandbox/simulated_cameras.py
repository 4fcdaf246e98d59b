"""Cameras at track level: what a box would report, with no pixels drawn.

The zone itself is taken to be visible in any weather. Weather shortens the view beyond it and
loses more looks.
"""

import numpy as np
import shapely

from airfield.equipment import Camera
from airfield.errors import InputError
from airfield.messages import Motion, Sighting
from edge.lines import Occupant, Outlook
from sandbox.world import World

VIEW_BEYOND_ZONE = 100.0
LOST_TO_WEATHER = 0.1


class SimulatedCamera:
    """As a real box does, it keeps an object through looks that miss it."""

    def __init__(self, world: World, camera: Camera, rng: np.random.Generator) -> None:
        if not camera.ground_zone:
            raise InputError(f"camera {camera.id}: the sandbox needs its zone as a ground_zone")
        self._world = world
        weather, quality = world.scenario.weather, world.scenario.sensors.camera
        zone = shapely.Polygon(camera.ground_zone)
        view = zone.buffer(min(VIEW_BEYOND_ZONE, weather.visibility / 2), quad_segs=2)
        movers = range(len(world.types))
        self._in_view = np.array([world.touches(mover, view) for mover in movers])
        self._in_zone = np.array([world.touches(mover, zone) for mover in movers])
        hardships = weather.night + weather.rain + (weather.visibility < 1000)
        self._missed = (
            rng.random(self._in_view.shape) < quality.dropout + LOST_TO_WEATHER * hardships
        )
        # Each camera misplaces each object in its own way, and a large one by more.
        spreads = np.array([0.1 * kind.length for kind in world.types])[:, None, None]
        self._errors = rng.normal(0, quality.noise, (*self._in_view.shape, 2))
        self._errors += spreads * rng.standard_normal((len(movers), 1, 2))
        self._variances = (quality.noise**2 + spreads.ravel() ** 2).tolist()
        self._outlines = [world.outlines(mover) for mover in movers]
        self._held: dict[int, Sighting] = {}

    def look(self, tick: int, _now: float) -> tuple[Outlook, tuple[Sighting, ...]]:
        """The zone's occupants, and everything in view."""
        before, self._held = self._held, {}
        for mover in self._in_view[:, tick].nonzero()[0].tolist():
            if not self._missed[mover, tick]:
                self._held[mover] = self._sighting(mover, tick)
            elif old := before.get(mover):
                self._held[mover] = old.model_copy(
                    update={"unseen_for": old.unseen_for + self._world.tick}
                )
        seen = tuple(self._held.values())
        return Outlook(tuple(Occupant(s.track, s.kind, s.motion) for s in seen if s.in_zone)), seen

    def _sighting(self, mover: int, tick: int) -> Sighting:
        world, error = self._world, self._errors[mover, tick]
        motion: Motion = (
            "moving" if np.abs(world.velocities[mover, tick]).max() > 0.4 else "stopped"
        )
        in_zone = bool(self._in_zone[mover, tick])
        return Sighting(
            track=mover + 1,
            kind=world.types[mover].kind,
            in_zone=in_zone,
            motion=motion,
            position=(world.points[mover, tick, :2] + error).tolist(),
            covariance=(self._variances[mover], 0, self._variances[mover]),
            outline=(self._outlines[mover][tick] + error).tolist(),
        )
