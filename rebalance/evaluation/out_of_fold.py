"""Judging whole methods by cross-validation inside the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rebalance.core.arrays import Floats, Indices
from rebalance.core.ranking import Ranking
from rebalance.evaluation.fold import JUDGING, Fold
from rebalance.evaluation.method import Method
from rebalance.evaluation.trainer import train
from rebalance.learners.models import Fit


@dataclass(frozen=True)
class HeldOut:
    """An inner fold's scores of the rows that it left out."""

    train: Indices
    rows: Indices
    scores: Floats
    # The mean and spread of the same model's scores on its own training rows, unless their scale is steady.
    train_scale: tuple[float, float] | None


@dataclass
class CrossValidation:
    """One method's held-out scores, fold by fold."""

    fold: Fold
    parts: list[HeldOut] = field(default_factory=list)
    uncertified: bool = False
    error: Exception | None = None

    def by_fold(self) -> list[Ranking]:
        """Those folds whose held-out rows have both classes."""
        labelled = ((part.scores, self.fold.dataset.positive[part.rows]) for part in self._complete_parts())
        return [Ranking(scores, positive) for scores, positive in labelled if 0 < positive.mean() < 1]

    def pooled(self, final: Fit) -> Ranking:
        """The held-out scores of all folds, moved onto the scale of the fit on all training rows.

        At a small C, scores grow with the number of rows, so a threshold would not carry over from the folds.
        Each fold's scores get the shift and stretch that match `final` on that fold's own training rows.
        """
        parts, fold = self._complete_parts(), self.fold
        on_train = final.model.scores(fold.training.x) if parts[0].train_scale else np.empty(0)
        pooled, judged = np.empty(len(fold.train)), np.zeros(len(fold.train), bool)
        for part in parts:
            held = np.searchsorted(fold.train, part.rows)
            pooled[held], judged[held] = part.scores, True
            if part.train_scale:
                mean, spread = part.train_scale
                final_mean, final_spread = _scale(on_train[np.searchsorted(fold.train, part.train)])
                pooled[held] = final_mean + (final_spread / spread if spread else 0.0) * (part.scores - mean)
        # In order of time, the first period is never held out.
        return Ranking(pooled[judged], fold.train_positive[judged])

    def _complete_parts(self) -> list[HeldOut]:
        if self.error:
            raise self.error
        return self.parts


def cross_validate(fold: Fold, methods: Sequence[Method], count: int) -> list[CrossValidation]:
    """Fold by fold, so that the methods share each fold's preparation. One method's error stops no other."""
    results = [CrossValidation(fold) for _ in methods]
    for inner in fold.inner(count, JUDGING):
        for method, result in zip(methods, results, strict=True):
            try:
                fit = train(inner, method)
                is_steady = method.learner.traits.steady_scores
                scale = None if is_steady else _scale(fit.model.scores(inner.training.x))
                result.parts.append(HeldOut(inner.train, inner.test, inner.answer(fit).scores, scale))
                result.uncertified |= fit.status == "uncertified"
            except Exception as error:
                result.error = error
        inner.release()
    return results


def _scale(scores: Floats) -> tuple[float, float]:
    return float(scores.mean()), float(np.abs(scores - np.median(scores)).mean())
