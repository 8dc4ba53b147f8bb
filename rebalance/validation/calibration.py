"""From out-of-fold scores to the final model's scale, and on to probabilities. Both are robust to outliers."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rebalance.core.arrays import Floats, Mask
from rebalance.core.logistic_fit import logistic_fit
from rebalance.core.scored_labels import ScoredLabels
from rebalance.learners.sigmoid import Sigmoid, drawn_in, fit_sigmoid

TAIL = 0.05  # the usual range of scores leaves out this share of each class at each end
LEAST_SLOPE = 0.01  # in log odds per standard deviation of the scores
CLIP_WIDTHS = 10  # to find a model's scale, scores are clipped this many widths outside their usual range


def calibrate(scored: ScoredLabels) -> Sigmoid:
    """Platt's sigmoid. Scores over half a width outside their usual range are compressed first.

    Its slope is always above 0. Probabilities then rank rows as the scores do, even where the folds showed no
    skill, and a blend of such machines is not a constant.
    """
    limits = _limits(scored.scores, scored.positive, 0.5)
    scores = drawn_in(scored.scores, limits)
    sigmoid = fit_sigmoid(scores, scored.positive, equal_priors=False, neg_weight=scored.neg_weight)
    slope = max(sigmoid.slope, LEAST_SLOPE / (float(scores.std()) if np.ptp(scores) else 1))
    offset = sigmoid.offset - (slope - sigmoid.slope) * float(scores.mean())
    return replace(sigmoid, slope=slope, offset=offset, limits=limits)


def at_mean_of(scored: ScoredLabels, sigmoid: Sigmoid) -> Sigmoid:
    """The sigmoid with its intercept moved, so that the weighted rows' mean probability is their share of positives."""
    weights, ones = np.where(scored.positive, 1, scored.neg_weight), np.ones((len(scored.scores), 1))
    start, log_odds = np.array([-np.log(scored.neg_weight)]), sigmoid.log_odds(scored.scores)
    (shift,) = logistic_fit(ones, scored.positive.astype(float), weights / weights.sum(), start, log_odds)
    return replace(sigmoid, offset=sigmoid.offset + float(shift))


def recalibrated(scored: ScoredLabels) -> ScoredLabels:
    """With the probabilities of a sigmoid that is fitted to these very rows."""
    return scored.with_probabilities(calibrate(scored)(scored.scores))


def scale_map(by_fold: Floats, by_final: Floats, positive: Mask) -> Callable[[Floats], Floats]:
    """s -> m' + (d' / d) (s - m), which takes a fold model's scores to the final model's scale.

    `by_fold` and `by_final` are the two models' scores of the fold's training rows, and `positive` holds their labels.
    m and m' are their means, and d and d' their mean distances from the median.
    """
    (mean, spread), (final_mean, final_spread) = _scale(by_fold, positive), _scale(by_final, positive)
    return lambda scores: final_mean + (final_spread / spread if spread else 0.0) * (scores - mean)


def _scale(scores: Floats, positive: Mask) -> tuple[float, float]:
    """The mean, and the mean distance from the median, with outlying scores clipped."""
    scores = np.clip(scores, *(_limits(scores, positive, CLIP_WIDTHS) or (-np.inf, np.inf)))
    return float(scores.mean()), float(np.abs(scores - np.median(scores)).mean())


def _limits(scores: Floats, positive: Mask, margin: float) -> tuple[float, float] | None:
    """The usual range, and `margin` times its width on each side. None if nearly all scores are the same.

    Each class is taken by itself, since a rare class that scores far above the other is no outlier.
    """
    classes = [scores[rows] for rows in (positive, ~positive) if rows.any()]
    low = min(float(np.quantile(of_class, TAIL, method="higher")) for of_class in classes)
    high = max(float(np.quantile(of_class, 1 - TAIL, method="lower")) for of_class in classes)
    return (low - margin * (high - low), high + margin * (high - low)) if high > low else None
