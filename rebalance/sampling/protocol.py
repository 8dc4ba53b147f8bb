"""What a sampler is: a rule that turns training rows into the rows and weights that a learner gets."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from rebalance.core.parameters import Component
from rebalance.core.seeds import derive_seed
from rebalance.core.training import Sample, TrainingSet


@dataclass(frozen=True)
class Quota:
    """Rows per class and the weight of each class. More rows than a class has means repeats, or new rows."""

    n_pos: int
    n_neg: int
    pos_weight: float = 1.0
    neg_weight: float = 1.0
    made_by: str = ""  # the sampler that makes or picks the rows, unless they follow from the counts alone
    exact: bool = True  # if not, the data decides the counts, and these are a guess


@dataclass(frozen=True)
class Sampler(Component, ABC):
    words: ClassVar[str] = ""  # what it does, for a reader who does not know its name
    usual_grid: ClassVar[Mapping[str, Sequence[Any]]] = {}  # for `auto`. The customary value is first, and wins a tie

    @abstractmethod
    def quota(self, n_pos: int, n_neg: int) -> Quota:
        """What `draw` will give for classes of these sizes. Raises ValueError if it cannot work on them."""

    def draw(self, data: TrainingSet) -> Sample:
        """By default, the quota's number of random rows from each class."""
        positives, negatives = data.sampling_order
        all_negatives = round(data.neg_weight * len(negatives))
        quota = self.quota(len(positives), all_negatives)
        # Thinned negatives may be too few for the quota, and then each weighs as much as those that it stands for.
        n_neg = quota.n_neg if data.neg_weight == 1 else min(quota.n_neg, len(negatives))
        thinning = quota.n_neg / n_neg if n_neg else 1
        # np.resize takes the first rows, and repeats them in order if there are too few.
        rows = np.sort(np.concatenate([np.resize(positives, quota.n_pos), np.resize(negatives, n_neg)]))
        unit = len(positives) + all_negatives if self.divides_weights else 1
        if data.weights is not None:  # weights that even out the classes must go by what the classes weigh
            totals = [data.weights[rows].sum() for rows in (positives, negatives)]
            quota, unit = self.quota(*totals), sum(totals) if self.divides_weights else 1
        return Sample(data, data, rows, quota.pos_weight, quota.neg_weight * thinning, unit, thinning=thinning)

    @property
    def candidates(self) -> tuple["Sampler", ...]:
        """The samplers that the tuner chooses between."""
        return (self,)

    @property
    def automatic(self) -> tuple[str, ...]:
        """The columns of the parameters that the tuner settles."""
        return ()

    @property
    def bags(self) -> int:
        """The number of samples whose fits are averaged."""
        return 1

    def further_samples(self, data: TrainingSet) -> Iterator[Sample]:
        """For a bag, the samples after the first. Each has a seed of its own, for its rows and for the learner."""
        for number in range(1, self.bags):
            reseeded = replace(data, seed=derive_seed(data.seed, "bag", number), _slots={})
            yield self.draw(reseeded)
            reseeded.release()

    @property
    def rebalances(self) -> bool:
        """False if it gives all rows at equal weight, whatever the data."""
        return True

    @property
    def divides_weights(self) -> bool:
        """Whether the weights sum to 1, so that C must be larger by the number of rows to mean the same."""
        return False

    def require_both_classes(self, n_pos: int, n_neg: int) -> None:
        if not (n_pos and n_neg):
            raise ValueError(f"{self.name} needs rows of both classes, and would get one")

    def __str__(self) -> str:
        return " ".join([self.name, *(f"{name} {text}" for name, text in self.cells.items())])
