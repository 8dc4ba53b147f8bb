"""The formulas of the measures of probabilities p, for labels y of 0 and 1 and row weights w that sum to 1."""

import numpy as np

from rebalance.core.arrays import Floats, Mask
from rebalance.core.logistic_fit import logistic_fit

EPSILON = float(np.finfo(float).eps)  # p is kept this far from 0 and 1 before a logarithm, as in scikit-learn
STEEPEST = 100.0  # stands for an infinite calibration slope or intercept
DIGITS = 12  # the decimals of a probability that are taken to be more than round-off
ECE_BINS = 10


def brier(p: Floats, y: Mask, w: Floats) -> float:
    """sum w (p - y)^2."""
    return float(w @ (p - y) ** 2)


def log_loss(p: Floats, y: Mask, w: Floats) -> float:
    """-sum w (y log p + (1 - y) log(1 - p))."""
    return float(-w @ np.log(np.where(y, p, 1 - p).clip(EPSILON, 1 - EPSILON)))


def ece(p: Floats, y: Mask, w: Floats) -> float:
    """sum_b |sum_{i in b} w (y - p)|, the expected calibration error, over ten bins b of equally many rows by p.

    Rows with the same p stay together, in the bin that holds their middle. Bins of equal width would put nearly all
    rows in the first where positives are rare, and errors of opposite sign would cancel there.
    """
    level = np.unique(p.round(DIGITS), return_inverse=True)[1]
    shares = np.bincount(level, w)
    middles = np.cumsum(shares) - shares / 2
    bins = (ECE_BINS * middles).round(9).astype(int).clip(max=ECE_BINS - 1)
    return float(np.abs(np.bincount(bins[level], w * (y - p))).sum())


def has_log_odds(p: Floats) -> Mask:
    """The probabilities that are neither 0 nor 1, to within round-off. A forest gives many that are."""
    return np.minimum(p, 1 - p) > 10.0**-DIGITS


def calibration_slope(p: Floats, y: Mask, w: Floats) -> float:
    """b in the logistic regression logit P(y) = a + b logit p. Under 1, p is too extreme.

    The regression leaves out rows whose p is 0 or 1, as any finite stand-in for their log odds would decide b.
    It is ±STEEPEST if p separates the classes, and otherwise 0 if the remaining rows give no finite slope.
    """
    usable = has_log_odds(p)
    if (sign := _separation(np.where(usable, p, p.round()), y)) is not None:
        return sign * STEEPEST
    if _separation(p[usable], y[usable]) is not None:
        return 0.0
    log_odds, y, w = logit(p[usable]), y[usable], w[usable] / w[usable].sum()
    design = np.column_stack([(log_odds - log_odds.mean()) / log_odds.std(), np.ones(len(y))])
    slope = logistic_fit(design, y.astype(float), w, np.array([0, logit(w @ y)]))[0] / log_odds.std()
    return float(np.clip(slope, -STEEPEST, STEEPEST))


def _separation(p: Floats, y: Mask) -> int | None:
    """None if the classes overlap. Otherwise 1 if the positives lie above, -1 if below, and 0 if neither does."""
    if y.all() or not y.any() or np.ptp(logit(p)) <= 10.0**-DIGITS:
        return 0
    return next((sign for sign in (1, -1) if (sign * p[y]).min() >= (sign * p[~y]).max()), None)


def calibration_intercept(p: Floats, y: Mask, w: Floats) -> float:
    """a in the logistic regression logit P(y) = a + logit p. Under 0, p is too high on the whole.

    That is the shift of the log odds that makes the mean of p equal the share of positives. Every row counts, but no
    shift moves a p of 0 or 1. It is ±STEEPEST if no shift is enough.
    """
    usable = has_log_odds(p)
    # The rows that can move have to account for this share of positives, and can account for `room` at most.
    wanted, room = float(w @ (y - np.where(usable, 0, p.round()))), float(w[usable].sum())
    if not 10.0**-DIGITS < wanted < room - 10.0**-DIGITS:
        return STEEPEST * float(np.sign(round(wanted - room / 2, DIGITS)))
    ones = np.ones(np.count_nonzero(usable))
    return float(logistic_fit(ones[:, None], ones * wanted / room, w[usable] / room, np.zeros(1), logit(p[usable]))[0])


def net_benefit(p: Floats, y: Mask, w: Floats, risk: float) -> float:
    """(TP - FP t / (1 - t)) / n, where rows with p >= t are flagged, for the risk t (Vickers and Elkin)."""
    return float(w @ ((p >= risk) * np.where(y, 1, -risk / (1 - risk))))


def logit(p: Floats) -> Floats:
    p = np.clip(p, EPSILON, 1 - EPSILON)
    return np.log(p) - np.log1p(-p)
