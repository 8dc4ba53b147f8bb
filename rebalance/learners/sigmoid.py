"""Platt's sigmoid: from a score to P(positive) = 1 / (1 + exp(-(slope * score + offset)))."""

from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Floats, Mask


@dataclass(frozen=True)
class Sigmoid:
    slope: float
    offset: float
    limits: tuple[float, float] | None = None  # scores beyond these are drawn in first

    def __call__(self, scores: Floats) -> Floats:
        return np.exp(-np.logaddexp(0, -self.log_odds(scores)))

    def log_odds(self, scores: Floats) -> Floats:
        return self.slope * drawn_in(scores, self.limits) + self.offset


def drawn_in(scores: Floats, limits: tuple[float, float] | None) -> Floats:
    """An excess e beyond the limits becomes e r / (|e| + r), where r is a quarter of the distance between them.

    The order of the scores stays the same, and none ends up more than r outside.
    """
    if limits is None:
        return scores
    inside, reach = np.clip(scores, *limits), (limits[1] - limits[0]) / 4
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
    slope, offset = _logistic_fit(design, targets, weights, np.array([0, constant.offset]))
    return Sigmoid(float(slope / spread), float(offset - slope * centre / spread))


def _logistic_fit(design: Floats, targets: Floats, weights: Floats, parameters: Floats) -> Floats:
    """Newton's method with step halving."""

    def loss(candidate: Floats) -> float:
        logits = design @ candidate
        return float(weights @ (np.logaddexp(0, logits) - targets * logits))

    for _ in range(100):
        fitted = Sigmoid(1, 0)(design @ parameters)
        hessian = design.T @ (design * (weights * fitted * (1 - fitted))[:, None]) + 1e-14 * np.eye(2)
        step = np.linalg.solve(hessian, design.T @ (weights * (targets - fitted)))
        current = loss(parameters)
        while loss(parameters + step) > current and np.abs(step).max() > 1e-10:
            step /= 2
        parameters = parameters + step
        if np.abs(step).max() <= 1e-8:
            break
    return parameters
