import numpy as np
import pyproj
import pytest
from hypothesis import given
from hypothesis import strategies as st

from airfield.geodesy import LocalFrame
from airfield.layout import Reference

METRES = st.floats(-100_000, 100_000)


@given(st.floats(-80, 80), st.floats(-180, 180), METRES, METRES)
def test_agrees_with_the_projection_and_inverts(latitude, longitude, x, y):
    frame = LocalFrame(Reference(latitude=latitude, longitude=longitude))
    north, east = frame.to_degrees(x, y)
    projection = pyproj.Proj(proj="aeqd", lat_0=latitude, lon_0=longitude, ellps="WGS84")
    assert projection(east, north) == pytest.approx((x, y), abs=0.01)
    assert frame.to_metres(north, east) == pytest.approx((x, y), abs=0.01)


def test_arrays_keep_their_shape_and_their_gaps():
    frame = LocalFrame(Reference(latitude=41, longitude=2))
    x, _ = frame.to_metres([[41, np.nan, 99]], [[2, 2, 2]])
    assert np.isnan(x).tolist() == [[False, True, True]]
    assert frame.to_degrees([], [])[0].shape == (0,)
