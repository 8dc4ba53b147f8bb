"""The fitted steps between a data set's matrix and a machine's input."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from rebalance.core.anonymity import FEWEST_PEOPLE, People
from rebalance.core.arrays import (
    Floats,
    Indices,
    Mask,
    Matrix,
    column_counts,
    is_dense_enough,
    less_row,
    share_of,
)
from rebalance.core.errors import RebalanceError
from rebalance.data.columns.date_features import parts_that_recur
from rebalance.data.dataset import Dataset
from rebalance.features import scaling
from rebalance.features.encoding import Encoder, fit_encoder
from rebalance.features.quantiles import QuantileMap
from rebalance.features.selection import FEATURE_SCORES, highest
from rebalance.features.trends import TrendLimits
from rebalance.features.words import WordWeights

# Up to both of these sizes, a dense array is cheap whatever its share of zeros.
MOST_DENSE_COLUMNS, MOST_DENSE_CELLS = 64, 5_000_000


@dataclass(frozen=True)
class Features:
    """How to prepare the training rows."""

    scale: str = "none"
    select: str | None = None
    fraction: float | None = None
    drop_frequent: float | None = None
    binary: str | None = None  # "keep" leaves numeric columns of 0 and 1 unscaled
    pool_below: int | None = None  # categories with fewer training rows become one, and such words are dropped
    most_negatives: int | None = None  # training negatives are thinned to this, and weighted to make up for it
    gaps: str | None = None  # "mark" adds a 0/1 column for each number that a training row lacks
    terms: str | None = None  # "characters" takes free text as n-grams, and not as words

    def fewest_rows(self, dataset: Dataset) -> int:
        """The training rows that a category or a word needs to count by itself."""
        return self.pool_below or (FEWEST_PEOPLE if dataset.is_users_table else 1)

    def people(self, dataset: Dataset) -> People:
        """Whose the data set's rows are, and how many of them a stored value must stand for."""
        if not dataset.is_users_table:
            return People()
        return People(min(self.fewest_rows(dataset), FEWEST_PEOPLE), dataset.person_ids)

    def common_columns(self, dataset: Dataset, rows: Indices, x: sparse.csr_matrix) -> Mask:
        """For each column of `x`, which holds those rows, whether enough rows and people have its category or word."""
        return (column_counts(x) >= self.fewest_rows(dataset)) & self.people(dataset).at(rows).share(x)


@dataclass(frozen=True)
class Preprocessor:
    """x -> (encoder(x)[columns], with `fill` for missing values, - shift) / spread.

    Limits on trends come before the shift, and so do ranks, word weights or rows of length 1.
    """

    columns: Indices
    fill: Floats
    shift: Floats
    spread: Floats
    densify: bool
    unit_rows: bool = False
    encoder: Encoder = field(default_factory=Encoder)
    reshaping: QuantileMap | WordWeights | None = None
    trend_limits: TrendLimits | None = None

    def transform(self, x: Matrix) -> Matrix:
        """`x` is sparse; or it is a single dense row, since making a sparse matrix takes longer than all its steps."""
        if isinstance(x, np.ndarray):
            return self._of_row(x.reshape(x.shape[1]))[None]
        x = _filled(_take(self.encoder(x), self.columns), self.fill)
        x = self.trend_limits(x) if self.trend_limits else x
        return self.scaled(self.reshaping(x) if self.reshaping else x)

    def _of_row(self, row: Floats) -> Floats:
        row = self.encoder.of_row(row)[self.columns]
        np.copyto(row, self.fill, where=np.isnan(row))
        row = self.trend_limits.of_row(row) if self.trend_limits else row
        row = self.reshaping.of_row(row) if self.reshaping else row
        if self.unit_rows:
            row = scaling.unit_rows(sparse.csr_matrix(row)).toarray()[0]
        return (row - self.shift) / self.spread

    def sources(self, width: int) -> Indices:
        """For each prepared column, the column that it comes from in a matrix of that width."""
        return self.encoder.sources(width)[self.columns]

    def without(self, is_dropped: Mask) -> "Preprocessor":
        """The same steps for a matrix that lacks those columns, which they must not use."""
        encoder, is_gone = self.encoder.without(is_dropped), np.append(is_dropped, is_dropped[self.encoder.gap_columns])
        return replace(self, encoder=encoder, columns=np.cumsum(~is_gone)[self.columns] - 1)

    def scaled(self, x: sparse.csr_matrix) -> Matrix:
        """Apply only the last steps: rows of length 1, the shift and the spread."""
        if self.unit_rows:
            x = scaling.unit_rows(x)
        if self.densify:
            return (x.toarray() - self.shift) / self.spread
        if self.shift.any():
            x = less_row(x, self.shift)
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
    x, people = dataset.x[train], features.people(dataset).at(train)
    is_common = features.common_columns(dataset, train, x)
    encoder = fit_encoder(dataset, x, is_common, marks_gaps=features.gaps == "mark")
    x, is_level = encoder(x), encoder.extended(dataset.is_level, of_gaps=True)
    columns = _candidate_columns(dataset, train, x, is_common, encoder, features)
    x = _take(x, columns)
    fill = _medians_where_missing(x, dataset, people)
    x = _filled(x, fill)
    if features.select and features.fraction:
        scores = FEATURE_SCORES[features.select](x, dataset.positive[train])
        best = highest(scores, max(1, share_of(len(columns), features.fraction)))
        x, columns, fill = _take(x, best), columns[best], fill[best]
    is_trend = encoder.extended(dataset.is_trend, of_gaps=False)[columns]
    limits = TrendLimits.learn(x, np.flatnonzero(is_trend), people) if is_trend.any() else None
    x = limits(x) if limits else x
    densify = is_dense_enough(x) or (
        len(columns) <= MOST_DENSE_COLUMNS and len(columns) * len(train) <= MOST_DENSE_CELLS
    )
    scaled = ~is_level[columns]
    if features.binary == "keep" or features.scale in ("quantile", "minmax"):
        scaled &= ~scaling.is_binary(x)
    reshaping: QuantileMap | WordWeights | None = None
    if features.scale == "quantile":
        reshaping = QuantileMap.learn(x, np.flatnonzero(scaled), people)
    elif features.scale == "tfidf":
        is_word = encoder.extended(dataset.is_word, of_gaps=False)[columns]
        reshaping, scaled = WordWeights.learn(x, is_word), scaled & ~is_word
    x = reshaping(x) if reshaping else x
    # Centring a table's mostly filled columns costs little. The others' means are small beside their spreads.
    centred = densify | (bool(dataset.fields) & (2 * column_counts(x) > len(train)))
    shift, spread = scaling.shift_and_spread(x, features.scale, scaled, centred)
    preprocessor = Preprocessor(
        columns, fill, shift, spread, densify, features.scale == "unit", encoder, reshaping, limits
    )
    return preprocessor, preprocessor.scaled(x)


def _candidate_columns(
    dataset: Dataset, train: Indices, x: sparse.csr_matrix, is_common: Mask, encoder: Encoder, features: Features
) -> Indices:
    usable = dataset.columns_for(features.terms) & ~_passing_date_parts(dataset, train)
    # A level that no training row has does not exist for the model, and nor does a word that too few have.
    has_rows = (column_counts(x) > 0) | ~encoder.extended(dataset.is_level, of_gaps=True)
    has_rows &= encoder.extended(is_common | ~dataset.is_term, of_gaps=True)
    columns = np.flatnonzero(usable[encoder.sources(len(usable))] & has_rows)
    if features.drop_frequent:
        counts = column_counts(dataset.x)[usable]
        dropped = np.flatnonzero(usable)[highest(counts.astype(float), share_of(len(counts), features.drop_frequent))]
        columns = np.setdiff1d(columns, dropped, assume_unique=True)
    if len(columns) == 0 and features.drop_frequent:
        raise RebalanceError(
            f"{dataset.name}: drop_frequent {features.drop_frequent:g} leaves the training rows none of the "
            f"{x.shape[1]:,} columns. Lower it."
        )
    if len(columns) == 0:
        cause = "have no feature value. Add rows or columns"
        if (fewest := features.fewest_rows(dataset)) > 1:
            cause = (
                f"hold only words that fewer than {fewest} of them, or of their people, have. Add rows or columns; "
                "or, in a spec, set `features: {pool_below: 1}`"
            )
        raise RebalanceError(f"{dataset.name}: the training rows of a split {cause}.")
    return columns


def _passing_date_parts(dataset: Dataset, train: Indices) -> Mask:
    """The parts of the splits' own time that do not recur in the training rows. Those are a trend in disguise."""
    is_passing, start = np.zeros(dataset.x.shape[1], bool), 0
    if dataset.times is None:
        return is_passing
    for column in dataset.fields:
        if column.cycles and not column.has_trend:
            recurring = parts_that_recur(dataset.times[train])
            is_passing[start : start + column.width] = [part not in recurring for part in column.levels]
        start += column.width
    return is_passing


def _take(x: sparse.csr_matrix, columns: Indices) -> sparse.csr_matrix:
    return x if len(columns) == x.shape[1] else x[:, columns]


def _medians_where_missing(x: sparse.csr_matrix, dataset: Dataset, people: People) -> Floats:
    """Training medians. Files without named columns have no missing values, and need none."""
    if not dataset.fields:
        return np.zeros(x.shape[1])
    # With zeros in the majority of a complete column, the median is 0.
    needed = np.union1d(np.flatnonzero(2 * column_counts(x) >= x.shape[0]), x.indices[np.isnan(x.data)])
    return people.medians(x, needed)


def _filled(x: sparse.csr_matrix, fill: Floats) -> sparse.csr_matrix:
    missing = np.isnan(x.data)
    if missing.any():
        x = x.copy()
        x.data[missing] = fill[x.indices[missing]]
        x.eliminate_zeros()
    return x
