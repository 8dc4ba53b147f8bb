"""What the training rows were like, and counting the rows of any file that are unlike that."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from rebalance.core.anonymity import rounded_range
from rebalance.core.arrays import Floats, Indices, Mask, canonical_csr, column_counts
from rebalance.data.cells.missing import is_missing
from rebalance.data.dataset import Field
from rebalance.data.layout import Layout, matching_columns
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions

# The rows of a table of counts, which has a column for each watched column of the file.
# Model files hold five such rows, and the third is unused.
GAP, FAR, _, NEAR_ZERO, UNKNOWN = KINDS = range(5)
MOST_NAMELESS = 2000  # columns of a LIBSVM or .npz file that are watched: the most used ones


@dataclass(frozen=True)
class Profile:
    rows: int
    columns: Indices  # the first matrix column of each watched column
    least: Floats
    most: Floats
    low: Floats  # the 1st percentile less the distance to the 99th, and `high` likewise
    high: Floats
    small: Floats  # a third of the 5th percentile of the sizes that are not 0
    counts: Indices  # of each kind; for UNKNOWN, the rows whose category or words no other row has

    @classmethod
    def without_limits(cls, layout: Layout, columns: Indices | None = None) -> "Profile":
        if columns is None:
            columns = layout.starts[:-1]
        low, high = np.full(len(columns), -np.inf), np.full(len(columns), np.inf)
        return cls(0, columns, low, high, low, high, np.zeros(len(columns)), np.zeros((len(KINDS), len(columns)), int))


def is_numeric(profile: Profile, layout: Layout) -> Mask:
    """For each watched column, whether its first matrix column holds a number."""
    return np.array(
        [field.kind in ("numeric", "date") for field in layout.fields] or [True] * len(profile.columns), bool
    )


def outside_usual(x: sparse.csr_matrix, profile: Profile) -> Indices:
    """The positions in `x.data` of the values below `low` or above `high`."""
    low, high = np.full(x.shape[1] + 1, -np.inf), np.full(x.shape[1] + 1, np.inf)
    is_limited = np.isfinite(profile.low)
    low[profile.columns[is_limited]], high[profile.columns[is_limited]] = (
        profile.low[is_limited],
        profile.high[is_limited],
    )
    return np.flatnonzero((x.data < low[x.indices]) | (x.data > high[x.indices]))


def learn_profile(
    x: sparse.csr_matrix, layout: Layout, table: Table | None, options: ReadOptions, smallest_group: int
) -> Profile:
    used = column_counts(x)
    commonest = np.sort(np.argsort(-used, kind="stable")[: min(MOST_NAMELESS, np.count_nonzero(used))])
    profile = Profile.without_limits(layout, None if layout.fields else commonest)
    limits = np.array([profile.least, profile.most, profile.low, profile.high, profile.small])
    by_column = x.tocsc()
    for position, column in enumerate(profile.columns):
        if not layout.fields or layout.fields[position].kind in ("numeric", "date"):
            stored = by_column.data[by_column.indptr[column] : by_column.indptr[column + 1]]
            if len(stored) < x.shape[0] or not np.isnan(stored).all():
                limits[:, position] = _limits(
                    stored[~np.isnan(stored)], smallest_group, has_zeros=len(stored) < x.shape[0]
                )
                if layout.fields and layout.fields[position].has_trend:
                    limits[2:, position] = _date_limits(*limits[:2, position])
    least, most, low, high, small = limits
    profile = Profile(x.shape[0], profile.columns, least, most, low, high, small, profile.counts)
    counts = count_unlike(x, profile, layout, table, options)
    # A new row meets an unseen category about as often as a training row holds the only one of its kind.
    if any(field.kind in ("nominal", "text") for field in layout.fields):
        shared = canonical_csr(x.multiply(used > 1))
        counts[UNKNOWN] = count_unlike(shared, profile, layout, table, options)[UNKNOWN]
    return replace(profile, counts=counts)


def _limits(values: Floats, smallest_group: int, *, has_zeros: bool) -> tuple[float, float, float, float, float]:
    """Percentiles are taken of the values that are not 0, or a mostly empty column would have no range."""
    if len(values) == 0:
        return 0, 0, -np.inf, np.inf, 0
    ordered = np.sort(values)
    (least, most), (low, high) = rounded_range(ordered, smallest_group), np.quantile(ordered, [0.01, 0.99])
    if has_zeros:
        least, low, high, most = min(least, 0), min(low, 0), max(high, 0), max(most, 0)
    reach = (high - low) or abs(high)
    return least, most, low - reach, high + reach, float(np.quantile(np.abs(values), 0.05)) / 3


def _date_limits(first: float, last: float) -> tuple[float, float, float]:
    """In years. Later dates are what a model is for, so they get more room."""
    reach = 2 * max(last - first, 1)
    return first - reach, last + reach, 0


def count_unlike(
    x: sparse.csr_matrix, profile: Profile, layout: Layout, table: Table | None, options: ReadOptions
) -> Indices:
    """For each kind and watched column, the number of such rows."""
    counts, width = np.zeros((len(KINDS), len(profile.columns)), int), len(profile.columns)
    has_numbers = is_numeric(profile, layout)
    watched = np.flatnonzero(has_numbers)
    numbers = x if len(watched) == x.shape[1] else x[:, profile.columns[watched]]
    values, position = numbers.data, watched[numbers.indices]

    def count(chosen: np.ndarray) -> Indices:
        return np.bincount(position[chosen], minlength=width)

    zeros = (x.shape[0] - np.bincount(position, minlength=width)) * has_numbers
    far = np.flatnonzero((values < profile.low[position]) | (values > profile.high[position]))
    counts[GAP] = count(np.isnan(values))
    counts[FAR] = count(far) + zeros * ((profile.low > 0) | (profile.high < 0))
    counts[NEAR_ZERO] = count(np.abs(values) < profile.small[position]) + zeros * (profile.small > 0)
    if table is not None and not has_numbers.all():
        names = matching_columns(table, options, layout)
        for index in np.flatnonzero(~has_numbers).tolist():
            is_gap = gaps(table, names[index], options, layout.fields[index])
            counts[GAP, index] = is_gap.sum()
            counts[UNKNOWN, index] = (~is_gap & sets_nothing(x, layout, index)).sum()
    return counts


def gaps(table: Table, name: str, options: ReadOptions, field: Field) -> np.ndarray:
    (distinct, codes), words = table.distinct(name), table.gap_words(name, options, field.categories)
    return np.array([is_missing(cell, words) for cell in distinct], bool)[codes]


def sets_nothing(x: sparse.csr_matrix, layout: Layout, index: int) -> np.ndarray:
    """The rows with no known category or word in that field."""
    return np.diff(x[:, layout.starts[index] : layout.starts[index + 1]].indptr) == 0


def with_forms(layout: Layout, x: sparse.csr_matrix, table: Table) -> Layout:
    """The layout, knowing which numeric columns were empty, held only 0 and 1, or were written as percentages."""
    missing = np.bincount(x.indices[np.isnan(x.data)], minlength=x.shape[1])
    others = np.bincount(x.indices[x.data != 1], minlength=x.shape[1]) - missing

    def formed(field: Field, column: int) -> Field:
        if field.kind != "numeric":
            return field
        if missing[column] == x.shape[0]:
            return replace(field, form="empty")
        if table.holds(field.name, "%"):
            return replace(field, form="percent")
        return field if others[column] else replace(field, form="flag")

    return replace(layout, fields=tuple(map(formed, layout.fields, layout.starts)))
