import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from models.association.auction import NONE, STEP, auction
from models.association.index import END, cell_key, cells_covered, following, insert_disc, new_index


@pytest.mark.parametrize("seed", range(20))
def test_the_auction_matches_scipy(seed):
    random = np.random.default_rng(seed)
    bidders, items = random.integers(4, 30, 2)
    candidates = np.array([random.choice(items, 4, replace=False) for _ in range(bidders)])
    gains, dense = random.uniform(0, 20, candidates.shape), np.zeros((bidders, items))
    np.put_along_axis(dense, candidates, gains, axis=1)
    won = auction(candidates, gains, items)
    (winners,) = np.nonzero(won != NONE)
    assert len(set(won[winners])) == len(winners)
    best = dense[linear_sum_assignment(dense, maximize=True)].sum()
    assert dense[winners, won[winners]].sum() >= best - STEP * bidders


def test_the_grid_finds_every_disc_that_covers_a_point_and_few_others():
    random = np.random.default_rng(0)
    centres, radii = random.uniform(-3000, 3000, (200, 2)), random.uniform(10, 400, 200)
    grid = new_index(sum(map(cells_covered, radii)))
    for item, (centre, radius) in enumerate(zip(centres, radii, strict=True)):
        insert_disc(grid, *centre, radius, item)
    for point in random.uniform(-3000, 3000, (200, 2)):
        found, row = set(), END
        while (row := following(grid, cell_key(*point), row)) != END:
            found.add(grid[row, 1])
        assert set(np.flatnonzero(np.hypot(*(centres - point).T) <= radii)) <= found
        assert len(found) < 12
