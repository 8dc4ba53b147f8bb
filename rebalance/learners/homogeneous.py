"""The homogeneous SVMs `hsvm1` (p = 1) and `hsvm2` (p = 2):

    minimise |w|^2 + b^2 + sum_i C_i max(0, 1 - y_i (w.phi(x_i) + b))^p

The bias is penalised, so only the products z_i = y_i (phi(x_i), 1) matter and one class is enough.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from rebalance.core.training import Sample
from rebalance.learners.homogeneous_problem import make_problem, signed_gram, signed_rows
from rebalance.learners.kernel_machine import (
    KERNEL_PARAMETERS,
    LANDMARKS,
    MOST_GRAM_ROWS,
    PER_COLUMN,
    too_many_rows,
)
from rebalance.learners.models import FLAT_NOTE, Fit, KernelModel, LinearModel
from rebalance.learners.protocol import COST, FitCost, Inner, Traits, Workload
from rebalance.learners.solver_choice import SOLVER_PARAMETERS, SolverChoice, stock_fit
from rebalance.solvers import stock
from rebalance.solvers.finish import CERTIFIED_GAP, NARROW_SPREAD, resolution

C_GRID = (1.0, 0.1, 10.0, 0.01, 100.0, 0.001, 1000.0)
MOST_MAPPED_CELLS = 250_000_000  # rows times landmarks: 2 GB, of which a fit holds about three


@dataclass(frozen=True)
class HomogeneousSvm(SolverChoice):
    power: int = field(kw_only=True)
    kernel: str = "linear"
    gamma: float | str = PER_COLUMN
    landmarks: int | None = None
    C: float | str = 100.0

    parameters: ClassVar = {**KERNEL_PARAMETERS, "landmarks": LANDMARKS, "C": COST, **SOLVER_PARAMETERS}
    libraries = ("liblinear-official", "libsvm-official")
    title = "SVM"

    @property
    def traits(self) -> Traits:
        return Traits(
            needs_both_classes=False,
            weighted_parameter="C",
            certified=True,
            solver=self.solver,
            linear=self.is_linear,
        )

    @property
    def library_tolerance(self) -> float:
        return stock.LIBLINEAR_TOLERANCE if self.is_linear else stock.LIBSVM_TOLERANCE

    def require_compatible(self) -> None:
        if self.is_stock and self.landmarks:
            raise ValueError("`solver: stock` does not go with `landmarks`, which libsvm lacks. Remove one of them")

    def cost(self, workload: Workload) -> FitCost:
        if self.is_stock:
            return self._stock_cost(workload)
        group, position = (
            repr(("homogeneous", self.kernel_key, self.landmarks)),
            0.0 if isinstance(self.C, str) else self.C,
        )
        if self.is_linear:
            return FitCost(workload.rows * (workload.entries_per_row + 10), group, position)
        rows = workload.distinct_rows
        if self.landmarks:
            cells = rows * min(rows, self.landmarks)
            refusal = f"has {cells:,} values of rows by landmarks, past the limit of {MOST_MAPPED_CELLS:,}"
            refusal += ". Use fewer landmarks, or `most_negatives`"
            # It holds about as much as a Gram matrix with that many entries.
            return FitCost(
                3 * cells,
                group,
                position,
                gram_rows=round(cells**0.5),
                refusal=refusal if cells > MOST_MAPPED_CELLS else "",
            )
        return FitCost(0.1 * rows**2, group, position, gram_rows=rows, refusal=too_many_rows(rows, MOST_GRAM_ROWS))

    def _stock_cost(self, workload: Workload) -> FitCost:
        """A stock fit shares nothing with other fits. libsvm gets every row twice, and copies are not merged."""
        rows, most = workload.rows, MOST_GRAM_ROWS // 2
        if self.is_linear:
            return FitCost(rows * (workload.entries_per_row + 10))
        refusal = f"needs a stock kernel fit on {rows:,} rows, past the limit of {most:,} set by memory and time. "
        refusal += "Use `solver: exact`, the linear kernel, or a ratio that keeps fewer rows"
        return FitCost(0.4 * rows**2, gram_rows=2 * rows, refusal=refusal if rows > most else "")

    def grid(self, sample: Sample) -> Mapping[str, Sequence[Any]]:
        return {**super().grid(sample), "C": [sample.cost_unit * C for C in C_GRID]}

    def fit(self, sample: Sample, inner: Inner) -> Fit:
        return self._stock_fit(sample) if self.is_stock else self._exact_fit(sample)

    def _stock_fit(self, sample: Sample) -> Fit:
        x, positive, costs = sample.x, sample.positive, float(self.C) * sample.row_weights
        if self.is_linear:
            found = stock.linear(signed_rows(x, positive, 1.0), positive, costs, self.power, self.stock_tolerance)
            return stock_fit(LinearModel(found.w[:-1], float(found.w[-1])), "liblinear", found.objective, found.gap)
        kernel, signs = self.kernel_function, np.where(positive, 1.0, -1.0)
        found = stock.kernel(signed_gram(kernel, x, signs), costs, self.power, self.stock_tolerance)
        model = KernelModel.over(kernel, x, signs * found.w, float(signs @ found.w))
        return stock_fit(model, "libsvm", found.objective, found.gap)

    def _exact_fit(self, sample: Sample) -> Fit:
        kernel, power = self.kernel_function, self.power
        key = (kernel, self.landmarks, sample.identity)
        problem = sample.data.shared("homogeneous", lambda: make_problem(sample, kernel, self.landmarks), key)
        costs = float(self.C) * sample.weights(problem.positive) * problem.copies
        solution = problem.solve(costs, power)

        bias = problem.bias(solution.w)
        # w lies in the span of the rows, so it is 0 exactly when it adds nothing to any row's score.
        spread = float(np.abs(problem.signs * problem.rows.margins(solution.w) - bias).max())
        tolerance = resolution(problem.rows, costs, power, solution, spread)
        status, note = _status(solution.gap, spread, tolerance)
        model = LinearModel(np.zeros(sample.data.x.shape[1]), bias) if status == "flat" else problem.model(solution.w)
        return Fit(model, status, note, tolerance, solution.objective, solution.gap)


def _status(gap: float, spread: float, tolerance: float) -> tuple[str, str]:
    if not gap <= CERTIFIED_GAP:
        return "uncertified", f"the gap stopped at {gap:.1e}; scale the features, or lower C or the degree"
    if spread <= tolerance:
        return "flat", FLAT_NOTE
    if spread <= NARROW_SPREAD * tolerance:
        return "ok", f"scores differ by only {spread:.0e}, so round-off ties many of them"
    return "ok", ""
