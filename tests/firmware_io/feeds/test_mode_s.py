import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from airfield.errors import InputError
from airfield.geodesy import LocalFrame
from airfield.layout import Reference
from airfield.surveillance import UNKNOWN, Category
from firmware_io.feeds.mode_s import BeastDecoder
from firmware_io.feeds.reports import Piece
from tests.firmware_io.feeds.samples import AIRPORT, beast, cat010, squitter, with_parity

SURFACE_DF18 = "90343652300003eeda6de84f1ad2"
MADRID = Reference(latitude=40.48, longitude=-3.56)


def timed(frames):
    return "".join(f"{1700000000 + t},{frame}\n" for t, frame in enumerate(frames))


def test_a_surface_position_needs_the_airports_reference(read):
    [plot] = read(f"*{SURFACE_DF18};\n", MADRID).plots
    place = LocalFrame(MADRID).to_degrees(plot["x"], plot["y"])
    assert place == pytest.approx((40.47488, -3.57068), abs=1e-5)
    assert plot["on_ground"] == 1 and np.isnan(plot["vx"])
    assert len(read(f"*{SURFACE_DF18};\n", Reference(latitude=0, longitude=0)).plots) == 0
    with pytest.raises(InputError, match="needs a reference"):
        read(f"*{SURFACE_DF18};\n", None)


def test_a_jump_between_valid_messages_is_rejected(read):
    frames = ["8d4ca5415809670448d60d2fc835", "8d4ca541580953cf23c531144f9b"]
    [plot] = read(timed(frames), Reference(latitude=53.42, longitude=-6.27)).plots
    assert np.hypot(plot["x"], plot["y"]) < 8000


def test_the_ground_state_follows_the_newest_message(read):
    frames = [squitter(70 * i, 0, i % 2, surface=i < 4, first=0x90) for i in range(8)]
    plots = read(timed(frames)).plots
    assert plots["on_ground"].tolist() == [1] * 4 + [0] * 4
    assert plots["x"] == pytest.approx(70 * np.arange(8), abs=4)


def test_a_damaged_df18_is_not_believed(read):
    found = read(timed([SURFACE_DF18, SURFACE_DF18.replace("6de8", "6de9")]), MADRID)
    assert len(found.plots) == 1 and found.skipped[0] == {"damaged": 1}


@pytest.mark.parametrize(("north", "surface"), [(167_000, True), (668_000, False)])
def test_traffic_a_whole_zone_away_does_not_appear_here(read, north, surface):
    frames = [squitter(5 * i, north, i % 2, surface) for i in range(20)]
    assert len(read(timed(frames)).plots) == 0


def test_a_distant_aircraft_appears_once_a_pair_agrees(read):
    plots = read(timed([squitter(50_000 + 100 * i, 0, i % 2) for i in range(4)])).plots
    assert plots["x"] == pytest.approx([50_100, 50_200, 50_300], abs=5)


def test_a_vehicle_with_a_made_up_address_is_named_and_followed(read):
    name = with_parity(bytes.fromhex("91abcdef122cc371c32ce0"))
    [plot] = read(timed([name, squitter(0, 0, 0, surface=True, first=0x91)])).plots
    assert (plot["callsign"], plot["category"]) == (b"KLM1023", Category.VEHICLE)
    assert plot["address"] == UNKNOWN and plot["local_track"] != UNKNOWN


@pytest.mark.parametrize("form", ["beast", "avr", "untimed"])
def test_a_receivers_count_gives_the_times(read, form):
    frames = [(squitter(40 * i, 0, i % 2), 0x1A1A1A + 6_000_000 * i) for i in range(6)]
    data = {
        "beast": b"junk".join(beast(*frame) for frame in frames),
        "avr": "".join(f"@{ticks:012X}{frame.upper()};\r\n" for frame, ticks in frames),
        "untimed": "".join(f"*{frame};\n" for frame, _ in frames),
    }[form]
    assert read(data).plots["t"] == pytest.approx(np.arange(6) / 2)
    mixed = read({"modes": data, "mlat": cat010(5, 0, 0, address=1)})
    assert len(mixed.plots) == 1 and any("left out" in text for text in mixed.warnings)


def test_a_gps_receiver_gives_the_time_of_day(read):
    stamps = [(36000 + i // 2) << 30 | i % 2 * 500_000_000 for i in range(200)]
    data = b"".join(beast(squitter(9 * i, 0, i % 2), stamp) for i, stamp in enumerate(stamps))
    assert read(data).plots["t"] == pytest.approx(36000 + np.arange(200) / 2)


@given(st.lists(st.tuples(st.integers(0x88, 0x97), st.binary(min_size=7, max_size=7))), st.binary())
def test_no_frame_upsets_the_decoder(messages, junk):
    frames = [with_parity(bytes([first, 1, 2, 3]) + body) for first, body in messages]
    reports = BeastDecoder(AIRPORT).decode([Piece(b"".join(map(beast, frames)) + junk, 1e9)])
    assert len(reports) <= len(frames)
