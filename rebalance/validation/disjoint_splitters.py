"""The splitters whose test parts do not overlap: k-fold, periods of time, and partitions that come with the data."""

from dataclasses import dataclass

import numpy as np

from rebalance.core.errors import RebalanceError, counted
from rebalance.core.seeds import derive_seed, generator
from rebalance.data.dataset import Dataset
from rebalance.validation.partition import period_starts, periods, stratified_parts
from rebalance.validation.splitters import Split, Splitter, checked_split


@dataclass(frozen=True, kw_only=True)
class KFold(Splitter):
    """Each repeat spreads every class evenly over `folds` parts, and each part tests once."""

    folds: int
    repeats: int = 1

    kind = "k-fold"

    def count(self, dataset: Dataset) -> int:
        return self.folds * self.repeats

    def design(self, dataset: Dataset) -> dict[str, float | str]:
        return {"seed": self.seed, "folds": self.folds}

    def split(self, dataset: Dataset, index: int) -> Split:
        if dataset.n_train is not None:
            raise RebalanceError(f"{dataset.name} comes with its own test rows. Remove `folds`.")
        repeat, fold = divmod(index, self.folds)
        part = stratified_parts(dataset.positive, dataset.groups, self.folds, generator(self.seed, repeat, "k-fold"))
        seed, advice = derive_seed(self.seed, "k-fold", index), f"{self.folds} folds. Use fewer"
        return checked_split(dataset, part != fold, part == fold, seed, advice)


@dataclass(frozen=True, kw_only=True)
class TimeOrdered(Splitter):
    """The rows are cut into `folds` + 1 periods of equal size. Each tests a model of the earlier ones."""

    folds: int

    kind = "time"

    def count(self, dataset: Dataset) -> int:
        return self.folds

    def design(self, dataset: Dataset) -> dict[str, float | str]:
        return {"seed": self.seed, "periods": self.folds}

    def split(self, dataset: Dataset, index: int) -> Split:
        assert dataset.times is not None
        starts = period_starts(dataset.times, self.folds)
        if len(starts) < self.folds:
            raise RebalanceError(
                f"{dataset.name} has {counted(len(starts) + 1, 'distinct time')}, and {self.folds} folds need "
                f"{self.folds + 1}. Use fewer."
            )
        in_train, in_test = list(periods(dataset.times, dataset.groups, starts))[index]
        advice = f"period {index + 2} of {self.folds + 1}. Use fewer `folds`"
        if dataset.groups is not None:
            advice += ", and note that a group in the test period does not train"
        return checked_split(dataset, in_train, in_test, derive_seed(self.seed, "time", index), advice)


@dataclass(frozen=True, kw_only=True)
class GivenPartitions(Splitter):
    """The data set's own folds, from a column or from KEEL's files."""

    kind = "partitions"

    def count(self, dataset: Dataset) -> int:
        return len(dataset.partitions)

    def design(self, dataset: Dataset) -> dict[str, float | str]:
        return {"seed": self.seed}

    def split(self, dataset: Dataset, index: int) -> Split:
        partition, sides = dataset.partitions[index], np.zeros((2, len(dataset.positive)), bool)
        sides[0, partition.train] = sides[1, partition.test] = True
        seed, advice = derive_seed(self.seed, "partition", index), f"fold {partition.name}. Merge it with another"
        return checked_split(dataset, sides[0], sides[1], seed, advice)
