"""Dealing rows into stratified parts, with or without groups."""

from collections.abc import Iterator, Sequence

import numpy as np

from rebalance.core.arrays import Indices, Mask
from rebalance.core.errors import RebalanceError
from rebalance.core.seeds import generator
from rebalance.core.training import shuffled_classes


def stratified_folds(
    positive: Mask, groups: Indices | None, count: int, seed: int
) -> Iterator[tuple[Indices, Indices]]:
    """Stratified (train, held-out) pairs: `count` of them, or as many as the rarest class can fill."""
    count = min(count, fewest_units(positive, groups))
    if count < 2:
        raise RebalanceError("Inner validation needs each class in at least two rows (or groups).")
    random = generator(seed, "folds")
    if groups is None:
        fold = np.empty(len(positive), int)
        fold[np.concatenate(shuffled_classes(positive, random))] = np.arange(len(positive)) % count
    else:
        fold = deal_groups(positive, groups, [1 / count] * count, random)
    for index in range(count):
        yield np.flatnonzero(fold != index), np.flatnonzero(fold == index)


def fewest_units(positive: Mask, groups: Indices | None) -> int:
    """The number of rows, or groups, in the rarest class that is present."""
    classes = [rows for rows in (positive, ~positive) if rows.any()]
    return min(int(rows.sum()) if groups is None else len(np.unique(groups[rows])) for rows in classes)


def deal_groups(positive: Mask, groups: Indices, shares: Sequence[float], random: np.random.Generator) -> Indices:
    """Each row's part. Groups with positives go first, each to the part furthest behind its share."""
    _, group_of = np.unique(groups, return_inverse=True)
    counts = [np.bincount(group_of, weights=rows).tolist() for rows in (positive, ~positive)]
    held = [[0.0] * len(shares), [0.0] * len(shares)]
    part_of = np.empty(len(counts[0]), np.intp)
    for group in np.concatenate(shuffled_classes(np.array(counts[0]) > 0, random)).tolist():
        filled = held[0 if counts[0][group] else 1]
        part = part_of[group] = min(range(len(shares)), key=lambda p: filled[p] / shares[p])
        held[0][part] += counts[0][group]
        held[1][part] += counts[1][group]
    return part_of[group_of]
