"""Encodes made-up traffic in the feeds' formats."""

import struct
from math import acos, cos, floor, pi, radians

import numpy as np

from airfield.geodesy import LocalFrame
from airfield.layout import Reference

AIRPORT = Reference(latitude=41.3, longitude=2.08)
FRAME = LocalFrame(AIRPORT)
RADAR_AT = (1400.0, -160.0)


def reference_at(x, y):
    latitude, longitude = FRAME.to_degrees(x, y)
    return Reference(latitude=float(latitude), longitude=float(longitude))


def block(category, items):
    """One record, from {field reference number: bytes}."""
    presence = bytearray([1] * ((max(items) + 6) // 7))
    presence[-1] = 0
    for number in items:
        presence[(number - 1) // 7] |= 128 >> (number - 1) % 7
    body = bytes(presence) + b"".join(items[number] for number in sorted(items))
    return struct.pack("!BH", category, len(body) + 3) + body


def _clock(t):
    return round(t % 86400 * 128).to_bytes(3, "big")


def cat010(t, x, y, track=1, address=None, flags=0):
    """Multilateration from 0/107 if there is an address, else surface radar from 0/7."""
    items = {1: b"\0\x07", 2: b"\1", 3: b"\x60", 4: _clock(t), 10: struct.pack("!H", track)}
    items[7] = struct.pack("!hh", round(x), round(y))
    if address:
        items |= {1: b"\0\x6b", 3: bytes([0x25, flags]), 13: address.to_bytes(3, "big")}
    return block(10, items)


def cat010_status(t, status=0):
    return block(10, {1: b"\0\x07", 2: b"\3", 4: _clock(t), 20: bytes([status])})


def cat021(t, x, y, address=0xABCDEF, edition="2.4"):
    degrees = [round(float(angle) * 2**23 / 180) for angle in FRAME.to_degrees(x, y)]
    position = b"".join(angle.to_bytes(3, "big", signed=True) for angle in degrees)
    sender, station = address.to_bytes(3, "big"), b"\x14\xdb"
    if edition == "0.23":
        return block(21, {1: station, 2: b"\x40\x20", 3: _clock(t), 4: position, 5: sender})
    return block(21, {1: station, 2: b"\x01\x40", 5: _clock(t), 6: position, 11: sender})


def taxiing(seconds, start=36000.0):
    """(t, number, x, y) each second, for three aircraft going round loops of different sizes."""
    for second in range(seconds):
        for number, radius in enumerate((300, 500, 800), 1):
            angle = second * 14 / radius + 2 * number
            yield start + second, number, radius * np.cos(angle), radius * np.sin(angle)


def radar_blocks(seconds, start=36000.0, at=RADAR_AT):
    """The same aircraft and a few standing echoes, from a radar away from the reference point."""
    for t, number, x, y in taxiing(seconds, start):
        yield cat010(t, x - at[0], y - at[1], number)
        yield cat010(t, 100 * number, -900, 50 + number)


def with_parity(head):
    value = int.from_bytes(head, "big") << 24
    for bit in range(111, 23, -1):
        if value >> bit & 1:
            value ^= 0x1FFF409 << (bit - 24)
    return (head + value.to_bytes(3, "big")).hex()


def squitter(x, y, odd, surface=False, first=0x8D, address=0xABCDEF):
    latitude, longitude = map(float, FRAME.to_degrees(x, y))
    span = 90 if surface else 360
    zones = floor(2 * pi / acos(1 - (1 - cos(pi / 30)) / cos(radians(latitude)) ** 2))
    north = round(latitude / (span / (60 - odd)) % 1 * 2**17) % 2**17
    east = round(longitude / (span / (zones - odd)) % 1 * 2**17) % 2**17
    message = (7 << 51 if surface else 11 << 51 | 0x0B8 << 36) | odd << 34 | north << 17 | east
    return with_parity(bytes([first]) + address.to_bytes(3, "big") + message.to_bytes(7, "big"))


def beast(frame, ticks=0):
    body = ticks.to_bytes(6, "big") + b"\x1a" + bytes.fromhex(frame)
    return b"\x1a3" + body.replace(b"\x1a", b"\x1a\x1a")


def sbs(x, y, clock="10:00:00.000", kind=3, ground="0"):
    latitude, longitude = FRAME.to_degrees(x, y)
    return (
        f"MSG,{kind},1,1,ABCDEF,1,2024/01/02,{clock},2024/01/02,{clock},,1000,,,"
        f"{latitude:.6f},{longitude:.6f},,,0,,0,{ground}\r\n"
    ).encode()
