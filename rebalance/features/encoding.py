"""What training rows decide about categories and gaps. A fold and a model file use the same `Encoder`.

A file's matrix has a column for each category in that file. A held-out row of the same file sets its category's
column, and a row of a later file with a new category sets none. The encoder gives both the same result.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Mask, canonical_csr, column_counts, has_no_entry
from rebalance.data.dataset import Dataset


@dataclass(frozen=True)
class Encoder:
    """Counts rare and unseen categories as one, and appends a 0/1 column for each number that can be missing."""

    pooled_into: Indices | None = None  # for each column, the one that it is counted under
    # A row for each field with rare categories: its first column, the end of its columns, and its shared column.
    pools: Indices = field(default_factory=lambda: np.empty((0, 3), np.intp))
    gap_columns: Indices = field(default_factory=lambda: np.empty(0, np.intp))

    def __call__(self, x: sparse.csr_matrix) -> sparse.csr_matrix:
        if self.pooled_into is not None:
            x = canonical_csr(sparse.csr_matrix((x.data.copy(), self.pooled_into[x.indices], x.indptr.copy()), x.shape))
        if len(self.pools):
            x = x + self._unseen(x)
        if len(self.gap_columns):
            gaps = x[:, self.gap_columns]
            gaps.data = np.isnan(gaps.data).astype(float)
            x = canonical_csr(sparse.hstack([x, gaps], format="csr"))
        return x

    def of_row(self, row: Floats) -> Floats:
        if self.pooled_into is not None:
            row = np.bincount(self.pooled_into, row, len(row)).astype(float, copy=False)
            row[self.pools[has_no_entry(row, self.pools[:, :2]), 2]] = 1
        return np.concatenate([row, np.isnan(row[self.gap_columns])])

    def _unseen(self, x: sparse.csr_matrix) -> sparse.csr_matrix:
        """A 1 in the shared column of each field in which a row has no category."""
        starts, ends, shared = self.pools.T
        pool = np.searchsorted(starts, x.indices, "right") - 1
        is_pooled = (pool >= 0) & (x.indices < ends[pool])
        is_unseen = np.ones((x.shape[0], len(shared)), bool)
        is_unseen[np.repeat(np.arange(x.shape[0]), np.diff(x.indptr))[is_pooled], pool[is_pooled]] = False
        rows, pools = np.nonzero(is_unseen)
        return sparse.csr_matrix((np.ones(len(rows)), (rows, shared[pools])), x.shape)

    def without(self, is_dropped: Mask) -> "Encoder":
        """The encoder for a matrix that lacks those columns."""
        place = np.append(0, np.cumsum(~is_dropped))
        pooled_into = None if self.pooled_into is None else place[self.pooled_into[~is_dropped]]
        pools = place[self.pools[~is_dropped[self.pools[:, 2]]]]
        return Encoder(pooled_into, pools, place[self.gap_columns[~is_dropped[self.gap_columns]]])

    def sources(self, width: int) -> Indices:
        """For each encoded column, the column that it comes from in a matrix of that width."""
        return np.append(np.arange(width), self.gap_columns)

    def extended(self, of_columns: Mask, *, of_gaps: bool) -> Mask:
        """A property of the matrix's columns, followed by its value for the columns that mark gaps."""
        return np.append(of_columns, np.full(len(self.gap_columns), of_gaps))


def fit_encoder(dataset: Dataset, x: sparse.csr_matrix, is_common: Mask, *, marks_gaps: bool) -> Encoder:
    """From the training rows `x`. A category that only other rows have makes no difference to it."""
    counts, pooled_into, pools, start = column_counts(x), np.arange(x.shape[1]), [], 0
    for column in dataset.fields:
        end = start + column.width
        rare = start + np.flatnonzero(~is_common[start:end])
        seen = rare[counts[rare] > 0]
        if column.categories and len(seen):
            pooled_into[rare] = seen[0]
            pools.append((start, end, seen[0]))
        start = end
    gaps = np.bincount(x.indices[np.isnan(x.data)], minlength=x.shape[1]) if marks_gaps else np.empty(0)
    gap_columns = np.flatnonzero((gaps > 0) & (gaps < x.shape[0]))
    return Encoder(pooled_into if pools else None, np.array(pools, np.intp).reshape(-1, 3), gap_columns)
