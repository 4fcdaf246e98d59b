"""Keeps each sender's newest message, and knows when a sender has gone silent."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from airfield.messages import Message
from airfield.timing import LagMeter

SILENT_AFTER = 1.2
LATEST_ACCEPTED = 1.0

Kind = TypeVar("Kind", bound=Message)


@dataclass
class _Sender(Generic[Kind]):
    newest: Kind
    heard_at: float = -math.inf
    lag: LagMeter = field(default_factory=LagMeter)
    past_boots: deque[str] = field(default_factory=lambda: deque(maxlen=16))


class Inbox(Generic[Kind]):
    """Drops repeated, reordered and late messages: an old `clear` is no evidence."""

    def __init__(self) -> None:
        self._senders: dict[str, _Sender[Kind]] = {}

    def accept(self, name: str, message: Kind, now: float) -> bool:
        """Take a message from the sender `name`, if it is news."""
        sender = self._senders.get(name)
        if sender is None:
            sender = self._senders[name] = _Sender(message)
        elif message.boot in sender.past_boots:
            return False
        elif message.boot != sender.newest.boot:
            sender.past_boots.append(sender.newest.boot)
            sender.lag = LagMeter()
        elif message.sequence <= sender.newest.sequence:
            return False
        if sender.lag.lag(message.uptime, now) > LATEST_ACCEPTED:
            return False
        sender.newest, sender.heard_at = message, now
        return True

    def newest(self, name: str) -> Kind | None:
        """A sender's newest message, however old."""
        sender = self._senders.get(name)
        return sender.newest if sender else None

    def current(self, name: str, now: float, within: float = SILENT_AFTER) -> Kind | None:
        """A sender's newest message, unless it has gone silent."""
        sender = self._senders.get(name)
        return sender.newest if sender and now - sender.heard_at <= within else None
