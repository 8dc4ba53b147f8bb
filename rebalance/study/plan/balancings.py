"""From a spec's `balancing` and `tune` to its samplers."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from rebalance.core.errors import RebalanceError
from rebalance.core.outside import OutsideComponent
from rebalance.core.parameters import AUTO
from rebalance.core.plugins import Plugins
from rebalance.sampling.protocol import Sampler
from rebalance.sampling.tuned import chained, tuned
from rebalance.spec.method_sections import Axes, BalancingSection, size_of
from rebalance.validation.tuner import combinations

MOST_CANDIDATES = 10_000  # of one tuning


def parameter_named(key: str) -> str:
    """The parameter of a built-in mode that a key of `tune` stands for. The key for its ratio is `ratios` alone."""
    return {"ratios": "ratio", "ratio": ""}.get(key, key)


def require_few_candidates(count: int) -> None:
    if count > MOST_CANDIDATES:
        raise RebalanceError(f"tune: its lists give {count:,} candidates, past the limit of {MOST_CANDIDATES:,}.")


@dataclass
class Balancings:
    """Makes samplers, and notes which keys of `tune` they have used."""

    to_tune: Axes
    machines_keys: Container[str]  # those that tune a machine. They reach a built-in mode only if it says `auto`
    plugins: Plugins
    used_keys: set[str]

    def samplers(self, section: BalancingSection) -> Iterator[Sampler]:
        if section.steps:
            for steps in product(*(self.samplers(step) for step in section.steps)):
                require_few_candidates(math.prod(len(step.candidates) for step in steps))
                yield chained(section.name or "+".join(step.name for step in steps), steps)
            return
        for base, axes in section.bases(self.plugins):
            for values in combinations(axes):
                grid = self._grid(base, values)
                if base.usual_grid.get("ratio") and "ratio" not in {*values, *grid}:
                    raise RebalanceError(f"balancing: mode {base.name} needs ratios. Give some, or `ratios: auto`.")
                require_few_candidates(size_of(grid))
                yield tuned(base.with_values({name: values[name] for name in values if name not in grid}), grid)

    def _grid(self, base: Sampler, values: Mapping[str, Any]) -> dict[str, Sequence[Any]]:
        """The parameters to tune, with their values. A value in the spec outranks `tune`, as it does for a machine."""
        grid = {name: usual for name, usual in base.usual_grid.items() if values.get(name) == AUTO}
        for key, listed in self.to_tune.items():
            name = key if isinstance(base, OutsideComponent) else parameter_named(key)
            is_left_open = key not in self.machines_keys and values.get(name, AUTO) == AUTO
            if name in grid or (is_left_open and base.takes(name)):
                grid[name] = [_candidate(base, name, value) for value in listed]
                self.used_keys.add(key)
        return grid


def _candidate(base: Sampler, name: str, value: Any) -> Any:
    try:
        value = base.parse(name, value)
        base.require_candidate(name, value)
    except ValueError as error:
        raise RebalanceError(f"tune: {error}.") from error
    return value
