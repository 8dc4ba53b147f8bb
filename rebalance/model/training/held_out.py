"""A score for every training row that stands for the one it would get from the final model as a new row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rebalance.core.arrays import Floats, Indices, distinct_rows
from rebalance.core.scored_labels import ScoredLabels
from rebalance.core.seeds import generator
from rebalance.learners.models import Fit
from rebalance.validation import trainer
from rebalance.validation.blending import BlendModel
from rebalance.validation.calibration import stretched
from rebalance.validation.fold import JUDGING, Fold
from rebalance.validation.method import Method

FOLDS = 5
NEAREST_RANKS = 21
FEWEST_TIED = 5  # training rows; a forest's scores meet those of fewer by chance


@dataclass(frozen=True)
class FinalFit:
    """One machine, trained on all rows."""

    fold: Fold
    method: Method
    fit: Fit


def final_and_held_out(
    rows: Fold, finals: Sequence[FinalFit], blend: BlendModel | None
) -> tuple[Floats, ScoredLabels, Indices]:
    """The final model's scores of the training rows; the held-out ranking; and the rows that are in that ranking.

    `rows` has all training rows, also the negatives that `most_negatives` kept out of training. In order of time,
    the first period is never held out.
    """
    data, trained_on = rows.dataset, finals[0].fold
    by_member = [_scores(final.fold, final.fit, rows.train, ties=not blend) for final in finals]
    final_scores = blend.combined(by_member) if blend else by_member[0]
    scores, part = np.zeros(len(rows.train)), np.full(len(rows.train), -1)
    for number, inner in enumerate(rows.inner(FOLDS, JUDGING)):
        train = np.intersect1d(inner.train, trained_on.train)
        scored, matched = np.concatenate([train, inner.test]), []
        for final, final_of_member in zip(finals, by_member, strict=True):
            fold = replace(inner, train=train, features=final.fold.features, neg_weight=trained_on.neg_weight, _kept={})
            by_fold = _scores(fold, trainer.train(fold, final.method), scored, ties=not blend)
            matched.append(stretched(by_fold, by_fold[: len(train)], final_of_member[train], data.positive[train]))
            fold.release()
        of_train, of_held = np.split(blend.combined(matched) if blend else matched[0], [len(train)])
        scores[inner.test] = at_same_rank(of_held, of_train, final_scores[train], generator(inner.seed, "ties"))
        part[inner.test] = number
    judged = np.flatnonzero(part >= 0)
    return (
        final_scores,
        ScoredLabels(scores[judged], data.positive[judged], part=part[judged], groups=data.groups_of(judged)),
        judged,
    )


def at_same_rank(scores: Floats, by_fold: Floats, by_final: Floats, random: np.random.Generator) -> Floats:
    """Each of a fold model's scores, as the final model's score at the same rank among the fold's training rows.

    A threshold then flags as many of those rows under both models. The move is the median over the nearest ranks,
    since single rows are noisy where scores are sparse. Rows that tie in the final model get exactly its score, so
    the small differences between folds cannot split them. A tie in the fold's model covers a range of ranks, and its
    rows are spread over that range at random.
    """
    from scipy.ndimage import median_filter

    by_fold, by_final = np.sort(by_fold), np.sort(by_final)
    moved = scores + np.interp(scores, by_fold, median_filter(by_final - by_fold, min(NEAREST_RANKS, len(by_fold))))
    first, end = np.searchsorted(by_fold, scores, "left"), np.searchsorted(by_fold, scores, "right")
    is_tied = end - first >= FEWEST_TIED
    moved[is_tied] = by_final[random.integers(first[is_tied], end[is_tied])]
    return moved


def _scores(fold: Fold, fit: Fit, rows: Indices, *, ties: bool) -> Floats:
    """Equal rows are scored once, so that round-off cannot tell them apart.

    With `ties`, scores that differ only by the solver's error are made equal too. A blend's member must keep those
    differences, since its sigmoid may magnify them in the saved model.
    """
    x = fold.dataset.x[rows]
    first, position = distinct_rows(x, np.zeros(len(rows), bool))
    scores = (fit if ties else fit.model).scores(fold.preprocessor.transform(x[first]))[position]
    if not np.isfinite(scores).all():
        raise FloatingPointError("the scores are not finite; scale the features")
    return scores
