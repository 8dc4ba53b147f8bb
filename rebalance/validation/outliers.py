"""Validation for a machine that sees no positives: held-out negatives against artificial outliers."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Mask, Matrix, dense, stack_rows
from rebalance.core.seeds import derive_seed, generator
from rebalance.validation.fold import Fold

OUTLIERS = 500
MOST_OUTLIER_CELLS = 5_000_000
BOX_MARGIN = 0.1  # of each column's range, on both sides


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
