"""Numbers a sender's messages."""

import math
import secrets
from typing import TypedDict


class Stamp(TypedDict):
    """The fields that every message has."""

    boot: str
    sequence: int
    uptime: float
    time: float
    echoes: dict[str, float]


class Stamper:
    """One run of one sender."""

    def __init__(self, boot: str | None = None) -> None:
        self.boot = boot or secrets.token_hex(6)
        self._sequence = 0

    def next(self, now: float, time: float, echoes: dict[str, float] | None = None) -> Stamp:
        """Stamp a message with the monotonic time `now` and the UTC `time`."""
        self._sequence += 1
        # Finer digits would only swell the recording. Rounding down never lengthens a lease.
        uptime, time = math.floor(now * 1000) / 1000, round(time, 3)
        return Stamp(
            boot=self.boot, sequence=self._sequence, uptime=uptime, time=time, echoes=echoes or {}
        )
