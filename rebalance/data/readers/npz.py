"""NumPy archives: `X` and `y`, or the parts of a CSR matrix and `y`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from rebalance.core.archives import ARCHIVE_FAULTS
from rebalance.core.arrays import canonical_csr
from rebalance.core.errors import RebalanceError, listed
from rebalance.data.readers.limits import require_small_archive
from rebalance.data.readers.svmlight import matrix_table
from rebalance.data.readers.table import Table, clean
from rebalance.data.source import ReadOptions

FEATURE_KEYS = ("x", "data", "features", "arr_0")
LABEL_KEYS = ("y", "label", "labels", "target", "arr_1")


def read(path: Path, options: ReadOptions, size: int) -> Iterator[Table]:
    require_small_archive(path, options)
    try:
        with np.load(path, allow_pickle=False) as archive:
            arrays = {key.lower(): archive[key] for key in archive.files}
        x = _features(arrays, path)
    except ARCHIVE_FAULTS as error:
        cause = "pickled objects are never loaded" if "pickle" in str(error) else error
        raise RebalanceError(f"{path} is not a .npz archive of plain numeric arrays ({cause}).") from error
    y = next((arrays[key].ravel() for key in LABEL_KEYS if key in arrays), None)
    if y is not None and len(y) != x.shape[0]:
        raise RebalanceError(f"{path} has {x.shape[0]:,} rows but {len(y):,} labels.")
    if y is not None:
        y = y.astype(float) if y.dtype.kind in "iuf" else np.array([clean(v) for v in y.astype(str).tolist()], object)
    yield matrix_table(path, np.arange(1, x.shape[0] + 1), x, y, unit="row")


def _features(arrays: dict[str, Any], path: Path) -> sparse.csr_matrix:
    if {"data", "indices", "indptr", "shape"} <= arrays.keys():
        by_column = "format" in arrays and arrays["format"].astype(str) == "csc"
        parts = (arrays["data"], arrays["indices"], arrays["indptr"])
        matrix = (sparse.csc_matrix if by_column else sparse.csr_matrix)(parts, tuple(arrays["shape"]))
        matrix.check_format()
        return canonical_csr(matrix)
    x = next((arrays[key] for key in FEATURE_KEYS if key in arrays), None)
    if x is None or x.ndim != 2 or x.dtype.kind not in "biuf":
        raise RebalanceError(
            f"{path} holds the arrays {listed(arrays)}. Expected a numeric 2-d `X`, or a CSR matrix's "
            "`data`, `indices`, `indptr` and `shape`; and labels `y`."
        )
    return canonical_csr(x.astype(float))
