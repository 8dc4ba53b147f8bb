"""Dividing rows into parts: stratified or in order of time, with or without groups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import truediv

import numpy as np

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.core.errors import RebalanceError
from rebalance.core.seeds import generator
from rebalance.core.training import shuffled_classes
from rebalance.data.dataset import Dataset
from rebalance.stats.resamples import BLOCKS


@dataclass(frozen=True)
class DivisibleRows:
    """Some rows' labels, groups and times, which together decide how the rows may be divided into folds."""

    positive: Mask
    groups: Indices | None = None
    times: Floats | None = None

    def __post_init__(self) -> None:
        # Rows of one moment have no order, so they are divided at random.
        if self.times is not None and len(self.times) and self.times.min() == self.times.max():
            object.__setattr__(self, "times", None)

    def fewest_units(self) -> int:
        """The number of rows, groups or distinct times in the rarest class that is present."""
        marks = [mark for mark in (self.groups, self.times) if mark is not None]
        classes = [rows for rows in (self.positive, ~self.positive) if rows.any()]
        counts = [len(np.unique(mark[rows])) for rows in classes for mark in marks]
        return min([*counts, *(int(rows.sum()) for rows in classes)], default=0)

    def folds(self, count: int, seed: int) -> Iterator[tuple[Indices, Indices]]:
        """(train, held-out) pairs: `count` of them, or as many as the rarest class can fill.

        With times, the rows are cut into `count` + 1 periods that hold about equal numbers of the rarer class. Each
        period but the first is held out in turn and the earlier rows train, unless they lack a class.
        """
        if self.fewest_units() < 2:
            raise RebalanceError("Inner validation needs each class in at least two rows (or groups).")
        if self.times is None:
            count = min(count, self.fewest_units())
            part = stratified_parts(self.positive, self.groups, count, generator(seed, "folds"))
            yield from ((np.flatnonzero(part != index), np.flatnonzero(part == index)) for index in range(count))
            return
        # These are training rows, so their labels may place the cuts.
        rarest = min((rows for rows in (self.positive, ~self.positive) if rows.any()), key=np.count_nonzero)
        for in_train, held in periods(self.times, self.groups, period_starts(self.times[rarest], count)):
            if set(self.positive[in_train].tolist()) == set(self.positive.tolist()):
                yield np.flatnonzero(in_train), np.flatnonzero(held)


def stratified_parts(positive: Mask, groups: Indices | None, count: int, random: np.random.Generator) -> Indices:
    """Each row's part. Each class is spread evenly over the `count` parts, and groups stay whole."""
    if groups is not None:
        return grouped_parts(positive, groups, [1 / count] * count, random)
    part = np.empty(len(positive), np.intp)
    part[np.concatenate(shuffled_classes(positive, random))] = np.arange(len(positive)) % count
    return part


def period_starts(times: Floats, count: int) -> list[float]:
    """The `count` times that cut the rows into periods of most nearly equal size; fewer if the times run out."""
    distinct, sizes = np.unique(times, return_counts=True)
    count, rows_before = min(count, len(distinct) - 1), np.cumsum(sizes) - sizes
    cuts = [0]
    for number in range(1, count + 1):
        nearest = int(np.abs(rows_before - number * len(times) / (count + 1)).argmin())
        cuts.append(min(max(nearest, cuts[-1] + 1), len(distinct) - 1 - (count - number)))
    return distinct[cuts[1:]].tolist()


def periods(times: Floats, groups: Indices | None, starts: Sequence[float]) -> Iterator[tuple[Mask, Mask]]:
    """For each period, the earlier rows and its own. A group with rows in the period does not train."""
    for start, end in pairwise([*starts, np.inf]):
        earlier, during = times < start, (start <= times) & (times < end)
        yield (earlier if groups is None else earlier & ~np.isin(groups, groups[during])), during


def grouped_parts(positive: Mask, groups: Indices, shares: Sequence[float], random: np.random.Generator) -> Indices:
    """Each row's part, with every group kept whole.

    The groups with positives are placed first, in random order, each in the part that is furthest behind its share
    of the positives. The other groups follow in the same way, by the parts' shares of the negatives.
    """
    _, group_of = np.unique(groups, return_inverse=True)
    counts = [np.bincount(group_of, weights=rows).tolist() for rows in (positive, ~positive)]
    held = [[0.0] * len(shares), [0.0] * len(shares)]
    part_of = np.empty(len(counts[0]), np.intp)
    for group in np.concatenate(shuffled_classes(np.array(counts[0]) > 0, random)).tolist():
        filled = list(map(truediv, held[0 if counts[0][group] else 1], shares))
        part = part_of[group] = filled.index(min(filled))
        held[0][part] += counts[0][group]
        held[1][part] += counts[1][group]
    return part_of[group_of]


def row_blocks(dataset: Dataset) -> Indices | None:
    """Each row's block, of BLOCKS that can count as independent: runs of time, whole groups, or stratified rows.

    None where a row has no lasting position: in data that is drawn afresh for each split, or repeated in given files.
    """
    rows = np.arange(dataset.n_train or 0, len(dataset.positive))
    if dataset.redraw or (dataset.own_rows or len(rows)) < len(rows):
        return None
    blocks, groups = np.zeros(len(dataset.positive), np.intp), dataset.groups_of(rows)
    if dataset.times is None:
        blocks[rows] = stratified_parts(dataset.positive[rows], groups, BLOCKS, generator("blocks"))
        return blocks
    times = dataset.times if groups is None else (np.bincount(groups, dataset.times) / np.bincount(groups))[groups]
    return np.searchsorted(np.sort(times), times) * BLOCKS // len(times)
