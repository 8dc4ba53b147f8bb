"""Running one unit of fits. This is all that a worker process does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rebalance.core.construction import argument_text
from rebalance.core.measures import MEASURES, TUNED, Measure
from rebalance.core.ranking import Ranking, Scored
from rebalance.core.training import joined
from rebalance.data.dataset import Dataset
from rebalance.evaluation.fold import Fold
from rebalance.evaluation.method import INNER_FOLDS, Method
from rebalance.evaluation.out_of_fold import CrossValidation, cross_validate
from rebalance.evaluation.splitters import Splitter
from rebalance.evaluation.trainer import train
from rebalance.features.preprocessing import Features
from rebalance.learners.models import Fit
from rebalance.results.columns import USED
from rebalance.results.record import SCORES, FitRecord, Values, measured_names
from rebalance.study.diagnostics import DIAGNOSTICS
from rebalance.study.setting import fold_of


@dataclass(frozen=True)
class Job:
    fit_id: str
    method: Method
    diagnostics: tuple[str, ...] = ()


@dataclass(frozen=True)
class Unit:
    dataset: str  # its fingerprint
    splitter: Splitter
    split: int
    imbalance: float | None
    features: Features
    nested: bool
    measures: tuple[Measure, ...]
    keeps_scores: bool
    jobs: tuple[Job, ...]


def run_unit(unit: Unit, datasets: Mapping[str, Dataset]) -> list[FitRecord]:
    """A record per job. One that raises is recorded as failed, and the others go on."""
    split = unit.splitter.split(datasets[unit.dataset], unit.split)
    fold = fold_of(split, unit.imbalance, unit.features)
    sizes: Values = {"n_train": len(split.train), "n_test": len(split.test)}
    # The built-in measures cost next to nothing, and with them stored a spec can add one without refitting.
    measures = list(dict.fromkeys([*MEASURES.values(), *unit.measures]))
    records = []
    with np.errstate(all="ignore"):  # overflow shows up as a failed or uncertified fit
        inner = cross_validate(fold, [job.method for job in unit.jobs], INNER_FOLDS) if unit.nested else None
        for position, job in enumerate(unit.jobs):
            try:
                record = _evaluate(fold, job, measures, sizes, inner[position] if inner else None)
                records.append(
                    replace(record, measured=(*record.measured, SCORES))
                    if unit.keeps_scores
                    else replace(record, answer=None)
                )
            except Exception as error:
                records.append(FitRecord.failure(job.fit_id, f"{type(error).__name__}: {error}", sizes))
    fold.release()
    return records


def _evaluate(
    fold: Fold, job: Job, measures: Sequence[Measure], sizes: Values, inner: CrossValidation | None
) -> FitRecord:
    fit = train(fold, job.method)
    scores, flagged = fold.answer(fit)
    ranking = Ranking(scores, fold.test_positive, flagged)
    values = sizes | _fit_values(fit) | {measure.name: measure(ranking) for measure in measures}
    if inner is not None:
        values |= _nested_values(inner, fit, measures, ranking)
        if inner.uncertified:
            values |= {"status": "uncertified", "note": joined(fit.note, "an inner fit is uncertified")}
    curves = np.array([ranking.roc_curve(), ranking.precision_curve()])
    diagnostics = {name: DIAGNOSTICS[name].points(fold, fit) for name in job.diagnostics}
    return FitRecord(
        job.fit_id, values, curves, diagnostics, tuple(sorted(measured_names(measures))), Scored(scores, flagged)
    )


def _fit_values(fit: Fit) -> Values:
    values = {name: getattr(fit, name) for name in ("n_pos", "n_neg", "objective", "gap", "status", "note")}
    used = {name + USED: own if isinstance(own, int | float) else argument_text(own) for name, own in fit.used.items()}
    return values | used | ({"warning": fit.warning} if fit.warning else {})


def _nested_values(inner: CrossValidation, fit: Fit, measures: Sequence[Measure], test: Ranking) -> Values:
    """What the training rows alone say of this setting, and the test result at the thresholds they choose."""
    by_fold, pooled, values = inner.by_fold(), inner.pooled(fit), {}
    for measure in measures:
        if measure.needs_threshold:
            threshold = measure.best_threshold(pooled)
            values[f"threshold_{measure.name}"] = threshold
            values[f"inner_{measure.name}"] = measure(pooled.at(threshold))
            values[measure.name + TUNED] = measure(test.at(threshold))
        else:
            values[f"inner_{measure.name}"] = float(np.mean([measure(ranking) for ranking in by_fold]))
    return values
