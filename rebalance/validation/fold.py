"""Training rows and held-out rows, with a preprocessing that is fitted on the training rows alone.

A split of a study is a fold, and so is each part of the cross-validation inside it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from rebalance.core.anonymity import People
from rebalance.core.arrays import Indices, Mask, Matrix, distinct_rows, row_hashes
from rebalance.core.scored_labels import Scored
from rebalance.core.seeds import derive_seed, generator
from rebalance.core.training import TrainingSet, shuffled_classes
from rebalance.data.dataset import Dataset
from rebalance.features.preprocessing import Features, Preprocessor, fit_preprocessor, learns_nothing
from rebalance.learners.kernels import gram
from rebalance.learners.models import BLOCK_CELLS, Fit, KernelModel, LinearModel
from rebalance.validation.partition import DivisibleRows

# The two purposes cut the rows differently, so a setting is never scored on the very folds that it was tuned on.
TUNING, SCORING = "tuning", "scoring"


@dataclass(frozen=True, eq=False)
class Fold:
    dataset: Dataset
    train: Indices
    test: Indices
    features: Features | None  # None takes the data set's matrix as it is
    seed: int
    outer: "Fold | None" = None  # the fold that this one helps to tune
    neg_weight: float = 1  # the number of rows that each training negative stands for, after thinning
    test_neg_weight: float = 1
    _kept: dict[object, list["Fold"]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def _prepared(self) -> tuple[Preprocessor, Matrix]:
        return fit_preprocessor(self.dataset, self.train, self.features or Features())

    @property
    def preprocessor(self) -> Preprocessor:
        return self._prepared[0]

    @cached_property
    def training(self) -> TrainingSet:
        x = self._prepared[1] if self.features else self.dataset.x[self.train]
        parent = None
        # Where preparing changes no value, the inner folds can share the outer one's distances.
        if self.outer and learns_nothing(self.dataset, self.features or Features()):
            parent = self.outer.training, np.searchsorted(self.outer.train, self.train)
        weights = None if self.dataset.weights is None else self.dataset.weights[self.train]
        people = self.features.people(self.dataset).at(self.train) if self.features else People()
        return TrainingSet(x, self.train_positive, self.seed, parent, self.neg_weight, weights, people)

    @cached_property
    def test_x(self) -> Matrix:
        x = self.dataset.x[self.test]
        return self.preprocessor.transform(x) if self.features else x

    @cached_property
    def train_positive(self) -> Mask:
        return self.dataset.positive[self.train]

    @cached_property
    def test_positive(self) -> Mask:
        return self.dataset.positive[self.test]

    @cached_property
    def _distinct_test(self) -> tuple[Matrix, Indices]:
        first, position = distinct_rows(self.test_x, np.zeros_like(self.test_positive))
        return self.test_x[first], position

    def answer(self, fit: Fit) -> Scored:
        """The fit's scores and decisions for the held-out rows."""
        if isinstance(fit.model, LinearModel) or fit.decide:
            return fit.answer(self.test_x)
        # Scoring equal rows once is faster, and makes them tie exactly.
        rows, position = self._distinct_test
        model = fit.model
        if isinstance(model, KernelModel) and 0 < rows.shape[0] * len(model.coefficients) <= BLOCK_CELLS:
            # Fits at several C often have the same landmarks, and are linear in the kernel values against those.
            key = (
                model.kernel,
                (row_hashes(model.support) if sparse.issparse(model.support) else model.support).tobytes(),
            )
            rows = self.training.shared("held-out kernel", partial(gram, model.kernel, rows, model.support), key)
            fit = replace(fit, model=LinearModel(model.coefficients, model.bias))
        return fit.answer(rows).of_rows(position)

    def rows_at(self, positions: Indices) -> DivisibleRows:
        data = self.dataset
        return DivisibleRows(
            data.positive[positions], data.groups_of(positions), None if data.times is None else data.times[positions]
        )

    def inner(self, count: int, purpose: str) -> Iterator["Fold"]:
        """Cross-validation within the training rows. Each inner fold learns its own preparation."""
        seed, outer = (self.seed, self) if purpose == TUNING else (derive_seed(self.seed, "outer"), None)
        pairs = self.rows_at(self.train).folds(count, seed)
        weights = self.neg_weight, self.neg_weight
        for index, (train, held) in enumerate(pairs):
            inner_seed = derive_seed(seed, f"fold {index}" if purpose == TUNING else index)
            yield Fold(self.dataset, self.train[train], self.train[held], self.features, inner_seed, outer, *weights)

    def thinned(self, most_negatives: int | None) -> "Fold":
        """This fold with all training positives and a random part of the negatives, weighted to stand for the rest."""
        if most_negatives is None or np.count_nonzero(~self.train_positive) <= most_negatives:
            return self
        positives, negatives = shuffled_classes(self.train_positive, generator(self.seed, "fewer negatives"))
        train = self.train[np.sort(np.concatenate([positives, negatives[:most_negatives]]))]
        return replace(self, train=train, neg_weight=self.neg_weight * len(negatives) / most_negatives)

    def kept(self, name: object, folds: Iterator["Fold"]) -> list["Fold"]:
        """Cache the folds under that name on first use, so that many fits share their preparation."""
        if name not in self._kept:
            self._kept[name] = list(folds)
        return self._kept[name]

    def release(self) -> None:
        """Free what the fits on this fold and its inner folds have shared."""
        for folds in self._kept.values():
            for fold in folds:
                fold.release()
        self._kept.clear()
        if "training" in self.__dict__:
            self.training.release()
