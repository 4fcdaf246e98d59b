"""The whole system in one process, stepped together on a scenario's clock."""

import logging
from collections.abc import Callable, Mapping
from typing import Protocol

import numpy as np

from airfield.errors import InputError
from airfield.messages import Alert, BoxReport, CentralReport, CircuitReport, Message, Sighting
from central.node import CentralNode
from edge.box import Box
from edge.lines import Outlook
from firmware_io.circuit.hub import Hub
from firmware_io.circuit.panel import Panel
from firmware_io.link.node import Port
from firmware_io.pins.bank import PinBank
from firmware_io.tower.channel import Channel, RefusedError
from firmware_io.tower.desk import typed_order
from firmware_io.tower.orders import Order
from sandbox.surveillance import surveillance_plots
from sandbox.world import World

log = logging.getLogger(__name__)

PortMaker = Callable[[type[Message], str], Port]


class Eyes(Protocol):
    """A camera, simulated or rendered."""

    def look(self, tick: int, now: float, /) -> tuple[Outlook, tuple[Sighting, ...]]:
        """The zone's occupants, and everything in view."""


class MemoryPort:
    """A link with no sockets: what one sends is at once with all of the other kinds."""

    def __init__(self, peers: list["MemoryPort"], sends: type[Message]) -> None:
        self._peers, self._sends = peers, sends
        self._incoming: list[Message] = []
        peers.append(self)

    def send(self, message: Message) -> None:
        """Deliver it."""
        for peer in self._peers:
            if peer._sends is not self._sends:
                peer._incoming.append(message)

    def receive(self) -> list[Message]:
        """What has been sent since the last call."""
        arrived, self._incoming = self._incoming, []
        return arrived


class Rig:
    """Boxes, central node and circuit. The lines are emulated, whatever pins the site names."""

    def __init__(
        self,
        world: World,
        eyes: Mapping[str, Eyes],
        rng: np.random.Generator,
        port: PortMaker | None = None,
        tower: Channel | None = None,
    ) -> None:
        peers: list[MemoryPort] = []
        port = port or (lambda sends, _: MemoryPort(peers, sends))
        site = world.site
        unwired = site.model_copy(
            update={"cameras": (), "lights": (), "circuit": type(site.circuit)()}
        )
        self.hub = Hub(
            site, port(CircuitReport, "circuit"), Panel(unwired, PinBank(site.circuit)), tower
        )
        self.central = CentralNode(site, port(CentralReport, "central"))
        self.boxes = {c.id: Box(c, site.line_rule, port(BoxReport, c.id)) for c in site.cameras}
        self._world, self._eyes = world, eyes
        self._plots = surveillance_plots(world, rng)
        self._plot_ends = self._plots["t"].searchsorted(world.times, "right")

    def orders(self, tick: int) -> list[Order]:
        """What the tower enters on this tick."""
        t, step = self._world.times[tick], self._world.tick
        return [
            typed_order(words) for at, words in self._world.spoken if t - step < max(at, 0) <= t
        ]

    def obey(self, tick: int, now: float) -> None:
        """Give this tick's orders straight to the circuit, with no serial port."""
        for order in self.orders(tick):
            try:
                self.hub.obey(order, now)
            except RefusedError as refusal:
                # A landing clearance may have ended by itself before the tower cancels it.
                if order.word != "CANCEL":
                    raise InputError(f"say: {' '.join(order.words())}: {refusal}") from None

    def step(self, tick: int, now: float, utc: float) -> list[Alert]:
        """One tick. Returns the changes in the alerts that the circuit gives the tower."""
        t = float(self._world.times[tick])
        outlooks = {}
        for name, box in self.boxes.items():
            if not self._world.is_down(name, t):
                outlooks[name], seen = self._eyes[name].look(tick, now)
                box.step(outlooks[name], seen, now, utc)
        if not self._world.is_down("central", t):
            plots = self._plots[
                self._plot_ends[tick - 1] if tick else 0 : self._plot_ends[tick]
            ].copy()
            plots["t"] += utc - t
            silent = {name: "silent" for name in ("adsb", "smr") if self._world.is_down(name, t)}
            self.central.step(plots, silent, now, utc)
        # Real boxes hear of a lease within milliseconds, long before the next tick.
        for name, outlook in outlooks.items():
            if outlook.occupants:
                self.boxes[name].step(outlook, None, now, utc)
        return self.hub.step(now, utc)
