"""From the report that completes a conflict to the alarm on the tower's serial port.

`central` and `circuit` run as processes. 200 targets report once a second over loopback TCP.
"""

import os
import select
import socket
import subprocess
import sys
import tempfile
import time
import tty
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from airfield.geodesy import LocalFrame
from airfield.site import Site
from firmware_io.tower.frames import FrameReader
from sandbox.demo.lockstep import free_loopback_link

TARGETS, CONFLICTS, TICK = 200, 100, 0.1


def sbs_line(frame, address, x, y, knots=0, feet=None):
    latitude, longitude = frame.to_degrees(x, y)
    stamp = (
        time.strftime("%Y/%m/%d,%H:%M:%S", time.gmtime(now := time.time())) + f"{now % 1:.3f}"[1:]
    )
    height, on_ground = ("", -1) if feet is None else (round(feet), 0)
    place = f"{height},{knots},90,{latitude:.6f},{longitude:.6f}"
    head = f"MSG,{3 + on_ground},1,1,{address:06X},1,{stamp},{stamp},T{address}"
    return f"{head},{place},,,0,0,0,{on_ground}\n".encode()


def main():
    rng, reader, delays = np.random.default_rng(0), FrameReader(), []
    with ExitStack() as stack, socket.create_server(("127.0.0.1", 0)) as server:
        tower, port = os.openpty()
        tty.setraw(port)
        site = Site.model_validate(
            {
                "reference": {"latitude": 50, "longitude": 8},
                "runways": [{"name": "09/27", "ends": [[0, 0], [4000, 0]]}],
                "feeds": [
                    {"name": "adsb", "address": f"tcp://127.0.0.1:{server.getsockname()[1]}"}
                ],
                "circuit": {"serial_port": os.ttyname(port)},
                "link": free_loopback_link(),
            }
        )
        path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "site.yaml"
        path.write_text(site.model_dump_json(exclude_unset=True))
        for service in ("central", "circuit"):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = subprocess.Popen([sys.executable, "-m", "holdshort", service, path], **quiet)
            stack.callback(stack.enter_context(process).terminate)
        feed, frame = stack.enter_context(server.accept()[0]), LocalFrame(site.reference)
        feed.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        starts = rng.uniform((0, 200), (4000, 2000), (TARGETS, 2))
        began, awaited = time.monotonic(), {}
        for tick in range(round(30 / TICK)):
            t = time.monotonic() - began
            lines = [
                sbs_line(frame, 1000 + n, starts[n, 0] + 5.14 * t, starts[n, 1], 10)
                for n in range(tick % 10, TARGETS, 10)
            ]
            lines.append(sbs_line(frame, 1, 70 * (t - 35), 0, 136, 12 * (40 - t)))
            # From 8 s on, the arrival is within 30 s of the threshold, and vehicles appear ahead.
            if tick >= 80 and tick % 2 == 0 and len(awaited) < CONFLICTS:
                lines.append(
                    sbs_line(frame, 5000 + tick, 38 * len(awaited) + 100, 30 * (-1) ** len(awaited))
                )
                awaited[f"T{5000 + tick}"] = time.monotonic()
            feed.sendall(b"".join(lines))
            deadline = time.monotonic() + TICK * rng.uniform(0.7, 1.25)
            while select.select([tower], [], [], max(deadline - time.monotonic(), 0))[0]:
                for heard in reader.feed(os.read(tower, 65536)):
                    os.write(tower, type(heard)("bench", 0, ("ACK", str(heard.sequence))).encode())
                    name = (
                        heard.words[5].split()[-1] if heard.words[:2] == ("ALERT", "alarm") else ""
                    )
                    if awaited.get(name):
                        delays.append(time.monotonic() - awaited[name])
                        awaited[name] = 0
    median, high, worst = 1000 * np.percentile(delays, [50, 99, 100])
    print(
        f"{len(delays)} of {len(awaited)} conflicts,",
        f"ms: median {median:.0f}, 99% {high:.0f}, worst {worst:.0f}",
    )


if __name__ == "__main__":
    main()
