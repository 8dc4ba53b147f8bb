"""A later file comes in pieces, so that memory does not grow with its length. A sample stands for the whole."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Mask
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions


@dataclass(frozen=True)
class Piece:
    table: Table
    options: ReadOptions  # that the table was read with
    x: sparse.csr_matrix
    scores: Floats
    amounts: Floats  # all 1, unless the model has an amount
    flagged: Mask


class RowSample:
    """A uniform sample of a file's rows with their scores, by reservoir sampling.

    Each row gets a random key, and the rows with the lowest keys are kept. So the size of the pieces plays no part.
    """

    def __init__(self, size: int, width: int) -> None:
        self._size, self._random, self._keys = size, np.random.default_rng(0), np.empty(0)
        self.x, self.scores, self.amounts = sparse.csr_matrix((0, width)), np.empty(0), np.empty(0)

    def see(self, piece: Piece) -> None:
        keys = self._random.random(len(piece.scores))
        new = np.flatnonzero(keys < (self._keys[-1] if len(self._keys) == self._size else 1))
        keys = np.append(self._keys, keys[new])
        kept = np.argsort(keys)[: self._size]
        self._keys, self.scores = keys[kept], np.append(self.scores, piece.scores[new])[kept]
        self.amounts = np.append(self.amounts, piece.amounts[new])[kept]
        self.x = sparse.vstack([self.x, piece.x[new]], format="csr")[kept]
