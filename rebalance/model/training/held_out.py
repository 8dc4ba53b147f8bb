"""Out-of-fold scores, mapped onto the final model's scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rebalance.core.arrays import Floats, Indices, distinct_rows
from rebalance.core.scored_labels import ScoredLabels, finite
from rebalance.core.seeds import generator
from rebalance.learners.models import Fit
from rebalance.validation.blending import BlendMember, BlendModel
from rebalance.validation.calibration import calibrate
from rebalance.validation.fold import SCORING, Fold
from rebalance.validation.method import Method
from rebalance.validation.out_of_fold import CrossValidation, FoldScores, cross_validate, join_folds
from rebalance.validation.race import Race

FOLDS = 5
NEAREST_RANKS = 21
FEWEST_TIED = 5  # training rows that make a tie. With fewer, a forest's scores are often equal by chance


@dataclass(frozen=True)
class FinalFit:
    """One machine, trained on all rows."""

    fold: Fold
    method: Method
    fit: Fit


def blend_member(final: FinalFit, race: Race) -> BlendMember:
    """The machine with its sigmoid, which is fitted on the race's folds as it was when the study measured the blend."""
    validation = CrossValidation(final.fold, final.method)
    cross_validate([validation], race.folds(final.fold))
    sigmoid = calibrate(validation.joined(final.fit))
    return BlendMember(final.fold.preprocessor, final.method.learner.stored(final.fit.model), sigmoid)


def final_and_held_out(
    rows: Fold, finals: Sequence[FinalFit], blend: BlendModel | None
) -> tuple[Floats, ScoredLabels, Indices]:
    """The final model's scores of the training rows, the out-of-fold scores, and the rows that have one.

    `rows` has all training rows. The negatives that `most_negatives` kept out of training are held out like any other,
    but train in no fold.
    """
    trained_on = finals[0].fold
    folds = [
        replace(inner, train=np.intersect1d(inner.train, trained_on.train), neg_weight=trained_on.neg_weight)
        for inner in rows.inner(FOLDS, SCORING)
    ]
    of_members, parts_of_members = [], []
    for final in finals:
        validation = _ScoredTogether(replace(rows, features=final.fold.features), final.method, ties=not blend)
        cross_validate([validation], folds)
        of_members.append(_scores(final.fold, final.fit, rows.train, ties=not blend))
        parts_of_members.append(validation.rescaled(of_members[-1]))

    def combined(scores: Sequence[Floats]) -> Floats:
        return blend.combined(scores) if blend else scores[0]

    final_scores, parts = combined(of_members), []
    for inner, members in zip(folds, zip(*parts_of_members, strict=True), strict=True):
        of_test = combined([member.scores for member in members])
        of_train = combined([member.train_scores() for member in members if member.train_scores])
        scores = at_same_rank(of_test, of_train, final_scores[inner.train], generator(inner.seed, "ties"))
        parts.append(replace(members[0], scores=scores))
    held_out = join_folds(rows.dataset, parts)
    held_out = held_out if rows.dataset.times is None else held_out.with_periods(held_out.part)
    return final_scores, held_out, np.sort(np.concatenate([inner.test for inner in folds]))


@dataclass(eq=False)
class _ScoredTogether(CrossValidation):
    """Scores a fold's training and held-out rows in one call, since `at_same_rank` needs the ties between them."""

    ties: bool = True

    def _score(self, inner: Fold, fit: Fit) -> FoldScores:
        scores = _scores(inner, fit, np.concatenate([inner.train, inner.test]), ties=self.ties)
        of_train, of_test = np.split(scores, [len(inner.train)])
        return FoldScores(inner.train, inner.test, inner.test_neg_weight, of_test, lambda: of_train)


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
    return finite((fit if ties else fit.model).scores(fold.preprocessor.transform(x[first]))[position])
