"""Frames: `$session,sequence,TYPE,field,...*CRC` and a line end."""

import binascii
import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

LONGEST_FRAME = 4096
_READABLE = " /:;=()'+@"
_FRAME = re.compile(rb"\$([^$*\r\n]*)\*([0-9A-Fa-f]{4})")
_BODY = re.compile(r"(\w{1,16}),(\d{1,9}),(\w+)((?:,.*)?)", re.ASCII)


@dataclass(frozen=True)
class Frame:
    """`session` changes when the sender restarts. Sequence 0 asks for no acknowledgement."""

    session: str
    sequence: int
    words: tuple[str, ...]

    def encode(self) -> bytes:
        """The bytes on the wire."""
        fields = (quote(word, _READABLE) for word in self.words)
        body = ",".join([self.session, str(self.sequence), *fields]).encode()
        return b"$%s*%04X\r\n" % (body, _checksum(body))


def _checksum(body: bytes) -> int:
    """CRC-16/CCITT-FALSE."""
    return binascii.crc_hqx(body, 0xFFFF)


class FrameReader:
    """Finds frames in a byte stream. Every `$` starts afresh, so damage costs one frame only."""

    def __init__(self) -> None:
        self.damaged = 0
        self._partial = b""

    def feed(self, data: bytes) -> list[Frame]:
        """Take some bytes, and return the frames that they complete."""
        buffer, frames, end = self._partial + data, [], 0
        for match in _FRAME.finditer(buffer):
            end = match.end()
            body = _BODY.fullmatch(match[1].decode("ascii", "replace"))
            if body and len(match[0]) <= LONGEST_FRAME and _checksum(match[1]) == int(match[2], 16):
                fields = map(unquote, body[4].split(",")[1:])
                frames.append(Frame(body[1], int(body[2]), (body[3].upper(), *fields)))
            else:
                self.damaged += 1
        start = buffer.rfind(b"$", max(end, len(buffer) - LONGEST_FRAME))
        self._partial = buffer[start:] if start >= 0 else b""
        return frames
