"""Scores beside true labels. Positives should score high, and equal scores count as ties."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rebalance.core.arrays import Floats, Indices, Mask

# Curves are kept at these points. Rare classes are judged at low false-positive rates, hence the squares.
FALSE_POSITIVE_RATES = np.linspace(0, 1, 41) ** 2
RECALLS = np.linspace(0, 1, 41)
# The arrays of a `ScoredLabels`.
BY_ROW = ("scores", "positive", "flagged", "part", "groups", "probabilities", "lengths", "periods")


def finite(scores: Floats) -> Floats:
    """Return the scores, or raise FloatingPointError if any has overflowed."""
    if not np.isfinite(scores).all():
        raise FloatingPointError("the scores are not finite; scale the features")
    return scores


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


class Scored(NamedTuple):
    """A model's answer for some rows."""

    scores: Floats
    flagged: Mask  # the rows that it calls positive, at its own threshold
    probabilities: Floats | None = None  # its own, which an SVM does not have

    def of_rows(self, rows: Indices) -> "Scored":
        return Scored(
            self.scores[rows], self.flagged[rows], None if self.probabilities is None else self.probabilities[rows]
        )


class Counts(NamedTuple):
    """The flagged rows of each class, at one threshold or at an array of them, and the classes' sizes."""

    true: Any
    false: Any
    n_pos: int
    n_neg: float


class ScoredLabels:
    """Scored rows with their labels. Unless `flagged` says otherwise, a score above 0 calls a row positive.

    Where the negatives are a random part of all, each counts as `neg_weight` rows, which keeps every count unbiased.
    `part` is the fold that scored each row, if several did. Rows with the same number in `groups` are not independent.
    `lengths` holds each row's number of non-zeros before any preparation. `periods` numbers the stretches of time
    that the rows come from, if they stand for a later one.
    """

    def __init__(
        self,
        scores: Floats,
        positive: Mask,
        flagged: Mask | None = None,
        *,
        neg_weight: float = 1,
        part: Indices | None = None,
        groups: Indices | None = None,
        probabilities: Floats | None = None,
        lengths: Indices | None = None,
        periods: Indices | None = None,
    ) -> None:
        self.scores, self.positive, self.neg_weight, self.part = finite(scores), positive, neg_weight, part
        self.flagged = scores > 0 if flagged is None else flagged
        self.groups, self.probabilities, self.lengths, self.periods = groups, probabilities, lengths, periods

    def _with(self, **changes: Any) -> "ScoredLabels":
        return ScoredLabels(**{name: getattr(self, name) for name in (*BY_ROW, "neg_weight")} | changes)

    def at(self, threshold: float) -> "ScoredLabels":
        """The same rows, flagged where their score is above `threshold`."""
        return self._with(flagged=self.scores > threshold)

    def with_scores(self, scores: Floats) -> "ScoredLabels":
        """The same rows, as another model scores them."""
        return self._with(scores=scores, flagged=None, probabilities=None)

    def at_prevalence(self, share: float) -> "ScoredLabels":
        """The same rows, with the negatives weighted so that the positives make up that share."""
        n_pos = np.count_nonzero(self.positive)
        return self._with(neg_weight=float(n_pos / (len(self.positive) - n_pos) * (1 - share) / share))

    def with_periods(self, periods: Indices | None) -> "ScoredLabels":
        return self._with(periods=periods)

    def with_probabilities(self, probabilities: Floats) -> "ScoredLabels":
        return self._with(probabilities=probabilities)

    def subset(self, rows: Mask | Indices | slice) -> "ScoredLabels":
        by_row = {name: getattr(self, name) for name in BY_ROW}
        return self._with(**{name: values[rows] for name, values in by_row.items() if values is not None})

    def by_part(self) -> list["ScoredLabels"]:
        """The scored labels of each fold that scored some of the rows, leaving out folds that lack a class."""
        parts = [self] if self.part is None else [self.subset(self.part == number) for number in np.unique(self.part)]
        return [part for part in parts if 0 < part.positive.mean() < 1]

    @cached_property
    def counts(self) -> Counts:
        n_pos, true = int(np.count_nonzero(self.positive)), int(np.count_nonzero(self.flagged & self.positive))
        false, n_neg = int(np.count_nonzero(self.flagged)) - true, len(self.positive) - n_pos
        return Counts(true, self.neg_weight * false, n_pos, self.neg_weight * n_neg)

    @cached_property
    def _sorted(self) -> tuple[Floats, Counts]:
        order = np.argsort(-self.scores)
        last_of_tie = np.flatnonzero(np.diff(self.scores[order], append=-np.inf))
        true = np.append(0, np.cumsum(self.positive[order])[last_of_tie])
        false = self.neg_weight * (np.append(0, last_of_tie + 1) - true)
        return self.scores[order][last_of_tie], Counts(true, false, int(true[-1]), false[-1].item())

    @property
    def cuts(self) -> Counts:
        """The counts with no row flagged, and then down to each distinct score."""
        return self._sorted[1]

    def threshold_of(self, cut: int) -> float:
        """The threshold that gives that entry of `cuts`, midway between two scores."""
        levels = self._sorted[0]
        edges = np.concatenate([[levels[0] + 1], levels, [levels[-1] - 1]])
        middle = float((edges[cut] + edges[cut + 1]) / 2)
        # Between two adjacent floating-point numbers, the middle may round up to the higher one.
        return middle if middle < edges[cut] else float(edges[cut + 1])

    @cached_property
    def precisions(self) -> Floats:
        """The precision down to each distinct score."""
        return self.cuts.true[1:] / (self.cuts.true[1:] + self.cuts.false[1:])

    def roc_curve(self) -> Floats:
        """The true-positive rate at FALSE_POSITIVE_RATES."""
        return np.interp(FALSE_POSITIVE_RATES, self.cuts.false / self.cuts.n_neg, self.cuts.true / self.cuts.n_pos)

    def precision_curve(self) -> Floats:
        """The precision where each of RECALLS is first reached."""
        return self.precisions[np.searchsorted(self.cuts.true[1:] / self.cuts.n_pos, np.maximum(RECALLS, 1e-12))]
