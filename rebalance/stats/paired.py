"""Tests for paired results."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from rebalance.core.arrays import Floats
from rebalance.stats.resamples import jackknife_error

ALPHA = 0.05
WIDENING = 1.15  # scripts/benchmarks/verdict.py measures what it covers
MOST_EXACT = 500  # differences in Wilcoxon's test; the work grows with their cube


@dataclass(frozen=True)
class PairedTest:
    difference: float
    low: float
    high: float
    t: float
    df: int
    p: float


def corrected_t_test(differences: Floats, overlap: float) -> PairedTest | None:
    """Nadeau and Bengio's t = mean(d) / sqrt((1 / J + overlap) var(d)), two-sided, with a 95% interval.

    `overlap` is n_test / n_train for splits of one data set, and 0 for independent draws. None when no
    test applies: with one split, or no variance.
    """
    count = len(differences)
    if count < 2 or np.ptp(differences) < 1e-12:
        return None
    mean = float(differences.mean())
    error = float(np.sqrt((1 / count + overlap) * differences.var(ddof=1)))
    return _t_test(mean, error, count - 1)


def row_test(differences: Floats, left_out: Floats, df: int) -> PairedTest | None:
    """A paired test over test rows: t = mean(d) / max(WIDENING * jackknife error, sqrt(var(d) / J)).

    `left_out` is mean(d) without each of B blocks of rows. The jackknife reflects only which test rows were drawn.
    WIDENING allows for the training rows, and so does the floor, which is the plain error of the J splits'
    differences. None when there is no variance.
    """
    mean, count = float(differences.mean()), len(differences)
    of_splits = float(differences.std(ddof=1)) / np.sqrt(count) if count > 1 else 0.0
    error = max(WIDENING * jackknife_error(left_out), of_splits)
    return _t_test(mean, error, df) if error > 1e-12 and df > 0 else None


def _t_test(mean: float, error: float, df: int) -> PairedTest:
    half_width = float(special.stdtrit(df, 1 - ALPHA / 2)) * error
    t = mean / error
    return PairedTest(mean, mean - half_width, mean + half_width, t, df, float(2 * special.stdtr(df, -abs(t))))


def holm(p_values: Sequence[float]) -> list[float]:
    """The k-th smallest of m becomes max_{j <= k} min(1, (m - j + 1) p_(j))."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def mean_ranks(scores: Floats) -> Floats:
    """For scores[data set, setting]; rank 1 is best."""
    from scipy import stats

    return stats.rankdata(-scores, axis=1).mean(axis=0)


def friedman(scores: Floats) -> tuple[float, float] | None:
    """The statistic and p for scores[data set, setting]; None with under three settings or nothing but ties."""
    from scipy import stats

    if scores.shape[1] < 3 or not np.ptp(scores, axis=1).any():
        return None
    result = stats.friedmanchisquare(*scores.T)
    return float(result.statistic), float(result.pvalue)


def critical_difference(settings: int, datasets: int) -> float:
    """Nemenyi's q sqrt(k (k + 1) / (12 N)) for k settings on N data sets, where q is the studentised range."""
    from scipy import stats

    return float(stats.studentized_range.ppf(1 - ALPHA, settings, np.inf)) * _rank_error(settings, datasets)


def nemenyi(rank_gaps: Floats, settings: int, datasets: int) -> Floats:
    """The p of each gap between two mean ranks. It is below ALPHA just where the gap exceeds `critical_difference`."""
    from scipy import stats

    return stats.studentized_range.sf(rank_gaps / _rank_error(settings, datasets), settings, np.inf)


def _rank_error(settings: int, datasets: int) -> float:
    return float(np.sqrt(settings * (settings + 1) / 12 / datasets))


def wilcoxon(differences: Floats) -> float:
    """The two-sided p of the signed-rank test, over all 2^n signs of the n differences that are not 0.

    Equal sizes share their mean rank. scipy's own exact test assumes that there are none.
    """
    from scipy import stats

    differences = differences[differences != 0]
    if len(differences) > MOST_EXACT:
        return float(stats.wilcoxon(differences, correction=True, method="asymptotic").pvalue)
    doubled = (2 * stats.rankdata(np.abs(differences))).astype(int)  # mean ranks are whole numbers or halves
    smaller_sum = min(doubled[differences > 0].sum(), doubled[differences < 0].sum())
    chances = np.eye(1, smaller_sum + 1)[0]  # of each sum up to that one, as the ranks join one by one
    for rank in doubled:
        chances[rank:] += chances[:-rank].copy()
        chances /= 2
    return float(min(1, 2 * chances.sum()))
