import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from airfield.pose import Pose
from calibration.camera import PinholeCamera


def camera(**changes):
    pose = {"position": (10, 20), "height": 10, "heading": 90, "tilt": 45, "field_of_view": 90}
    return PinholeCamera(Pose(**pose | changes), 640, 360)


def test_known_points():
    assert np.allclose(camera().locate([320, 180]), [20, 20])
    assert np.allclose(camera().locate([640, 180]), [20, 20 - 10 * 2**0.5])
    assert np.isnan(camera(tilt=0).locate([320, 100])).all()


@given(
    st.floats(0, 360), st.floats(50, 90), st.floats(-20, 20), st.floats(0, 640), st.floats(0, 360)
)
def test_locating_undoes_projecting(heading, tilt, roll, u, v):
    lens = camera(heading=heading, tilt=tilt, roll=roll)
    assert np.allclose(lens.project([*lens.locate([u, v]), 0]), [u, v], atol=1e-6)


def test_an_area_that_reaches_behind_the_lens_is_cut_off():
    outline = camera().project_area([[-100, 15], [20, 15], [20, 25], [-100, 25]])
    assert np.isfinite(outline).all() and np.isclose(outline[:, 1].min(), 180)
