"""Logistic regression on a few dense columns, for calibration and for small fits."""

import numpy as np

from rebalance.core.arrays import Floats


def probability_of(log_odds: Floats) -> Floats:
    """1 / (1 + exp(-log_odds)), without overflow."""
    return np.exp(-np.logaddexp(0, -log_odds))


def logistic_fit(
    design: Floats,
    targets: Floats,
    weights: Floats,
    start: Floats,
    offset: Floats | float = 0,
    ridge: Floats | float = 0,
) -> Floats:
    """The b that minimises sum_i w_i (log(1 + exp(z_i)) - t_i z_i) + sum_j ridge_j b_j^2 / 2.

    Here z = offset + design b. It is Newton's method with step halving. The weights should sum to about 1.
    """
    columns, curvature = np.ascontiguousarray(design.T), np.eye(len(start)) * (ridge + 1e-14)

    def at(candidate: Floats) -> tuple[float, Floats, Floats]:
        """The loss, the log odds z, and exp(-|z|), from which the probabilities follow without overflow."""
        log_odds = offset + np.dot(candidate, columns)
        odds = np.exp(-np.abs(log_odds))
        losses = np.maximum(log_odds, 0) - targets * log_odds + np.log1p(odds)
        return float(weights @ losses + (ridge * candidate) @ candidate / 2), log_odds, odds

    parameters, (loss, log_odds, odds) = start, at(start)
    for _ in range(100):
        larger = 1 / (1 + odds)
        smaller = odds * larger
        residuals = weights * (targets - np.where(log_odds > 0, larger, smaller))
        hessian = (columns * (weights * larger * smaller)) @ columns.T + curvature
        step = np.linalg.solve(hessian, columns @ residuals - ridge * parameters)
        if np.abs(step).max() <= 1e-6:  # the error after a whole step is about its square
            return parameters + step
        while (following := at(parameters + step))[0] > loss and np.abs(step).max() > 1e-10:
            step /= 2
        parameters, (loss, log_odds, odds) = parameters + step, following
        if np.abs(step).max() <= 1e-8:
            break
    return parameters
