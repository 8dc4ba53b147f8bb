"""Stratified splits and inner folds, with or without groups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Indices, Mask, share_of
from rebalance.core.errors import RebalanceError, counted
from rebalance.core.seeds import derive_seed, generator
from rebalance.data.dataset import Dataset
from rebalance.settings import Splitting


@dataclass(frozen=True)
class Split:
    dataset: Dataset
    train: Indices
    test: Indices
    seed: int  # the root of every random choice within this split


def split_count(dataset: Dataset, splitting: Splitting) -> int:
    return 1 if dataset.n_train is not None and not dataset.redraw else splitting.repeats


def make_split(dataset: Dataset, splitting: Splitting, index: int) -> Split:
    """Split number `index`. Each class gives round(train * its size) rows to training."""
    seed = derive_seed(splitting.seed, index)
    if dataset.redraw:
        dataset = dataset.redraw(seed)
    positive, random = dataset.positive, generator(seed, "split")
    if dataset.n_train is not None:
        in_train = np.arange(len(positive)) < dataset.n_train
    elif dataset.groups is not None:
        in_train = _deal_groups(positive, dataset.groups, [splitting.train, 1 - splitting.train], random) == 0
    else:
        in_train = np.zeros(len(positive), bool)
        for rows in shuffled_classes(positive, random):
            in_train[rows[: share_of(len(rows), splitting.train)]] = True
    _require_both_classes(dataset, in_train, splitting)
    return Split(dataset, np.flatnonzero(in_train), np.flatnonzero(~in_train), seed)


def shuffled_classes(positive: Mask, random: np.random.Generator) -> tuple[Indices, Indices]:
    """The positives and the negatives, each in random order. Prefixes of these are nested samples."""
    order = random.permutation(len(positive))
    return order[positive[order]], order[~positive[order]]


def positives_wanted(n_neg: int, imbalance: float) -> int:
    return int(n_neg / imbalance + 0.5)


def thin(split: Split, imbalance: float | None) -> Indices:
    """The training rows with one positive per `imbalance` negatives, or all positives if there are fewer."""
    if imbalance is None:
        return split.train
    positives, negatives = shuffled_classes(split.dataset.positive[split.train], generator(split.seed, "thin"))
    kept = positives_wanted(len(negatives), imbalance)
    if kept == 0:
        raise RebalanceError(
            f"imbalance {imbalance:g} leaves no positive beside {len(negatives):,} training negatives "
            f"of {split.dataset.name}. Use at most {2 * len(negatives):,}."
        )
    return split.train[np.sort(np.concatenate([positives[:kept], negatives]))]


def folds(positive: Mask, groups: Indices | None, count: int, seed: int) -> Iterator[tuple[Indices, Indices]]:
    """Stratified (train, held-out) pairs: `count` of them, or as many as the rarest class can fill."""
    count = min(count, fewest_units(positive, groups))
    if count < 2:
        raise RebalanceError("Inner validation needs each class in at least two rows (or groups).")
    random = generator(seed, "folds")
    if groups is None:
        fold = np.empty(len(positive), int)
        fold[np.concatenate(shuffled_classes(positive, random))] = np.arange(len(positive)) % count
    else:
        fold = _deal_groups(positive, groups, [1 / count] * count, random)
    for index in range(count):
        yield np.flatnonzero(fold != index), np.flatnonzero(fold == index)


def fewest_units(positive: Mask, groups: Indices | None) -> int:
    """The number of rows, or groups, in the rarest class that is present."""
    classes = [rows for rows in (positive, ~positive) if rows.any()]
    return min(int(rows.sum()) if groups is None else len(np.unique(groups[rows])) for rows in classes)


def _deal_groups(positive: Mask, groups: Indices, shares: Sequence[float], random: np.random.Generator) -> Indices:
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


def _require_both_classes(dataset: Dataset, in_train: Mask, splitting: Splitting) -> None:
    for name, rows in (("positive", dataset.positive), ("negative", ~dataset.positive)):
        for side, part in (("training", in_train), ("test", ~in_train)):
            if (rows & part).any():
                continue
            problem = f"{dataset.name}, task {dataset.task}: the {side} rows hold no {name}."
            if dataset.n_train is not None:
                raise RebalanceError(f"{problem} Both files need both classes.")
            spread = "" if dataset.groups is None else " in " + counted(len(set(dataset.groups[rows])), "group")
            raise RebalanceError(
                f"{problem} With {counted(int(rows.sum()), name)}{spread} there are too few {name}s for "
                f"splits.train = {splitting.train:g}. Move it towards 0.5, or add rows."
            )
