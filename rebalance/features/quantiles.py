"""Replacing each value by its rank among the training rows, which tames skew and outliers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from rebalance.core.anonymity import People
from rebalance.core.arrays import Floats, Indices

LEVELS = np.linspace(0, 1, 201)


@dataclass(frozen=True)
class QuantileMap:
    """x -> F(x) - F(0), where F is the column's training distribution. So sparse data stays sparse."""

    columns: Indices
    knots: Floats  # for each of those columns, its values at equally spaced ranks

    @classmethod
    def learn(cls, x: sparse.csr_matrix, columns: Indices, people: People) -> "QuantileMap":
        """Under the five-row rule, the knots are means of several people, and nobody's own value."""
        knots, places = np.empty((len(columns), len(LEVELS))), LEVELS * (x.shape[0] - 1)
        for position, column in enumerate(people.sorted_columns(x, columns)):
            if people.fewest > 1:
                knots[position] = column.means(places.round().astype(int))
            else:
                knots[position] = np.interp(places, np.arange(x.shape[0]), column.values)
        return cls(columns, knots)

    def __call__(self, x: sparse.csr_matrix) -> sparse.csr_matrix:
        by_column = x.tocsc(copy=True)
        for column, ranks in zip(self.columns, self._ranks, strict=True):
            stored = by_column.data[by_column.indptr[column] : by_column.indptr[column + 1]]
            stored[:] = ranks(stored)
        by_column.eliminate_zeros()
        return by_column.tocsr()

    def of_row(self, row: Floats) -> Floats:
        row = row.copy()
        row[self.columns] = [ranks(value) for ranks, value in zip(self._ranks, row[self.columns].tolist(), strict=True)]
        return row

    @property
    def ranks_of_zero(self) -> list[float]:
        """F(0) for each of the columns."""
        return [ranks.of_zero for ranks in self._ranks]

    @cached_property
    def _ranks(self) -> list["_Ranks"]:
        levels = np.linspace(0, 1, self.knots.shape[1])
        return [_Ranks(knots, levels) for knots in self.knots]


class _Ranks:
    """F(x) - F(0) in one column. A value that many rows share gets the mean of its ranks from above and below."""

    def __init__(self, knots: Floats, levels: Floats) -> None:
        self._rising, self._falling, self.of_zero = (knots, levels), (-knots[::-1], -levels[::-1]), 0.0
        self.of_zero = float(self(0.0))

    def __call__(self, values: Any) -> Any:
        return (np.interp(values, *self._rising) - np.interp(-values, *self._falling)) / 2 - self.of_zero
