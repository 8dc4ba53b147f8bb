"""The formulas of the measures of probabilities p, for labels y of 0 and 1 and row weights w that sum to 1."""

import numpy as np

from rebalance.core.arrays import Floats, Mask
from rebalance.core.logistic_fit import logistic_fit

EPSILON = float(np.finfo(float).eps)  # p is kept this far from 0 and 1 before a logarithm, as in scikit-learn
STEEPEST = 100.0  # stands for the infinite slope of probabilities that separate the classes


def brier(p: Floats, y: Mask, w: Floats) -> float:
    """sum w (p - y)^2."""
    return float(w @ (p - y) ** 2)


def log_loss(p: Floats, y: Mask, w: Floats) -> float:
    """-sum w (y log p + (1 - y) log(1 - p))."""
    return float(-w @ np.log(np.where(y, p, 1 - p).clip(EPSILON, 1 - EPSILON)))


def calibration_slope(p: Floats, y: Mask, w: Floats) -> float:
    """b in the logistic regression logit P(y) = a + b logit p, and 0 if p is constant. Under 1, p is too extreme."""
    log_odds = logit(p)
    if np.ptp(log_odds) == 0:
        return 0.0
    for sign in (1, -1):
        if (sign * log_odds[y]).min() >= (sign * log_odds[~y]).max():
            return sign * STEEPEST
    design = np.column_stack([(log_odds - log_odds.mean()) / log_odds.std(), np.ones(len(p))])
    slope = logistic_fit(design, y.astype(float), w, np.array([0, logit(w @ y)]))[0] / log_odds.std()
    return float(np.clip(slope, -STEEPEST, STEEPEST))


def calibration_intercept(p: Floats, y: Mask, w: Floats) -> float:
    """a in the logistic regression logit P(y) = a + logit p. Under 0, p is too high on the whole."""
    return float(logistic_fit(np.ones((len(p), 1)), y.astype(float), w, np.zeros(1), logit(p))[0])


def net_benefit(p: Floats, y: Mask, w: Floats, risk: float) -> float:
    """(TP - FP t / (1 - t)) / n, where rows with p >= t are flagged, for the risk t (Vickers and Elkin)."""
    return float(w @ ((p >= risk) * np.where(y, 1, -risk / (1 - risk))))


def logit(p: Floats) -> Floats:
    p = np.clip(p, EPSILON, 1 - EPSILON)
    return np.log(p) - np.log1p(-p)
