"""Runs the central node on its real feeds and link."""

import logging
import time
from collections.abc import Generator

from airfield.messages import Alert, CentralReport
from airfield.site import Site
from central.node import CentralNode
from firmware_io.feeds.live import LiveFeeds
from firmware_io.link.node import Node

log = logging.getLogger(__name__)

# Reports that arrive together share a pass.
SHORTEST_PASS, LONGEST_PASS = 0.015, 0.04


def run_central(site: Site) -> Generator[list[Alert], None, None]:
    """Yield the changes in alerts on every pass."""
    with (
        Node(site, CentralReport, "central") as link,
        LiveFeeds(site.reference, site.feeds) as feeds,
    ):
        node = CentralNode(site, link)
        log.info("central: listening on %s", site.link.central)
        leased: set[tuple[str, int]] = set()
        while True:
            now, utc = time.monotonic(), time.time()
            yield node.step(feeds.poll(utc), feeds.faults(utc), now, utc)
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
