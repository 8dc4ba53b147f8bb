"""Preparing training rows, and scoring held-out rows with models that never saw them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from rebalance.arrays import Floats, Indices, Mask, Matrix, distinct_rows
from rebalance.data.dataset import Dataset
from rebalance.features.preprocessing import Preprocessor, fit_preprocessor
from rebalance.machines.models import Fit, LinearModel
from rebalance.seeds import derive_seed
from rebalance.settings import Features
from rebalance.splits import folds
from rebalance.training import TrainingSet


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

    def release(self) -> None:
        if "training" in self.__dict__:
            self.training.release()

    def inner(self, count: int) -> Iterator["Fold"]:
        """Cross-validation within the training rows. Each inner fold learns its own preprocessing."""
        seed = derive_seed(self.seed, "outer")
        pairs = folds(self.dataset.positive[self.train], self._train_groups, count, seed)
        for index, (train, held) in enumerate(pairs):
            yield Fold(self.dataset, self.train[train], self.train[held], self.features, derive_seed(seed, index))
