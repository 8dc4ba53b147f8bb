"""Test-set measures. Positives should score high, and equal scores count as ties."""

from functools import cached_property

import numpy as np

from rebalance.core.arrays import Floats, Mask

METRICS = {"aroc": "AROC", "ap": "average precision", "bcr": "BCR"}
THRESHOLD_METRICS = {"bcr": "BCR", "f1": "F1"}

# Curves are kept at these points. Rare classes are judged at low false-positive rates, hence the squares.
FALSE_POSITIVE_RATES = np.linspace(0, 1, 41) ** 2
RECALLS = np.linspace(0, 1, 41)


def tie(scores: Floats, resolution: float) -> Floats:
    """Give one value to scores within `resolution` of each other, and 0 to those within it of 0."""
    if resolution <= 0:
        return scores
    order = np.argsort(scores)
    ranked = np.where(np.abs(scores) <= resolution, 0, scores)[order]
    starts = np.diff(ranked, prepend=-np.inf) > resolution
    if starts.all():
        return np.where(np.abs(scores) <= resolution, 0, scores)
    # Closely packed scores would chain into one long tie, so long runs are cut into steps.
    steps = (ranked - ranked[starts][np.cumsum(starts) - 1]) // (2 * resolution)
    starts[1:] |= (np.diff(steps) != 0) | (np.diff(np.sign(ranked)) != 0)
    tied = np.empty_like(scores)
    tied[order] = ranked[starts][np.cumsum(starts) - 1]
    return tied


class Ranking:
    """The counts of true and false positives at every distinct score, from the top down."""

    def __init__(self, scores: Floats, positive: Mask) -> None:
        if not np.isfinite(scores).all():
            raise FloatingPointError("the scores are not finite; scale the features")
        order = np.argsort(-scores)
        last_of_tie = np.flatnonzero(np.diff(scores[order], append=-np.inf))
        self.scores = scores[order][last_of_tie]
        self.true = np.append(0, np.cumsum(positive[order])[last_of_tie])
        self.false = np.append(0, last_of_tie + 1) - self.true

    @cached_property
    def _precision(self) -> Floats:
        return self.true[1:] / (self.true[1:] + self.false[1:])

    def aroc(self) -> float:
        """P(positive scores above negative) + P(they tie) / 2."""
        doubled = np.diff(self.false) @ (self.true[1:] + self.true[:-1])
        return float(doubled / (2 * self.true[-1] * self.false[-1]))

    def ap(self) -> float:
        """Average precision: sum_k (recall_k - recall_{k-1}) precision_k, without interpolation."""
        return float(np.diff(self.true) @ self._precision / self.true[-1])

    def bcr(self) -> float:
        """(true-positive rate + true-negative rate) / 2, calling a score above 0 positive."""
        return self.at_threshold("bcr", 0.0)

    def at_threshold(self, metric: str, threshold: float) -> float:
        return float(self._over_thresholds(metric)[np.count_nonzero(self.scores > threshold)])

    def best_threshold(self, metric: str) -> float:
        """The threshold that maximises the metric, midway between two scores."""
        values = self._over_thresholds(metric)
        best = np.flatnonzero(values == values.max())
        cut = best[len(best) // 2]
        edges = np.concatenate([[self.scores[0] + 1], self.scores, [self.scores[-1] - 1]])
        return float((edges[cut] + edges[cut + 1]) / 2)

    def _over_thresholds(self, metric: str) -> Floats:
        if metric == "f1":
            return 2 * self.true / (self.true + self.false + self.true[-1])
        return (self.true / self.true[-1] + 1 - self.false / self.false[-1]) / 2

    def roc_curve(self) -> Floats:
        """The true-positive rate at FALSE_POSITIVE_RATES."""
        return np.interp(FALSE_POSITIVE_RATES, self.false / self.false[-1], self.true / self.true[-1])

    def precision_curve(self) -> Floats:
        """The precision where each of RECALLS is first reached."""
        return self._precision[np.searchsorted(self.true[1:] / self.true[-1], np.maximum(RECALLS, 1e-12))]
