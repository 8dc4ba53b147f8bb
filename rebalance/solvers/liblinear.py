"""The liblinear adapter: a start point for a linear hSVM."""

import ctypes
from functools import cache
from types import ModuleType

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Mask, Matrix
from rebalance.solvers.nodes import import_without_numba, row_pointers, sparse_nodes
from rebalance.solvers.quiet import silent_printer

PRIMAL_SQUARED_HINGE, DUAL_HINGE = 2, 3


@cache
def load() -> ModuleType:
    return import_without_numba("liblinear.liblinear")


def train(z: Matrix, positive: Mask, costs: Floats, solver: int, tolerance: float) -> Floats:
    """Approximately minimise |w|^2 + sum_i C_i loss(1 - w.z_i), for rows z_i = y_i (x_i, 1).

    liblinear has a cost per class, not per row, so each class gets its mean cost.
    """
    binding = load()
    # A lone class counts as +1 whatever its label, so z itself is then the right input.
    labels = np.where(positive | ~positive.any(), 1.0, -1.0)
    rows = sparse.csr_matrix(z)
    nodes, starts = sparse_nodes(rows, rows.data * np.repeat(labels, np.diff(rows.indptr)))
    pointers = row_pointers(nodes, starts)
    problem = binding.problem.__new__(binding.problem)
    problem.l, problem.n = rows.shape
    problem.bias = -1
    problem.y = labels.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
    problem.x = pointers.ctypes.data_as(ctypes.POINTER(ctypes.POINTER(binding.feature_node)))

    # liblinear's objective has |w|^2 / 2, hence half the cost.
    weights = "".join(f" -w{label:.0f} {costs[labels == label].mean() / 2:.17g}" for label in set(labels))
    parameter = binding.parameter(f"-q -s {solver} -e {tolerance} -c 1{weights}")
    binding.liblinear.set_print_string_function(silent_printer(binding.PRINT_STRING_FUN))
    if hasattr(binding.liblinear, "srand"):
        binding.liblinear.srand(1)  # the dual solvers shuffle with the process-wide rand()
    model = binding.toPyModel(binding.liblinear.train(problem, parameter))
    return np.ctypeslib.as_array(model.w, (rows.shape[1],)).copy()
