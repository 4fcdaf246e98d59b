import pytest

from tests.edge.support import CLEAR, PARKED, Watch


@pytest.fixture
def parked(detector):
    watch = Watch(detector, PARKED)
    assert CLEAR not in watch.run(3) and watch.status.levels == (1, 0)
    return watch


@pytest.fixture
def empty(detector):
    watch = Watch(detector)
    assert watch.run(1) == [CLEAR]
    return watch
