"""Platt's sigmoid: from a score to P(positive) = 1 / (1 + exp(-(slope * score + offset)))."""

from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Floats, Mask
from rebalance.core.logistic_fit import logistic_fit, probability_of


@dataclass(frozen=True)
class Sigmoid:
    slope: float
    offset: float
    limits: tuple[float, float] | None = None  # scores beyond these are drawn in first

    def __call__(self, scores: Floats) -> Floats:
        return probability_of(self.log_odds(scores))

    def log_odds(self, scores: Floats) -> Floats:
        return self.slope * drawn_in(scores, self.limits) + self.offset


def drawn_in(scores: Floats, limits: tuple[float, float] | None) -> Floats:
    """An excess e beyond the limits becomes e r / (|e| + r), where r is a quarter of the distance between them.

    The order of the scores stays the same, and none ends up more than r outside.
    """
    if limits is None:
        return scores
    inside, reach = np.minimum(np.maximum(scores, limits[0]), limits[1]), (limits[1] - limits[0]) / 4
    return inside + (scores - inside) / (np.abs(scores - inside) + reach) * reach


def fit_sigmoid(scores: Floats, positive: Mask, *, equal_priors: bool, neg_weight: float = 1) -> Sigmoid:
    """Minimise the cross-entropy, with slope >= 0 so that the ranking is never reversed.

    The targets are Platt's (m+ + 1) / (m+ + 2) and 1 / (m- + 2), which keep the slope finite on separable
    scores. With `equal_priors` each class has the same total weight, and both targets are smoothed as
    the rarer class's is, since uneven smoothing would bring the prior back. Each negative counts as
    `neg_weight` rows.
    """
    n_pos, n_neg = float(positive.sum()), neg_weight * float((~positive).sum())
    weights = np.where(positive, 1, neg_weight) / (n_pos + n_neg)
    if equal_priors:
        weights = np.where(positive, 0.5 / n_pos, 0.5 * neg_weight / n_neg)
        n_pos = n_neg = min(n_pos, n_neg)
    targets = np.where(positive, (n_pos + 1) / (n_pos + 2), 1 / (n_neg + 2))
    prior = weights @ targets
    constant = Sigmoid(0.0, float(np.log(prior / (1 - prior))))
    centre, spread = scores.mean(), scores.std()
    if np.ptp(scores) == 0 or (weights * (targets - prior)) @ (scores - centre) <= 0:
        return constant
    design = np.column_stack([(scores - centre) / spread, np.ones(len(scores))])
    slope, offset = logistic_fit(design, targets, weights, np.array([0, constant.offset]))
    return Sigmoid(float(slope / spread), float(offset - slope * centre / spread))
