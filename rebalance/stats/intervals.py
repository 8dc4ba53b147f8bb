"""95% intervals for measures that are no plain share, such as AROC or F1.

The bootstrap and the t-test see only the spread within a sample. A dozen rows that are all ranked well have none,
though the next dozen may differ. So each such interval passes through `allow_for_unseen`.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from rebalance.core.arrays import Floats
from rebalance.core.logistic_fit import logistic_fit, probability_of
from rebalance.core.measures import Measure
from rebalance.core.probability_formulas import STEEPEST, calibration_intercept, calibration_slope, has_log_odds, logit
from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.paired import ALPHA, corrected_t_test
from rebalance.stats.resamples import resampled_counts
from rebalance.stats.shares import Interval, Share, independent_rows


def allow_for_unseen(
    interval: Interval, value: float, rows: float, extremes: Interval = (0, 1), risk: float = ALPHA / 2
) -> Interval:
    """Widen the interval until it holds (1 - u) value + u e, for both extremes e of the measure.

    A kind of row that makes up a share u = 1 - risk^(1 / n) of all is absent from n independent rows with a chance of
    `risk`, and the model may get all such rows wrong, or all right. For n hits in n rows, this gives the exact bound.
    """
    unseen = Share(0, rows).bounds(risk)[1]
    ends = [*interval, *(value + unseen * (extreme - value) for extreme in extremes)]
    return min(ends), max(ends)


def bootstrap_intervals(measures: Sequence[Measure], rows: ScoredLabels, resamples: int) -> dict[str, Interval]:
    """Percentile intervals, by name, for measures of the ranking that run from 0 to 1. The rows hold both classes."""
    values = [[measure(sample) for measure in measures] for sample in resampled_counts(rows, resamples)]
    ends, size = np.quantile(values, [ALPHA / 2, 1 - ALPHA / 2], axis=0).T.tolist(), _ranking_sample_size(rows)
    return {
        measure.name: allow_for_unseen((low, high), measure(rows), size)
        for measure, (low, high) in zip(measures, ends, strict=True)
    }


def calibration_intervals(rows: ScoredLabels) -> dict[str, Interval]:
    """Wald intervals for the calibration slope and intercept. One that is undefined or infinite has none."""
    assert rows.probabilities is not None
    p, intervals = rows.probabilities, {}
    weights, usable = np.full(len(p), 1 / len(p)), has_log_odds(p)
    intercept, slope = (formula(p, rows.positive, weights) for formula in (calibration_intercept, calibration_slope))
    if abs(intercept) < STEEPEST and usable.any():
        fitted = np.where(usable, logit(p) + intercept, np.copysign(np.inf, p - 0.5))
        intervals["calibration_intercept"] = _wald_interval(intercept, np.ones((len(p), 1)), fitted, rows)
    if 0 < abs(slope) < STEEPEST:
        rows, log_odds = rows.subset(usable), logit(p[usable])
        centred, ones, labels = log_odds - log_odds.mean(), np.ones((len(log_odds), 1)), rows.positive.astype(float)
        fitted = slope * centred + logistic_fit(ones, labels, ones[:, 0] / len(ones), np.zeros(1), slope * centred)[0]
        intervals["calibration_slope"] = _wald_interval(slope, np.column_stack([centred, ones]), fitted, rows)
    return {name: interval for name, interval in intervals.items() if np.isfinite(interval).all()}


def _wald_interval(value: float, design: Floats, log_odds: Floats, rows: ScoredLabels) -> Interval:
    """value ± t sqrt(max(H^-1, G / (G - 1) H^-1 sum_g s_g s_g' H^-1)), for a logistic fit's first coefficient.

    H is the information, and s_g the score of each of G groups or rows (Liang and Zeger's sandwich).
    """
    fitted = probability_of(log_odds)
    inverse = np.linalg.pinv(design.T @ (design * (fitted * (1 - fitted))[:, None]))[0]
    influence = (design @ inverse) * (rows.positive - fitted)
    if rows.groups is not None:
        influence = np.bincount(np.unique(rows.groups, return_inverse=True)[1], influence)
    freedom = len(influence) - 1
    variance = max(inverse[0], influence @ influence * len(influence) / max(freedom, 1))
    half_width = float(special.stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(variance))
    return value - half_width, value + half_width


def mean_interval(scores: Floats, overlap: float, errors: Floats) -> Interval:
    """mean ± max(t sqrt((1 / J + overlap) var), z sqrt(mean(errors^2) / J)), for the scores of J splits.

    `errors` holds each score's standard error on its own test rows, or 0 where that is not known.
    """
    mean = float(scores.mean())
    half_width = float(special.ndtri(1 - ALPHA / 2) * np.sqrt(np.mean(errors**2) / len(scores)))
    if test := corrected_t_test(scores, overlap):
        half_width = max(half_width, test.high - test.difference)
    return mean - half_width, mean + half_width


def cross_validated_reach(error: float, of_splits: float, overlap: float, freedom: int) -> float:
    """t sqrt(max(e^2, S) + (1 + overlap) e^2): half the 95% interval of a mean score over several splits.

    e is that mean's error over the test rows, and S is var(scores) / J, which is larger where the splits' models differ
    much. The last term allows for the training rows. For k folds it is Nadeau and Bengio's overlap * var(scores), with
    k e^2 as that variance, since many rows show it far better than a few folds do.
    """
    variance = max(error**2, of_splits) + (1 + overlap) * error**2
    return float(special.stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(variance))


def placements(scores: Floats, others: Floats) -> Floats:
    """For each score, the share of `others` that are lower. A tie counts half."""
    others = np.sort(others)
    return (np.searchsorted(others, scores, "left") + np.searchsorted(others, scores, "right")) / (2 * len(others))


def _ranking_sample_size(rows: ScoredLabels) -> float:
    """The independent rows of the class that has fewer. A row's value is its placement among the other class."""
    if rows.groups is None:
        return min(rows.counts.n_pos, rows.counts.n_neg)
    return min(
        independent_rows(placements(rows.scores[of_class], rows.scores[~of_class]), rows.groups[of_class])
        for of_class in (rows.positive, ~rows.positive)
    )
