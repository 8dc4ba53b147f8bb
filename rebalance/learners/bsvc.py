"""`bsvc`, the usual two-class SVM: minimise |w|^2 / 2 + sum_i C_i max(0, 1 - y_i (w.phi(x_i) + b))."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, ClassVar, Self

import numpy as np

from rebalance.core.arrays import Floats
from rebalance.core.measures import BCR
from rebalance.core.parameters import AUTO
from rebalance.core.scored_labels import Scored
from rebalance.core.training import Sample
from rebalance.learners import libsvm_input
from rebalance.learners.free_bias import fit_linear
from rebalance.learners.kernel_machine import KERNEL_PARAMETERS
from rebalance.learners.libsvm_input import KernelInput
from rebalance.learners.models import Fit, KernelModel, LinearModel
from rebalance.learners.protocol import COST, FitCost, Inner, InnerFold, Traits, Workload
from rebalance.learners.solver_choice import SOLVER_PARAMETERS, SolverChoice, stock_fit
from rebalance.solvers import libsvm, stock
from rebalance.solvers.weighted_libsvm import WeightedRows

C_GRID = (1.0, 10.0, 0.1, 100.0, 1000.0)


@dataclass(frozen=True)
class TwoClassSvm(SolverChoice):
    C: float | str = AUTO

    parameters: ClassVar = {**KERNEL_PARAMETERS, "C": COST, **SOLVER_PARAMETERS}
    libraries = ("libsvm-official",)
    title = "soft-margin SVM"
    tuned_for = BCR

    @property
    def traits(self) -> Traits:
        return Traits(weighted_parameter="C", solver=self.solver if self.is_linear else "", linear=self.is_linear)

    @property
    def library_tolerance(self) -> float:
        return stock.LIBSVM_TOLERANCE

    def require_compatible(self) -> None:
        if self.is_stock and not self.is_linear:
            raise ValueError(
                f"`solver: stock` is for the linear bsvc, since libsvm already trains the {self.kernel} one. "
                "Set `kernel: linear`, or give this machine a block of `grids` without `solver: stock`"
            )

    def cost(self, workload: Workload) -> FitCost:
        if self.is_stock:
            return replace(libsvm_input.libsvm_cost(workload.rows, self.kernel, None), group="", inseparable=False)
        if self.is_linear:
            return FitCost(
                5 * workload.rows * (workload.entries_per_row + 10), repr(("free bias", self.C)), inseparable=True
            )
        return libsvm_input.libsvm_cost(workload.rows, self.kernel, (self.kernel_key, self.C))

    def grid(self, sample: Sample) -> Mapping[str, Sequence[Any]]:
        return {**super().grid(sample), "C": [sample.cost_unit * C for C in C_GRID]}

    def fit(self, sample: Sample, inner: Inner) -> Fit:
        if self.is_stock:
            costs = float(self.C) * sample.row_weights
            w, bias, objective, gap = stock.free_bias(sample.x, sample.positive, costs, self.stock_tolerance)
            return stock_fit(LinearModel(w, bias), "libsvm", objective, gap)
        if self.is_linear:
            return fit_linear(sample, float(self.C))
        kernel, C = self.kernel_function, float(self.C)
        problem = KernelInput(sample.source, sample.rows, kernel.name)
        # libsvm's tolerance is absolute, and at a tiny C it would exceed the scores' whole range.
        reach = C * sample.row_weights.max() * libsvm_input.largest_kernel_value(kernel, problem.x)
        tolerance = max(1e-13, libsvm_input.FINAL_TOLERANCE * min(1, reach))
        coefficients, bias = _train(problem.rows(kernel), sample, C, tolerance)
        model = KernelModel.over(kernel, problem.x, coefficients, bias)
        scores = model.scores(problem.x)
        violation = _violation(sample, C, coefficients, scores)
        if not violation <= libsvm_input.LARGEST_VIOLATION:
            note = f"libsvm stopped {violation:.2g} off the margin; scale the features or lower C"
            return Fit(model, "uncertified", note)
        return libsvm_input.unless_flat(Fit(model), model, scores, tolerance)

    def score_candidates(self, candidates: Sequence[Self], fold: InnerFold, inner: Inner) -> list[Scored]:
        """Distances are computed once, and each kernel's matrix once for all its C."""
        if self.is_linear:
            return super().score_candidates(candidates, fold, inner)
        sample, answers = fold.sample, list[Floats]()
        problem = KernelInput(sample.source, sample.rows, self.kernel, fold.held_x)
        for kernel, group in groupby(candidates, key=lambda candidate: candidate.kernel_function):
            costs = [float(candidate.C) for candidate in group]
            solutions = dict(_along_costs(problem.rows(kernel), sample, sorted(costs)))
            answers += problem.probe_scores(kernel, [solutions[C] for C in costs])
        return [Scored(scores, scores > 0) for scores in answers]


def _train(rows: libsvm.LibsvmRows | WeightedRows, sample: Sample, C: float, tolerance: float) -> tuple[Floats, float]:
    return rows.two_class(sample.positive, C * sample.pos_weight, C * sample.neg_weight, tolerance)


def _violation(sample: Sample, C: float, coefficients: Floats, scores: Floats) -> float:
    """The largest breach of optimality: rows below their cap need margin >= 1, support vectors <= 1."""
    excess = np.where(sample.positive, scores, -scores) - 1
    below_cap = np.abs(coefficients) < C * sample.row_weights * (1 - 1e-9)
    return float(max(-excess[below_cap].min(initial=0), excess[coefficients != 0].max(initial=0)))


def _along_costs(
    rows: libsvm.LibsvmRows | WeightedRows, sample: Sample, rising: Sequence[float]
) -> Iterator[tuple[float, tuple[Floats, float]]]:
    """Each C with its solution. Once no coefficient is at its cap, larger C have the same one."""
    caps, settled = (1 - 1e-9) * sample.row_weights, False
    for C in rising:
        if not settled:
            solution = _train(rows, sample, C, libsvm_input.SEARCH_TOLERANCE)
            settled = bool((np.abs(solution[0]) < C * caps).all())
        yield C, solution
