import cv2
import numpy as np
import shapely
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


WIDE = {"distortion": (-0.3, 0.1, -0.015), "centre": (0.02, -0.01)}


@given(st.floats(0, 640), st.floats(0, 360))
def test_distortion_is_opencvs_and_can_be_undone(u, v):
    lens = camera(**WIDE, tilt=70, field_of_view=80)
    point = np.append(lens.locate([u, v]), 0)
    matrix = np.diag([lens.focal_length, lens.focal_length, 1])
    matrix[:2, 2] = lens.principal_point
    terms = np.array([-0.3, 0.1, 0, 0, -0.015])
    theirs = cv2.projectPoints(lens.view([point]), np.zeros(3), np.zeros(3), matrix, terms)[0]
    assert np.allclose([lens.project(point), theirs.ravel()], [u, v], atol=0.01)


def test_what_lies_beside_a_wide_lens_never_folds_into_its_picture():
    beside = [(20, y, 0) for y in np.linspace(50, 500)]
    assert (camera(**WIDE).project(beside)[:, 0] < 0).all()


def test_an_areas_edges_bend_with_the_lens():
    lens = camera(**WIDE)
    outline = shapely.Polygon(lens.project_area([[15, -300], [15, 300], [40, 300], [40, -300]]))
    on_edge = lens.project([(15, y, 0) for y in range(12, 29)])
    assert outline.is_valid and outline.exterior.distance(shapely.points(on_edge)).max() < 0.3
