"""Holding a date's trend within the span of the training rows, since nothing is known of it beyond them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.anonymity import People
from rebalance.core.arrays import Floats, Indices, canonical_csr


@dataclass(frozen=True)
class TrendLimits:
    """x -> min(max(x, earliest), latest) in each of `columns`.

    Without this, a slope learnt from noise would grow for ever, and a kernel would find every later row far from all.
    """

    columns: Indices
    earliest: Floats
    latest: Floats

    @classmethod
    def learn(cls, x: sparse.csr_matrix, columns: Indices, people: People) -> "TrendLimits":
        """Each limit is the mean of several people, so that it is nobody's own date."""
        ends = np.array([column.means(np.array([0, x.shape[0] - 1])) for column in people.sorted_columns(x, columns)])
        return cls(columns, *ends.T.copy())

    def __call__(self, x: sparse.csr_matrix) -> sparse.csr_matrix:
        # A trend of 0, which is 1 January 1970, is not stored. It is a common placeholder, and must be held too.
        held = x[:, self.columns].toarray().clip(self.earliest, self.latest)
        rows, places = np.nonzero(held)
        others = sparse.csr_matrix((x.data * ~np.isin(x.indices, self.columns), x.indices, x.indptr), x.shape)
        return canonical_csr(others + sparse.csr_matrix((held[rows, places], (rows, self.columns[places])), x.shape))

    def of_row(self, row: Floats) -> Floats:
        row = row.copy()
        row[self.columns] = np.minimum(np.maximum(row[self.columns], self.earliest), self.latest)
        return row
