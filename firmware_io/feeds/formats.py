"""Recognises a feed's format by its content."""

from collections.abc import Sequence

from airfield.feed_settings import Feed
from airfield.layout import Reference
from firmware_io.feeds.asterix import AsterixDecoder, is_asterix
from firmware_io.feeds.mode_s import AvrDecoder, BeastDecoder
from firmware_io.feeds.mode_s_frames import is_avr, is_beast
from firmware_io.feeds.readsb import ReadsbDecoder, is_readsb
from firmware_io.feeds.reports import Decoder
from firmware_io.feeds.sbs import SbsDecoder, is_sbs

SAMPLE_BYTES = 65_536


def recognise(data: bytes, reference: Reference, feeds: Sequence[Feed]) -> Decoder | None:
    """A decoder for the stream that starts with `data`, if it is of a known format."""
    sample = data[:SAMPLE_BYTES]
    if is_readsb(sample):
        return ReadsbDecoder()
    if is_sbs(sample):
        return SbsDecoder()
    if is_beast(sample):
        return BeastDecoder(reference)
    if is_asterix(data):
        return AsterixDecoder(feeds)
    return AvrDecoder(reference) if is_avr(sample) else None
