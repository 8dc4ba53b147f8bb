"""Training a method on a fold: balance, tune what is left open, and fit."""

import sys
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from rebalance.core.arrays import Floats, Mask, Matrix
from rebalance.core.errors import counted
from rebalance.core.measures import Measure
from rebalance.core.training import Sample, joined
from rebalance.learners.models import Fit, LinearModel, MeanModel
from rebalance.learners.protocol import NEGATIVES, POSITIVES, InnerFold, Learner
from rebalance.validation.fold import TUNING, Fold
from rebalance.validation.method import Method
from rebalance.validation.tuner import Answers, best_combination, combinations, negative_folds, qualities, with_outliers

T = TypeVar("T")
MOST_ROWS_KEPT_PER_FOLD = 2000  # a larger inner fold frees its kernel matrix before the next one is built
UNTUNED_NOTE = "no inner fold had rows enough for tuning, so the first values of the grid were used"


def train(fold: Fold, method: Method) -> Fit:
    return Trainer(fold, method).train(method.learner)


def train_timed(fold: Fold, method: Method) -> tuple[Fit, float]:
    """The fit, and the processor seconds that its sampling, tuning and training take if nothing is shared with it.

    Fits on one fold otherwise share samples, kernel matrices and starts, so the first would pay for the rest.
    """
    _ = fold.training  # all methods share the split's preprocessing, so it is done before the clock starts
    fit, seconds, imported = _timed_without_sharing(fold, method)
    # Importing a library can take longer than a fit, and only the first fit in a process does it.
    return _timed_without_sharing(fold, method)[:2] if imported else (fit, seconds)


def _timed_without_sharing(fold: Fold, method: Method) -> tuple[Fit, float, bool]:
    fold.release()
    modules, start = len(sys.modules), time.process_time()
    fit = train(fold, method)
    return fit, time.process_time() - start, len(sys.modules) > modules


def _sample(fold: Fold, method: Method) -> Sample:
    return fold.training.shared("sample", lambda: method.sampler.draw(fold.training), method.sampler)


def _sizes(fold: Fold) -> tuple[int, int]:
    n_pos = int(fold.train_positive.sum())
    return n_pos, len(fold.train) - n_pos


def _candidates(method: Method, sample: Sample) -> tuple[dict[str, Sequence[Any]], list[Learner]]:
    """The grid of the learner's open parameters, and the learner at each of its points."""
    learner = method.learner
    offered = {**learner.grid(sample), **method.tuning.grid}
    grid = {name: offered[name] for name in learner.automatic}
    return grid, [learner.with_values(values).settled(sample) for values in combinations(grid)]


@dataclass(frozen=True)
class Trainer:
    """Trains learners on one fold, under one method's balancing and tuning.

    A learner that is built from others, such as an ensemble, receives it as `Inner` and trains its parts with it.
    """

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
        if method.sampler.automatic:
            return self._fit_with_best_balancing(method)
        sample = _sample(self.fold, method)
        if not method.can_train_on(sample.n_pos, sample.n_neg):
            raise ValueError(f"{method.sampler} left {sample.n_pos} positives and {sample.n_neg} negatives")
        learner, note = self._tuned(method, sample) if method.learner.automatic else (method.learner, "")
        learner = learner.settled(sample)
        # A learner that is built from others is fitted once, and its parts are bagged when it asks for them.
        others = () if learner.traits.cross_validates else method.sampler.further_samples(self.fold.training)
        fit = _mean_of([learner.fit(drawn, self) for drawn in chain([sample], others)])
        reported = [name for name in learner.values if name in method.learner.automatic or learner.reports(name)]
        return replace(
            fit,
            note=joined(fit.note, note, sample.note, fit.warning),
            n_pos=0 if learner.traits.trains_on == NEGATIVES else sample.n_pos,
            n_neg=0 if learner.traits.trains_on == POSITIVES else sample.n_neg,
            used={name: learner.values[name] for name in reported} | dict(fit.used),
        )

    def _fit_with_best_balancing(self, method: Method) -> Fit:
        """Each balancing is judged with the learner's parameters that suit it best, all on the same inner folds."""
        by_sampler = [Method.of(method.learner, sampler, method.tuning) for sampler in method.sampler.candidates]
        usable = [candidate for candidate in by_sampler if candidate.can_balance(*_sizes(self.fold))] or by_sampler[:1]
        # Means over different folds are not comparable, so a candidate must be able to train on all of them.
        folds = self._tuning_folds(method)
        eligible = [candidate for candidate in usable if all(candidate.can_balance(*_sizes(fold)) for fold in folds)]
        measure = method.tuning.measure or method.learner.tuned_for
        scores = (
            [self._best_quality(each, measure) for each in eligible] if len(eligible) > 1 else [0.0] * len(eligible)
        )
        is_judged = np.isfinite(scores).any()
        best = eligible[int(np.argmax(scores))] if is_judged else usable[0]
        fit = Trainer(self.fold, best)._fit(best)
        used = {name: best.sampler.cells[column] for column, name in method.tuned_balancing_columns.items()}
        left_out = len(by_sampler) - len(eligible)
        note = f"tuning left out {counted(left_out, 'balancing')} that it could not train on" if left_out else ""
        return replace(fit, note=joined(fit.note, note if is_judged else UNTUNED_NOTE), used={**fit.used, **used})

    def _best_quality(self, method: Method, measure: Measure) -> float:
        """The inner score of the best candidate under that balancing, or minus infinity if no fold can judge it."""
        _, candidates = _candidates(method, _sample(self.fold, method))
        answers = self._answers(method, candidates, whole_bags=True)
        found = qualities(answers, measure, join_folds=measure.needs_threshold, neg_weight=self.fold.neg_weight)
        return -np.inf if found is None else float(found.max())

    def _tuned(self, method: Method, sample: Sample) -> tuple[Learner, str]:
        learner, tuning = method.learner, method.tuning
        grid, candidates = _candidates(method, sample)
        if len(candidates) == 1:
            return candidates[0], ""
        measure = tuning.measure or learner.tuned_for
        if method.tunes_on_outliers:
            # Every fold holds the same outliers, so joining them would count them several times.
            best = best_combination(grid, self._answers_for_outliers(method, candidates), measure, join_folds=False)
        else:
            # Scores of different folds share no scale, but their decisions can be counted together.
            answers, weight = self._answers(method, candidates), self.fold.neg_weight
            best = best_combination(grid, answers, measure, join_folds=measure.needs_threshold, neg_weight=weight)
        return (candidates[0], UNTUNED_NOTE) if best is None else (candidates[best], "")

    def _answers(self, method: Method, candidates: Sequence[Learner], *, whole_bags: bool = False) -> Iterator[Answers]:
        """For each inner fold, every candidate's answer for the held-out rows, and those rows' labels.

        Without `whole_bags`, only the first sample of a bag is trained, which is enough to tune the learner.
        """
        for fold, inner in self._usable_folds(method):
            trainer = Trainer(fold, method)
            if whole_bags and method.sampler.bags > 1:
                answers = [trainer.train(candidate).answer(inner.held_x) for candidate in candidates]
            else:
                answers = method.learner.score_candidates(candidates, inner, trainer)
            yield Answers(answers, fold.test_positive, fold.dataset.lengths[fold.test])

    def _answers_for_outliers(self, method: Method, candidates: Sequence[Learner]) -> Iterator[Answers]:
        count = method.tuning.folds
        for fold in self.fold.kept(("negatives", count), negative_folds(self.fold, count)):
            rows, is_outlier = with_outliers(fold)
            inner = InnerFold(_sample(fold, method), rows, np.searchsorted(self.fold.train, fold.test))
            yield Answers(method.learner.score_candidates(candidates, inner, Trainer(fold, method)), is_outlier)

    def _tuning_folds(self, method: Method) -> list[Fold]:
        count = method.tuning.folds
        return self.fold.kept((TUNING, count), self.fold.inner(count, TUNING))

    def _usable_folds(self, method: Method) -> Iterator[tuple[Fold, InnerFold]]:
        """The inner folds on which the learner can train. In a small fold, a ratio can round a class to no rows."""
        for fold in self._tuning_folds(method):
            try:
                method.quota(*_sizes(fold))
            except ValueError:
                continue
            sample = _sample(fold, method)
            if method.can_train_on(sample.n_pos, sample.n_neg):
                yield fold, InnerFold(sample, fold.test_x, np.searchsorted(self.fold.train, fold.test))
            if len(fold.train) > MOST_ROWS_KEPT_PER_FOLD:
                fold.release()


def _mean_of(fits: Sequence[Fit]) -> Fit:
    """score(x) = mean_m score_m(x), which for linear machines is one weight vector.

    This is bagging. The mean has no single objective, and takes its members' worst status and largest gap.
    """
    first, models = fits[0], [fit.model for fit in fits]
    if len(fits) == 1:
        return first
    linear = [model for model in models if isinstance(model, LinearModel)]
    statuses = {fit.status for fit in fits}
    status = next(status for status in ("uncertified", "stock", "ok", "flat") if status in statuses)
    worst = next(fit for fit in fits if fit.status == status)
    mean = replace(
        worst,
        model=MeanModel(tuple(models)),
        resolution=max(fit.resolution for fit in fits),
        objective=None,
        gap=max((fit.gap for fit in fits if fit.gap is not None), default=None),
        warning=joined(*(fit.warning for fit in fits if fit.status == status)),
    )
    if len(linear) == len(models):
        weights, bias = np.mean([model.weights for model in linear], axis=0), np.mean([model.bias for model in linear])
        return replace(mean, model=LinearModel(weights, float(bias)))
    if first.decide is None:
        return mean

    # An outside class decides, and gives probabilities, in its own way and not from its score.
    def majority(x: Matrix) -> Mask:
        return np.mean([fit.decide(x) for fit in fits if fit.decide], axis=0) > 0.5

    def mean_probability(x: Matrix, scores: Floats) -> Floats:
        return np.mean([fit.probability(x, scores) for fit in fits if fit.probability], axis=0)

    return replace(mean, decide=majority, probability=mean_probability if first.probability else None)
