"""Runs the central node on its real feeds and link."""

import logging
import time
from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path

from airfield.messages import Alert, CentralName
from airfield.recording_settings import recording_folder
from airfield.site import Site
from central.own_circuit import central_link
from central.recording.recorder import Recorder
from central.station import Station
from firmware_io.feeds.live import LiveFeeds

log = logging.getLogger(__name__)

# Reports that arrive together share a pass.
SHORTEST_PASS, LONGEST_PASS = 0.015, 0.04


def run_central(
    site: Site, path: Path | None = None, name: CentralName = "central"
) -> Generator[list[Alert], None, None]:
    """Yield the changes in alerts on every pass. `path` is the site file, which set-up edits."""
    with ExitStack() as stack:
        link, address = stack.enter_context(central_link(site, name)), site.link.addresses[name]
        feeds = stack.enter_context(LiveFeeds(site.reference, site.feeds))
        recorder = None
        if site.recording.enabled:
            recorder = stack.enter_context(
                Recorder(recording_folder(site, address), site.recording)
            )
        station = Station(site, path, recorder, name=name, serve=site.display.serve)
        node = stack.enter_context(station).begin(site, link)
        log.info("%s: listening on %s", name, address)
        leased: set[tuple[str, int]] = set()
        while True:
            now, utc = time.monotonic(), time.time()
            yield station.step(node, feeds.poll(utc), feeds.faults(utc), now, utc)
            before, leased = (
                leased,
                {(x.camera, x.track) for x in (node.report.leases if node.report else ())},
            )
            for seen in sorted(before ^ leased):
                log.info(
                    "lease %s: camera %s, track %d", "granted" if seen in leased else "ended", *seen
                )
            time.sleep(max(now + SHORTEST_PASS - time.monotonic(), 0))
            link.arrived.wait(max(now + LONGEST_PASS - time.monotonic(), 0))
