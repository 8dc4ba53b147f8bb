"""Running one unit of fits. This is all that a worker process does."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from rebalance.core.ranking import THRESHOLD_METRICS, Ranking
from rebalance.core.training import INNER_FOLDS
from rebalance.data.dataset import Dataset
from rebalance.evaluation.fold import Fold, HeldOut
from rebalance.evaluation.splitters import make_split, thin
from rebalance.learners import fit_method
from rebalance.learners.models import Fit, joined
from rebalance.results.record import FitRecord, Values
from rebalance.settings import Features, Method, Splitting
from rebalance.study.diagnostics import DIAGNOSTICS


@dataclass(frozen=True)
class Job:
    fit_id: str
    method: Method
    diagnostics: tuple[str, ...] = ()


@dataclass(frozen=True)
class Unit:
    dataset: str  # its fingerprint
    splitting: Splitting
    split: int
    imbalance: float | None
    features: Features
    nested: bool
    jobs: tuple[Job, ...]


@dataclass
class _InnerScores:
    """One setting's held-out scores, fold by fold."""

    folds: list[HeldOut] = field(default_factory=list)
    uncertified: bool = False
    error: Exception | None = None


def run_unit(unit: Unit, datasets: Mapping[str, Dataset]) -> list[FitRecord]:
    """A record per job. One that raises is recorded as failed, and the others go on."""
    split = make_split(datasets[unit.dataset], unit.splitting, unit.split)
    fold = Fold(split.dataset, thin(split, unit.imbalance), split.test, unit.features, split.seed)
    sizes: Values = {"n_train": len(split.train), "n_test": len(split.test)}
    records = []
    with np.errstate(all="ignore"):  # overflow shows up as a failed or uncertified fit
        inner = _cross_validate(fold, unit.jobs) if unit.nested else {}
        for job in unit.jobs:
            try:
                records.append(_evaluate(fold, job, sizes, inner.get(job)))
            except Exception as error:
                records.append(FitRecord.failure(job.fit_id, f"{type(error).__name__}: {error}", sizes))
    fold.release()
    return records


def _cross_validate(fold: Fold, jobs: tuple[Job, ...]) -> dict[Job, _InnerScores]:
    results = {job: _InnerScores() for job in jobs}
    for inner in fold.inner(INNER_FOLDS):
        for job, result in results.items():
            try:
                fit = fit_method(inner.training, job.method)
                result.folds.append(inner.hold_out(fit))
                result.uncertified |= fit.status == "uncertified"
            except Exception as error:
                result.error = error
        inner.release()
    return results


def _evaluate(fold: Fold, job: Job, sizes: Values, inner: _InnerScores | None) -> FitRecord:
    fit = fit_method(fold.training, job.method)
    ranking = Ranking(fold.test_scores(fit), fold.test_positive)
    kept = ("n_pos", "n_neg", "objective", "gap", "status", "note", "C_used", "gamma_used", "nu_used")
    values = sizes | {name: getattr(fit, name) for name in kept}
    values |= {"aroc": ranking.aroc(), "ap": ranking.ap(), "bcr": ranking.bcr()}
    if inner is not None:
        values |= _nested_values(fold, fit, inner, ranking)
        if inner.uncertified:
            values |= {"status": "uncertified", "note": joined(fit.note, "an inner fit is uncertified")}
    curves = np.array([ranking.roc_curve(), ranking.precision_curve()])
    return FitRecord(job.fit_id, values, curves, {name: DIAGNOSTICS[name](fold, fit) for name in job.diagnostics})


def _nested_values(fold: Fold, fit: Fit, inner: _InnerScores, test: Ranking) -> Values:
    """What the training rows alone say of this setting, and the test result at the threshold they choose."""
    if inner.error:
        raise inner.error
    labelled = ((part.scores, fold.dataset.positive[part.rows]) for part in inner.folds)
    by_fold = [Ranking(scores, positive) for scores, positive in labelled if 0 < positive.mean() < 1]
    values: Values = {
        "inner_aroc": float(np.mean([ranking.aroc() for ranking in by_fold])),
        "inner_ap": float(np.mean([ranking.ap() for ranking in by_fold])),
    }
    pooled = Ranking(fold.out_of_fold_scores(fit, inner.folds), fold.training.positive)
    for metric in THRESHOLD_METRICS:
        threshold = pooled.best_threshold(metric)
        values[f"inner_{metric}"] = pooled.at_threshold(metric, threshold)
        values[f"{metric}_tuned"] = test.at_threshold(metric, threshold)
    return values
