"""Whole numbers that each stand for a subject with several rows, known from the values and without the labels."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy import special

from rebalance.core.arrays import Floats, Indices
from rebalance.data import headers
from rebalance.data.columns.spread import are_handed_out, are_level, are_planned, are_years, common_unit

FEWEST_SUBJECTS = 20
MOST_ROWS_PER_ID = 20  # a store's id, with more, is a category
SHORTEST_COUNT = 100  # fewer numbers may be planned values, such as doses
WEEKS = 53  # a counter that goes no further may count the parts of a year
FILLED = 0.9  # the share of the numbers in its range that a counter uses
MOST_COMPARED = 100  # columns
LIKENESS, FALSE_ALARM = 0.25, 1e-6  # the share of a column's variance that lies between subjects; and for each column


def numbers_subjects(name: str, values: Floats, others: Callable[[], Iterable[Floats]]) -> bool:
    """Whether the numbers were handed out, and the rows that share one are alike in one of the `others`.

    Both are needed, since a person's income is shared by like rows too, and a count of visits runs 1, 2, 3 too. Only a
    long counter with the same number of rows for each value is known by that alone, as nothing measured comes so.
    """
    distinct, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) < FEWEST_SUBJECTS or (distinct % 1).any() or are_years(distinct):
        return False
    is_own = sizes <= MOST_ROWS_PER_ID * np.median(sizes)  # a number with more rows stands for an unknown subject
    distinct, sizes = distinct[is_own], sizes[is_own]
    if len(sizes) < FEWEST_SUBJECTS or not 1 < np.median(sizes) <= MOST_ROWS_PER_ID:
        return False
    if headers.MEASURE.fits(name) or headers.TIME.fits(name):
        return False
    is_filled = len(distinct) >= FILLED * (np.ptp(distinct) / common_unit(distinct) + 1)
    is_counter = is_filled and (len(distinct) >= SHORTEST_COUNT or distinct[0] in (0, 1))
    if is_counter and are_planned(sizes) and distinct[0] in (0, 1) and len(distinct) > WEEKS:
        return True
    if not (is_counter or are_handed_out(distinct, 0)):
        return False
    # Two subjects with the same measurement would show as one with twice the rows, and with two values of their own.
    doubles = int(np.sum(sizes >= 2 * np.median(sizes)))
    has_no_doubles = are_level(sizes) and (is_counter or are_handed_out(distinct, doubles))
    rows = np.isin(values, distinct)
    subjects = np.searchsorted(distinct, values[rows])
    return any(
        (has_no_doubles or _is_each_ones_own(column[rows], subjects)) and _are_alike(column[rows], subjects)
        for column in others()
    )


def _is_each_ones_own(column: Floats, subjects: Indices) -> bool:
    """Whether each subject has one value in this column, and most have one that differs, as with an exact age."""
    one_value = np.empty(subjects.max() + 1)
    one_value[subjects] = column
    return np.array_equal(one_value[subjects], column, equal_nan=True) and 2 * len(np.unique(one_value)) > len(
        one_value
    )


def _are_alike(column: Floats, subjects: Indices) -> bool:
    """Whether rows of one number are much more alike in this column's ranks than rows of neighbouring numbers are.

    W is the variance within subjects. B is the mean of (m_i - m_j)^2 / (1 / n_i + 1 / n_j) over neighbours, with means
    m and sizes n. Along a measurement, neighbours are as alike as equals, so B / W follows an F distribution.
    """
    _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    sizes = np.bincount(subjects)
    if len(column) - counts.max() < FEWEST_SUBJECTS:
        return False
    ranks = (np.cumsum(counts) - counts / 2)[codes]
    means, freedom = np.bincount(subjects, ranks) / sizes, len(ranks) - len(sizes)
    within = np.square(ranks - means[subjects]).sum() / freedom
    between = np.mean(np.diff(means) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1]))
    if between - within < LIKENESS * sizes.mean() * ranks.var():
        return False
    # Each mean is in two differences, which leaves two thirds of the degrees of freedom.
    return bool(within == 0 or special.fdtrc(2 * len(sizes) / 3, freedom, between / within) < FALSE_ALARM)
