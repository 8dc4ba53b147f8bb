"""Prepared training rows, with the costly things that many fits on them share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from rebalance.core.arrays import Indices, Mask, Matrix
from rebalance.core.seeds import derive_seed, generator
from rebalance.evaluation.splitters import folds, shuffled_classes

INNER_FOLDS = 3
T = TypeVar("T")


@dataclass(eq=False)
class TrainingSet:
    x: Matrix
    positive: Mask
    groups: Indices | None = None
    seed: int = 0
    parent: "tuple[TrainingSet, Indices] | None" = None  # the set that this one was cut from
    _slots: dict[Hashable, tuple[Hashable, Any]] = field(default_factory=dict, repr=False)

    def shared(self, slot: Hashable, build: Callable[[], T], key: Hashable = None) -> T:
        """The slot's value, built on first use. A new key replaces the old value, which bounds memory."""
        if slot not in self._slots or self._slots[slot][0] != key:
            self._slots.pop(slot, None)
            self._slots[slot] = key, build()
        return self._slots[slot][1]

    def release(self) -> None:
        """Free shared values now. They refer back to this set, so they would wait for the collector."""
        for _, value in self._slots.values():
            if isinstance(value, TrainingSet):
                value.release()
        for fold, _ in self.__dict__.pop("inner_folds", []):
            fold.release()
        self._slots.clear()

    @cached_property
    def sampling_order(self) -> tuple[Indices, Indices]:
        """Positives and negatives in the one order that every sampler draws from."""
        return shuffled_classes(self.positive, generator(self.seed, "sample"))

    @cached_property
    def inner_folds(self) -> "list[tuple[TrainingSet, Indices]]":
        """Each fold's training set and held-out rows."""
        pairs = folds(self.positive, self.groups, INNER_FOLDS, self.seed)
        return [(self.subset(train, f"fold {index}"), held) for index, (train, held) in enumerate(pairs)]

    def subset(self, rows: Indices, name: str) -> "TrainingSet":
        groups = None if self.groups is None else self.groups[rows]
        return TrainingSet(self.x[rows], self.positive[rows], groups, derive_seed(self.seed, name), (self, rows))
