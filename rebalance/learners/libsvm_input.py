"""What `bsvc` and `nusvc` share: kernel input for libsvm, its tolerances, and its cost."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rebalance.core.arrays import Floats, Indices, Matrix, squared_norms
from rebalance.core.training import TrainingSet, joined
from rebalance.learners.kernel_machine import MOST_GRAM_ROWS, too_many_rows
from rebalance.learners.kernels import OF_DISTANCE, Kernel, from_pairwise, pairwise
from rebalance.learners.models import FLAT_NOTE, Fit, KernelModel
from rebalance.learners.protocol import FitCost
from rebalance.solvers import libsvm
from rebalance.solvers.weighted_libsvm import WeightedRows

SEARCH_TOLERANCE, FINAL_TOLERANCE = 1e-3, 1e-5
LARGEST_VIOLATION = 0.02  # far above those, and the noise of libsvm's single-precision kernel cache
# Past this many rows, libsvm's own kernel cache beats a full matrix: it computes only the rows it needs.
MOST_PRECOMPUTED_ROWS = 2000
MOST_ROWS = 200_000


def libsvm_cost(rows: int, kernel: str, shared_by: object) -> FitCost:
    """An ensemble reuses the fits of its base machines, so those with the same `shared_by` stay together."""
    gram_rows = 0 if kernel in libsvm.KERNEL_CODES else rows  # a kernel that libsvm lacks must be precomputed
    refusal = too_many_rows(rows, MOST_GRAM_ROWS if gram_rows else MOST_ROWS)
    return FitCost(0.1 * rows**2, repr(("libsvm", shared_by)), inseparable=True, gram_rows=gram_rows, refusal=refusal)


def largest_kernel_value(kernel: Kernel, x: Matrix) -> float:
    return 1.0 if kernel.name in OF_DISTANCE else float(from_pairwise(kernel, squared_norms(x)).max())


def unless_flat(fit: Fit, model: KernelModel, train_scores: Floats, tolerance: float) -> Fit:
    """The fit, or a constant one if w adds no more to any score than libsvm's own error would."""
    if len(model.coefficients):
        single_precision = 1e-6 * np.linalg.norm(model.coefficients) * largest_kernel_value(model.kernel, model.support)
        if np.abs(train_scores - model.bias).max() > min(LARGEST_VIOLATION, 30 * tolerance + single_precision):
            return fit
    constant = replace(model, support=model.support[:0], coefficients=np.empty(0))
    return replace(fit, model=constant, status="flat", note=joined(FLAT_NOTE, fit.note), resolution=30 * tolerance)


class KernelInput:
    """Some rows of a training set, and rows to score, with their distances computed once for all gammas."""

    def __init__(self, data: TrainingSet, rows: Indices, kernel_name: str, probes: Matrix = None) -> None:
        self.x = data.x[rows]
        self._probes, self._weights = probes, None if data.weights is None else data.weights[rows]
        self._among = self._to_probes = None
        if len(rows) <= MOST_PRECOMPUTED_ROWS or kernel_name not in libsvm.KERNEL_CODES:
            self._among = _pairwise_among(data, rows, kernel_name)
            if probes is not None and probes.shape[0] <= 5 * MOST_PRECOMPUTED_ROWS:
                self._to_probes = pairwise(kernel_name, probes, self.x)

    def rows(self, kernel: Kernel) -> libsvm.LibsvmRows | WeightedRows:
        if self._weights is not None:
            shape = {"degree": kernel.degree or 1, "gamma": float(kernel.gamma or 1)}
            return WeightedRows(self.x, self._weights, kernel=kernel.name, **shape)
        if self._among is not None:
            return libsvm.LibsvmRows.from_gram(from_pairwise(kernel, self._among))
        # libsvm's poly kernel is (gamma x.x')^d.
        return libsvm.LibsvmRows.from_features(self.x, kernel.name, kernel.degree or 1, float(kernel.gamma or 1))

    def probe_scores(self, kernel: Kernel, solutions: Sequence[tuple[Floats, float]]) -> Sequence[Floats]:
        """The scores of the probe rows under each (coefficients, bias), in one product where possible."""
        if self._to_probes is None:
            return [KernelModel.over(kernel, self.x, *solution).scores(self._probes) for solution in solutions]
        coefficients, biases = map(np.array, zip(*solutions, strict=True))
        return list(coefficients @ from_pairwise(kernel, self._to_probes).T + biases[:, None])


def _pairwise_among(data: TrainingSet, rows: Indices, name: str) -> Floats:
    """A slice of the split's one matrix, if the split is small enough to have one."""
    if data.parent and len(data.parent[0].positive) <= MOST_PRECOMPUTED_ROWS:
        return _pairwise_among(data.parent[0], data.parent[1][rows], name)
    if len(data.positive) > MOST_PRECOMPUTED_ROWS:
        x = data.x[rows]
        return pairwise(name, x, x)
    return data.shared("pairwise", lambda: pairwise(name, data.x, data.x), name)[rows].take(rows, axis=1)
