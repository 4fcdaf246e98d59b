from functools import cache

import numpy as np
import polars as pl
import pytest
import shapely

from airfield.geodesy import LocalFrame
from airfield.importing.sources import import_site
from airfield.protection import hold_lines_of, protected_area

MLAT_SCATTER = 6.5
RUNWAYS = {
    "LEBL": "02/20 06L/24R 06R/24L",
    "LFBO": "14H/32H 14L/32R 14R/32L",
    "LFPG": "08H/26H 08L/26R 08R/26L 09L/27R 09R/27L",
    "LFPO": "02/20 06/24 07/25",
    "LSZH": "01H/19H 10/28 14/32 16/34",
    "RJTT": "04/22 05/23 16L/34R 16R/34L",
}


@pytest.fixture(scope="module")
def airport(shared_data):
    folder = shared_data / "surveillance" / "airports"
    return cache(
        lambda icao: (
            import_site(icao, sorted(folder.glob(f"{icao}_*")), folder / "runways.csv")[0].site
        )
    )


@pytest.mark.parametrize("icao", RUNWAYS)
def test_each_runway_is_there_once(airport, icao):
    assert sorted(runway.name for runway in airport(icao).runways) == RUNWAYS[icao].split()


@pytest.mark.parametrize("low_visibility", [False, True])
@pytest.mark.parametrize("icao", list(RUNWAYS)[:5])
def test_waiting_at_a_line_is_outside_and_past_it_is_inside(airport, icao, low_visibility):
    site, checked = airport(icao), 0
    for runway in site.runways:
        area = protected_area(site, runway, low_visibility)
        assert area.is_valid
        for line in hold_lines_of(site, runway, low_visibility):
            for route in map(shapely.LineString, line.routes):
                start, ahead = shapely.get_coordinates(
                    shapely.line_interpolate_point(route, [0, 8])
                )
                assert not shapely.contains_xy(area, *(3 * start - 2 * ahead)), line
                past = shapely.line_interpolate_point(route, np.arange(8, route.length, 4))
                assert shapely.covers(area, past).all(), line
                checked += 1
    assert checked


def test_barcelona_is_measured_from_its_reference_point(airport):
    x, y = LocalFrame(airport("LEBL").reference).to_metres(41.29706278, 2.07844722)
    assert np.hypot(x, y) < 3
    assert airport("LEBL").runway("06L").displaced[0] == pytest.approx(427, abs=5)


@pytest.mark.parametrize("day", ["lebl_2016-05-10", "lebl_2020-10-02"])
def test_barcelonas_aircraft_stand_outside_or_on_the_runway(airport, shared_data, day):
    """Whatever has not moved 5 m in half a minute is waiting or lined up. F.. are vehicles."""
    site = airport("LEBL")
    moved = [pl.col(axis).diff(30).over("icao24").abs() < 5 for axis in ("x_m", "y_m")]
    standing = (
        pl.read_parquet(shared_data / "surveillance" / day / "mlat.parquet")
        .filter(pl.col("callsign").str.contains("^[A-Z]{3}"), on_ground=1, reference_tx=0)
        .sort("t")
        .filter(*moved)
    )
    points = shapely.points(*LocalFrame(site.reference).to_metres(standing["lat"], standing["lon"]))
    beside_an_area = 0
    for runway in site.runways:
        area = protected_area(site, runway)
        verge = area.buffer(-MLAT_SCATTER) - shapely.LineString(runway.ends).buffer(runway.width)
        assert not shapely.contains(verge, points).any()
        beside_an_area += (
            shapely.dwithin(area, points, 100) & ~shapely.contains(area, points)
        ).sum()
    assert beside_an_area
