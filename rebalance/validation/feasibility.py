"""Refusing, before any fit, the methods that cannot work on their data."""

from dataclasses import dataclass

from rebalance.core.errors import RebalanceError, counted
from rebalance.learners.protocol import FitCost, Workload
from rebalance.sampling.protocol import Quota
from rebalance.validation.fold import SCORING, Fold
from rebalance.validation.memory import workers_that_fit
from rebalance.validation.method import Method

MOST_DENSE_CELLS = 250_000_000  # 2 GB
TUNING_FITS, NESTED_FITS = 20, 3  # roughly how many fits tuning and nested selection each cost


@dataclass(frozen=True)
class TrainingShape:
    """What is known of a fold's training rows without preparing them."""

    description: str
    n_pos: int
    n_neg: int
    fewest_units: int  # rows, or groups, in the rarer class
    negative_units: int
    distinct_rows: int  # an upper bound
    entries_per_row: float
    inner: tuple["TrainingShape", ...] | None = None  # of the folds that give out-of-fold scores, if any are needed


def shape_of(fold: Fold, description: str, scoring_folds: int = 0, distinct_rows: int | None = None) -> TrainingShape:
    positive, x = fold.train_positive, fold.dataset.x
    units, inner = fold.rows_at(fold.train).fewest_units(), None
    if scoring_folds:
        folds = fold.inner(scoring_folds, SCORING) if units > 1 else ()
        inner = tuple(dict.fromkeys(shape_of(fold, description, 0, distinct_rows) for fold in folds))
    negatives = fold.train[~positive]
    negative_units = fold.rows_at(negatives).fewest_units()
    sizes = (int(positive.sum()), len(negatives), units, negative_units, distinct_rows or len(positive))
    return TrainingShape(description, *sizes, x.size / x.shape[0], inner)  # a sparse matrix's size is its non-zeros


def planned_quota(method: Method, shape: TrainingShape) -> Quota:
    return method.quota(shape.n_pos, shape.n_neg)


def planned_cost(method: Method, shape: TrainingShape) -> FitCost:
    quota = planned_quota(method, shape)
    rows, originals = quota.n_pos + quota.n_neg, min(quota.n_pos, shape.n_pos) + min(quota.n_neg, shape.n_neg)
    new_rows = rows - originals if quota.made_by else 0
    workload = Workload(rows, min(originals, shape.distinct_rows) + new_rows, shape.n_neg, shape.entries_per_row)
    return method.learner.cost(workload)


def planned_effort(method: Method, shape: TrainingShape) -> float:
    """The expected work of one fit, with its tuning and its inner folds."""
    fits = TUNING_FITS if Method(method.learner).uses_inner_folds else 1
    if method.sampler.automatic:
        fits *= method.tuning.folds * len(method.sampler.candidates)
    fits *= 1 if shape.inner is None else NESTED_FITS
    return planned_cost(method, shape).effort * fits * method.sampler.bags


def require_feasible(method: Method, shape: TrainingShape) -> None:
    what = f"{shape.description}: {method.learner.name} with {method.sampler}"
    _require_rows(method, shape, what, "")
    if refusal := planned_cost(method, shape).refusal:
        raise RebalanceError(f"{what} {refusal}.")
    candidates = (Method(method.learner, sampler) for sampler in method.sampler.candidates)
    quotas = (planned_quota(c, shape) for c in candidates if c.can_balance(shape.n_pos, shape.n_neg))
    weighs_rows = any((quota.pos_weight, quota.neg_weight) != (1, 1) for quota in quotas)
    if weighs_rows and not method.learner.traits.takes_weights:
        raise RebalanceError(
            f"{what} cannot work: that mode weighs rows, and the `fit` of {method.learner.name} takes no "
            "`sample_weight`. Give it a mode that samples rows, such as oversample, in a `grids` block."
        )
    if shape.inner == ():
        raise _too_few_for_folds(what, shape.fewest_units, 2 + method.uses_inner_folds)
    for inner in shape.inner or ():
        if method.uses_inner_folds and _validation_units(method, inner) < 2:
            raise _too_few_for_folds(what, shape.fewest_units, max(3, shape.fewest_units + 1))
        _require_rows(method, inner, what, f" in an inner fold with {counted(inner.n_pos, 'positive')}")


def _require_rows(method: Method, shape: TrainingShape, what: str, where: str) -> None:
    try:
        quota = planned_quota(method, shape)
    except ValueError as error:
        raise RebalanceError(f"{what} cannot work{where}: {error}.") from error
    if quota.n_pos + quota.n_neg == 0:
        raise RebalanceError(f"{what} rounds to no training rows at all{where}. Use larger shares.")
    if not method.can_train_on(quota.n_pos, quota.n_neg):
        fix = "Use larger shares" if where else "Remove that ratio, or keep it for hsvm1 and hsvm2 in a `grids` block"
        raise RebalanceError(
            f"{what} would train on one class ({quota.n_pos:,} positives, {quota.n_neg:,} negatives){where}, "
            f"but {method.learner.name} needs both. {fix}."
        )
    if method.uses_inner_folds and _validation_units(method, shape) < 2:
        raise _too_few_for_folds(what, _validation_units(method, shape), 2)


def _validation_units(method: Method, shape: TrainingShape) -> int:
    return shape.negative_units if method.tunes_on_outliers else shape.fewest_units


def _too_few_for_folds(what: str, units: int, needed: int) -> RebalanceError:
    return RebalanceError(
        f"{what} has too few positives or negatives for inner validation: the rarer class has "
        f"{counted(units, 'training row')} (or groups, or times), and {needed} are needed. "
        "Raise splits.train, lower imbalance, or give every parameter a number on a single machine."
    )


def needs_look_at_columns(method: Method, fold: Fold) -> bool:
    traits = method.learner.traits
    may_leave_none = fold.dataset.is_term.all() or (fold.features and fold.features.drop_frequent)
    return traits.needs_dense or traits.needs_non_negative or bool(may_leave_none)


def require_usable_columns(method: Method, fold: Fold, shape: TrainingShape) -> None:
    """These checks prepare the fold, which itself refuses to leave no column."""
    x, traits, quota = fold.training.x, method.learner.traits, planned_quota(method, shape)
    what = f"{shape.description}: {method.learner.name}"
    cells = max(quota.n_pos + quota.n_neg, len(fold.test)) * x.shape[1]
    if traits.needs_dense and x.size < x.shape[0] * x.shape[1] and cells > MOST_DENSE_CELLS:
        raise RebalanceError(
            f"{what} takes no sparse rows, and as a dense table these would have {cells:,} cells, past the limit "
            f"of {MOST_DENSE_CELLS:,}. Keep fewer columns with `features`, or use another machine."
        )
    if traits.needs_non_negative and x.min() < 0:
        raise RebalanceError(
            f"{what} takes no negative values, and the prepared columns have some. "
            "Use a `scale` that does not centre them, or another machine."
        )


def require_trainable(method: Method, fold: Fold, description: str, scoring_folds: int = 0) -> None:
    """Run every check of this module, for one fit on the fold's training rows."""
    shape = shape_of(fold, description, scoring_folds)
    require_feasible(method, shape)
    require_usable_columns(method, fold, shape)
    workers_that_fit(planned_cost(method, shape).gram_rows, 1)
