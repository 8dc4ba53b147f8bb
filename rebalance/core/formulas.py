"""The built-in measures' formulas, with P positives and N negatives, of which TP and FP are flagged."""

from typing import Any

import numpy as np

from rebalance.core.scored_labels import Counts, ScoredLabels

LENGTH_BANDS = 20


def aroc(scored: ScoredLabels) -> float:
    """P(a positive scores above a negative) + P(they tie) / 2."""
    true, false, n_pos, n_neg = scored.cuts
    return float(np.diff(false) @ (true[1:] + true[:-1]) / (2 * n_pos * n_neg))


def aroc_matched(scored: ScoredLabels) -> float:
    """sum_b P_b N_b AROC_b / sum_b P_b N_b, over bands b of row length: AROC among rows of like length.

    The bands hold equal numbers of rows, except that rows of one length stay together. Where no band holds both
    classes, nothing is left to rank, and the result is 1/2.
    """
    assert scored.lengths is not None
    rows_of_length = np.bincount(scored.lengths, np.where(scored.positive, 1, scored.neg_weight))
    middles = np.cumsum(rows_of_length) - rows_of_length / 2
    bands = (LENGTH_BANDS * middles / rows_of_length.sum()).astype(int)[scored.lengths]
    # These keys sort the rows by band, and within a band by score.
    starts = bands * len(bands)
    keys = starts + np.unique(scored.scores, return_inverse=True)[1]
    negatives, starts, keys = np.sort(keys[~scored.positive]), starts[scored.positive], keys[scored.positive]
    first, below, up_to, end = (
        np.searchsorted(negatives, at).sum() for at in (starts, keys, keys + 1, starts + len(bands))
    )
    return float(((below + up_to) / 2 - first) / (end - first)) if end > first else 0.5


def average_precision(scored: ScoredLabels) -> float:
    """sum_k (recall_k - recall_{k-1}) precision_k, without interpolation."""
    return float(np.diff(scored.cuts.true) @ scored.precisions / scored.cuts.n_pos)


def positives_in_top(scored: ScoredLabels, rows: float) -> float:
    """The positives among the highest-scored rows. A tie across the cut counts in proportion."""
    return float(np.interp(rows, scored.cuts.true + scored.cuts.false, scored.cuts.true))


def recall(counts: Counts) -> Any:
    """TP / P."""
    return counts.true / counts.n_pos


def specificity(counts: Counts) -> Any:
    """1 - FP / N."""
    return 1 - counts.false / counts.n_neg


def precision(counts: Counts) -> Any:
    """TP / (TP + FP), and 0 when no row is flagged."""
    return counts.true / np.maximum(counts.true + counts.false, 1)


def negative_predictive_value(counts: Counts) -> Any:
    """TN / (TN + FN), and 0 when every row is flagged."""
    true_negatives = counts.n_neg - counts.false
    return true_negatives / np.maximum(true_negatives + counts.n_pos - counts.true, 1)


def share_flagged(counts: Counts) -> Any:
    """(TP + FP) / (P + N)."""
    return (counts.true + counts.false) / (counts.n_pos + counts.n_neg)


def bcr(counts: Counts) -> Any:
    """(recall + specificity) / 2."""
    return (counts.true / counts.n_pos + 1 - counts.false / counts.n_neg) / 2


def gmean(counts: Counts) -> Any:
    """sqrt(recall * specificity)."""
    return np.sqrt(recall(counts) * specificity(counts))


def f1(counts: Counts) -> Any:
    """2 TP / (TP + FP + P)."""
    return 2 * counts.true / (counts.true + counts.false + counts.n_pos)


def f_beta(counts: Counts, beta: float) -> Any:
    """(1 + b^2) TP / (TP + FP + b^2 P), where recall counts b times as much as precision."""
    return (1 + beta**2) * counts.true / (counts.true + counts.false + beta**2 * counts.n_pos)


def accuracy(counts: Counts) -> Any:
    """(TP + N - FP) / (P + N)."""
    return (counts.true + counts.n_neg - counts.false) / (counts.n_pos + counts.n_neg)


def kappa(counts: Counts) -> Any:
    """Cohen's (accuracy - e) / (1 - e), where e is the accuracy of flagging as many rows at random.

    That is 2 (TP N - FP P) / (F N + (P + N - F) P), with F = TP + FP.
    """
    n_pos, n_neg, flagged = float(counts.n_pos), float(counts.n_neg), counts.true + counts.false
    return 2 * (counts.true * n_neg - counts.false * n_pos) / (flagged * n_neg + (n_pos + n_neg - flagged) * n_pos)


def mcc(counts: Counts) -> Any:
    """(TP N - FP P) / sqrt(P N F (P + N - F)) with F = TP + FP, and 0 when all rows or none are flagged."""
    n_pos, n_neg, flagged = float(counts.n_pos), float(counts.n_neg), counts.true + counts.false
    margins = n_pos * n_neg * flagged * (n_pos + n_neg - flagged)
    return (counts.true * n_neg - counts.false * n_pos) / np.sqrt(np.maximum(margins, 1))
