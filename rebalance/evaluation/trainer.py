"""Training a method on a fold: balance, tune what is left open, and fit."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeVar

import numpy as np

from rebalance.core.training import Sample, joined
from rebalance.evaluation.bagging import mean_of
from rebalance.evaluation.fold import TUNING, Fold
from rebalance.evaluation.method import Method
from rebalance.evaluation.outliers import negative_folds, with_outliers
from rebalance.evaluation.tuner import Answers, best_combination, combinations
from rebalance.learners.models import Fit
from rebalance.learners.protocol import InnerFold, Learner

T = TypeVar("T")
MOST_ROWS_KEPT_PER_FOLD = 2000  # past this, each inner fold's kernel matrix goes before the next is built
UNTUNED_NOTE = "no inner fold had rows enough for tuning, so the first values of the grid were used"


def train(fold: Fold, method: Method) -> Fit:
    return Trainer(fold, method).train(method.learner)


def _sample(fold: Fold, method: Method) -> Sample:
    return fold.training.shared("sample", lambda: method.sampler.draw(fold.training), method.sampler)


@dataclass(frozen=True)
class Trainer:
    """A fold under one method's balancing and tuning. Learners know it as `Inner`."""

    fold: Fold
    method: Method

    def _method_of(self, learner: Learner) -> Method:
        return Method.of(learner, self.method.sampler, self.method.tuning)

    def train(self, learner: Learner) -> Fit:
        # The latest fit of each kind is kept, since an ensemble asks again for those of its base machines.
        method = self._method_of(learner)
        return self.fold.training.shared(type(learner), lambda: self._fit(method), method)

    def shared(self, slot: Hashable, build: Callable[[], T], key: Hashable) -> T:
        return self.fold.training.shared(slot, build, (key, self.method.sampler, self.method.tuning))

    def folds(self, learner: Learner) -> Iterator[InnerFold]:
        return (inner for _, inner in self._usable_folds(self._method_of(learner)))

    def _fit(self, method: Method) -> Fit:
        sample = _sample(self.fold, method)
        if not method.can_train_on(sample.n_pos, sample.n_neg):
            raise ValueError(f"{method.sampler} left {sample.n_pos} positives and {sample.n_neg} negatives")
        learner, note = self._tuned(method, sample) if method.learner.automatic else (method.learner, "")
        learner = learner.settled(sample)
        # A learner that is built from others is fitted once, and its parts are bagged when it asks for them.
        others = () if learner.traits.cross_validates else method.sampler.further_samples(self.fold.training)
        fit = mean_of([learner.fit(drawn, self) for drawn in chain([sample], others)])
        reported = [name for name in learner.values if name in method.learner.automatic or learner.reports(name)]
        return replace(
            fit,
            note=joined(fit.note, note, sample.note, fit.warning),
            n_pos=0 if learner.traits.negatives_only else sample.n_pos,
            n_neg=sample.n_neg,
            used={name: learner.values[name] for name in reported} | dict(fit.used),
        )

    def _tuned(self, method: Method, sample: Sample) -> tuple[Learner, str]:
        learner, tuning = method.learner, method.tuning
        offered = {**learner.grid(sample), **tuning.grid}
        grid = {name: offered[name] for name in learner.automatic}
        candidates = [learner.with_values(values).settled(sample) for values in combinations(grid)]
        if len(candidates) == 1:
            return candidates[0], ""
        measure = tuning.measure or learner.tuned_for
        if learner.traits.negatives_only and tuning.measure is None:
            # Every fold holds the same outliers, so pooling would count them several times.
            best = best_combination(grid, self._answers_for_outliers(method, candidates), measure, pool=False)
        else:
            # Scores of different folds share no scale, but their decisions can be counted together.
            best = best_combination(
                grid,
                self._answers(method, candidates),
                measure,
                pool=measure.needs_threshold,
                neg_weight=self.fold.neg_weight,
            )
        return (candidates[0], UNTUNED_NOTE) if best is None else (candidates[best], "")

    def _answers(self, method: Method, candidates: Sequence[Learner]) -> Iterator[Answers]:
        for fold, inner in self._usable_folds(method):
            yield method.learner.score_candidates(candidates, inner, Trainer(fold, method)), fold.test_positive

    def _answers_for_outliers(self, method: Method, candidates: Sequence[Learner]) -> Iterator[Answers]:
        count = method.tuning.folds
        for fold in self.fold.kept(("negatives", count), negative_folds(self.fold, count)):
            rows, is_outlier = with_outliers(fold)
            inner = InnerFold(_sample(fold, method), rows, np.searchsorted(self.fold.train, fold.test))
            yield method.learner.score_candidates(candidates, inner, Trainer(fold, method)), is_outlier

    def _usable_folds(self, method: Method) -> Iterator[tuple[Fold, InnerFold]]:
        """The inner folds, less any whose few rows round to no sample that the learner can train on."""
        count = method.tuning.folds
        for fold in self.fold.kept((TUNING, count), self.fold.inner(count, TUNING)):
            n_pos = int(fold.train_positive.sum())
            try:
                method.quota(n_pos, len(fold.train) - n_pos)
            except ValueError:
                continue
            sample = _sample(fold, method)
            if method.can_train_on(sample.n_pos, sample.n_neg):
                yield fold, InnerFold(sample, fold.test_x, np.searchsorted(self.fold.train, fold.test))
            if len(fold.train) > MOST_ROWS_KEPT_PER_FOLD:
                fold.release()
