"""Out-of-fold scores: cross-validating whole methods inside the training rows.

Nested selection, the race and `fit` all call `cross_validate`, and differ in the folds that they give it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from rebalance.core.arrays import Floats, Indices
from rebalance.core.errors import FIT_ERRORS
from rebalance.core.scored_labels import ScoredLabels, finite
from rebalance.data.dataset import Dataset
from rebalance.learners.models import Fit
from rebalance.validation.calibration import scale_map
from rebalance.validation.fold import Fold
from rebalance.validation.method import Method
from rebalance.validation.trainer import train


@dataclass(frozen=True)
class FoldScores:
    """One inner fold's scores of the rows that it held out."""

    train: Indices
    test: Indices
    neg_weight: float  # of the held-out rows
    scores: Floats
    # The same model's scores of its training rows are computed on demand, since most are never needed.
    train_scores: Callable[[], Floats] | None


@dataclass(eq=False)
class CrossValidation:
    """One method's out-of-fold scores, fold by fold."""

    fold: Fold  # its training rows are the ones to divide, and its features say how to prepare them
    method: Method
    parts: list[FoldScores] = field(default_factory=list)
    uncertified: bool = False
    error: BaseException | None = None

    def add(self, inner: Fold) -> None:
        """Train on one more fold. An error is kept, and raised when the results are asked for."""
        try:
            fit = train(inner, self.method)
            self.parts.append(self._score(inner, fit))
            self.uncertified |= fit.status == "uncertified"
        except FIT_ERRORS as error:
            self.error = error

    def add_known(self, inner: Fold, scores: Floats) -> None:
        """Take a fold's scores from an earlier run. Its model is trained again only if `joined` needs it."""
        self.parts.append(self._part(inner, scores, lambda: train(inner, self.method).model.scores(inner.training.x)))

    def _score(self, inner: Fold, fit: Fit) -> FoldScores:
        return self._part(inner, finite(inner.answer(fit).scores), partial(fit.model.scores, inner.training.x))

    def _part(self, inner: Fold, scores: Floats, train_scores: Callable[[], Floats]) -> FoldScores:
        # A model whose scores need no rescaling is not kept alive for it.
        is_steady = self.method.learner.traits.steady_scores
        return FoldScores(inner.train, inner.test, inner.test_neg_weight, scores, None if is_steady else train_scores)

    def by_fold(self) -> list[ScoredLabels]:
        """Each fold's held-out scores and labels, leaving out folds that lack a class."""
        folds = (_labelled(self.fold.dataset, p.test, p.scores, p.neg_weight) for p in self._complete_parts())
        return [fold for fold in folds if 0 < fold.positive.mean() < 1]

    def joined(self, final: Fit) -> ScoredLabels:
        """The held-out scores of all folds, on the scale of the fit on all training rows."""
        parts = self._complete_parts()
        if parts[0].train_scores:
            parts = self.rescaled(final.model.scores(self.fold.training.x))
        return join_folds(self.fold.dataset, parts)

    def rescaled(self, final_scores: Floats) -> list[FoldScores]:
        """Each fold's scores on the scale of the final model, which gave the training rows `final_scores`.

        At a small C, scores grow with the number of rows, so a threshold would not carry over from the folds.
        """
        parts = []
        for part in self._complete_parts():
            assert part.train_scores is not None
            by_fold, rows = part.train_scores(), np.searchsorted(self.fold.train, part.train)
            rescale = scale_map(by_fold, final_scores[rows], self.fold.train_positive[rows])
            parts.append(replace(part, scores=rescale(part.scores), train_scores=partial(rescale, by_fold)))
        return parts

    def _complete_parts(self) -> list[FoldScores]:
        if self.error:
            raise self.error
        return self.parts


def cross_validate(
    validations: Sequence[CrossValidation],
    folds: Iterable[Fold],
    add: Callable[[CrossValidation, Fold], None] = CrossValidation.add,
) -> None:
    """Add each fold's scores to each of the validations. An error in one does not stop the others.

    The folds are taken one at a time, and methods with the same features share a fold's preparation.
    """
    for fold in folds:
        for features in dict.fromkeys(validation.fold.features for validation in validations):
            inner = replace(fold, features=features)
            for validation in validations:
                if validation.fold.features == features and not validation.error:
                    add(validation, inner)
            inner.release()


def join_folds(dataset: Dataset, parts: Sequence[FoldScores]) -> ScoredLabels:
    """The held-out scores of all folds, in the order of their rows.

    No fold holds out the first period of time, or the negatives that a race leaves out, so those rows are missing.
    """
    rows, scores = np.concatenate([p.test for p in parts]), np.concatenate([p.scores for p in parts])
    part, order = np.repeat(np.arange(len(parts)), [len(p.test) for p in parts]), rows.argsort()
    return _labelled(dataset, rows[order], scores[order], parts[0].neg_weight, part[order])


def _labelled(
    data: Dataset, rows: Indices, scores: Floats, neg_weight: float, part: Indices | None = None
) -> ScoredLabels:
    groups, lengths = data.groups_of(rows), data.lengths[rows]
    return ScoredLabels(scores, data.positive[rows], neg_weight=neg_weight, part=part, groups=groups, lengths=lengths)
