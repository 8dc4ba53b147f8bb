"""Judging whole methods by cross-validation inside the training rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from rebalance.core.arrays import Floats, Indices
from rebalance.core.errors import FIT_ERRORS
from rebalance.core.scored_labels import ScoredLabels
from rebalance.learners.models import Fit
from rebalance.validation.calibration import stretched
from rebalance.validation.fold import JUDGING, Fold
from rebalance.validation.method import Method
from rebalance.validation.trainer import train


@dataclass(frozen=True)
class HeldOut:
    """An inner fold's scores of the rows that it left out."""

    train: Indices
    rows: Indices
    scores: Floats
    neg_weight: float
    # The same model's scores of its own training rows, unless their scale is steady. Most are never needed.
    train_scores: Callable[[], Floats] | None


@dataclass
class CrossValidation:
    """One method's held-out scores, fold by fold."""

    fold: Fold
    parts: list[HeldOut] = field(default_factory=list)
    uncertified: bool = False
    error: BaseException | None = None

    def add(self, inner: Fold, method: Method) -> None:
        """Train on one more fold. An error is kept, and raised when the results are asked for."""
        try:
            fit = train(inner, method)
            on_train = None if method.learner.traits.steady_scores else partial(fit.model.scores, inner.training.x)
            scores = ScoredLabels(
                inner.answer(fit).scores, inner.test_positive
            ).scores  # which refuses any that overflowed
            self.parts.append(HeldOut(inner.train, inner.test, scores, inner.test_neg_weight, on_train))
            self.uncertified |= fit.status == "uncertified"
        except FIT_ERRORS as error:
            self.error = error

    def add_known(self, inner: Fold, method: Method, scores: Floats) -> None:
        """Take a fold's scores from an earlier run. Its model is trained again only if `pooled` needs it."""

        def score_training_rows() -> Floats:
            return train(inner, method).model.scores(inner.training.x)

        on_train = None if method.learner.traits.steady_scores else score_training_rows
        self.parts.append(HeldOut(inner.train, inner.test, scores, inner.test_neg_weight, on_train))

    def by_fold(self) -> list[ScoredLabels]:
        """A ranking of each fold's held-out rows, leaving out folds that lack a class."""
        data = self.fold.dataset
        rankings = (
            ScoredLabels(
                p.scores,
                data.positive[p.rows],
                neg_weight=p.neg_weight,
                groups=data.groups_of(p.rows),
                lengths=data.lengths[p.rows],
            )
            for p in self._complete_parts()
        )
        return [ranking for ranking in rankings if 0 < ranking.positive.mean() < 1]

    def pooled(self, final: Fit) -> ScoredLabels:
        """The held-out scores of all folds, moved onto the scale of the fit on all training rows.

        At a small C, scores grow with the number of rows, so a threshold would not carry over from the folds.
        """
        parts, fold = self._complete_parts(), self.fold
        on_train = final.model.scores(fold.training.x) if parts[0].train_scores else np.empty(0)
        pooled, judged_by = np.empty(len(fold.train)), np.full(len(fold.train), -1)
        for number, part in enumerate(parts):
            held = np.searchsorted(fold.train, part.rows)
            pooled[held], judged_by[held] = part.scores, number
            if part.train_scores:
                train = np.searchsorted(fold.train, part.train)
                pooled[held] = stretched(part.scores, part.train_scores(), on_train[train], fold.train_positive[train])
        judged = judged_by >= 0  # never the first period of time, nor negatives that a race left out
        return ScoredLabels(
            pooled[judged],
            fold.train_positive[judged],
            neg_weight=parts[0].neg_weight,
            part=judged_by[judged],
            groups=fold.dataset.groups_of(fold.train[judged]),
            lengths=fold.dataset.lengths[fold.train[judged]],
        )

    def _complete_parts(self) -> list[HeldOut]:
        if self.error:
            raise self.error
        return self.parts


def cross_validate(fold: Fold, methods: Sequence[Method], count: int) -> list[CrossValidation]:
    """Cross-validate all methods, one fold at a time so that they share its preparation.

    An error in one method does not stop the others.
    """
    results = [CrossValidation(fold) for _ in methods]
    for inner in fold.inner(count, JUDGING):
        for method, result in zip(methods, results, strict=True):
            result.add(inner, method)
        inner.release()
    return results
