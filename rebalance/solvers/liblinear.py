"""The liblinear adapter: a start point for a linear hSVM, or its stock fit."""

import ctypes
import sys
import threading
from collections.abc import Mapping
from functools import cache
from types import ModuleType

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Mask, Matrix
from rebalance.solvers.nodes import import_without_numba, row_pointers, sparse_nodes
from rebalance.solvers.quiet import silent_printer

DUAL_SQUARED_HINGE, PRIMAL_SQUARED_HINGE, DUAL_HINGE = 1, 2, 3
# The dual solvers shuffle with the process-wide rand(). Each fit has it to itself, in the state of a new process.
_RAND_LOCK, _FIRST_SEED = threading.Lock(), 1


@cache
def load() -> ModuleType:
    return import_without_numba("liblinear.liblinear")


class LiblinearRows:
    """Rows z_i = y_i (x_i, 1) in liblinear's form, converted once for fits on any of them.

    With `padded`, each row also has a column of its own.
    """

    def __init__(self, z: Matrix, positive: Mask, *, padded: bool = False) -> None:
        rows, self._labels = sparse.csr_matrix(z), np.where(positive, 1.0, -1.0)
        if padded:
            rows = sparse.hstack([rows, sparse.identity(len(positive), format="csr")], format="csr")
        self._width = rows.shape[1]
        self._nodes, starts = sparse_nodes(rows, rows.data * np.repeat(self._labels, np.diff(rows.indptr)))
        self._pointers, self._last_entries = row_pointers(self._nodes, starts), starts + np.diff(rows.indptr) - 1

    def set_padding(self, chosen: Indices, heights: Floats) -> None:
        self._nodes["value"][self._last_entries[chosen]] = heights * self._labels[chosen]

    def train(self, chosen: Indices, costs: Floats, solver: int, tolerance: float) -> Floats:
        """Approximately minimise |w|^2 + sum_i C_i loss(1 - w.z_i) over the chosen rows.

        liblinear has a cost per class, not per row, so each class gets its mean cost.
        """
        labels = self._labels[chosen]
        class_costs = {int(label): costs[labels == label].mean() for label in np.unique(labels)}
        return self.train_at(chosen, class_costs, solver, tolerance)

    def train_at(self, chosen: Indices, class_costs: Mapping[int, float], solver: int, tolerance: float) -> Floats:
        """The same, given the cost of each label, -1 or +1, that the chosen rows have."""
        binding, labels, pointers = load(), self._labels[chosen], self._pointers[chosen]
        problem = binding.problem.__new__(binding.problem)
        problem.l, problem.n, problem.bias = len(chosen), self._width, -1
        problem.y = labels.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
        problem.x = pointers.ctypes.data_as(ctypes.POINTER(ctypes.POINTER(binding.feature_node)))

        # liblinear's objective has |w|^2 / 2, hence half the cost.
        weights = "".join(f" -w{label} {cost / 2:.17g}" for label, cost in class_costs.items())
        parameter = binding.parameter(f"-q -s {solver} -e {tolerance} -c 1{weights}")
        binding.liblinear.set_print_string_function(silent_printer(binding.PRINT_STRING_FUN))
        with _RAND_LOCK:
            (ctypes.CDLL("ucrtbase") if sys.platform == "win32" else binding.liblinear).srand(_FIRST_SEED)
            model = binding.toPyModel(binding.liblinear.train(problem, parameter))
        # A lone class counts as +1, whatever its label.
        return np.ctypeslib.as_array(model.w, (self._width,)) * labels.max()


def train(z: Matrix, positive: Mask, costs: Floats, solver: int, tolerance: float) -> Floats:
    return LiblinearRows(z, positive).train(np.arange(len(costs)), costs, solver, tolerance)
