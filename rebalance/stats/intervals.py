"""95% intervals for measures that are no plain share, such as AROC or F1.

The bootstrap and the t-test see only the spread within a sample. A dozen rows that are all ranked well have none,
though the next dozen may differ. So each such interval passes through `allow_for_unseen`.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from rebalance.core.arrays import Floats
from rebalance.core.measures import Measure
from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.paired import ALPHA, corrected_t_test
from rebalance.stats.resamples import resampled_counts
from rebalance.stats.shares import Interval, Share, independent_rows


def allow_for_unseen(interval: Interval, value: float, rows: float, extremes: Interval = (0, 1)) -> Interval:
    """Widen the interval until it holds (1 - u) value + u e, for both extremes e of the measure.

    A kind of row that makes up a share u = 1 - 0.025^(1 / n) of all is absent from one in 40 samples of n independent
    rows, and the model may get all such rows wrong, or all right. For n hits in n rows, this gives the exact bound.
    """
    unseen = Share(0, rows).interval[1]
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


def mean_interval(scores: Floats, overlap: float, errors: Floats) -> Interval:
    """mean ± max(t sqrt((1 / J + overlap) var), z sqrt(mean(errors^2) / J)), for the scores of J splits.

    `errors` holds each score's standard error on its own test rows, or 0 where that is not known.
    """
    mean = float(scores.mean())
    half_width = float(special.ndtri(1 - ALPHA / 2) * np.sqrt(np.mean(errors**2) / len(scores)))
    if test := corrected_t_test(scores, overlap):
        half_width = max(half_width, test.high - test.difference)
    return mean - half_width, mean + half_width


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
