"""Pooling a column's rare categories into one, since a handful of rows cannot show what each of them means."""

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Indices, canonical_csr, column_counts
from rebalance.data.dataset import Dataset


def pooling(dataset: Dataset, x: sparse.csr_matrix, fewest_rows: int) -> Indices | None:
    """For each column, the one that it is counted under; None if no category is rare among the rows `x`."""
    counts, target, start = column_counts(x), np.arange(x.shape[1]), 0
    for field in dataset.fields:
        rare = start + np.flatnonzero(counts[start : start + field.width] < fewest_rows)
        if field.kind == "nominal" and len(rare) > 1:
            target[rare] = rare[0]
        start += field.width
    return None if np.array_equal(target, np.arange(len(target))) else target


def pooled(x: sparse.csr_matrix, target: Indices | None) -> sparse.csr_matrix:
    if target is None:
        return x
    return canonical_csr(sparse.csr_matrix((x.data.copy(), target[x.indices], x.indptr.copy()), x.shape))
