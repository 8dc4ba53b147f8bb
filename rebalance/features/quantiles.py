"""Replacing each value by its rank among the training rows, which tames skew and outliers."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.anonymity import group_means
from rebalance.core.arrays import Floats, Indices

LEVELS = np.linspace(0, 1, 201)


@dataclass(frozen=True)
class QuantileMap:
    """x -> F(x) - F(0), where F is the column's training distribution. So sparse data stays sparse."""

    columns: Indices
    knots: Floats  # for each of those columns, its values at equally spaced ranks

    @classmethod
    def learn(cls, x: sparse.csr_matrix, columns: Indices, smallest_group: int = 1) -> "QuantileMap":
        """With a `smallest_group` above 1, the knots are means of so many neighbours, and no row's own value."""
        by_column, knots = x.tocsc(), np.empty((len(columns), len(LEVELS)))
        for position, column in enumerate(columns):
            stored = by_column.data[by_column.indptr[column] : by_column.indptr[column + 1]]
            ordered = np.sort(np.append(stored, np.zeros(x.shape[0] - len(stored))))
            places = LEVELS * (len(ordered) - 1)
            if smallest_group > 1:
                knots[position] = group_means(ordered, places.round().astype(int), smallest_group)
            else:
                knots[position] = np.interp(places, np.arange(len(ordered)), ordered)
        return cls(columns, knots)

    def __call__(self, x: sparse.csr_matrix) -> sparse.csr_matrix:
        by_column = x.tocsc(copy=True)
        for column, knots in zip(self.columns, self.knots, strict=True):
            stored = by_column.data[by_column.indptr[column] : by_column.indptr[column + 1]]
            ranks = _ranks(np.append(stored, 0), knots)
            stored[:] = ranks[:-1] - ranks[-1]
        by_column.eliminate_zeros()
        return by_column.tocsr()


def _ranks(values: Floats, knots: Floats) -> Floats:
    """A value that many rows share gets the middle of their ranks: the mean of the ranks from above and below."""
    levels = LEVELS if len(knots) == len(LEVELS) else np.linspace(0, 1, len(knots))
    return (np.interp(values, knots, levels) - np.interp(-values, -knots[::-1], -levels[::-1])) / 2
