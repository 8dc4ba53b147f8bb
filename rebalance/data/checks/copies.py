"""Rows that are exact or near copies of each other. One in training would give away the other's label in a test."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from rebalance.core.arrays import Indices, Mask, row_hashes
from rebalance.core.errors import counted
from rebalance.data.checks.near_copies import near_pairs
from rebalance.data.checks.neighbours import shuffled
from rebalance.data.checks.oversampling import LARGEST_EXCESS
from rebalance.data.dataset import Dataset
from rebalance.data.remarks import Doubt

LEAST_SHARE = 0.01  # of a class. Fewer copies cannot move a score by more than that
LARGEST_SET = 0.05  # of the rows. A row as common as that is a kind of case, such as an empty one
MOST_COMPARED_COLUMNS = 200  # in more columns, rows do not agree by chance
# A class was multiplied if that share of its cases repeat, and no more than the second share of the other's.
MOST_CASES, FEW_CASES, FEWEST_MULTIPLIED = 0.5, 0.1, 5
MORE_VARIED = 1.5  # times as many different rows arise when a multiplied class's columns are shuffled

Hashes = NDArray[np.uint64]


@dataclass(frozen=True)
class Copies:
    """For each row, a number that it shares with its copies."""

    exact: Indices
    cases: Indices  # with near copies as well


def find_copies(dataset: Dataset) -> Copies:
    exact = _sets_of_copies(dataset)
    exact = np.arange(len(dataset.positive)) if exact is None else exact
    largest = _largest_set(dataset)
    return Copies(exact, _joined(exact, near_pairs(dataset, largest), largest))


def with_copies_together(dataset: Dataset, copies: Copies) -> Dataset:
    """With each set of copies as a group, or with the groups that share copies as one, so that no split parts them.

    A time or a given split places each row by itself, so there nothing changes.
    """
    cases, groups = copies.cases, dataset.groups
    repeated = len(cases) - _count(cases)
    if not repeated or dataset.has_fixed_splits:
        return dataset
    if groups is None:
        return replace(dataset, groups=cases, copies=repeated)
    first = np.unique(cases, return_index=True)[1]
    # Copies can chain many groups together. Too few would then be left to split, so those stay apart, with a doubt.
    largest = max(_largest_set(dataset), min(2 * int(np.bincount(groups).max()), len(groups) // 4))
    joined = _joined(groups, np.array([np.arange(len(cases)), first[cases]]), largest)
    return dataset if _count(joined) == _count(groups) else replace(dataset, groups=joined)


def one_of_each_case(dataset: Dataset, copies: Copies) -> Dataset:
    """The training rows, with one row for each set of copies that have the same label."""
    keys = (2 * copies.cases + dataset.positive)[: dataset.n_train]
    if _count(keys) == len(keys):
        return dataset
    order = np.argsort(row_hashes(dataset.x[: len(keys)]), kind="stable")
    rows = np.sort(order[np.unique(keys[order], return_index=True)[1]])
    return Dataset(
        dataset.name, dataset.task, dataset.x[rows], dataset.positive[rows], dataset.fields, dataset.groups_of(rows)
    )


def copies_fact(read: Dataset, placed: Dataset, copies: Copies) -> Iterator[str]:
    """`placed` is the data set that was `read`, once its copies are together."""
    if placed.copies:
        how = "exactly" if _count(copies.exact) == _count(copies.cases) else "exactly or nearly"
        yield f"{read.name}: {counted(placed.copies, 'row')} repeat another {how}, and stay on its side of every split."
    elif read.groups is not None and placed.groups is not None and placed is not read:
        yield (
            f"{read.name}: groups that share copies of a row stay on one side of every split, so "
            f"{_count(read.groups):,} groups count as {_count(placed.groups):,}."
        )


def copies_doubts(dataset: Dataset, copies: Copies) -> Iterator[Doubt]:
    """Doubts about a class that was multiplied, and about near copies that the splits can part."""
    rows = slice(dataset.n_train or dataset.own_rows)
    cases, positive = copies.cases[rows], dataset.positive[rows]
    if (multiplied := _multiplied_class(cases, positive)) is not None:
        share = _count(cases[positive]) / (_count(cases[positive]) + _count(cases[~positive]))
        side = "positives" if positive[multiplied].all() else "negatives"
        yield Doubt(
            f"The {side} look oversampled by copying, so precision and probabilities are false: "
            f"{positive.mean():.0%} of the rows are positive, but {share:.0%} without copies.",
            "Use the original file, or give `fit` the true share with --prevalence.",
        )
    # A later row that is like an earlier one is just what the model will meet in use.
    if dataset.times is None and _count(copies.cases) < _count(copies.exact):
        sides = _sides(dataset)
        parted = _count(copies.cases * len(sides) + sides) - _count(copies.cases)
        parted -= _count(copies.exact * len(sides) + sides) - _count(copies.exact)  # `split_copies` tells of these
        if parted >= LEAST_SHARE * min(positive.sum(), (~positive).sum()):
            yield Doubt(
                f"The splits can part {counted(parted, 'row')} from their near copies, so the score may be too high.",
                _remedy(dataset),
            )


def split_copies(dataset: Dataset, train: Indices, test: Indices) -> Iterator[Doubt]:
    """A doubt if that split tests on exact copies of its training rows."""
    sets = None if dataset.copies else _sets_of_copies(dataset)
    repeated = 0 if sets is None else np.count_nonzero(np.isin(sets[test], sets[train]))
    if repeated:
        yield Doubt(
            f"{repeated:,} of {len(test):,} test rows are duplicates of training rows, so the score may be too high.",
            _remedy(dataset),
        )


def _remedy(dataset: Dataset) -> str:
    return "Set `splits.copies: together`." if dataset.is_split_at_random else "Remove the duplicates."


def _sides(dataset: Dataset) -> Indices:
    """For each row, a number that it shares with the rows that are sure to be on its side."""
    rows = np.arange(len(dataset.positive))
    if dataset.partitions:
        return np.isin(rows, dataset.partitions[0].test).astype(np.intp)
    if dataset.n_train is not None:
        return (rows >= dataset.n_train).astype(np.intp)
    return rows if dataset.groups is None else dataset.groups


def _count(numbers: np.ndarray) -> int:
    return len(np.unique(numbers))


def _largest_set(dataset: Dataset) -> int:
    return max(2, int(LARGEST_SET * len(dataset.positive)))


def _joined(sets: Indices, pairs: Indices, largest: int) -> Indices:
    """The rows' sets, with those that pairs of rows link made one, unless that one would have over `largest` rows."""
    if not pairs.size:
        return sets
    size = int(sets.max()) + 1
    links = sparse.csr_matrix((np.ones(pairs.shape[1]), tuple(sets[pairs])), (size, size))
    joined = connected_components(links, directed=False)[1][sets]
    return np.unique(np.where(np.bincount(joined)[joined] <= largest, joined, size + sets), return_inverse=True)[1]


def _multiplied_class(sets: Indices, positive: Mask) -> Mask | None:
    """The rows of a class that has fewer cases than the other, and in which alone most cases come several times."""
    for rows in (rows for rows in (positive, ~positive) if rows.sum() <= LARGEST_EXCESS * (~rows).sum()):
        own, other = (np.unique(sets[of_class], return_counts=True)[1] > 1 for of_class in (rows, ~rows))
        if FEWEST_MULTIPLIED <= len(own) <= len(other) and own.mean() >= MOST_CASES and other.mean() <= FEW_CASES:
            return rows
    return None


def _sets_of_copies(dataset: Dataset) -> Indices | None:
    """For each row, a number that it shares with its copies. None if they are very few, or rows repeat by nature."""
    x, rows = dataset.x, dataset.x.shape[0]
    # Equal rows have equal projections, which are far quicker than the exact hash and rule out most tables.
    if len(np.unique(np.nan_to_num(x @ np.random.default_rng(0).random(x.shape[1])))) == rows:
        return None
    _, first, sets, sizes = np.unique(row_hashes(x), return_index=True, return_inverse=True, return_counts=True)
    if _was_oversampled(dataset, first, sets):
        return np.unique(first[sets], return_inverse=True)[1]
    is_set = (sizes > 1) & (sizes <= _largest_set(dataset)) & (np.diff(x.indptr)[first] > 0)
    is_copy = is_set[sets] & (first[sets] != np.arange(rows))
    classes = [of_class for of_class in (dataset.positive, ~dataset.positive) if of_class.any()]
    if max(is_copy[of_class].mean() for of_class in classes) < LEAST_SHARE:
        return None
    if _repeats_by_nature(dataset, first, first[is_set], int(is_copy.sum())):
        return None
    return np.unique(np.where(is_copy, first[sets], np.arange(rows)), return_inverse=True)[1]


def _was_oversampled(dataset: Dataset, first: Indices, sets: Indices) -> bool:
    """Whether one class was multiplied. Its repeats are then copies, however many they are and however few values."""
    rows = _multiplied_class(sets, dataset.positive)
    if rows is None:
        return False
    by_chance = row_hashes(shuffled(dataset.x[first[np.sort(sets[rows])]], dataset))
    return _count(by_chance) >= MORE_VARIED * _count(sets[rows])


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
    mixed: Hashes = np.sum([random.permutation(of_rows) for of_rows in hashes], axis=0)
    if 2 * (len(mixed) - _count(mixed)) >= copies:
        return True
    whole: Hashes = np.sum(hashes, axis=0)
    has_twin = np.zeros(len(repeated), bool)
    for of_rows in hashes[1:]:
        rest, counts = np.unique((whole - of_rows)[distinct], return_counts=True)
        has_twin |= counts[np.searchsorted(rest, (whole - of_rows)[repeated])] > 1
    return bool(has_twin.mean() >= 0.5)
