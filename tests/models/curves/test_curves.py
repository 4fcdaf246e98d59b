import numpy as np
import pytest
import shapely

from benchmarks.curves import joins, lines
from models.curves.fitting import OUTLIER, fit_curves
from models.curves.joining import Prices, join_fragments
from models.curves.routes import learn_routes


@pytest.mark.parametrize("noise", ["gaussian", "laplace"])
@pytest.mark.parametrize("seed", range(5))
def test_the_papers_two_lines_are_found_without_the_count(seed, noise):
    assert lines.is_recovered(lines.ours(*lines.papers_points(seed), noise=noise))


def test_agrees_with_plain_em_on_more_points_than_are_searched():
    points = lines.papers_points(1, 20_000)
    found, plain = (
        sorted(map(list, fit(*points)), key=lambda line: line[1])
        for fit in (lines.ours, lines.plain_em)
    )
    assert np.allclose(found, plain, rtol=0.02, atol=1.5)


def test_laplace_noise_beats_gaussian_under_heavy_tails():
    sets = [lines.papers_points(seed, freedom=1) for seed in range(8)]
    laplace, gaussian = (
        [lines.error(lines.ours(*s, 2, n)) for s in sets] for n in ("laplace", "gaussian")
    )
    assert np.mean(laplace) < np.mean(gaussian)


@pytest.mark.parametrize(("count", "degree"), [(1, 1), (6, 1), (3, 2), (3, 3)])
def test_counts_curves_among_outliers(count, degree):
    rng = np.random.default_rng(count * degree)
    x, truth = rng.uniform(-1, 1, 1000), rng.normal(0, 30, (count, degree + 1))
    y = (truth[np.arange(1000) % count] * np.vander(x, degree + 1, True)).sum(1)
    y = np.concatenate([rng.uniform(-100, 100, 200), rng.normal(y[200:], 1)])
    found = fit_curves(x, y, degree=degree)
    rows = np.array(sorted(curve.coefficients()[0] for curve in found.curves))
    assert rows == pytest.approx(np.array(sorted(truth.tolist())), abs=1.5)
    assert [curve.scale for curve in found.curves] == pytest.approx([1] * count, abs=0.25)
    assert (found.labels == OUTLIER).mean() == pytest.approx(0.18, abs=0.04)


def test_exact_rounded_and_scant_points():
    x, rng = np.arange(20.0), np.random.default_rng(0)
    assert lines.ours(x, 2 * x + 1) == [pytest.approx([1, 2])]
    assert lines.ours(x[:2], x[:2]) == [pytest.approx([0, 1], abs=1e-9)]
    assert lines.ours(x, 0 * x) == [[0, 0]]
    x = rng.uniform(0, 10, 1000)
    assert len(lines.ours(x, np.round(rng.normal(0.3 * x, 2)))) == 1


def crossing_fragments():
    """Two targets that cross while unseen, and a third that appears nearby on its own way."""
    t, rng = np.arange(40.0), np.random.default_rng(0)
    east, north = np.column_stack([t, 8 * t - 160, 0 * t]), np.column_stack([t, 0 * t, 8 * t - 160])
    pieces = [east[:16], north[:16], north[24:], east[24:], (east * (1, -1, 1) + (0, 0, 60))[24:]]
    ids = np.repeat(np.arange(1, 6), [len(piece) for piece in pieces])
    return ids, rng.normal(np.concatenate(pieces), (0, 1.5, 1.5))


def test_fragments_are_joined_across_a_crossing():
    assert join_fragments(*crossing_fragments(), {}) == {4: 1, 3: 2}


def test_two_addresses_are_never_joined():
    assert join_fragments(*crossing_fragments(), {1: 0xA, 4: 0xB, 2: 0xC}) == {3: 2}


def test_joins_on_real_radar_tracks(shared_data):
    trial = joins.Trial(joins.radar_tracks(shared_data, joins.DAY, 0), 7)
    counts = trial.counts(Prices(), only_moving=False)
    assert counts["mended"] > max(19 * counts["wrong"], 0.75 * counts["cuts"])


def test_a_circuit_is_one_lap_however_often_it_is_driven():
    t = np.arange(3000.0)
    trips = [np.column_stack([t, r * np.cos(t / 20), r * np.sin(t / 20)]) for r in (150, 153)]
    [route] = learn_routes(trips, fewest=2)
    assert shapely.LineString(route.path).length == pytest.approx(2 * np.pi * 151, rel=0.05)


def test_routes_are_what_several_trips_share():
    rng, t = np.random.default_rng(0), np.arange(100.0)
    bend = shapely.LineString([(0, 0), (300, 0), (380, 30), (600, 300)])
    path = shapely.get_coordinates(shapely.line_interpolate_point(bend, 7 * t))
    trips = [
        np.column_stack([t, rng.normal(path[::way], 2) + rng.normal(0, 2, 2)])
        for way in (1, -1) * 4
    ]
    trips.append(np.column_stack([t, 0 * t + 150, 7 * t - 300]))
    [route] = learn_routes(trips, fewest=2)
    assert route.trips == 8
    assert shapely.LineString(route.path).length > 0.9 * bend.length
    assert shapely.distance(bend, shapely.points(route.path)).mean() < 1.5
    assert len(learn_routes(trips, fewest=1)) == 2
