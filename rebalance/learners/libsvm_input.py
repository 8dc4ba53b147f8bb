"""What `bsvc` and `nusvc` share: kernel input for libsvm, and the search over their parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rebalance.core.arrays import Floats, Indices, Mask, Matrix, squared_norms
from rebalance.core.training import TrainingSet
from rebalance.learners.kernels import from_pairwise, natural_gamma, pairwise, with_numeric_gamma
from rebalance.learners.models import FLAT_NOTE, Fit, KernelModel, joined
from rebalance.settings import AUTO, Kernel
from rebalance.solvers import libsvm

# Grids list the customary value first and the extremes last, since the earlier one wins a tie.
C_GRID = (1.0, 10.0, 0.1, 100.0, 1000.0)
GAMMA_FACTORS = (1.0, 1 / 4, 4.0, 1 / 16, 16.0, 1 / 64, 64.0)
NU_GRID = (0.05, 0.1, 0.02, 0.2, 0.01)

SEARCH_TOLERANCE, FINAL_TOLERANCE = 1e-3, 1e-5
LARGEST_VIOLATION = 0.02  # far above those, and the noise of libsvm's single-precision kernel cache
# Past this many rows, libsvm's own kernel cache beats a full matrix: it computes only the rows it needs.
MOST_PRECOMPUTED_ROWS = 2000

Candidate = tuple[Kernel, float]  # with C or nu


def kernel_grid(kernel: Kernel, x: Matrix) -> list[Kernel]:
    if kernel.gamma != AUTO:
        return [with_numeric_gamma(kernel, x)]
    centre = natural_gamma(x)
    return [replace(kernel, gamma=factor * centre) for factor in GAMMA_FACTORS]


def best_candidate(quality: Mapping[Candidate, float], kernels: Sequence[Kernel], values: Sequence[float]) -> Candidate:
    """The highest quality. Few positives make ties common; they go to the least extreme parameters."""
    return min(quality, key=lambda c: (-round(quality[c], 9), kernels.index(c[0]) + values.index(c[1])))


def bcr_at_zero(scores: Floats, positive: Mask) -> float:
    called, n_pos = scores > 0, np.count_nonzero(positive)
    hits = np.count_nonzero(called & positive)
    return float(hits / n_pos + 1 - (np.count_nonzero(called) - hits) / (len(scores) - n_pos)) / 2


def largest_kernel_value(kernel: Kernel, x: Matrix) -> float:
    return 1.0 if kernel.name == "rbf" else float(from_pairwise(kernel, squared_norms(x)).max())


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
        self._probes = probes
        self._among = self._to_probes = None
        if len(rows) <= MOST_PRECOMPUTED_ROWS:
            self._among = _pairwise_among(data, rows, kernel_name)
            if probes is not None and probes.shape[0] <= 5 * MOST_PRECOMPUTED_ROWS:
                self._to_probes = pairwise(kernel_name, probes, self.x)

    def rows(self, kernel: Kernel) -> libsvm.Rows:
        if self._among is not None:
            return libsvm.Rows.from_gram(from_pairwise(kernel, self._among))
        # libsvm's poly kernel is (gamma x.x')^d.
        return libsvm.Rows.from_features(self.x, kernel.name, kernel.degree or 1, float(kernel.gamma or 1))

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
