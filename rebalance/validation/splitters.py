"""Splitters: the ways to divide a data set into training and test rows."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from rebalance.core.arrays import Indices, Mask, share_of
from rebalance.core.errors import RebalanceError, counted
from rebalance.core.seeds import derive_seed, generator
from rebalance.core.training import shuffled_classes
from rebalance.data.dataset import Dataset
from rebalance.validation.partition import grouped_parts


@dataclass(frozen=True)
class Split:
    dataset: Dataset
    train: Indices
    test: Indices
    seed: int  # the root of every random choice within this split


@dataclass(frozen=True, kw_only=True)
class Splitter(ABC):
    seed: int = 0
    train_rows: float | None = None  # the number of each split's training rows to keep; infinite for all
    train_positives: float | None = None  # the same for the positives among those

    kind: ClassVar[str]  # the design's name in manifests and tables

    @abstractmethod
    def count(self, dataset: Dataset) -> int: ...

    @abstractmethod
    def split(self, dataset: Dataset, index: int) -> Split: ...

    @abstractmethod
    def design(self, dataset: Dataset) -> dict[str, float | str]:
        """All that decides the rows of split number i, so not the number of splits. These name table columns."""

    def sizes_vary(self, dataset: Dataset) -> bool:
        """Whether the splits differ in their class sizes, so that each needs its own checks."""
        return True

    def with_fewer_rows(self, split: Split) -> Split:
        return self._with_train_positives(self._with_train_rows(split))

    def _with_train_rows(self, split: Split) -> Split:
        """With `train_rows` random training rows, at the classes' own shares. Smaller samples nest in larger ones."""
        if self.train_rows is None or math.isinf(self.train_rows):
            return split
        count, name = int(self.train_rows), split.dataset.name
        if count > len(split.train):
            raise RebalanceError(
                f"train_rows is {count:,}, but a split of {name} has only {len(split.train):,} training rows. "
                "Lower it, or write `all`."
            )
        positives, negatives = shuffled_classes(split.dataset.positive[split.train], generator(split.seed, "rows"))
        n_pos = int(len(positives) * count / len(split.train) + 0.5)
        if n_pos in (0, count):
            raise RebalanceError(
                f"train_rows {count:,} leaves one class of {name}, task {split.dataset.task}. Raise it."
            )
        return replace(split, train=split.train[np.sort(np.append(positives[:n_pos], negatives[: count - n_pos]))])

    def _with_train_positives(self, split: Split) -> Split:
        """With `train_positives` random training positives, and all negatives. Smaller samples nest in larger ones."""
        if self.train_positives is None or math.isinf(self.train_positives):
            return split
        count, dataset = int(self.train_positives), split.dataset
        positives, negatives = shuffled_classes(dataset.positive[split.train], generator(split.seed, "thin"))
        if count > len(positives):
            raise RebalanceError(
                f"train_positives is {count:,}, but a split of {dataset.name}, task {dataset.task}, has only "
                f"{counted(len(positives), 'training positive')}. Lower it, or write `all`."
            )
        return replace(split, train=split.train[np.sort(np.append(positives[:count], negatives))])


@dataclass(frozen=True, kw_only=True)
class Holdout(Splitter):
    """In each repeat, each class gives round(train * its size) rows to training.

    A data set that comes with its own test rows keeps them: once, or drawn afresh in each repeat.
    """

    repeats: int = 20
    train: float = 0.7

    kind = "holdout"

    def count(self, dataset: Dataset) -> int:
        return 1 if dataset.n_train is not None and not dataset.redraw else self.repeats

    def design(self, dataset: Dataset) -> dict[str, float | str]:
        return {"seed": self.seed, "train": self.train} if dataset.n_train is None else {"seed": self.seed}

    def sizes_vary(self, dataset: Dataset) -> bool:
        return dataset.groups is not None

    def split(self, dataset: Dataset, index: int) -> Split:
        seed = derive_seed(self.seed, index)
        if dataset.redraw:
            dataset = dataset.redraw(seed)
        positive, random = dataset.positive, generator(seed, "split")
        advice = f"splits.train = {self.train:g}. Move it towards 0.5, or add rows"
        if dataset.n_train is not None:
            in_train, advice = np.arange(len(positive)) < dataset.n_train, "this split. Both files need both classes"
        elif dataset.groups is not None:
            in_train = grouped_parts(positive, dataset.groups, [self.train, 1 - self.train], random) == 0
        else:
            in_train = np.zeros(len(positive), bool)
            for rows in shuffled_classes(positive, random):
                in_train[rows[: share_of(len(rows), self.train)]] = True
        return checked_split(dataset, in_train, ~in_train, seed, advice)


@dataclass(frozen=True, kw_only=True)
class Draws(Holdout):
    """The repeats of a simulation. Its data set makes new training rows and new test rows for each one."""

    kind = "draws"


def checked_split(dataset: Dataset, in_train: Mask, in_test: Mask, seed: int, advice: str) -> Split:
    """The split, if both sides have both classes. `advice` names what there are too few rows for, and a fix."""
    for name, rows in (("positive", dataset.positive), ("negative", ~dataset.positive)):
        for side, part in (("training", in_train), ("test", in_test)):
            if not (rows & part).any():
                spread = "" if dataset.groups is None else " in " + counted(len(set(dataset.groups[rows])), "group")
                raise RebalanceError(
                    f"{dataset.name}, task {dataset.task}: the {side} rows hold no {name}. With "
                    f"{counted(int(rows.sum()), name)}{spread} there are too few {name}s for {advice}."
                )
    return Split(dataset, np.flatnonzero(in_train), np.flatnonzero(in_test), seed)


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
