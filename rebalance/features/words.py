"""Tf-idf: rare words count for more, and each row's words together have length 1."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Mask, column_counts


@dataclass(frozen=True)
class WordWeights:
    idf: Floats  # 1 + log((1 + rows) / (1 + rows with the word)); 0 for a column that is not a word

    @classmethod
    def learn(cls, x: sparse.csr_matrix, is_word: Mask) -> "WordWeights":
        return cls(np.where(is_word, 1 + np.log((1 + x.shape[0]) / (1 + column_counts(x))), 0))

    def __call__(self, x: sparse.csr_matrix) -> sparse.csr_matrix:
        weighted, row = x.data * self.idf[x.indices], np.repeat(np.arange(x.shape[0]), np.diff(x.indptr))
        lengths = np.sqrt(np.bincount(row, weighted**2, x.shape[0]))[row]
        values = np.where(self.idf[x.indices] > 0, weighted / np.where(lengths > 0, lengths, 1), x.data)
        return sparse.csr_matrix((values, x.indices, x.indptr), x.shape)

    def of_row(self, row: Floats) -> Floats:
        words, row = np.flatnonzero((row != 0) & (self.idf > 0)), row.copy()
        weighted = row[words] * self.idf[words]
        row[words] = weighted / np.sqrt(np.cumsum(weighted**2)[-1:])
        return row
