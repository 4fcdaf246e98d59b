"""What a service does for systemd: reports progress, reloads, and keeps its last good site file."""

import logging
import math
import os
import signal
import socket
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from airfield.documents import read_yaml, yaml_source
from airfield.errors import InputError
from airfield.saving import saving
from airfield.site import Site

log = logging.getLogger(__name__)

FEED_EVERY = 0.5
# Some mistakes, such as a zone outside the picture, show only once a camera has connected.
PROBATION = 15.0
# A changed site file may need new engines built.
RELOAD_MICROSECONDS = 1_800_000_000

Pass = TypeVar("Pass")


class _Version(NamedTuple):
    source: bytes
    site: Site


def notify(*lines: str) -> None:
    """Tell systemd something, if systemd started this process. Never blocks."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender, suppress(OSError):
            address = "\0" + address[1:] if address.startswith("@") else address
            sender.sendto("\n".join(lines).encode(), socket.MSG_DONTWAIT, address)


class _SiteFile:
    """The file as it is now, and the last version that ran. Under systemd that is on disk too."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.good: _Version | None = None
        self.status = f"running {path}"
        kept = os.environ.get("HOLDSHORT_LAST_GOOD")
        self._kept = Path(kept) if kept else None

    def newest(self) -> _Version:
        try:
            source = yaml_source(self.path)
            version = _Version(source, read_yaml(self.path, Site, source))
        except Exception as error:  # whatever a new file provokes, the old one must run
            return self.instead(error)
        self.status = f"running {self.path}"
        return version

    def instead(self, error: Exception, failed: _Version | None = None) -> _Version:
        """The last good version. Raises `error` if there is no other than the one that failed."""
        if self.good is None and self._kept:
            with suppress(InputError, OSError):
                source = yaml_source(self._kept)
                self.good = _Version(source, read_yaml(self.path, Site, source))
        if self.good is None or (failed and failed.site == self.good.site):
            raise error
        cause = " ".join(str(error).split())
        self.status = f"the site file was refused, and the last good one is in force: {cause}"
        log.error("%s", self.status)
        return self.good

    def trust(self, version: _Version) -> None:
        if self._kept and version is not self.good:
            try:
                with saving(self._kept) as file:
                    os.fchmod(file.fileno(), 0o600)  # it may hold a camera's password
                    file.write(version.source)
            except InputError as error:
                log.warning("%s", error)
        self.good = version

    def report_ready(self) -> None:
        patience = os.environ.get("WATCHDOG_USEC", 0)
        notify("READY=1", f"STATUS={self.status}", f"WATCHDOG_USEC={patience}")


@contextmanager
def _hang_ups() -> Iterator[list[int]]:
    received: list[int] = []
    before = signal.signal(signal.SIGHUP, lambda number, _: received.append(number))
    try:
        yield received
    finally:
        signal.signal(signal.SIGHUP, before)


def supervised(
    path: Path, start: Callable[[Site], Generator[Pass, None, None]]
) -> Generator[Pass, None, None]:
    """The passes of `start(site)`, begun again when SIGHUP brings a changed site file.

    The first pass means ready, and only passes feed the watchdog. A file that does not load, or
    with which the service fails within PROBATION, gives way to the last one that ran.
    """
    file = _SiteFile(path)
    with _hang_ups() as hang_ups:
        version = file.newest()
        while True:
            began = fed_at = -math.inf
            try:
                with closing(start(version.site)) as passes:
                    for result in passes:
                        now = time.monotonic()
                        if began == -math.inf:
                            began = now
                            file.report_ready()
                        if now - fed_at >= FEED_EVERY:
                            notify("WATCHDOG=1")
                            fed_at = now
                        yield result
                        if hang_ups or now - began > PROBATION:
                            file.trust(version)
                        if hang_ups:
                            hang_ups.clear()
                            running, version = version, file.newest()
                            if version.site != running.site:
                                break
                            file.report_ready()
                    else:
                        return
                    log.info("%s has changed: starting again", path)
                    notify("RELOADING=1", f"WATCHDOG_USEC={RELOAD_MICROSECONDS}")
            except GeneratorExit:
                file.trust(version)
                raise
            except Exception as error:
                version = file.instead(error, version)
