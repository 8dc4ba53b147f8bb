"""The fitted steps between a data set's matrix and a machine's input."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Mask, Matrix, column_counts, is_dense_enough, share_of, squared_norms
from rebalance.core.errors import RebalanceError
from rebalance.data.dataset import Dataset
from rebalance.features.selection import SCORES, contingency, highest

SCALINGS = ("none", "standard", "maxabs", "unit")
NARROW, SMALL = 64, 5_000_000  # columns and cells up to which a dense array is cheap whatever its share of zeros


@dataclass(frozen=True)
class Features:
    """How to prepare the columns."""

    scale: str = "none"
    select: str | None = None
    fraction: float | None = None
    drop_frequent: float | None = None


@dataclass(frozen=True)
class Preprocessor:
    """x -> (x[columns], with `fill` for missing values, - shift) / spread; or else rows of length 1."""

    columns: Indices
    fill: Floats
    shift: Floats
    spread: Floats
    densify: bool
    unit_rows: bool = False

    def transform(self, x: sparse.csr_matrix) -> Matrix:
        return self.scaled(_filled(_take(x, self.columns), self.fill))

    def scaled(self, x: sparse.csr_matrix) -> Matrix:
        """The last step alone, for rows that have only `columns` and no gaps."""
        if self.unit_rows:
            x = _unit_rows(x)
        if self.densify:
            return (x.toarray() - self.shift) / self.spread
        if (self.spread == 1).all():
            return x
        return sparse.csr_matrix((x.data / self.spread[x.indices], x.indices, x.indptr), x.shape)


def learns_nothing(dataset: Dataset, features: Features) -> bool:
    """Whether a row is prepared to the same values whichever rows train."""
    return features.scale == "none" and not (features.select or dataset.is_level.any() or dataset.has_gaps)


def fit_preprocessor(dataset: Dataset, train: Indices, features: Features) -> tuple[Preprocessor, Matrix]:
    """The steps learnt from the rows `train`, and those rows after them.

    Only `drop_frequent`, which uses no labels, sees the other rows.
    """
    x = dataset.x[train]
    columns = _candidate_columns(dataset, x, features)
    x = _take(x, columns)
    fill = _medians_where_missing(x, dataset)
    x = _filled(x, fill)
    if features.select and features.fraction:
        scores = SCORES[features.select](contingency(x, dataset.positive[train]))
        best = highest(scores, max(1, share_of(len(columns), features.fraction)))
        x, columns, fill = _take(x, best), columns[best], fill[best]
    densify = is_dense_enough(x) or (len(columns) <= NARROW and len(columns) * len(train) <= SMALL)
    shift, spread = _scaling(x, features.scale, ~dataset.is_level[columns], centre=densify)
    preprocessor = Preprocessor(columns, fill, shift, spread, densify, features.scale == "unit")
    return preprocessor, preprocessor.scaled(x)


def _candidate_columns(dataset: Dataset, x: sparse.csr_matrix, features: Features) -> Indices:
    # A level or stem that no training row has does not exist for the model.
    columns = np.flatnonzero(~dataset.is_level | (column_counts(x) > 0))
    if features.drop_frequent:
        pooled = column_counts(dataset.x)
        dropped = highest(pooled.astype(float), share_of(len(pooled), features.drop_frequent))
        columns = np.setdiff1d(columns, dropped, assume_unique=True)
    if len(columns) == 0 and features.drop_frequent:
        raise RebalanceError(
            f"{dataset.name}: drop_frequent {features.drop_frequent:g} leaves the training rows none of the "
            f"{x.shape[1]:,} columns. Lower it."
        )
    if len(columns) == 0:
        raise RebalanceError(
            f"{dataset.name}: the training rows of a split have no feature value. Add rows or columns."
        )
    return columns


def _unit_rows(x: sparse.csr_matrix) -> sparse.csr_matrix:
    """An empty row has no entry to divide, and stays empty."""
    lengths = np.repeat(np.sqrt(squared_norms(x)), np.diff(x.indptr))
    return sparse.csr_matrix((x.data / np.where(lengths > 0, lengths, 1), x.indices, x.indptr), x.shape)


def _take(x: sparse.csr_matrix, columns: Indices) -> sparse.csr_matrix:
    return x if len(columns) == x.shape[1] else x[:, columns]


def _medians_where_missing(x: sparse.csr_matrix, dataset: Dataset) -> Floats:
    """Training medians. Files without named columns have no missing values, and need none."""
    medians = np.zeros(x.shape[1])
    if not dataset.fields:
        return medians
    by_column = x.tocsc()
    # With zeros in the majority of a complete column, the median is 0.
    needed = np.union1d(np.flatnonzero(2 * column_counts(x) >= x.shape[0]), x.indices[np.isnan(x.data)])
    for column in needed:
        stored = by_column.data[by_column.indptr[column] : by_column.indptr[column + 1]]
        known = np.append(stored[~np.isnan(stored)], np.zeros(x.shape[0] - len(stored)))
        medians[column] = np.median(known) if len(known) else 0
    return medians


def _filled(x: sparse.csr_matrix, fill: Floats) -> sparse.csr_matrix:
    missing = np.isnan(x.data)
    if missing.any():
        x = x.copy()
        x.data[missing] = fill[x.indices[missing]]
        x.eliminate_zeros()
    return x


def _scaling(x: sparse.csr_matrix, scale: str, numeric: Mask, *, centre: bool) -> tuple[Floats, Floats]:
    """Shift and spread per column. Indicator columns stay 0/1, and sparse data is not centred."""
    rows, width = x.shape
    shift, spread = np.zeros(width), np.zeros(width)
    if scale == "maxabs":
        np.maximum.at(spread, x.indices, np.abs(x.data))
    elif scale == "standard":
        mean = np.bincount(x.indices, x.data, width) / rows
        squares = np.bincount(x.indices, (x.data - mean[x.indices]) ** 2, width)
        spread = np.sqrt((squares + (rows - column_counts(x)) * mean**2) / rows)
        spread[spread <= 1e-12 * np.abs(mean)] = 0  # constant but for round-off
        shift = mean * centre
    return shift * numeric, np.where(numeric & (spread > 0), spread, 1)
