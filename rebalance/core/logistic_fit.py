"""Logistic regression on one or two columns, as calibration needs it."""

import numpy as np

from rebalance.core.arrays import Floats


def probability_of(log_odds: Floats) -> Floats:
    """1 / (1 + exp(-log_odds)), without overflow."""
    return np.exp(-np.logaddexp(0, -log_odds))


def logistic_fit(design: Floats, targets: Floats, weights: Floats, start: Floats, offset: Floats | float = 0) -> Floats:
    """The b that minimises sum_i w_i (log(1 + exp(z_i)) - t_i z_i) for z = offset + design b.

    It is Newton's method with step halving. The weights should sum to about 1.
    """

    def loss(candidate: Floats) -> float:
        log_odds = offset + design @ candidate
        return float(weights @ (np.logaddexp(0, log_odds) - targets * log_odds))

    parameters, current = start, loss(start)
    for _ in range(100):
        fitted = probability_of(offset + design @ parameters)
        hessian = design.T @ (design * (weights * fitted * (1 - fitted))[:, None]) + 1e-14 * np.eye(len(start))
        step = np.linalg.solve(hessian, design.T @ (weights * (targets - fitted)))
        while (following := loss(parameters + step)) > current and np.abs(step).max() > 1e-10:
            step /= 2
        parameters, current = parameters + step, following
        if np.abs(step).max() <= 1e-8:
            break
    return parameters
