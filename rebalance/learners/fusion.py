"""Rules that fuse the two machines' posteriors p. Each is a quadratic in p that is positive for positives."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Floats, Mask

RIDGE = 1e-3  # posteriors lie in [0, 1], so this is a deviation of about 0.03
PRIOR_ROWS = 3  # the pooled covariance counts as this many rows in each class's own


@dataclass(frozen=True)
class Quadratic:
    square: Floats
    linear: Floats
    constant: float

    def __call__(self, posteriors: Floats) -> Floats:
        """p'Ap + b'p + c for each row p."""
        return ((posteriors @ self.square + self.linear) * posteriors).sum(axis=1) + self.constant


def average(posteriors: Floats, positive: Mask) -> Quadratic:
    """mean(p) - 1/2."""
    return Quadratic(np.zeros((2, 2)), np.full(2, 0.5), -0.5)


def decision_template(posteriors: Floats, positive: Mask) -> Quadratic:
    """|p - t-|^2 - |p - t+|^2, where the template t of a class is its mean p."""
    half = np.eye(2) / 2
    return _gaussian_log_odds(posteriors, positive, half, half)


def linear_discriminant(posteriors: Floats, positive: Mask) -> Quadratic:
    """log N(p; t+, S) - log N(p; t-, S), with S = (S+ + S-) / 2 + RIDGE I."""
    pooled = _pooled(posteriors, positive) + RIDGE * np.eye(2)
    return _gaussian_log_odds(posteriors, positive, pooled, pooled)


def quadratic_discriminant(posteriors: Floats, positive: Mask) -> Quadratic:
    """log N(p; t+, R+) - log N(p; t-, R-).

    R = ((m - 1) S_class + PRIOR_ROWS (S+ + S-) / 2) / (m - 1 + PRIOR_ROWS) + RIDGE I for a class of m rows.
    """
    pooled = _pooled(posteriors, positive)

    def shrunk(rows: Floats) -> Floats:
        degrees = len(rows) - 1
        return (degrees * _covariance(rows) + PRIOR_ROWS * pooled) / (degrees + PRIOR_ROWS) + RIDGE * np.eye(2)

    return _gaussian_log_odds(posteriors, positive, shrunk(posteriors[positive]), shrunk(posteriors[~positive]))


RULES: dict[str, Callable[[Floats, Mask], Quadratic]] = {
    "avg": average,
    "det": decision_template,
    "ldc": linear_discriminant,
    "qdc": quadratic_discriminant,
}


def _covariance(rows: Floats) -> Floats:
    return np.cov(rows.T) if len(rows) > 1 else np.zeros((2, 2))


def _pooled(posteriors: Floats, positive: Mask) -> Floats:
    return (_covariance(posteriors[positive]) + _covariance(posteriors[~positive])) / 2


def _gaussian_log_odds(posteriors: Floats, positive: Mask, pos_cov: Floats, neg_cov: Floats) -> Quadratic:
    """The log odds of two Gaussians on the class means, at equal priors."""
    square, linear, constant = np.zeros((2, 2)), np.zeros(2), 0.0
    for sign, rows, covariance in ((1, positive, pos_cov), (-1, ~positive, neg_cov)):
        mean, precision = posteriors[rows].mean(axis=0), np.linalg.inv(covariance)
        square -= sign * precision / 2
        linear += sign * precision @ mean
        constant -= sign * (mean @ precision @ mean + np.linalg.slogdet(covariance)[1]) / 2
    return Quadratic(square, linear, float(constant))
