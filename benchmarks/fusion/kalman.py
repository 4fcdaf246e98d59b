"""The classical baselines: a Kalman filter, its linear correction, and an EKF."""

import numpy as np
from filterpy.kalman import predict, update

from models.jit import Floats

_POSITION = np.eye(2, 5)


def _motion(state: Floats, dt: float, turns: bool) -> tuple[Floats, Floats]:
    """The next x, y, vx, vy, turn rate, and its Jacobian. Without `turns` the rate stays zero."""
    jacobian = np.eye(5)
    velocity, angle = complex(*state[2:4]), state[4] * dt
    for row, factor, slope in ((0, dt * np.exp(0.5j * angle), 0.5j), (2, np.exp(1j * angle), 1j)):
        jacobian[row : row + 2, 2:4] = [[factor.real, -factor.imag], [factor.imag, factor.real]]
        change = velocity * factor * slope * dt * turns
        jacobian[row : row + 2, 4] = change.real, change.imag
    jacobian[4, 4] = np.exp(-dt / 10.0)
    return np.append(jacobian[:4, :4] @ state[:4], jacobian[4, 4] * state[4]), jacobian


def kalman(reports: Floats, variances: Floats, turns: bool = False) -> Floats:
    """x, y, vx, vy after each of one object's t, x, y; constant velocity with q = 1 m2/s3.

    With `turns`, it is an extended Kalman filter over a coordinated turn.
    """
    state, covariance = np.r_[reports[0, 1:], 0, 0, 0], np.diag([1e4, 1e4, 900, 900, 0.01])
    states, noise = [], np.zeros((5, 5))
    steps = np.diff(reports[:, 0], prepend=reports[0, 0])
    for report, dt, variance in zip(reports, steps, variances, strict=True):
        noise[:4, :4] = np.kron([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]], np.eye(2))
        noise[4, 4] = 1e-3 * dt
        moved, jacobian = _motion(state, dt, turns)
        covariance = predict(state, covariance, jacobian, noise)[1]
        state, covariance = update(moved, covariance, report[1:], variance * np.eye(2), _POSITION)
        states.append(state[:4])
    return np.array(states)


def correction_terms(states: Floats) -> Floats:
    """(rows, 2, 5): metres east, north, along and across the heading, and seconds of lag."""
    velocity = states[:, 2:]
    along = velocity / np.maximum(np.hypot(*velocity.T), 1.0)[:, None]
    constant = np.broadcast_to(np.eye(2), (len(states), 2, 2))
    return np.dstack([constant, along, along[:, ::-1] * [-1, 1], velocity])
