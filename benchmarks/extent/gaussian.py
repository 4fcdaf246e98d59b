"""GM-PHD components: a coordinated-turn Kalman filter, and a random matrix for the ellipse.

The update is Feldmann's, which allows for sensor noise, and the ellipse turns with the target.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import multigammaln

from models.extent.groups import places_of

TYPICAL_EXTENT = 12.0**2 * np.eye(2)


class Component(NamedTuple):
    mean: np.ndarray  # x, y, vx, vy, turn rate
    covariance: np.ndarray
    extent: np.ndarray  # its eigenvalues are the squared half-axes
    certainty: float  # in points


def _root(matrix):
    root_det = np.sqrt(np.linalg.det(matrix))
    return (matrix + root_det * np.eye(2)) / np.sqrt(matrix.trace() + 2 * root_det)


def _moments(points):
    places = places_of(points)
    centre = places.mean(0)
    xx, xy, yy = (points[name].mean() for name in ("xx", "xy", "yy"))
    return centre, (places - centre).T @ (places - centre), np.array([[xx, xy], [xy, yy]])


def _scatter_likelihood(scatter, count, spread, certainty):
    """With the spread integrated out under its inverse Wishart."""
    before, after = certainty + 3, certainty + 2 + count
    return (
        multigammaln(after / 2, 2)
        - multigammaln(before / 2, 2)
        + before / 2 * np.log(np.linalg.det(certainty * spread))
        - after / 2 * np.log(np.linalg.det(certainty * spread + scatter))
        - (count - 1) * np.log(np.pi)
        - np.log(count)
    )


class GaussianModel:
    def __init__(self, speed_noise, turn_noise, memory, first_speed, first_certainty):
        self.speed_noise, self.turn_noise, self.memory = speed_noise, turn_noise, memory
        self.first_speed, self.first_certainty = first_speed, first_certainty

    def predict(self, component):
        mean, covariance, extent, certainty = component
        cos, sin = np.cos(mean[4]), np.sin(mean[4])
        turn = np.array([[cos, -sin], [sin, cos]])
        velocity = turn @ mean[2:4]
        motion = np.diag([1, 1, 1, 1, np.exp(-1 / 8)])
        motion[:2, 2:4], motion[2:4, 2:4] = (np.eye(2) + turn) / 2, turn
        mean = motion @ mean
        motion[:4, 4] = np.outer([0.5, 1], velocity[::-1] * (-1, 1)).ravel()
        push = (np.outer(velocity, velocity) + np.eye(2)) / (velocity @ velocity + 1)
        covariance = motion @ (covariance + np.diag([0, 0, 0, 0, self.turn_noise**2])) @ motion.T
        covariance[:4, :4] += np.kron([[0.25, 0.5], [0.5, 1]], self.speed_noise**2 * push)
        certainty = 2 + np.exp(-1 / self.memory) * (certainty - 2)
        return Component(mean, covariance, turn @ extent @ turn.T, certainty)

    def correct(self, component, points):
        (mean, covariance, extent, certainty), count = component, len(points)
        centre, scatter, noise = _moments(points)
        spread, miss = extent / 4 + noise, centre - mean[:2]
        doubt = covariance[:2, :2] + spread / count
        inverse = np.linalg.inv(doubt)
        likelihood = _scatter_likelihood(scatter, count, spread, certainty)
        likelihood -= (miss @ inverse @ miss + np.log(np.linalg.det(2 * np.pi * doubt))) / 2

        def make():
            gain = covariance[:, :2] @ inverse
            moved = _root(extent) @ _root(inverse) @ miss
            scale = _root(extent) @ np.linalg.inv(_root(spread))
            summed = certainty * extent + np.outer(moved, moved) + scale @ scatter @ scale.T
            return Component(
                mean + gain @ miss,
                covariance - gain @ doubt @ gain.T,
                summed / (certainty + count),
                certainty + count,
            )

        return likelihood, make

    def bear(self, points):
        (centre, scatter, noise), count = _moments(points), len(points)
        prior = self.first_certainty

        def make():
            spread = (scatter + prior * TYPICAL_EXTENT / 4) / (count - 1 + prior)
            values, axes = np.linalg.eigh(4 * (spread - noise))
            covariance = np.diag([0, 0, self.first_speed**2, self.first_speed**2, 0.04**2])
            covariance[:2, :2] = spread / count
            extent = axes * np.maximum(values, 1) @ axes.T
            return Component(np.pad(centre, (0, 3)), covariance, extent, count + prior)

        return _scatter_likelihood(scatter, count, TYPICAL_EXTENT / 4 + noise, prior), make

    def merge(self, shares, components):
        means, covariances, extents, certainties = map(np.array, zip(*components, strict=True))
        offsets = means - shares @ means
        covariance = np.tensordot(shares, covariances, 1) + offsets.T * shares @ offsets
        extent = np.tensordot(shares, extents, 1)
        return Component(shares @ means, covariance, extent, shares @ certainties)

    def centre(self, component):
        return component.mean[:2]

    def spread(self, component):
        """The mean and covariance of its next point."""
        return component.mean[:2], component.extent / 4 + component.covariance[:2, :2] + np.eye(2)

    def describe(self, component):
        values, axes = np.linalg.eigh(component.extent)
        return (*component.mean[:2], np.arctan2(axes[1, 1], axes[0, 1]), *2 * np.sqrt(values[::-1]))
