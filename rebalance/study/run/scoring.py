"""From a fit's answers to its record: the measures, the curves, and what its inner folds showed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rebalance.core.arrays import Indices
from rebalance.core.construction import argument_text
from rebalance.core.measures import MEASURES, SECONDS, TUNED, Measure
from rebalance.core.scored_labels import Scored, ScoredLabels
from rebalance.data.dataset import Dataset
from rebalance.learners.models import Fit
from rebalance.learners.sigmoid import Sigmoid
from rebalance.results.columns import INNER_LEFT_OUT, USED
from rebalance.results.record import KEPT_SCORES, FitRecord, Values, measured_names
from rebalance.stats.resamples import standard_error
from rebalance.study.run.unit import Unit
from rebalance.validation.calibration import calibrate
from rebalance.validation.race import left_out
from rebalance.validation.splitters import Split

# For a test score's standard error. Where there are several splits, their errors are averaged, and fewer will do.
RESAMPLES_OF_ONE_SPLIT, RESAMPLES = 1000, 100


@dataclass(frozen=True)
class InnerScores:
    by_fold: list[ScoredLabels]
    joined: ScoredLabels  # on the scale of the fit on all training rows

    @cached_property
    def sigmoid(self) -> Sigmoid:
        return calibrate(self.joined)


@dataclass(frozen=True)
class Scorer:
    """What all the fits of one split record."""

    measures: Sequence[Measure]
    with_errors: Sequence[Measure]
    resamples: int  # for each of those errors
    sizes: Values
    keeps_scores: bool
    raced_by: Measure | None
    is_timed: bool  # `known` then holds the fit's seconds

    @classmethod
    def of(cls, unit: Unit, split: Split, n_splits: int) -> "Scorer":
        # A spec can add a built-in measure without refitting: it is taken from the kept scores, or else stored now.
        spare = () if unit.keeps_scores else MEASURES.values()
        measures = [measure for measure in dict.fromkeys([*spare, *unit.measures]) if measure != SECONDS]
        return cls(
            measures,
            unit.with_errors,
            RESAMPLES_OF_ONE_SPLIT if n_splits == 1 else RESAMPLES,
            {"n_train": len(split.train), "n_test": len(split.test)},
            unit.keeps_scores,
            unit.race.measure if unit.race else None,
            SECONDS in unit.measures,
        )

    @property
    def measured(self) -> tuple[str, ...]:
        names = measured_names([*self.measures, SECONDS] if self.is_timed else self.measures)
        names |= measured_names(self.with_errors, error=True)
        return (*sorted(names), *([KEPT_SCORES] if self.keeps_scores else []))

    def record(self, fit_id: str, known: Values, test: ScoredLabels, inner: InnerScores | None) -> FitRecord:
        values = self.sizes | known
        for measure in self.measures:
            values[measure.name] = None if measure.needs_probability and test.probabilities is None else measure(test)
        if inner is not None:
            values |= self._nested_values(inner, test)
        curves = np.array([test.roc_curve(), test.precision_curve()])
        answer = Scored(test.scores, test.flagged, test.probabilities) if self.keeps_scores else None
        kept_inner = [inner.joined, *inner.by_fold] if inner and self.keeps_scores else []
        return FitRecord(fit_id, values, curves, measured=self.measured, answer=answer, inner=kept_inner)

    def failure(self, fit_id: str, error: BaseException) -> FitRecord:
        return FitRecord.failure(fit_id, f"{type(error).__name__}: {error}", self.sizes)

    def _nested_values(self, inner: InnerScores, test: ScoredLabels) -> Values:
        """What the training rows alone say of this setting, and the test result under their thresholds and sigmoid."""
        values: Values = {"sigmoid": list(vars(inner.sigmoid).values())} if self.keeps_scores else {}
        joined, test = (rows.with_probabilities(inner.sigmoid(rows.scores)) for rows in (inner.joined, test))
        for measure in self.measures:
            name, held_out, tested = measure.name, joined, test
            if measure.needs_threshold:
                threshold = values[f"threshold_{name}"] = measure.best_threshold(joined)
                held_out, tested = joined.at(threshold), test.at(threshold)
            if measure.can_be_tuned:
                values[f"inner_{name}"], values[name + TUNED] = measure(held_out), measure(tested)
            else:
                values[f"inner_{name}"] = float(np.mean([measure(scored) for scored in inner.by_fold]))
            if measure in self.with_errors:
                column = name + TUNED if measure.can_be_tuned else name
                values[f"error_{column}"] = standard_error(measure, tested, self.resamples)
        if self.raced_by and inner.by_fold:
            values[INNER_LEFT_OUT] = ";".join(f"{value:.6g}" for value in left_out(inner.by_fold, self.raced_by))
        return values


def tested(dataset: Dataset, rows: Indices, answer: Scored) -> ScoredLabels:
    """A fit's answer for those rows, beside their true labels."""
    positive, groups = dataset.positive[rows], dataset.groups_of(rows)
    return ScoredLabels(
        answer.scores,
        positive,
        answer.flagged,
        groups=groups,
        probabilities=answer.probabilities,
        lengths=dataset.lengths[rows],
    )


def fit_values(fit: Fit) -> Values:
    values = {name: getattr(fit, name) for name in ("n_pos", "n_neg", "objective", "gap", "status", "note")}
    used = {
        name + USED: value if isinstance(value, int | float) else argument_text(value)
        for name, value in fit.used.items()
    }
    return values | used | ({"warning": fit.warning} if fit.warning else {})
