"""The parameters `solver` and `tolerance`, for the SVMs that liblinear or libsvm can also train by itself."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from rebalance.core.parameters import Choice, Number, Parameter
from rebalance.learners.kernel_machine import KernelMachine
from rebalance.learners.models import Fit, ScoringModel

EXACT, STOCK = "exact", "stock"
SOLVER, TOLERANCE = Choice((EXACT, STOCK)), Number(1e-12, 10)
SOLVER_PARAMETERS: dict[str, Parameter] = {"solver": SOLVER, "tolerance": TOLERANCE}


@dataclass(frozen=True)
class SolverChoice(KernelMachine):
    solver: str = EXACT
    tolerance: float | None = None  # None is the library's own

    @property
    @abstractmethod
    def library_tolerance(self) -> float:
        """The default of the library that makes this machine's stock fits."""

    @property
    def is_stock(self) -> bool:
        return self.solver == STOCK

    @property
    def stock_tolerance(self) -> float:
        return self.tolerance or self.library_tolerance

    @property
    def values(self) -> dict[str, Any]:
        """An exact fit is decided by its problem alone, so neither parameter is among its values."""
        values = {name: value for name, value in super().values.items() if name not in SOLVER_PARAMETERS}
        return values | ({"solver": STOCK, "tolerance": self.stock_tolerance} if self.is_stock else {})

    def with_values(self, values: Mapping[str, Any]) -> Self:
        """A tolerance that changes nothing is dropped, so that equal machines compare equal."""
        changed = super().with_values(values)
        matters = changed.is_stock and changed.tolerance != changed.library_tolerance
        return changed if matters else replace(changed, tolerance=None)


def stock_fit(model: ScoringModel, library: str, objective: float, gap: float) -> Fit:
    return Fit(model, STOCK, f"it is {library}'s own answer, and its gap is {gap:.2g}", objective=objective, gap=gap)
