"""Rows that are copies of each other. One in training would give away the other's label in a test."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rebalance.core.arrays import Indices, row_hashes
from rebalance.core.errors import counted
from rebalance.data.dataset import Dataset
from rebalance.data.remarks import Doubt

LEAST_SHARE = 0.01  # of a class. Fewer copies cannot move a score by more than that
LARGEST_SET = 0.05  # of the rows. A row as common as that is a kind of case, such as an empty one
MOST_COMPARED_COLUMNS = 200  # in more columns, rows do not agree by chance

Hashes = NDArray[np.uint64]


def with_copies_together(dataset: Dataset) -> Dataset:
    """With each set of copies as a group, so that it stays on one side of every split."""
    sets = _sets_of_copies(dataset)
    if sets is None:
        return dataset
    return replace(dataset, groups=sets, copies=len(sets) - len(np.unique(sets)))


def copies_fact(dataset: Dataset) -> Iterator[str]:
    if dataset.copies:
        rows = counted(dataset.copies, "row")
        yield f"{dataset.name}: {rows} repeat another exactly, and stay on its side of every split."


def split_copies(dataset: Dataset, train: Indices, test: Indices) -> Iterator[Doubt]:
    """A doubt if that split tests on copies of its training rows."""
    sets = None if dataset.copies else _sets_of_copies(dataset)
    repeated = 0 if sets is None else np.count_nonzero(np.isin(sets[test], sets[train]))
    if repeated:
        yield Doubt(
            f"{repeated:,} of {len(test):,} test rows are duplicates of training rows, so the score may be too high.",
            "Set `splits.copies: together`." if dataset.is_split_at_random else "Remove the duplicates.",
        )


def _sets_of_copies(dataset: Dataset) -> Indices | None:
    """For each row, a number that it shares with its copies. None if they are very few, or rows repeat by nature."""
    x, rows = dataset.x, dataset.x.shape[0]
    # Equal rows have equal projections, which are far quicker than the exact hash and rule out most tables.
    if len(np.unique(np.nan_to_num(x @ np.random.default_rng(0).random(x.shape[1])))) == rows:
        return None
    _, first, sets, sizes = np.unique(row_hashes(x), return_index=True, return_inverse=True, return_counts=True)
    is_set = (sizes > 1) & (sizes <= max(2, LARGEST_SET * rows)) & (np.diff(x.indptr)[first] > 0)
    is_copy = is_set[sets] & (first[sets] != np.arange(rows))
    classes = [of_class for of_class in (dataset.positive, ~dataset.positive) if of_class.any()]
    if max(is_copy[of_class].mean() for of_class in classes) < LEAST_SHARE:
        return None
    if _repeats_by_nature(dataset, first, first[is_set], int(is_copy.sum())):
        return None
    return np.unique(np.where(is_copy, first[sets], np.arange(rows)), return_inverse=True)[1]


def _repeats_by_nature(dataset: Dataset, distinct: Indices, repeated: Indices, copies: int) -> bool:
    """Whether rows repeat because the columns have few values, as in a table of yes-or-no answers.

    They do if half as many would repeat after each column was shuffled by itself. Columns that go together repeat
    more than that, and then most repeated rows also have a near twin: a row that differs in just one column.
    `distinct` has one of each row, and `repeated` one of each set of copies.
    """
    widths = [field.width for field in dataset.fields] or [1] * min(dataset.x.shape[1], MOST_COMPARED_COLUMNS + 1)
    # Shuffling would keep a text's repeats, which do not happen by chance.
    if len(widths) > MOST_COMPARED_COLUMNS or dataset.is_term.any():
        return False
    # Among numbers that are all 0 or 1, several columns may stand for one answer, and then no row has a near twin.
    if not dataset.is_level.any() and (dataset.x.data == 1).all():
        return True
    by_column, ends, random = dataset.x.tocsc(), np.cumsum(widths), np.random.default_rng(0)
    hashes = []
    for end, width in zip(ends, widths, strict=True):
        values = np.nan_to_num(by_column[:, end - width : end] @ random.random(width), nan=-1)
        kinds, kind_of_row = np.unique(values, return_inverse=True)
        hashes.append(random.integers(2**64, size=len(kinds), dtype=np.uint64)[kind_of_row])
    # The finest column is never the one left out, since without it any table might look coarse.
    hashes.sort(key=lambda of_rows: -len(np.unique(of_rows)))
    shuffled: Hashes = np.sum([random.permutation(of_rows) for of_rows in hashes], axis=0)
    if 2 * (len(shuffled) - len(np.unique(shuffled))) >= copies:
        return True
    whole: Hashes = np.sum(hashes, axis=0)
    has_twin = np.zeros(len(repeated), bool)
    for of_rows in hashes[1:]:
        rest, counts = np.unique((whole - of_rows)[distinct], return_counts=True)
        has_twin |= counts[np.searchsorted(rest, (whole - of_rows)[repeated])] > 1
    return bool(has_twin.mean() >= 0.5)
