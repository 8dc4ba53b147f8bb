"""What a model keeps of how its training rows were distributed, in each column and in their scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from rebalance.core import formulas
from rebalance.core.anonymity import People, SortedValues
from rebalance.core.arrays import Floats, Indices, Mask, canonical_csr, column_counts
from rebalance.core.scored_labels import ScoredLabels
from rebalance.data.columns.column import Column
from rebalance.data.columns.kinds import Field, Number
from rebalance.data.layout import Layout, matching_columns
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions

# The rows of a table of counts, which has a column for each watched column of the file.
# Model files hold five such rows, and the third is unused.
GAP, FAR, _, NEAR_ZERO, UNKNOWN = KINDS = range(5)
MOST_NAMELESS = 2000  # columns of a LIBSVM or .npz file that are watched: the most used ones
# Rare positives live in the tails, so the quantiles crowd there.
LOWER_HALF = np.array([0, 0.001, 0.0025, 0.005, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4])
QUANTILES = np.concatenate([LOWER_HALF, [0.5], 1 - LOWER_HALF[::-1]])
MEDIAN = len(LOWER_HALF)
# These are watched besides the share flagged, which may be too small to show anything in a short file.
TOP_SHARES = (0.1, 0.3)


@dataclass(frozen=True)
class Profile:
    """The training rows, column by column. Only numbers and dates use the ranges and the quantiles."""

    rows: int
    columns: Indices  # the first matrix column of each watched column
    least: Floats  # the ends of the training range, rounded outwards
    most: Floats
    low: Floats  # the 1st percentile less the distance to the 99th, and `high` likewise. A value beyond them is far
    high: Floats
    small: Floats  # a third of the 5th percentile of the sizes that are not 0
    counts: Indices  # the rows of each kind; for UNKNOWN, those whose category or words no other row has
    cuts: Floats  # for each watched column, its values at QUANTILES
    below: Indices  # the training rows under each cut
    up_to: Indices  # those at or under it
    level_rows: Indices  # for each matrix column that stands for a category, the training rows that have it
    # For each watched column, how many neighbouring rows of the training file typically share a value, if known.
    runs: tuple[int, ...] = ()

    @property
    def has_distributions(self) -> bool:
        """Whether the profile holds quantiles and the frequencies of categories, and not just ranges."""
        return self.cuts.shape[1] > 0

    def is_far(self, values: Floats | float, indices: Indices) -> Mask:
        """For each value, whether it is far outside the training range of the column at its index. At -1 none is."""
        low, high = np.append(self.low, -np.inf), np.append(self.high, np.inf)
        return (values < low.take(indices)) | (values > high.take(indices))

    def fields(self, layout: Layout) -> Sequence[Field]:
        """The field of each watched column. A nameless one is a plain number."""
        return layout.fields or [Number("")] * len(self.columns)

    def has_numbers(self, layout: Layout) -> Mask:
        """For each watched column, whether its first matrix column holds a number."""
        return np.array([field.measurements for field in self.fields(layout)], bool)

    def number_indices(self, x: sparse.csr_matrix, layout: Layout) -> Indices:
        """For each value in `x.data`, the index of its watched column of numbers, or -1."""
        watched, of_column = np.flatnonzero(self.has_numbers(layout)), np.full(x.shape[1], -1)
        of_column[self.columns[watched]] = watched
        return of_column.take(x.indices)


@dataclass(frozen=True)
class UsualScores:
    """How high the scores of new rows are expected to be; or their expected losses, for a model with an amount."""

    cuts: Floats  # the threshold, and then the scores that TOP_SHARES of the held-out rows exceed
    above: Indices  # the held-out rows above each
    rows: int

    @classmethod
    def of(cls, held_out: ScoredLabels, threshold: float) -> "UsualScores":
        flagged, rows = formulas.share_flagged(held_out.cuts), len(held_out.scores)
        others = [held_out.threshold_of(int(np.abs(flagged - share).argmin())) for share in TOP_SHARES]
        cuts = np.array([threshold, *others])
        shares = np.array([formulas.share_flagged(held_out.at(cut).counts) for cut in cuts])
        return cls(cuts, np.rint(shares * rows).astype(np.intp), rows)

    def count(self, scores: Floats) -> Indices:
        return np.count_nonzero(scores[:, None] > self.cuts, axis=0)


def learn_profile(
    x: sparse.csr_matrix, layout: Layout, table: Table | None, options: ReadOptions, people: People
) -> Profile:
    """Each stored end and quantile stands for several of those people."""
    used, by_column = column_counts(x), x.tocsc()
    columns = layout.starts[:-1]
    if not layout.fields:
        columns = np.sort(np.argsort(-used, kind="stable")[: min(MOST_NAMELESS, np.count_nonzero(used))])
    limits = np.repeat([[-np.inf], [np.inf], [-np.inf], [np.inf], [0]], len(columns), axis=1)
    shape = len(columns), len(QUANTILES)
    cuts, below, up_to = np.full(shape, np.nan), np.zeros(shape, np.intp), np.zeros(shape, np.intp)
    numeric = [at for at in range(len(columns)) if not layout.fields or layout.fields[at].measurements]
    for index, column in zip(numeric, people.sorted_columns(x, columns[numeric]), strict=True):
        if len(column.values):
            limits[:, index] = _limits(column)
            if layout.fields and layout.fields[index].has_trend:
                limits[2:, index] = _date_limits(*limits[:2, index])
            cuts[index] = _quantiles(column, QUANTILES)
            cuts[index, [0, -1]] = column.rounded_range()
            below[index] = np.searchsorted(column.values, cuts[index], "left")
            up_to[index] = np.searchsorted(column.values, cuts[index], "right")
    is_category = np.repeat([bool(f.categories) for f in layout.fields], [f.width for f in layout.fields])
    level_rows = used * is_category if is_category.any() else np.empty(0, np.intp)
    least, most, low, high, small = limits
    uncounted = np.empty(0, int)
    profile = Profile(x.shape[0], columns, least, most, low, high, small, uncounted, cuts, below, up_to, level_rows)
    counts = count_unlike(x, profile, layout, table, options)
    # A new row meets an unseen category about as often as a training row holds the only one of its kind.
    if not profile.has_numbers(layout).all():
        shared = canonical_csr(x.multiply(used > 1))
        counts[UNKNOWN] = count_unlike(shared, profile, layout, table, options)[UNKNOWN]
    runs = tuple(_run_length(by_column, layout, index) for index in range(len(layout.fields)))
    return replace(profile, counts=counts, runs=runs)


def _run_length(by_column: sparse.csc_matrix, layout: Layout, index: int) -> int:
    """sum l^2 / sum l, over the lengths l of the runs of equal values: the length of a random row's run."""
    if not (layout.fields[index].is_one_number or layout.fields[index].categories):
        return 1
    block = by_column[:, layout.starts[index] : layout.starts[index + 1]]
    values = block @ np.arange(1, block.shape[1] + 1)
    lengths = np.diff(np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1], [True]])))
    return round(lengths @ lengths / lengths.sum())


def _quantiles(column: SortedValues, shares: Floats) -> Floats:
    return column.means(np.maximum(np.ceil(shares * len(column.values)).astype(int) - 1, 0))


def _limits(column: SortedValues) -> tuple[float, float, float, float, float]:
    """Percentiles are taken of the values that are not 0, or a mostly empty column would have no range."""
    is_zero = column.values == 0
    if is_zero.all():
        return 0, 0, -np.inf, np.inf, 0
    others = SortedValues(column.values[~is_zero], column.people.at(~is_zero))
    (least, most), (low, high) = others.rounded_range(), _quantiles(others, np.array([0.01, 0.99]))
    if is_zero.any():
        least, low, high, most = min(least, 0), min(low, 0), max(high, 0), max(most, 0)
    reach, (small,) = (
        (high - low) or abs(high),
        _quantiles(others.people.sorted(np.abs(others.values)), np.array([0.05])),
    )
    return least, most, low - reach, high + reach, small / 3


def _date_limits(first: float, last: float) -> tuple[float, float, float]:
    """In years. Later dates are what a model is for, so they get more room."""
    reach = 2 * max(last - first, 1)
    return first - reach, last + reach, 0


def count_unlike(
    x: sparse.csr_matrix, profile: Profile, layout: Layout, table: Table | None, options: ReadOptions
) -> Indices:
    """For each kind and watched column, the number of such rows."""
    counts, width = np.zeros((len(KINDS), len(profile.columns)), int), len(profile.columns)
    has_numbers = profile.has_numbers(layout)
    watched = np.flatnonzero(has_numbers)
    numbers = x if len(watched) == x.shape[1] else x[:, profile.columns[watched]]
    values, position = numbers.data, watched[numbers.indices]

    def count(chosen: np.ndarray) -> Indices:
        return np.bincount(position[chosen], minlength=width)

    zeros = (x.shape[0] - np.bincount(position, minlength=width)) * has_numbers
    counts[GAP] = count(np.isnan(values))
    counts[FAR] = count(profile.is_far(values, position)) + zeros * profile.is_far(0, np.arange(width))
    counts[NEAR_ZERO] = count(np.abs(values) < profile.small[position]) + zeros * (profile.small > 0)
    if table is not None and not has_numbers.all():
        names = matching_columns(table, options, layout)
        for index in np.flatnonzero(~has_numbers).tolist():
            is_gap = layout.fields[index].gaps(Column(table, names[index], options))
            counts[GAP, index] = is_gap.sum()
            counts[UNKNOWN, index] = (~is_gap & lacks_known_level(x, layout, index)).sum()
    return counts


def lacks_known_level(x: sparse.csr_matrix, layout: Layout, index: int) -> np.ndarray:
    """For each row, whether it has no known category or word in that field."""
    return np.diff(x[:, layout.starts[index] : layout.starts[index + 1]].indptr) == 0
