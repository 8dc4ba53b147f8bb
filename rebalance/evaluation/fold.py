"""Preparing training rows, and scoring held-out rows with models that never saw them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rebalance.core.arrays import Floats, Indices, Mask, Matrix, distinct_rows
from rebalance.core.seeds import derive_seed
from rebalance.core.training import TrainingSet
from rebalance.data.dataset import Dataset
from rebalance.evaluation.splitters import folds
from rebalance.features.preprocessing import Preprocessor, fit_preprocessor
from rebalance.learners.models import Fit, LinearModel
from rebalance.settings import Features


@dataclass(frozen=True)
class HeldOut:
    """An inner fold's scores of the rows that it left out."""

    rows: Indices
    scores: Floats
    train_mean: float  # of the same model's scores on the fold's training rows
    train_spread: float


@dataclass(frozen=True)
class Fold:
    dataset: Dataset
    train: Indices
    test: Indices
    features: Features
    seed: int

    @cached_property
    def preprocessor(self) -> Preprocessor:
        return fit_preprocessor(self.dataset, self.train, self.features)

    @cached_property
    def training(self) -> TrainingSet:
        x = self.preprocessor.transform(self.dataset.x[self.train])
        return TrainingSet(x, self.dataset.positive[self.train], self._train_groups, self.seed)

    @cached_property
    def test_x(self) -> Matrix:
        return self.preprocessor.transform(self.dataset.x[self.test])

    @cached_property
    def test_positive(self) -> Mask:
        return self.dataset.positive[self.test]

    @property
    def _train_groups(self) -> Indices | None:
        return None if self.dataset.groups is None else self.dataset.groups[self.train]

    @cached_property
    def _distinct_test(self) -> tuple[Matrix, Indices]:
        first, position = distinct_rows(self.test_x, self.test_positive & False)
        return self.test_x[first], position

    def test_scores(self, fit: Fit) -> Floats:
        if isinstance(fit.model, LinearModel):
            return fit.scores(self.test_x)
        # Scoring equal rows once is faster, and makes them tie exactly.
        rows, position = self._distinct_test
        return fit.scores(rows)[position]

    def hold_out(self, fit: Fit) -> HeldOut:
        on_train = fit.model.scores(self.training.x)
        return HeldOut(self.test, self.test_scores(fit), float(on_train.mean()), _spread(on_train))

    def out_of_fold_scores(self, fit: Fit, parts: Sequence[HeldOut]) -> Floats:
        """The inner folds' scores of all training rows, moved onto the scale of `fit`.

        At a small C, scores grow with the number of rows, so a threshold would not carry over from the folds.
        Each fold's scores get the shift and stretch that match `fit` on that fold's own training rows.
        """
        final, pooled = fit.model.scores(self.training.x), np.empty(len(self.train))
        for part in parts:
            held = np.searchsorted(self.train, part.rows)
            others = np.delete(final, held)
            stretch = _spread(others) / part.train_spread if part.train_spread else 0.0
            pooled[held] = others.mean() + stretch * (part.scores - part.train_mean)
        return pooled

    def release(self) -> None:
        if "training" in self.__dict__:
            self.training.release()

    def inner(self, count: int) -> Iterator["Fold"]:
        """Cross-validation within the training rows. Each inner fold learns its own preprocessing."""
        seed = derive_seed(self.seed, "outer")
        pairs = folds(self.dataset.positive[self.train], self._train_groups, count, seed)
        for index, (train, held) in enumerate(pairs):
            yield Fold(self.dataset, self.train[train], self.train[held], self.features, derive_seed(seed, index))


def _spread(scores: Floats) -> float:
    return float(np.abs(scores - np.median(scores)).mean())
