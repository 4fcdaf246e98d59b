"""Numbers a sender's messages."""

import secrets
from typing import TypedDict

from airfield.messages import CentralReport, Moment


class Stamp(TypedDict):
    """The fields that every message has."""

    boot: str
    sequence: int
    uptime: float
    time: float
    heard: Moment | None


class Stamper:
    """One run of one sender."""

    def __init__(self, boot: str | None = None) -> None:
        self.boot = boot or secrets.token_hex(6)
        self._sequence = 0

    def next(self, now: float, time: float, central: CentralReport | None = None) -> Stamp:
        """Stamp a message with the monotonic time `now` and the UTC `time`."""
        self._sequence += 1
        heard = Moment(boot=central.boot, uptime=central.uptime) if central else None
        return Stamp(boot=self.boot, sequence=self._sequence, uptime=now, time=time, heard=heard)
