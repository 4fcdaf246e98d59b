"""Groups of points that may each be a new target."""

import warnings

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from models.jit import Floats, Integers, Records

_NEIGHBOURS = 16


def places_of(points: Records) -> Floats:
    """The x and y of points or targets, as (n, 2)."""
    return np.column_stack([points["x"], points["y"]])


def linked_groups(places: Floats, gap: float) -> Integers:
    """A label for each place, shared by those that steps shorter than `gap` join."""
    _, nearest = KDTree(places).query(places, _NEIGHBOURS, distance_upper_bound=gap)
    first, column = np.nonzero(nearest < len(places))
    links = coo_array((np.ones(len(first)), (first, nearest[first, column])), (len(places),) * 2)
    return np.asarray(connected_components(links, directed=False)[1], np.int64)


def split_groups(places: Floats, labels: Integers, typical: float) -> Integers:
    """Cut each group that has the points of several targets into that many, by k-means."""
    labels, shares = labels.copy(), np.bincount(labels) / typical
    for label in np.flatnonzero(shares > 1.5).tolist():
        members = np.flatnonzero(labels == label)
        own = places[members] - places[members].mean(0)
        along = own @ np.linalg.eigh(own.T @ own)[1][:, -1]
        parts = np.array_split(own[along.argsort()], round(shares[label]))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # an empty cluster is merely no target
            pieces = kmeans2(own, np.array([part.mean(0) for part in parts]), minit="matrix")[1]
        labels[members] = np.where(pieces, labels.max() + pieces, label)
    return labels
