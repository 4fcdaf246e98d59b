"""One participant on the link. Sending and receiving never block the caller."""

import logging
import threading
from collections import deque
from contextlib import ExitStack, closing
from functools import partial
from typing import Protocol

import zenoh
from pydantic import ValidationError

from airfield.messages import BoxReport, CentralReport, CircuitReport, Message
from airfield.site import Site
from firmware_io.link.errand import Errand
from firmware_io.link.session import LARGEST_MESSAGE, Connection, session_settings
from firmware_io.link.topics import BULKY, HEARS, TOPICS, speaker

log = logging.getLogger(__name__)

# For each sender and kind, so that one who floods displaces nobody else.
MOST_WAITING = 8


class Port(Protocol):
    """What a service needs of a link."""

    def send(self, message: Message) -> None:
        """Publish a message. It may be lost, so each one states the sender's whole state."""

    def receive(self) -> list[Message]:
        """The messages that have arrived since the last call."""


class Node(ExitStack):
    """`sends` is the kind of report that this participant sends, and so its role.

    `arrived` is set by a report, and `rejected` counts the messages that could not be used.
    """

    def __init__(self, site: Site, sends: type[Message], name: str) -> None:
        super().__init__()
        self.arrived = threading.Event()
        self.rejected = 0
        self._name = name
        cameras = [camera.id for camera in site.cameras]
        names = {CentralReport: site.link.central_nodes, CircuitReport: ["circuit"]}
        self._waiting = {
            f"{TOPICS[kind]}/{sender}": (kind, sender, deque[bytes](maxlen=MOST_WAITING))
            for kind in HEARS[sends]
            for sender in names.get(kind, cameras)
        }
        self._hears = HEARS[sends]
        own = site.link.addresses
        centrals = [own[node] for node in site.link.central_nodes]
        listen, connect = {
            BoxReport: ([], [site.link.circuit, *centrals]),
            CentralReport: ([own.get(name, "")], [site.link.circuit]),
            CircuitReport: ([site.link.circuit], []),
        }[sends]
        mode = "peer"
        if site.link.router:
            mode, listen, connect, centrals = "client", [], [site.link.router], [site.link.router]
        with ExitStack() as opened:
            connection = Connection(
                session_settings(site, name, mode, listen, connect), self._subscribe
            )
            self._reports = self._bulk = self._sender(opened, connection)
            if sends is BoxReport:
                connection = Connection(session_settings(site, name, mode, [], centrals))
                self._bulk = self._sender(opened, connection)
            self.push(opened.pop_all())

    def send(self, message: Message) -> None:
        """Publish from another thread. A message of its kind that is still waiting is replaced."""
        (self._bulk if isinstance(message, BULKY) else self._reports).give(message, type(message))

    def receive(self) -> list[Message]:
        """The messages that have arrived since the last call."""
        self.arrived.clear()
        messages = []
        for key, (kind, sender, payloads) in self._waiting.items():
            for _ in range(len(payloads)):
                try:
                    message = kind.model_validate_json(payloads.popleft())
                except ValidationError as error:
                    cause = error.errors()[0]
                    self._reject(key, f"{cause['loc']} {cause['msg']}")
                    continue
                # The key is what the sender's certificate vouches for.
                if speaker(message) == sender:
                    messages.append(message)
                else:
                    self._reject(key, f"it claims to be from {speaker(message)}")
        return messages

    def _subscribe(self, session: zenoh.Session) -> None:
        for kind in self._hears:
            session.declare_subscriber(f"{TOPICS[kind]}/*", partial(self._take, kind not in BULKY))

    def _sender(self, stack: ExitStack, connection: Connection) -> Errand[Message]:
        stack.callback(connection.close)
        return stack.enter_context(closing(Errand(partial(self._publish, connection))))

    def _publish(self, connection: Connection, message: Message) -> None:
        if (session := connection.session) is None:
            return
        is_bulky = isinstance(message, BULKY)
        session.put(
            f"{TOPICS[type(message)]}/{self._name}",
            message.model_dump_json(),
            congestion_control=zenoh.CongestionControl.DROP,
            priority=zenoh.Priority.BACKGROUND if is_bulky else zenoh.Priority.DATA,
            express=True,
        )

    def _take(self, is_report: bool, sample: zenoh.Sample) -> None:
        if waiting := self._waiting.get(str(sample.key_expr)):
            waiting[2].append(sample.payload.to_bytes()[:LARGEST_MESSAGE])
            if is_report:
                self.arrived.set()

    def _reject(self, key: str, cause: str) -> None:
        self.rejected += 1
        if self.rejected.bit_count() == 1:
            log.warning("bad message %d, on %s: %.200s", self.rejected, key, cause)
