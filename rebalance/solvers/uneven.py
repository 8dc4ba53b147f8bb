"""Rows with a few columns far larger than the rest, such as amounts, years or latitudes.

Inner products of such rows lose the small columns to round-off, and stall every iterative method.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Matrix, dense, squared_norms
from rebalance.solvers.rows import FEW_COLUMNS, ExplicitRows
from rebalance.solvers.systems import cholesky, solve_factored

LARGE = 30  # times the bias column, which is 1
MOST_HEAVY = 64
MOST_ROTATED = 2000  # columns of a dense matrix


def column_sizes(z: Matrix) -> Floats:
    """Each column's root mean square."""
    squares = np.bincount(z.indices, z.data**2, z.shape[1]) if sparse.issparse(z) else squared_norms(z.T)
    return np.sqrt(squares / z.shape[0])


def _largest(sizes: Floats, most: int) -> Indices:
    large = np.flatnonzero(sizes > LARGE)
    return large[np.argsort(-sizes[large], kind="stable")[:most]]


@dataclass(frozen=True)
class Rotation:
    """Turns the large columns into orthogonal ones. That leaves |w| and the optimum as they are.

    Columns with a large offset are nearly parallel. Afterwards one column holds the offset, and the others the signal.
    """

    columns: Indices
    basis: Floats

    @classmethod
    def of(cls, x: Matrix) -> "Rotation | None":
        columns = _largest(column_sizes(x), MOST_HEAVY if sparse.issparse(x) else MOST_ROTATED)
        if len(columns) < 2:
            return None
        return cls(columns, np.linalg.svd(np.linalg.qr(dense(x[:, columns]), mode="r"))[2].T)

    def applied(self, x: Matrix) -> Matrix:
        turned = dense(x[:, self.columns]) @ self.basis
        if not sparse.issparse(x):
            x = x.copy()
            x[:, self.columns] = turned
            return x
        placed = sparse.identity(x.shape[1], format="csr")[self.columns]
        others = sparse.diags(1 - np.ravel(placed.sum(axis=0)))
        return sparse.csr_matrix(x @ others + sparse.csr_matrix(turned) @ placed)

    def undone(self, w: Floats) -> Floats:
        w = w.copy()
        w[self.columns] = self.basis @ w[self.columns]
        return w


def explicit_rows(z: Matrix) -> ExplicitRows:
    sizes = column_sizes(z)
    heavy = _largest(sizes, z.shape[1] if z.shape[1] <= FEW_COLUMNS else MOST_HEAVY + 1)
    if len(heavy) > MOST_HEAVY and z.shape[1] > FEW_COLUMNS:  # where many columns are large, only the outliers count
        heavy = heavy[sizes[heavy] > LARGE * sizes[heavy[-1]]]
    return UnevenRows(z, heavy, sizes[heavy]) if len(heavy) else ExplicitRows(z)


class UnevenRows(ExplicitRows):
    """Solves for the light columns as usual, and for the heavy ones H through their Schur complement."""

    def __init__(self, z: Matrix, heavy: Indices, sizes: Floats) -> None:
        super().__init__(dense(z) if z.shape[1] <= FEW_COLUMNS and z.shape[0] * z.shape[1] < 2e7 else z)
        self.evening = np.ones(self.dimension)
        self.evening[heavy] = 1 / sizes
        self.even = ExplicitRows(self._scaled(self.evening))
        self.squared_norms = self.even.squared_norms
        self._heavy, self._heavy_values = heavy, dense(z[:, heavy])
        self._responses_to = np.empty(0, np.intp), np.empty(0)

    @cached_property
    def _light(self) -> ExplicitRows:
        """The rows without their heavy columns. This copy is made on first use, and narrow problems never need it."""
        return ExplicitRows(self._scaled(self.evening == 1))

    def _scaled(self, factors: np.ndarray) -> Matrix:
        return self.z @ sparse.diags(factors * 1.0, format="csr") if sparse.issparse(self.z) else self.z * factors

    def without_heavy_drift(self, w: Floats, beta: Floats, room: Floats) -> Floats:
        """Beta, moved within its `room` until H^T beta equals w there. The heavy columns magnify its round-off."""
        h, roots = self._heavy_values * self.evening[self._heavy], np.sqrt(room)
        drift = w[self._heavy] * self.evening[self._heavy] - beta @ h
        return beta + roots * np.linalg.lstsq((h * roots[:, None]).T, drift)[0]

    def solve(self, free: Indices, sigma: Floats, drift: Floats, slack: Floats) -> tuple[Floats, Floats]:
        if len(free) == 0 or self._is_narrow:
            return super().solve(free, sigma, drift, slack)
        self._light.patience = self.patience
        h, heavy_drift = self._heavy_values[free], drift[self._heavy]
        if not all(map(np.array_equal, (free, sigma), self._responses_to)):
            responses = [self._light.solve(free, sigma, np.zeros_like(drift), column) for column in h.T]
            self._dw, self._dbeta = map(np.array, zip(*responses, strict=True))
            self._schur = cholesky(lambda: np.eye(len(self._heavy)) + self._dbeta @ h)
            self._responses_to = free, sigma
        dw, dbeta = self._light.solve(free, sigma, drift, slack)
        heavy_dw = solve_factored(self._schur, heavy_drift + dbeta @ h)
        dw = dw - heavy_dw @ self._dw
        dw[self._heavy], self.patience = heavy_dw, self._light.patience
        return dw, dbeta - heavy_dw @ self._dbeta
