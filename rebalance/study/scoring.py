"""From a fit's answers to its record: the measures, the curves, and what its inner folds showed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rebalance.core.construction import argument_text
from rebalance.core.measures import TUNED, Measure
from rebalance.core.ranking import Ranking, Scored
from rebalance.evaluation.calibration import calibrate
from rebalance.evaluation.resamples import standard_error
from rebalance.learners.models import Fit
from rebalance.learners.sigmoid import Sigmoid
from rebalance.results.columns import USED
from rebalance.results.record import SCORES, FitRecord, Values, measured_names


@dataclass(frozen=True)
class InnerRankings:
    by_fold: list[Ranking]
    pooled: Ranking  # on the scale of the fit on all training rows

    @cached_property
    def sigmoid(self) -> Sigmoid:
        return calibrate(self.pooled)


@dataclass(frozen=True)
class Scorer:
    """What all the fits of one split record."""

    measures: Sequence[Measure]
    with_errors: Sequence[Measure]
    resamples: int  # for each of those errors
    sizes: Values
    keeps_scores: bool

    @property
    def measured(self) -> tuple[str, ...]:
        names = measured_names(self.measures) | measured_names(self.with_errors, error=True)
        return (*sorted(names), *([SCORES] if self.keeps_scores else []))

    def record(self, fit_id: str, known: Values, test: Ranking, inner: InnerRankings | None) -> FitRecord:
        values = self.sizes | known | {measure.name: measure(test) for measure in self.measures}
        if inner is not None:
            values |= self._nested_values(inner, test)
        curves = np.array([test.roc_curve(), test.precision_curve()])
        answer = Scored(test.scores, test.flagged) if self.keeps_scores else None
        return FitRecord(fit_id, values, curves, measured=self.measured, answer=answer)

    def failure(self, fit_id: str, error: Exception) -> FitRecord:
        return FitRecord.failure(fit_id, f"{type(error).__name__}: {error}", self.sizes)

    def _nested_values(self, inner: InnerRankings, test: Ranking) -> Values:
        """What the training rows alone say of this setting, and the test result at the thresholds they choose."""
        values: Values = {"sigmoid": list(vars(inner.sigmoid).values())} if self.keeps_scores else {}
        for measure in self.measures:
            if measure.needs_threshold:
                threshold = values[f"threshold_{measure.name}"] = measure.best_threshold(inner.pooled)
                values[f"inner_{measure.name}"] = measure(inner.pooled.at(threshold))
                values[measure.name + TUNED] = measure(test.at(threshold))
            else:
                values[f"inner_{measure.name}"] = float(np.mean([measure(ranking) for ranking in inner.by_fold]))
        for measure in self.with_errors:
            name, judged = measure.name, test
            if measure.needs_threshold:
                name, judged = name + TUNED, test.at(values[f"threshold_{name}"])
            values[f"error_{name}"] = standard_error(measure, judged, self.resamples)
        return values


def fit_values(fit: Fit) -> Values:
    values = {name: getattr(fit, name) for name in ("n_pos", "n_neg", "objective", "gap", "status", "note")}
    used = {name + USED: own if isinstance(own, int | float) else argument_text(own) for name, own in fit.used.items()}
    return values | used | ({"warning": fit.warning} if fit.warning else {})
