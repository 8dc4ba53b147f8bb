"""The libsvm adapter: C-SVC and the nu one-class machine, as plain coefficient arrays."""

import ctypes
from functools import cache, lru_cache
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Mask, Matrix
from rebalance.solvers.nodes import gram_nodes, import_without_numba, row_pointers, sparse_nodes
from rebalance.solvers.quiet import silent_printer, without_c_errors

KERNEL_CODES = {"linear": 0, "poly": 1, "rbf": 2}
PRECOMPUTED = 4
CACHE_MEGABYTES = 400


@cache
def load() -> ModuleType:
    return import_without_numba("libsvm.svm")


@lru_cache(maxsize=256)
def _parameter(options: str) -> Any:
    """Parsing the options takes as long as a small fit, and a search repeats the same few."""
    binding = load()
    parameter = binding.svm_parameter(options)
    binding.libsvm.svm_set_print_string_function(silent_printer(binding.PRINT_STRING_FUN))
    return parameter


class LibsvmRows:
    """Training rows in libsvm's form, converted once and trained on at any C or nu."""

    def __init__(self, nodes: NDArray[np.void], starts: Indices, kernel_options: str) -> None:
        self._nodes = nodes
        self._pointers = row_pointers(nodes, starts)
        self._options = f"-q -m {CACHE_MEGABYTES} {kernel_options}"

    @classmethod
    def from_gram(cls, gram: Floats, ridge: Floats | None = None, unit: float = 1.0) -> "LibsvmRows":
        """Rows with the kernel matrix (gram + diag(ridge)) / unit."""
        nodes, starts = gram_nodes(gram)
        if ridge is not None:
            values = nodes["value"][:, 1:-1]
            values[np.diag_indices(len(gram))] += ridge
            values /= unit
        return cls(nodes, starts, f"-t {PRECOMPUTED}")

    @classmethod
    def from_features(cls, x: Matrix, kernel: str, degree: int, gamma: float) -> "LibsvmRows":
        rows = sparse.csr_matrix(x).sorted_indices()
        options = f"-t {KERNEL_CODES[kernel]} -d {degree} -g {gamma:.17g} -r 0"
        return cls(*sparse_nodes(rows, rows.data), options)

    def two_class(
        self, positive: Mask, positive_cost: float, negative_cost: float, tolerance: float
    ) -> tuple[Floats, float]:
        """C-SVC. Returns (c, b) of the score sum_i c_i k(x_i, x) + b, which is high for positives."""
        if positive.all() or not positive.any():
            raise ValueError("C-SVC needs both classes")
        # With labels other than -1 and +1, the score's sign would follow the first row.
        labels = np.where(positive, 1.0, -1.0)
        return self._train(labels, f"-s 0 -e {tolerance} -w1 {positive_cost:.17g} -w-1 {negative_cost:.17g}")

    def one_class(self, nu: float, tolerance: float) -> tuple[Floats, float]:
        """The nu machine. Returns (c, b) of sum_i c_i k(x_i, x) + b, which is high inside the class."""
        if not 0 < nu < 1:
            raise ValueError("nu must lie strictly between 0 and 1")
        return self._train(np.ones(len(self._pointers)), f"-s 2 -e {tolerance} -n {nu:.17g}")

    def _train(self, labels: Floats, options: str) -> tuple[Floats, float]:
        binding = load()
        problem = binding.svm_problem.__new__(binding.svm_problem)
        problem.l = len(labels)
        problem.y = labels.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
        problem.x = self._pointers.ctypes.data_as(ctypes.POINTER(ctypes.POINTER(binding.svm_node)))
        parameter = _parameter(f"{self._options} {options}")
        with without_c_errors():
            model = binding.toPyModel(binding.libsvm.svm_train(problem, parameter))
        coefficients = np.zeros(len(labels))
        support = np.array(model.sv_indices[: model.l], np.intp) - 1
        coefficients[support] = model.sv_coef[0][: model.l]
        return coefficients, -model.rho[0]
