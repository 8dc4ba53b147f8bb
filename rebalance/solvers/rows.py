"""The signed rows z_i = y_i (phi(x_i), 1) of an hSVM, given explicitly or by their Gram matrix.

The finish needs only the operations of `SignedRows`, so one algorithm serves linear and kernel machines.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Matrix, squared_norms
from rebalance.solvers.systems import ColumnSystem, GramCache, RowSystem, conjugate_gradients

EPSILON = float(np.finfo(float).eps)
ALWAYS_FACTORISE = 1000  # unknowns up to which a Cholesky factor beats conjugate gradients
NEVER_FACTORISE = 8000  # past this (512 MB), sparse rows get conjugate gradients only
MOST_CG_ITERATIONS = 3000
FEW_COLUMNS = 200


class SignedRows(Protocol):
    squared_norms: Floats
    dimension: int
    patience: int  # how many more iterative solves may fail before the fit gives up, uncertified

    def margins(self, w: Floats) -> Floats:
        """Z w."""

    def combine(self, beta: Floats) -> Floats:
        """Z^T beta."""

    def dot(self, w: Floats, other: Floats, other_margins: Floats) -> float:
        """w . other, given Z other."""

    def squared_length(self, w: Floats) -> float:
        """|w|^2."""

    def noise(self, w: Floats) -> float:
        """The round-off to expect in a margin."""

    def solve(self, free: Indices, sigma: Floats, drift: Floats, slack: Floats) -> tuple[Floats, Floats]:
        """(dw, dbeta) with dw = drift + Z_F^T dbeta and Z_F dw + dbeta / sigma_F = slack."""


class ExplicitRows:
    """Rows as a matrix; w is the weight vector, bias last."""

    def __init__(
        self, z: Matrix, gram: Callable[[Indices, Indices], Floats] | None = None, norms: Floats | None = None
    ) -> None:
        self.z = z
        self.squared_norms = squared_norms(z) if norms is None else norms
        self.dimension = z.shape[1]
        self.patience = 1
        self._transposed = z.T
        self._by_rows = RowSystem(gram or GramCache(z, NEVER_FACTORISE))
        self._by_columns = ColumnSystem(z)
        self._is_narrow = self.dimension <= FEW_COLUMNS and not sparse.issparse(z)
        self._cg_is_slow = False
        self._last = np.empty(0), np.empty(0)
        self._free, self._z_free, self._z_free_transposed = np.empty(0, np.intp), z, z.T

    @cached_property
    def _long_rows(self) -> Matrix:
        return abs(self.z[np.argpartition(-self.squared_norms, min(20, len(self.squared_norms) - 1))[:20]])

    def margins(self, w: Floats) -> Floats:
        # Successive stages ask about the same w, and none changes an array in place.
        if w is not self._last[0]:
            self._last = w, self.z @ w
        return self._last[1]

    def combine(self, beta: Floats) -> Floats:
        # Mostly only the free rows have a beta, and they are at hand.
        if np.count_nonzero(beta) == np.count_nonzero(on_free := beta[self._free]) > 0:
            return self._z_free_transposed @ on_free
        return self._transposed @ beta

    def dot(self, w: Floats, other: Floats, other_margins: Floats) -> float:
        return float(w @ other)

    def squared_length(self, w: Floats) -> float:
        return float(w @ w)

    def noise(self, w: Floats) -> float:
        return EPSILON * float((self._long_rows @ np.abs(w)).max())

    def solve(self, free: Indices, sigma: Floats, drift: Floats, slack: Floats) -> tuple[Floats, Floats]:
        if len(free) == 0:
            return drift, slack
        if not np.array_equal(free, self._free):
            self._free, self._z_free = free, self.z[free]
            self._z_free_transposed = self._z_free.T
        z, zt, weights = self._z_free, self._z_free_transposed, sigma[free]
        # Narrow dense data always takes the system of columns, whose Cholesky factor uneven scales do not harm.
        if len(free) <= self.dimension and not self._is_narrow:
            right = slack - z @ drift
            dbeta = self._iterate(z, zt, 1 / weights, np.ones(self.dimension), right)
            if dbeta is None:
                dbeta = self._by_rows.solve(free, sigma, right)
            return drift + zt @ dbeta, dbeta
        right = drift + zt @ (weights * slack)
        dw = self._iterate(zt, z, np.ones(self.dimension), weights, right)
        if dw is None:
            dw = self._by_columns.solve(free, sigma, right)
        return dw, weights * (slack - z @ dw)

    def _iterate(self, a: Matrix, at: Matrix, ridge: Floats, inner: Floats, right: Floats) -> Floats | None:
        """Solve (diag(ridge) + A diag(inner) A^T) x = right by CG; None where factorising is better."""
        size = len(right)
        must = size > NEVER_FACTORISE
        if not sparse.issparse(a) or size <= ALWAYS_FACTORISE or (self._cg_is_slow and not must):
            return None
        # About a quarter of the time of one factorisation, which would serve several solves.
        budget = MOST_CG_ITERATIONS if must else max(50, size**3 // (600 * (a.nnz + 20_000)))
        diagonal = ridge + a.power(2) @ inner
        # The residual understates the error by up to the condition number. Later steps refine what is left.
        reduction = np.clip(1e-2 * np.mean(ridge) / np.mean(diagonal), 1e-12, 1e-4)
        solution, iterations = conjugate_gradients(
            lambda v: ridge * v + a @ (inner * (at @ v)), lambda v: v / diagonal, right, reduction, budget
        )
        converged = iterations < budget
        self._cg_is_slow |= not converged
        self.patience -= must and not converged
        return solution if converged or must else None


class GramRows:
    """Rows known through G = Z Z^T; w is held as its coefficients on the rows."""

    def __init__(self, gram: Floats) -> None:
        self.gram = gram
        self.squared_norms = gram.diagonal()
        self.dimension = len(gram)
        self.patience = 1
        self._by_rows = RowSystem(lambda left, right: gram[left].take(right, axis=1))

    def margins(self, w: Floats) -> Floats:
        return self.gram @ w

    def combine(self, beta: Floats) -> Floats:
        return beta

    def dot(self, w: Floats, other: Floats, other_margins: Floats) -> float:
        return float(w @ other_margins)

    def squared_length(self, w: Floats) -> float:
        return float(w @ self.gram @ w)

    def noise(self, w: Floats) -> float:
        longest = self.gram[np.argmax(self.squared_norms)]
        return EPSILON * float(np.abs(longest) @ np.abs(w))

    def solve(self, free: Indices, sigma: Floats, drift: Floats, slack: Floats) -> tuple[Floats, Floats]:
        if len(free) == 0:
            return drift, slack
        dbeta = self._by_rows.solve(free, sigma, slack - self.margins(drift)[free])
        dw = drift.copy()
        dw[free] += dbeta
        return dw, dbeta
