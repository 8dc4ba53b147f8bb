"""Prepared training rows, samples of them, and the costly things that many fits on them share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from rebalance.core.anonymity import People
from rebalance.core.arrays import Floats, Indices, Mask, Matrix
from rebalance.core.seeds import generator

T = TypeVar("T")


def shuffled_classes(positive: Mask, random: np.random.Generator) -> tuple[Indices, Indices]:
    """The positives and the negatives, each in random order. A smaller sample from the front nests in a larger one."""
    order = random.permutation(len(positive))
    return order[positive[order]], order[~positive[order]]


@dataclass(eq=False)
class TrainingSet:
    x: Matrix
    positive: Mask
    seed: int = 0
    parent: "tuple[TrainingSet, Indices] | None" = None  # a larger set that holds these very rows, and where
    neg_weight: float = 1  # the number of rows that each negative stands for, if they are a sample of all
    weights: Floats | None = None  # each row's own
    people: People = field(default_factory=People)  # a landmark is the mean of several, and so reveals none
    _slots: dict[Hashable, tuple[Hashable, Any]] = field(default_factory=dict, repr=False)

    def shared(self, slot: Hashable, build: Callable[[], T], key: Hashable = None) -> T:
        """The slot's value, built on first use. A new key replaces the old value, which bounds memory."""
        if slot not in self._slots or self._slots[slot][0] != key:
            self._slots.pop(slot, None)
            self._slots[slot] = key, build()
        return self._slots[slot][1]

    def release(self) -> None:
        """Free shared values now. Some refer back to this set, so they would wait for the garbage collector."""
        self._slots.clear()

    @cached_property
    def sampling_order(self) -> tuple[Indices, Indices]:
        """Positives and negatives in the one order that every sampler draws from."""
        return shuffled_classes(self.positive, generator(self.seed, "sample"))


@dataclass(frozen=True)
class Sample:
    """The rows that a learner trains on, and what an error on each class costs."""

    data: TrainingSet  # all training rows, before balancing
    source: TrainingSet  # `data` itself, or the rows that a sampler made from it
    rows: Indices  # of `source`, perhaps with repeats
    pos_weight: float = 1.0
    neg_weight: float = 1.0
    cost_unit: float = 1.0  # the factor that makes up for weights that were divided by the class sizes
    note: str = ""
    thinning: float = 1  # the part of `neg_weight` that only makes up for negatives left out for speed

    @property
    def x(self) -> Matrix:
        return self.source.x[self.rows]

    @cached_property
    def positive(self) -> Mask:
        return self.source.positive[self.rows]

    @cached_property
    def n_pos(self) -> int:
        return int(np.count_nonzero(self.positive))

    @property
    def n_neg(self) -> int:
        return len(self.rows) - self.n_pos

    @property
    def is_weighted(self) -> bool:
        return (self.pos_weight, self.neg_weight) != (1, 1)

    def without_thinning(self) -> "Sample":
        """The sample without the weight that makes up for left-out negatives, for a learner that cannot use it.

        If the balancing weighs the classes too, the sample stays as it is.
        """
        is_plain = self.pos_weight in (1, self.thinning) and self.neg_weight == self.thinning
        return replace(self, pos_weight=1, neg_weight=1, thinning=1) if is_plain else self

    def weights(self, positive: Mask) -> Floats:
        return np.where(positive, self.pos_weight, self.neg_weight)

    @property
    def own_weights(self) -> Floats | None:
        return None if self.source.weights is None else self.source.weights[self.rows]

    @property
    def row_weights(self) -> Floats:
        """Each row's class weight, times its own."""
        of_rows = self.own_weights
        return self.weights(self.positive) * (1 if of_rows is None else of_rows)

    @property
    def identity(self) -> Hashable:
        """Equal exactly when two samples hold the same rows, whatever their weights."""
        return self.source, self.rows.tobytes()


def joined(*notes: str) -> str:
    """Several notes as one, with no part repeated."""
    return "; ".join(dict.fromkeys(part for note in notes for part in note.split("; ") if part))
