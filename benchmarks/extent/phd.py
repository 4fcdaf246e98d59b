"""The extended-target PHD recursion (Mahler; Granström, Lundquist and Orguner).

The intensity is a list of weighted components, Gaussian or made of particles. Partitions come from
distance thresholds, from cutting crowded cells, and from the predicted targets.
"""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import logsumexp

from benchmarks.extent.scenes import CLUTTER, FIELD, POINTS
from models.extent.groups import places_of, split_groups

GAPS = (5.0, 8.0, 12.0, 18.0)
FEWEST = 5  # the points of a smaller cell are each a cell of their own, and so clutter
SURVIVAL = 0.99
PRUNED = 1e-3


def _cells(labels):
    counts = np.bincount(labels)
    return frozenset(tuple(np.flatnonzero(labels == n)) for n in np.flatnonzero(counts >= FEWEST))


def _squared_distances(places, centre, spread):
    offsets = places - centre
    return ((offsets @ np.linalg.inv(spread)) * offsets).sum(1)


class Phd:
    """`model` makes, predicts, corrects, merges and describes the components."""

    def __init__(self, model, detection, birth, shown, merging, gate):
        self.model, self.detection, self.birth = model, detection, birth
        self.shown, self.merging, self.gate = shown, merging, gate
        self.components = []

    def partitions(self, places):
        tree = linkage(places, "single")
        linked = [fcluster(tree, gap, "distance") for gap in GAPS]
        found = linked + [split_groups(places, labels, POINTS) for labels in linked]
        likely = [self.model.spread(c) for weight, c in self.components if weight > 0.02]
        if likely:
            centres, spreads = (list(part) for part in zip(*likely, strict=True))
            # The prediction's partition, and then those of EM from it.
            for _ in range(3):
                pairs = zip(centres, spreads, strict=True)
                squares = np.array([_squared_distances(places, *pair) for pair in pairs])
                nearest = (squares + np.linalg.slogdet(spreads)[1][:, None]).argmin(0)
                is_gated = squares[nearest, np.arange(len(places))] < self.gate
                found.append(np.where(is_gated, nearest, len(likely) + linked[2]))
                for n in range(len(likely)):
                    if (found[-1] == n).sum() >= FEWEST:
                        centres[n] = places[found[-1] == n].mean(0)
        return list(dict.fromkeys(map(_cells, found)))

    def explanations(self, points):
        """The log weight of each way that one target gave a cell, and how to get its component."""
        centre = places_of(points).mean(0)
        common = np.log(self.detection) - POINTS + len(points) * np.log(POINTS / CLUTTER)
        ways = [(np.log(self.birth / FIELD**2), self.model.bear(points))] + [
            (np.log(weight), self.model.correct(component, points))
            for weight, component in self.components
            if np.hypot(*(self.model.centre(component) - centre)) < 35
        ]
        return [(common + prior + likelihood, make) for prior, (likelihood, make) in ways]

    def __call__(self, points, _t):
        self.components = [(SURVIVAL * w, self.model.predict(c)) for w, c in self.components]
        partitions = self.partitions(places_of(points))
        cells = sorted(set().union(*partitions))
        ways = {cell: self.explanations(points[list(cell)]) for cell in cells}
        totals = {cell: np.logaddexp.reduce([log for log, _ in ways[cell]]) for cell in cells}
        logs = np.array([sum(totals[cell] for cell in partition) for partition in partitions])
        shares = np.exp(logs - logsumexp(logs))
        updated = [((1 - self.detection) * w, c) for w, c in self.components]
        for cell in cells:
            share = shares[[cell in partition for partition in partitions]].sum()
            weighed = [(share * np.exp(log - totals[cell]), make) for log, make in ways[cell]]
            updated += [(weight, make()) for weight, make in weighed if weight > PRUNED]
        self.components = list(self.merged([pair for pair in updated if pair[0] > PRUNED]))
        return [self.model.describe(c) for weight, c in self.components if weight > self.shown]

    def merged(self, components):
        left = sorted(components, key=lambda pair: -pair[0])
        while left:
            centres = np.array([self.model.centre(component) for _, component in left])
            is_near = _squared_distances(centres, *self.model.spread(left[0][1])) < self.merging
            weights, near = zip(*(left[n] for n in np.flatnonzero(is_near)), strict=True)
            left = [left[n] for n in np.flatnonzero(~is_near)]
            yield sum(weights), self.model.merge(np.divide(weights, sum(weights)), near)
