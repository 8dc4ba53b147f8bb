"""One row of a study's summary."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from rebalance.data.dataset import Dataset
from rebalance.data.source import Source
from rebalance.features.preprocessing import Features
from rebalance.validation.fold import Fold
from rebalance.validation.method import Method
from rebalance.validation.splitters import Split, Splitter, thin


@dataclass(frozen=True)
class Setting:
    source: Source
    splitter: Splitter
    imbalance: float | None
    features: Features
    method: Method
    label: str = field(default="", compare=False)

    @property
    def rows_key(self) -> tuple[object, ...]:
        """A key that settings share if they train and test on the same rows, and so can race each other."""
        return self.source, self.splitter, self.imbalance, self.features.most_negatives

    @property
    def fold_key(self) -> tuple[object, ...]:
        """A key that settings share if they also prepare those rows in the same way."""
        return self.rows_key, self.features

    def fold(self, dataset: Dataset, index: int) -> Fold:
        split = self.splitter.with_fewer_rows(self.splitter.split(dataset, index))
        return fold_of(split, self.imbalance, self.features)


def by_source(settings: Iterable[Setting]) -> dict[Source, list[Setting]]:
    grouped: dict[Source, list[Setting]] = {}
    for setting in settings:
        grouped.setdefault(setting.source, []).append(setting)
    return grouped


def fold_of(split: Split, imbalance: float | None, features: Features) -> Fold:
    fold = Fold(split.dataset, thin(split, imbalance), split.test, features, split.seed)
    return fold.thinned(features.most_negatives)
