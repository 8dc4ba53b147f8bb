"""Several samplers in a row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rebalance.core.seeds import derive_seed
from rebalance.core.training import Sample, TrainingSet, joined
from rebalance.sampling.protocol import Quota, Sampler


@dataclass(frozen=True)
class Steps(Sampler):
    """Each step samples the rows that the one before gave. Their weights multiply."""

    steps: tuple[Sampler, ...]

    def quota(self, n_pos: int, n_neg: int) -> Quota:
        total = Quota(n_pos, n_neg)
        for step in self.steps:
            of_step = step.quota(total.n_pos, total.n_neg)
            weights = (total.pos_weight * of_step.pos_weight, total.neg_weight * of_step.neg_weight)
            total = Quota(
                of_step.n_pos,
                of_step.n_neg,
                *weights,
                joined(total.made_by, of_step.made_by),
                total.exact and of_step.exact,
            )
        return total

    def draw(self, data: TrainingSet) -> Sample:
        sample = self.steps[0].draw(data)
        for position, step in enumerate(self.steps[1:]):
            drawn = step.draw(_as_training_set(sample, position))
            sample = replace(
                drawn,
                data=data,
                pos_weight=sample.pos_weight * drawn.pos_weight,
                neg_weight=sample.neg_weight * drawn.neg_weight,
                cost_unit=sample.cost_unit * drawn.cost_unit,
                thinning=sample.thinning,
                note=joined(sample.note, drawn.note),
            )
        return sample

    @property
    def bags(self) -> int:
        return max(step.bags for step in self.steps)

    @property
    def rebalances(self) -> bool:
        return any(step.rebalances for step in self.steps)

    @property
    def divides_weights(self) -> bool:
        return any(step.divides_weights for step in self.steps)

    @property
    def values(self) -> dict[str, Any]:
        return {"steps": [step.identity for step in self.steps]}

    @property
    def cells(self) -> dict[str, str]:
        """A column that an earlier step has filled gets the later step's number, as in `amount_2`."""
        cells: dict[str, str] = {}
        for number, step in enumerate(self.steps, 1):
            is_taken = not cells.keys().isdisjoint(step.cells)
            cells |= {f"{column}_{number}" if is_taken else column: text for column, text in step.cells.items()}
        return cells

    def __str__(self) -> str:
        return ", then ".join(map(str, self.steps))


def _as_training_set(sample: Sample, position: int) -> TrainingSet:
    if np.array_equal(sample.rows, np.arange(len(sample.source.positive))):
        return sample.source
    seed = derive_seed(sample.source.seed, "step")
    return sample.data.shared(("step", position), lambda: TrainingSet(sample.x, sample.positive, seed), sample.identity)
