"""The (index, value) arrays that both C libraries read, built without their row-by-row Python loops."""

import importlib
import sys
from types import ModuleType

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rebalance.core.arrays import Floats, Indices

NODE = np.dtype([("index", np.intc), ("value", np.float64)], align=True)
END_OF_ROW = -1


def import_without_numba(name: str) -> ModuleType:
    """Import a binding. It would load numba, if installed, for a converter that we never call."""
    if "numba" in sys.modules:
        return importlib.import_module(name)
    sys.modules["numba"] = None  # type: ignore[assignment]
    try:
        return importlib.import_module(name)
    finally:
        del sys.modules["numba"]


def sparse_nodes(rows: sparse.csr_matrix, values: Floats) -> tuple[NDArray[np.void], Indices]:
    """The nodes of all rows, 1-based and terminated, and where each row starts."""
    if rows.shape[1] >= np.iinfo(np.intc).max or not np.isfinite(values).all():
        raise ValueError("the C libraries need finite values and 32-bit column numbers")
    starts = rows.indptr.astype(np.intp) + np.arange(rows.shape[0] + 1)
    is_entry = np.ones(starts[-1], bool)
    is_entry[starts[1:] - 1] = False
    nodes = np.empty(starts[-1], NODE)
    nodes["index"][starts[1:] - 1] = END_OF_ROW
    nodes["index"][is_entry] = rows.indices + 1
    nodes["value"][is_entry] = values
    return nodes, starts[:-1]


def gram_nodes(gram: Floats) -> tuple[NDArray[np.void], Indices]:
    """A precomputed kernel. libsvm reads it by position, with the 1-based row number in column 0."""
    size = len(gram)
    nodes = np.empty((size, size + 2), NODE)
    nodes["index"] = np.append(np.arange(size + 1), END_OF_ROW)
    nodes["value"][:, 0] = np.arange(1, size + 1)
    nodes["value"][:, 1:-1] = gram
    return nodes, np.arange(size) * (size + 2)


def row_pointers(nodes: NDArray[np.void], starts: Indices) -> NDArray[np.uintp]:
    """The address of each row. The caller keeps `nodes` alive while they are in use."""
    return np.uintp(nodes.ctypes.data) + starts.astype(np.uintp) * np.uintp(NODE.itemsize)
