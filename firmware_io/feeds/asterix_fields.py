"""What the items of CAT010, 020, 021 and 062 mean, read for all records at once."""

import numpy as np
from numpy.typing import NDArray

from airfield.surveillance import UNKNOWN, Category, Sensor
from airfield.units import FOOT, NAUTICAL_MILE
from firmware_io.feeds.asterix_layouts import Layout
from firmware_io.feeds.asterix_walk import Bytes
from firmware_io.feeds.reports import Floats, Integers, Mask, Reports, blank_reports, east_north

SECOND = 1 / 128
QUARTER_LEVEL = 25 * FOOT
SPEED = NAUTICAL_MILE / 2**14
ANGLE = 360 / 2**16

_ALPHABET = np.frombuffer(b" ABCDEFGHIJKLMNOPQRSTUVWXYZ????? ???????????????0123456789??????", "u1")
_CAT010_SENSORS = np.array(
    [Sensor.MLAT, Sensor.MLAT, Sensor.ADSB, Sensor.SMR, Sensor.SMR, Sensor.MLAT] + [Sensor.SMR] * 2
)
_CAT010_TARGETS = np.array(
    [Category.UNKNOWN, Category.AIRCRAFT, Category.VEHICLE, Category.HELICOPTER]
)
_EMITTERS = np.full(256, Category.UNKNOWN)
_EMITTERS[[1, 2, 3, 4, 5, 6, 11, 12, 13, 14, 15, 16]] = Category.AIRCRAFT
_EMITTERS[10], _EMITTERS[20:22] = Category.HELICOPTER, Category.VEHICLE
_EMITTERS[22:25] = Category.FIXED
_GROUND_BY_FLIGHT_STATUS = np.array([0, 1, 0, 1] + [UNKNOWN] * 4)
_SURFACE_VEHICLE_ADDRESS = 2
_EDGE_OF_GRID = 32767  # anything farther is reported as being here


class Items:
    """The items of some records of one layout."""

    def __init__(self, data: Bytes, offsets: Integers, layout: Layout) -> None:
        self._data, self._layout = data, layout
        self._offsets = np.ascontiguousarray(offsets.T)
        self.count = len(offsets)

    def has(self, item: str) -> Mask:
        """Which records hold an item."""
        return np.asarray(self._offsets[self._layout.slots[item]] >= 0)

    def whole(self, item: str, size: int = 1, skip: int = 0, absent: int = 0) -> Integers:
        """An unsigned number of `size` bytes, `skip` bytes into an item."""
        starts = self._offsets[self._layout.slots[item]]
        value = np.zeros(self.count, np.int64)
        for place in range(skip, skip + size) if (starts >= 0).any() else ():
            value = value << 8 | self._data.take(starts + place, mode="clip")
        return np.where(starts >= 0, value, absent)

    def extension(self, item: str, part: int) -> Integers:
        """A later byte of an extended item; 0 where the item stops short."""
        reached: Mask = np.all([self.whole(item, 1, before) & 1 for before in range(part)], axis=0)
        return self.whole(item, 1, part) * reached

    def measure(self, item: str, bits: int, unit: float, skip: int = 0) -> Floats:
        """An unsigned quantity in the low `bits` bits of whole bytes; NaN where absent."""
        value = self.whole(item, (bits + 7) // 8, skip) & (1 << bits) - 1
        return np.where(self.has(item), value * unit, np.nan)

    def signed(self, item: str, bits: int, unit: float, skip: int = 0) -> Floats:
        """Likewise, in two's complement."""
        value = self.measure(item, bits, 1, skip)
        return np.where(value >= 2 ** (bits - 1), value - 2**bits, value) * unit

    def pair(self, item: str, size: int, unit: float) -> Floats:
        """(2, records): two signed quantities of `size` bytes each."""
        return np.array([self.signed(item, 8 * size, unit, skip) for skip in (0, size)])

    def polar(self, item: str, unit: float, bits: int = 16) -> Floats:
        """(2, records): east and north from a length and a bearing."""
        return np.array(
            east_north(self.measure(item, bits, unit), self.measure(item, 16, ANGLE, 2))
        )

    def flight_level(self, item: str) -> Floats:
        """Metres, unless marked as not validated or garbled."""
        return np.where(self.whole(item) >> 6, np.nan, self.signed(item, 14, QUARTER_LEVEL))

    def callsign(self, item: str, skip: int = 0) -> NDArray[np.bytes_]:
        """Eight characters of six bits."""
        codes, which = np.unique(self.whole(item, 6, skip), return_inverse=True)
        letters = _ALPHABET[codes[:, None] >> np.arange(42, -1, -6) & 63]
        texts = np.char.strip(letters.view("S8")[:, 0])
        return np.where((letters == ord("?")).any(axis=1), b"", texts)[which]

    def track(self, item: str, bits: int = 12) -> Integers:
        """A track number."""
        return np.where(self.has(item), self.whole(item, 2) & (1 << bits) - 1, UNKNOWN)


def _first_known(best: Floats, *others: Floats) -> Floats:
    for other in others:
        best = np.where(np.isnan(best), other, best)
    return best


def _categorise(
    reports: Reports, stated: Integers | int, is_vehicle: Mask, is_fixed: Integers | bool
) -> None:
    unstated_vehicle = is_vehicle & (stated == Category.UNKNOWN)
    category = np.where(unstated_vehicle, Category.VEHICLE, stated)
    reports["category"] = np.where(is_fixed, Category.FIXED, category)


def cat010(items: Items) -> tuple[Reports, Mask]:
    """Surface radar or multilateration reports, and which of them are simulated."""
    reports = blank_reports(items.count)
    descriptor, more = items.whole("020"), items.extension("020", 1)
    reports["t"] = items.measure("140", 24, SECOND)
    reports["sensor"] = _CAT010_SENSORS[descriptor >> 5]
    reports["latitude"], reports["longitude"] = items.pair("041", 4, 180 / 2**31)
    metres = items.pair("042", 2, 1)
    metres[:, (abs(metres) >= _EDGE_OF_GRID).any(axis=0)] = np.nan
    reports["x"], reports["y"] = _first_known(metres, items.polar("040", 1))
    # Senders disagree on the unit of I010/202, and some fill I010/200's angle with noise.
    polar, cartesian = items.polar("200", SPEED), items.pair("202", 2, 0.25)
    with np.errstate(invalid="ignore", divide="ignore"):
        rescaled = cartesian * np.hypot(*polar) / np.hypot(*cartesian)
    reports["vx"], reports["vy"] = _first_known(_first_known(rescaled, polar), cartesian)
    reports["altitude"] = items.flight_level("090")
    reports["on_ground"] = np.where(reports["sensor"] == Sensor.SMR, UNKNOWN, descriptor >> 2 & 1)
    reports["address"] = items.whole("220", 3, absent=UNKNOWN)
    reports["callsign"], reports["local_track"] = items.callsign("245", 1), items.track("161")
    _categorise(reports, _CAT010_TARGETS[more >> 1 & 3], items.whole("300") > 0, more & 0x60)
    return reports, more & 0x80 > 0


def cat020(items: Items) -> tuple[Reports, Mask]:
    """Multilateration reports, and which of them are simulated."""
    reports = blank_reports(items.count)
    more = items.extension("020", 1)
    reports["t"], reports["sensor"] = items.measure("140", 24, SECOND), Sensor.MLAT
    reports["latitude"], reports["longitude"] = items.pair("041", 4, 180 / 2**25)
    reports["x"], reports["y"] = items.pair("042", 3, 0.5)
    reports["vx"], reports["vy"] = items.pair("202", 2, 0.25)
    reports["altitude"], reports["on_ground"] = items.flight_level("090"), more >> 4 & 1
    reports["address"] = items.whole("220", 3, absent=UNKNOWN)
    reports["callsign"], reports["local_track"] = items.callsign("245", 1), items.track("161")
    _categorise(reports, Category.UNKNOWN, items.whole("300") > 0, more & 0x82)
    return reports, more & 0x04 > 0


def cat021(items: Items, edition: str) -> tuple[Reports, Mask]:
    """ADS-B reports, and which of them are simulated."""
    reports = blank_reports(items.count)
    position = items.pair("130", *((4, 180 / 2**25) if edition == "0.26" else (3, 180 / 2**23)))
    if edition.startswith("0"):
        flags, address_type = items.whole("040"), items.whole("040", 1, 1) >> 5
        is_fixed = flags & 0x18
        reports["t"] = items.measure("030", 24, SECOND)
    else:
        flags, address_type = items.extension("040", 1), items.whole("040") >> 5
        is_fixed = flags & 0x10 | items.whole("040") & 0x02
        position = _first_known(items.pair("131", 4, 180 / 2**30), position)
        reports["t"] = _first_known(*(items.measure(i, 24, SECOND) for i in ("071", "073", "077")))
        reports["local_track"] = items.track("161")
    reports["latitude"], reports["longitude"] = position
    reports["vx"], reports["vy"] = items.polar("160", SPEED, bits=15)
    reports["altitude"], reports["on_ground"] = (
        items.signed("145", 16, QUARTER_LEVEL),
        flags >> 6 & 1,
    )
    reports["address"] = items.whole("080", 3, absent=UNKNOWN)
    reports["callsign"] = items.callsign("170")
    is_vehicle = address_type == _SURFACE_VEHICLE_ADDRESS
    _categorise(reports, _EMITTERS[items.whole("020")], is_vehicle, is_fixed)
    return reports, flags & 0x20 > 0


def cat062(items: Items) -> tuple[Reports, Mask]:
    """Another system's tracks, which count as multilateration, and which are simulated."""
    reports = blank_reports(items.count)
    reports["t"], reports["sensor"] = items.measure("070", 24, SECOND), Sensor.MLAT
    reports["latitude"], reports["longitude"] = items.pair("105", 4, 180 / 2**25)
    reports["x"], reports["y"] = items.pair("100", 3, 0.5)
    reports["vx"], reports["vy"] = items.pair("185", 2, 0.25)
    reports["altitude"] = items.signed("136", 16, QUARTER_LEVEL)
    by_status = _GROUND_BY_FLIGHT_STATUS[items.whole("380.10", absent=255) >> 2 & 7]
    reports["on_ground"] = np.where(items.extension("080", 5) & 0x10, 1, by_status)
    reports["address"] = items.whole("380.1", 3, absent=UNKNOWN)
    reports["callsign"] = np.where(
        items.has("380.2"), items.callsign("380.2"), items.callsign("245", 1)
    )
    reports["local_track"] = items.track("040", 16)
    _categorise(reports, _EMITTERS[items.whole("380.21")], items.whole("300") > 0, False)
    return reports, items.extension("080", 1) & 0x80 > 0
