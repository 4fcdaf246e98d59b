"""Virtual cameras, the real model, the Zenoh link, the circuit and a serial port to a tower."""

import time
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from airfield.documents import read_yaml
from airfield.messages import Alert, Message
from firmware_io.link.node import Node
from firmware_io.tower.channel import Channel
from firmware_io.tower.desk import TowerDesk
from firmware_io.tower.port import SerialPort
from models.detector.detector import Detector
from sandbox.demo.lockstep import LockstepPort, free_loopback_link
from sandbox.demo.null_modem import NullModem
from sandbox.layouts import build_site
from sandbox.rig import Rig
from sandbox.runner import virtual_cameras
from sandbox.scenario import Scenario
from sandbox.virtual_cameras import VirtualCamera
from sandbox.world import World

TICK = 0.2


@dataclass(frozen=True)
class Moment:
    """The demo after one tick. `changes` are the alerts that reached the tower's port."""

    t: float
    changes: list[Alert]
    rig: Rig
    cameras: dict[str, VirtualCamera]
    desk: TowerDesk


def _one_round(
    world: World, detector: Detector, began: float, seed: int
) -> Generator[Moment, None, None]:
    rng, sent = np.random.default_rng(seed), dict[str, Message]()
    site = world.site.model_copy(update={"link": free_loopback_link()})
    with ExitStack() as stack:
        modem = stack.enter_context(NullModem())
        ends = [
            stack.enter_context(closing(SerialPort(end, site.circuit.baud))) for end in modem.ends
        ]

        def port(sends: type[Message], name: str) -> LockstepPort:
            return LockstepPort(stack.enter_context(Node(site, sends, name)), sends, sent)

        cameras = virtual_cameras(world, rng, detector)
        rig, desk = Rig(world, cameras, rng, port, Channel(ends[0])), TowerDesk(ends[1])
        for tick, t in enumerate(world.times.tolist()):
            rig.step(tick, t, began + t)
            modem.pump()
            for order in rig.orders(tick):
                desk.order(order)
            notices = desk.step(t, began + t)
            modem.pump()
            yield Moment(t, [n for n in notices if isinstance(n, Alert)], rig, cameras, desk)


def run_demo(
    detector: Detector, duration: float | None, paced: bool
) -> Generator[Moment, None, None]:
    """Play for `duration` seconds. With none, a paced demo repeats and an unpaced one ends."""
    scenario = read_yaml(Path(__file__).with_name("demo.yaml"), Scenario)
    world = World(scenario, build_site(scenario.airfield, rendered=True), TICK)
    began, started, played, rounds = time.time(), time.monotonic(), 0.0, 0
    while rounds == 0 or paced or duration is not None:
        with closing(_one_round(world, detector, began + played, rounds)) as moments:
            for moment in moments:
                if duration is not None and played > duration:
                    return
                yield moment
                played += TICK
                if paced:
                    time.sleep(max(started + played - time.monotonic(), 0))
        rounds += 1
