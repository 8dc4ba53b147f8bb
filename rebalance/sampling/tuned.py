"""A balancing whose parameters the training rows settle."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from rebalance.core.parameters import AUTO
from rebalance.core.training import Sample, TrainingSet
from rebalance.sampling.protocol import Quota, Sampler
from rebalance.sampling.steps import Steps


@dataclass(frozen=True)
class TunedSampler(Sampler):
    """A sampler with open parameters. It stands for its candidates in plans and tables, until the trainer picks one."""

    options: tuple[Sampler, ...]
    shown: tuple[tuple[str, str], ...]  # its cells, with `auto` for each tuned parameter

    @property
    def candidates(self) -> tuple[Sampler, ...]:
        return self.options

    @property
    def automatic(self) -> tuple[str, ...]:
        # To an outside class, `auto` can also be a value like any other.
        open_columns = (column for column, text in self.shown if text == AUTO)
        return tuple(column for column in open_columns if any(c.cells[column] != AUTO for c in self.options))

    def quota(self, n_pos: int, n_neg: int) -> Quota:
        """The largest among the candidates that can work, since that one bounds the time and the memory."""
        quotas, errors = [], []
        for candidate in self.options:
            try:
                quotas.append(candidate.quota(n_pos, n_neg))
            except ValueError as error:
                errors.append(error)
        if not quotas:
            raise errors[0]
        return max(quotas, key=lambda quota: (bool(quota.n_pos and quota.n_neg), quota.n_pos + quota.n_neg))

    def draw(self, data: TrainingSet) -> Sample:
        raise TypeError("only a candidate can draw")

    @property
    def bags(self) -> int:
        return max(candidate.bags for candidate in self.options)

    @property
    def divides_weights(self) -> bool:
        return self.options[0].divides_weights

    @property
    def cells(self) -> dict[str, str]:
        return dict(self.shown)

    @property
    def identity(self) -> str:
        return repr([candidate.identity for candidate in self.options])


def tuned(sampler: Sampler, grid: Mapping[str, Sequence[Any]]) -> Sampler:
    """The sampler with those parameters left open. `grid` holds the values to try for each."""
    if not grid:
        return sampler
    candidates = tuple(sampler.with_values(dict(zip(grid, values, strict=True))) for values in product(*grid.values()))
    cells = {column: text for column, text in candidates[0].cells.items() if candidates[0].takes(column)}
    left_open = TunedSampler(sampler.name, candidates, tuple((cells | dict.fromkeys(grid, AUTO)).items()))
    return left_open if left_open.automatic else candidates[0]


def chained(name: str, steps: tuple[Sampler, ...]) -> Sampler:
    """The steps in a row. If several of them are tuned, they are tuned together."""
    if not any(step.automatic for step in steps):
        return Steps(name, steps)
    candidates = tuple(Steps(name, chosen) for chosen in product(*(step.candidates for step in steps)))
    return TunedSampler(name, candidates, tuple(Steps(name, steps).cells.items()))
