"""Choosing among a learner's candidates by their scores on held-out rows.

A machine that sees no positives is judged on held-out negatives against artificial outliers.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Mask, Matrix, dense, stack_rows
from rebalance.core.measures import Measure
from rebalance.core.scored_labels import Scored, ScoredLabels
from rebalance.core.seeds import derive_seed, generator
from rebalance.validation.calibration import recalibrated
from rebalance.validation.fold import Fold

OUTLIERS = 500
MOST_OUTLIER_CELLS = 5_000_000
BOX_MARGIN = 0.1  # of each column's range, on both sides


class Answers(NamedTuple):
    """Every candidate's scores of one fold's held-out rows, and those rows' labels."""

    by_candidate: Sequence[Scored]
    positive: Mask
    lengths: Indices | None = None  # None for artificial rows


def combinations(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def best_combination(
    grid: Mapping[str, Sequence[Any]],
    folds: Iterable[Answers],
    measure: Measure,
    *,
    join_folds: bool,
    neg_weight: float = 1,
) -> int | None:
    """The position of the best of `combinations(grid)`, or None if no fold can judge them.

    Few positives make ties common. They go to the values that stand earliest in their lists.
    """
    quality = qualities(folds, measure, join_folds=join_folds, neg_weight=neg_weight)
    if quality is None:
        return None
    distance_from_first = [sum(positions) for positions in product(*(range(len(values)) for values in grid.values()))]
    return int(np.lexsort((np.array(distance_from_first), -quality))[0])


def qualities(folds: Iterable[Answers], measure: Measure, *, join_folds: bool, neg_weight: float = 1) -> Floats | None:
    """Each candidate's score, signed so that higher is better, or None if no fold can judge them.

    With `join_folds`, the measure is taken once over all folds' rows; otherwise it is the mean over the folds.
    """
    folds = list(folds)
    if join_folds and folds:
        by_candidate = zip(*(fold.by_candidate for fold in folds), strict=True)
        folds = [Answers(list(map(_joined, by_candidate)), np.concatenate([fold.positive for fold in folds]))]
    values = [
        [_quality(measure, answer, fold, neg_weight) for answer in fold.by_candidate]
        for fold in folds
        if fold.positive.any() and not fold.positive.all()
    ]
    return np.mean(values, axis=0).round(9) if values else None


def _joined(parts: Sequence[Scored]) -> Scored:
    scores, flagged, probabilities = zip(*parts, strict=True)
    return Scored(
        np.concatenate(scores),
        np.concatenate(flagged),
        None if probabilities[0] is None else np.concatenate(probabilities),
    )


def _quality(measure: Measure, answer: Scored, fold: Answers, neg_weight: float) -> float:
    """A machine without probabilities of its own is judged on those that its scores can be calibrated to."""
    scored = ScoredLabels(
        answer.scores,
        fold.positive,
        answer.flagged,
        neg_weight=neg_weight,
        probabilities=answer.probabilities,
        lengths=fold.lengths,
    )
    lacks_probabilities = measure.needs_probability and answer.probabilities is None
    return measure.quality(measure(recalibrated(scored) if lacks_probabilities else scored))


def negative_folds(fold: Fold, count: int) -> Iterator[Fold]:
    """Folds that hold out negatives only. The positives stay on the training side, for the preparation."""
    negatives = fold.train[~fold.train_positive]
    seed = derive_seed(fold.seed, "majority")
    positives, times = fold.train[fold.train_positive], fold.dataset.times
    for kept, held in fold.rows_at(negatives).folds(count, seed):
        earlier = positives if times is None else positives[times[positives] < times[negatives[held]].min()]
        train = np.union1d(earlier, negatives[kept])
        yield Fold(fold.dataset, train, negatives[held], fold.features, fold.seed, fold)


def with_outliers(fold: Fold) -> tuple[Matrix, Mask]:
    """The fold's held-out negatives, then outliers around all negatives; and which rows are the outliers."""
    negatives = stack_rows([fold.training.x[~fold.train_positive], fold.test_x])
    rows = stack_rows([fold.test_x, uniform_outliers(negatives, generator(fold.seed, "outliers"))])
    return rows, np.arange(rows.shape[0]) >= len(fold.test)


def uniform_outliers(x: Matrix, random: np.random.Generator) -> Matrix:
    """Rows uniform on the data's bounding box, widened on every side."""
    low: Floats = dense(x.min(axis=0)).ravel()
    high: Floats = dense(x.max(axis=0)).ravel()
    margin = BOX_MARGIN * (high - low)
    count = int(np.clip(MOST_OUTLIER_CELLS // len(low), 1, OUTLIERS))
    outliers = random.uniform(low - margin, high + margin, (count, len(low)))
    return sparse.csr_matrix(outliers) if sparse.issparse(x) else outliers
