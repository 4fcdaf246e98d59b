"""One participant on the link. Sending and receiving never block the caller."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from typing import Protocol

import zenoh
from pydantic import ValidationError

from airfield.messages import BoxReport, CentralReport, CircuitReport, Message
from airfield.site import Site
from firmware_io.link.session import LARGEST_MESSAGE, open_session

log = logging.getLogger(__name__)

MOST_WAITING = 2048
TOPICS: dict[type[Message], str] = {
    BoxReport: "holdshort/box",
    CircuitReport: "holdshort/circuit",
    CentralReport: "holdshort/central",
}


class Port(Protocol):
    """What a service needs of a link."""

    def send(self, message: Message) -> None:
        """Publish a message. It may be lost, so each one states the sender's whole state."""

    def receive(self) -> list[Message]:
        """The messages that have arrived since the last call."""


class Node(ExitStack):
    """A Zenoh session that sends one kind of message and receives the others."""

    def __init__(self, site: Site, sends: type[Message], name: str) -> None:
        super().__init__()
        self.arrived = threading.Event()
        self.rejected = 0
        self._incoming: deque[Message] = deque(maxlen=MOST_WAITING)
        self._outgoing: deque[Message | None] = deque(maxlen=1)
        self._has_outgoing = threading.Event()
        listen, connect = {
            BoxReport: ([], [site.link.circuit, site.link.central]),
            CentralReport: ([site.link.central], [site.link.circuit]),
            CircuitReport: ([site.link.circuit], []),
        }[sends]
        session = self.enter_context(open_session(name, listen, connect, site.link.certificates))
        for kind, topic in TOPICS.items():
            if kind is not sends:
                self.enter_context(session.declare_subscriber(f"{topic}/*", self._receiver(kind)))
        publisher = session.declare_publisher(
            f"{TOPICS[sends]}/{name}", congestion_control=zenoh.CongestionControl.DROP, express=True
        )
        sender = threading.Thread(target=self._send_until_closed, args=[publisher], daemon=True)
        sender.start()
        self.callback(sender.join, 1)
        self.callback(self.send, None)

    def send(self, message: Message | None) -> None:
        """Publish from another thread. A message that is still waiting is replaced."""
        self._outgoing.append(message)
        self._has_outgoing.set()

    def receive(self) -> list[Message]:
        """The messages that have arrived since the last call."""
        self.arrived.clear()
        return [self._incoming.popleft() for _ in range(len(self._incoming))]

    def _send_until_closed(self, publisher: zenoh.Publisher) -> None:
        while self._has_outgoing.wait():
            self._has_outgoing.clear()
            if self._outgoing:
                if (message := self._outgoing.popleft()) is None:
                    return
                publisher.put(message.model_dump_json())

    def _receiver(self, kind: type[Message]) -> Callable[[zenoh.Sample], None]:
        def take(sample: zenoh.Sample) -> None:
            try:
                message = kind.model_validate_json(sample.payload.to_bytes()[:LARGEST_MESSAGE])
            except ValidationError as error:
                self.rejected += 1
                if self.rejected.bit_count() == 1:
                    cause = error.errors()[0]
                    log.warning("bad message %d: %s %s", self.rejected, cause["loc"], cause["msg"])
                return
            self._incoming.append(message)
            self.arrived.set()

        return take
