import pytest

from calibration.mat.artwork import mat_pdf
from calibration.mat.layout import Mat
from sandbox.layouts import tabletop_site
from sandbox.tabletop.filming import printed_pages


@pytest.fixture(scope="session")
def mat():
    return Mat(tabletop_site(), 2000)


@pytest.fixture(scope="session")
def pages(mat):
    return printed_pages(mat_pdf(mat, "a4"))
