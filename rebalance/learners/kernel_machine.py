"""The parameters that every kernel machine has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from rebalance.core.arrays import Matrix
from rebalance.core.parameters import AUTO, Choice, Number, Parameter
from rebalance.core.training import Sample
from rebalance.learners.kernels import KERNELS, OF_DISTANCE, Kernel, natural_gamma
from rebalance.learners.protocol import Learner

PER_COLUMN, SCALE = "1/columns", "scale"
SCALE_FACTORS = {SCALE: 1, "scale/16": 1 / 16, "scale/4": 1 / 4, "scale*4": 4, "scale*16": 16}
GAMMA = Number(1e-15, 1e15, (AUTO, PER_COLUMN, *SCALE_FACTORS))
MOST_GRAM_ROWS = 20_000
LANDMARKS = Number(1, MOST_GRAM_ROWS, whole=True)
DEGREE = Number(1, 4, whole=True)
GAMMA_FACTORS = (1.0, 1 / 4, 4.0, 1 / 16, 16.0, 1 / 64, 64.0)
KERNEL_PARAMETERS: dict[str, Parameter] = {"kernel": Choice(KERNELS), "degree": DEGREE, "gamma": GAMMA}
# For each parameter, the kernels that have it.
OWNERS = {"degree": ("poly",), "gamma": OF_DISTANCE, "landmarks": ("poly", *OF_DISTANCE)}


@dataclass(frozen=True)
class KernelMachine(Learner):
    kernel: str = "rbf"
    degree: int = 2
    gamma: float | str = AUTO

    @property
    def values(self) -> dict[str, Any]:
        return {name: value for name, value in super().values.items() if self.kernel in OWNERS.get(name, KERNELS)}

    def with_values(self, values: Mapping[str, Any]) -> Self:
        """A parameter that the kernel lacks keeps its default, so that equal machines compare equal."""
        kernel = values.get("kernel", self.kernel)
        return replace(self, **{name: value for name, value in values.items() if kernel in OWNERS.get(name, KERNELS)})

    def tunable(self, name: str) -> bool:
        return name in self.values and super().tunable(name)

    @property
    def is_linear(self) -> bool:
        return self.kernel == "linear"

    @property
    def kernel_values(self) -> dict[str, Any]:
        return {name: value for name, value in self.values.items() if name in KERNEL_PARAMETERS}

    @property
    def kernel_key(self) -> tuple[Any, ...]:
        return tuple(self.kernel_values.values())

    @property
    def kernel_function(self) -> Kernel:
        degree = self.degree if self.kernel in OWNERS["degree"] else None
        return Kernel(self.kernel, degree, float(self.gamma) if self.kernel in OWNERS["gamma"] else None)

    def _gamma_rows(self, sample: Sample) -> Matrix:
        """The rows whose spread gives gamma its scale."""
        return sample.data.x

    def grid(self, sample: Sample) -> Mapping[str, Sequence[Any]]:
        centre = natural_gamma(self.kernel, self._gamma_rows(sample))
        return {"gamma": [factor * centre for factor in GAMMA_FACTORS]}

    def settled(self, sample: Sample) -> Self:
        if self.gamma == PER_COLUMN:
            return self.with_values({"gamma": 1 / sample.data.x.shape[1]})
        if isinstance(self.gamma, str) and self.gamma in SCALE_FACTORS and "gamma" in self.values:
            centre = natural_gamma(self.kernel, self._gamma_rows(sample))
            return self.with_values({"gamma": SCALE_FACTORS[self.gamma] * centre})
        return self


def too_many_rows(rows: int, limit: int) -> str:
    if rows <= limit:
        return ""
    return (
        f"needs a kernel on {rows:,} rows, past the limit of {limit:,} set by memory and time. "
        "Use hsvm1 or hsvm2 with `landmarks` or the linear kernel, or a ratio that keeps fewer rows"
    )
