"""What both categories share: presence bits, the time of day, and data blocks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from firmware_io.feeds.asterix_fields import SECOND

# Fits an Ethernet frame, also in a tunnel.
LARGEST_DATAGRAM = 1400
HEADER_SIZE = 3
DAY = 86400


def compound(order: Sequence[str], parts: Mapping[str, bytes]) -> bytes:
    """A record or a compound item: presence bits for `order`, then the parts that are not empty."""
    places = sorted(order.index(name) for name, part in parts.items() if part)
    presence = bytearray([1] * (places[-1] // 7) + [0])
    for place in places:
        presence[place // 7] |= 0x80 >> place % 7
    return bytes(presence) + b"".join(parts[order[place]] for place in places)


def time_of_day(utc: float) -> bytes:
    """Since midnight, in 128ths of a second."""
    return int(utc % DAY / SECOND).to_bytes(3, "big")


def datagrams(category: int, records: Iterable[bytes]) -> Iterator[bytes]:
    """Records in as few datagrams as hold them, one data block each."""
    bodies = [b""]
    for record in records:
        if HEADER_SIZE + len(bodies[-1]) + len(record) > LARGEST_DATAGRAM:
            bodies.append(b"")
        bodies[-1] += record
    for body in filter(None, bodies):
        yield bytes([category]) + (HEADER_SIZE + len(body)).to_bytes(2, "big") + body
