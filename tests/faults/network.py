"""Computers made of namespaces, on a network whose every packet passes through this process."""

import ctypes
import fcntl
import heapq
import itertools
import os
import random
import select
import socket
import struct
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

CLONE_NEWNET = 0x40000000
TUNSETIFF, BARE_TUN = 0x400454CA, 0x1001
# It holds the namespaces until its input closes, so none outlives the tests.
HOLDER = ["unshare", "--net", "--mount", "sh", "-c", "echo; exec cat"]


def can_make_computers():
    try:
        done = subprocess.run(HOLDER, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return False
    return done.returncode == 0 and os.access("/dev/net/tun", os.W_OK)


class Computer(ExitStack):
    """`delay` and `loss` apply to what it sends and what it is sent. `disk` is its own."""

    def __init__(self, address, disk):
        super().__init__()
        self.address, self.disk, self.delay, self.loss = address, disk, 0.0, 0.0
        holder = subprocess.Popen(HOLDER, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._pid = self.enter_context(holder).pid
        holder.stdout.readline()
        self.prefix = ["nsenter", "--target", str(self._pid), "--net", "--mount", "--wd=."]
        self._inside = self.enter_context(ThreadPoolExecutor(1, initializer=self._enter))
        self.cable = self.inside(self._open_cable)
        self.callback(os.close, self.cable)
        disk.mkdir()
        self.run("mount", "-t", "tmpfs", "-o", "size=1g", "disk", disk)
        for device in ("lo", "cable"):
            self.run("ip", "link", "set", device, "up")
        self.give_address()

    def give_address(self, verb="add"):
        self.run("ip", "address", verb, f"{self.address}/24", "dev", "cable")

    def run(self, *words):
        subprocess.run([*self.prefix, *map(str, words)], check=True)

    def inside(self, function):
        """Call it in a thread whose sockets are this computer's."""
        return self._inside.submit(function).result()

    def fill_disk(self):
        usage = os.statvfs(f"/proc/{self._pid}/root{self.disk}")
        used = (usage.f_blocks - usage.f_bfree) * usage.f_frsize
        self.run("mount", "-o", f"remount,size={used + 2**20}", self.disk)
        with suppress(OSError):
            self.path("filler").write_bytes(bytes(2**21))

    def free_disk(self):
        self.run("mount", "-o", "remount,size=1g", self.disk)

    def path(self, name=""):
        return Path(f"/proc/{self._pid}/root{self.disk}", name)

    def _enter(self):
        with Path(f"/proc/{self._pid}/ns/net").open() as namespace:
            assert ctypes.CDLL(None).setns(namespace.fileno(), CLONE_NEWNET) == 0

    @staticmethod
    def _open_cable():
        cable = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
        fcntl.ioctl(cable, TUNSETIFF, struct.pack("16sH22x", b"cable", BARE_TUN))
        return cable


class Network(ExitStack):
    """It leads nowhere but to its own `computers`."""

    def __init__(self, names, folder):
        super().__init__()
        self.computers = {
            name: self.enter_context(Computer(f"10.0.0.{number}", folder / f"disk-{name}"))
            for number, name in enumerate(names, 1)
        }
        self._stopped = threading.Event()
        thread = threading.Thread(target=self._switch, daemon=True)
        thread.start()
        self.callback(thread.join)
        self.callback(self._stopped.set)

    def _switch(self):
        senders = {each.cable: each for each in self.computers.values()}
        receivers = {socket.inet_aton(each.address): each for each in senders.values()}
        chance, order, in_flight = random.Random(0), itertools.count(), []
        while not self._stopped.is_set():
            wait = max(in_flight[0][0] - time.monotonic(), 0) if in_flight else 0.1
            for cable in select.select(senders, [], [], min(wait, 0.1))[0]:
                packet, sender = os.read(cable, 65536), senders[cable]
                receiver = receivers.get(packet[16:20])
                if receiver and chance.random() >= max(sender.loss, receiver.loss):
                    due = time.monotonic() + sender.delay + receiver.delay
                    heapq.heappush(in_flight, (due, next(order), receiver.cable, packet))
            while in_flight and in_flight[0][0] <= time.monotonic():
                os.write(*heapq.heappop(in_flight)[2:])
