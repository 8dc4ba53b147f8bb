"""The linear systems of a Newton step on the free rows F, with S = diag(sigma_F)."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack

from rebalance.core.arrays import Floats, Indices, Matrix, dense, inner_products


def cholesky(build: Callable[[], Floats]) -> Floats:
    """The lower factor of a symmetric matrix, which is built anew for each attempt and overwritten.

    Round-off can make a nearly singular matrix indefinite. A nudged diagonal still gives a descent
    direction, and later steps correct it.
    """
    for nudge in (0, 1e-14, 1e-12, 1e-10, 1e-8):
        matrix = build()
        matrix.flat[:: len(matrix) + 1] *= 1 + nudge
        factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True, clean=False)
        if not failed:
            return factor
    raise np.linalg.LinAlgError("the Newton system is not positive definite")


def _forward(factor: Floats, right: Floats) -> Floats:
    return blas.dtrsv(factor, right, lower=True)


def _backward(factor: Floats, right: Floats) -> Floats:
    return blas.dtrsv(factor, right, lower=True, trans=1)


def solve_factored(factor: Floats, right: Floats) -> Floats:
    return _backward(factor, _forward(factor, right))


class GramCache:
    """Inner products among the rows that have been free so far. Later pivots, and later C, mostly reuse them."""

    def __init__(self, z: Matrix, capacity: int) -> None:
        self._z, self._capacity = z, capacity
        self._forget()

    def _forget(self) -> None:
        self._slot = np.full(self._z.shape[0], -1)
        self._rows = np.empty(0, np.intp)
        self._products = np.empty((0, 0))

    def __call__(self, left: Indices, right: Indices) -> Floats:
        wanted = np.union1d(left, right)
        new = wanted[self._slot[wanted] < 0]
        # Starting afresh keeps the cache near the size of the systems that it serves.
        if len(new) and len(self._rows) + len(new) > min(self._capacity, 3 * len(wanted) + 600):
            self._forget()
            new = wanted
        if len(new):
            self._extend(new)
        return self._products[self._slot[left]].take(self._slot[right], axis=1)

    def _extend(self, new: Indices) -> None:
        old, size = len(self._rows), len(self._rows) + len(new)
        self._rows = np.append(self._rows, new)
        self._slot[new] = np.arange(old, size)
        if size > len(self._products):
            earlier, room = self._products[:old, :old], size + size // 8
            self._products = np.empty((room, room))
            self._products[:old, :old] = earlier
        rows = self._z[new]
        block = inner_products(rows, self._z[self._rows] if old else rows)
        self._products[old:size, :size] = block
        self._products[:old, old:size] = block[:, :old].T


class RowSystem:
    """Solves (G_FF + S^-1) x = b, keeping one Cholesky factor L while F changes by few rows.

    A row that joins borders the factored matrix, and a row that leaves is pinned to 0 by a multiplier.
    Either costs one triangular solve, and the changes meet in a small Schur complement.
    The factor also serves a slightly different S, as at the next of several large C, by iteration.
    """

    SMALL = 150  # below this a new factor is cheaper than the bookkeeping

    def __init__(self, gram: Callable[[Indices, Indices], Floats]) -> None:
        self._gram = gram
        self._sigma = np.empty(0)
        self._base = np.empty(0, np.intp)

    def solve(self, free: Indices, sigma: Floats, right: Floats) -> Floats:
        same_sigma = np.array_equal(sigma, self._sigma)
        if (same_sigma or self._is_close(free, sigma)) and self._move_to(free):
            solution = self._apply(right) if same_sigma else self._iterate(sigma, right)
            if solution is not None:
                return solution
        self._factorise(free, sigma)
        return self._apply(right)

    def _is_close(self, free: Indices, sigma: Floats) -> bool:
        """Whether the old factor can serve a new sigma: the diagonal must change little beside its pivots."""
        if len(self._base) <= 2 * self.SMALL:
            return False
        return bool(np.abs(1 / sigma[free] - 1 / self._sigma[free]).max(initial=0) < 0.2 * self._smallest_pivot)

    def _iterate(self, sigma: Floats, right: Floats) -> Floats | None:
        """x <- M^-1 (b - dx), with the factored M and the change d of its diagonal. None if it is slow."""
        shift = 1 / sigma[self._free] - 1 / self._sigma[self._free]
        solution = correction = self._apply(right)
        size = first = np.abs(solution).max()
        while size > 1e-7 * first:  # the next Newton step refines the rest
            correction = self._apply(-shift * correction)
            solution, last, size = solution + correction, size, np.abs(correction).max()
            if size > 0.25 * last:
                return None
        return solution

    def _factorise(self, free: Indices, sigma: Floats) -> None:
        self._base, self._free, self._sigma = free, free, sigma
        self._changed = self._joined = free[:0]
        self._factor = cholesky(lambda: self._regularised(free))
        pivots = self._factor.diagonal() ** 2
        self._smallest_pivot = pivots.min()
        # A Schur complement of a nearly singular matrix loses all its digits.
        updatable = len(free) > self.SMALL and pivots.min() > 1e-7 * pivots.max()
        self._borders = np.empty((len(free) // 2 if updatable else 0, len(free)))
        self._n_borders = 0
        self._slot = np.full(len(sigma), -1)
        self._position = np.full(len(sigma), -1)
        self._position[free] = np.arange(len(free))

    def _regularised(self, rows: Indices) -> Floats:
        matrix = self._gram(rows, rows)
        matrix.flat[:: len(rows) + 1] += 1 / self._sigma[rows]
        return matrix

    def _add_borders(self, rows: Indices) -> None:
        """Store L^-1 times the Gram column of each joining row, and times the unit vector of each leaver."""
        joining = self._position[rows] < 0
        columns = np.zeros((len(rows), len(self._base)))
        if joining.any():
            columns[joining] = self._gram(rows[joining], self._base)
        columns[~joining, self._position[rows[~joining]]] = 1
        self._slot[rows] = self._n_borders + np.arange(len(rows))
        self._n_borders += len(rows)
        self._borders[self._slot[rows]] = blas.dtrsm(1, self._factor, columns.T, lower=True).T

    def _move_to(self, free: Indices) -> bool:
        """Prepare to solve for `free` with the present factor, unless a new one would be cheaper."""
        if np.array_equal(free, self._free):
            return True
        changed = np.setxor1d(free, self._base, assume_unique=True)
        unseen = changed[self._slot[changed] < 0]
        room = min(len(self._borders) - self._n_borders, len(self._base) // 4)
        if len(unseen) > room or len(changed) > len(self._base) // 3:
            return False
        if len(unseen):
            self._add_borders(unseen)
        self._free, self._joined = free, changed[self._position[changed] < 0]
        self._changed = np.concatenate([self._joined, changed[self._position[changed] >= 0]])
        if len(changed):
            self._in_use = self._borders[self._slot[self._changed]]
            schur = -self._in_use @ self._in_use.T
            if len(self._joined):
                schur[: len(self._joined), : len(self._joined)] += self._regularised(self._joined)
            self._schur = lapack.dgetrf(schur)[:2]
        return True

    def _apply(self, right: Floats) -> Floats:
        if len(self._changed) == 0:
            return solve_factored(self._factor, right)
        spread = np.zeros(len(self._sigma))
        spread[self._free] = right
        reduced = _forward(self._factor, spread[self._base])
        extra = lapack.dgetrs(*self._schur, spread[self._changed] - self._in_use @ reduced)[0]
        spread[self._base] = _backward(self._factor, reduced - extra @ self._in_use)
        spread[self._joined] = extra[: len(self._joined)]
        return spread[self._free]


class ColumnSystem:
    """Solves (I + Z_F^T S Z_F) x = b, for when free rows outnumber the columns.

    From one step to the next few rows join or leave F, and from one C to the next S changes by one factor.
    So the products Z_F^T S Z_F are kept, scaled by that factor, and corrected for the rows that differ.
    """

    MOST_CANCELLATION = 1000  # a diagonal entry may fall by this factor before its lost digits matter

    def __init__(self, z: Matrix) -> None:
        self._z = z
        self._weights = np.full(z.shape[0], np.nan)  # sigma on the rows of F, and 0 on the others

    def solve(self, free: Indices, sigma: Floats, right: Floats) -> Floats:
        weights = np.zeros(len(sigma))
        weights[free] = sigma[free]
        if not np.array_equal(weights, self._weights):
            if not self._correct_products(weights):
                self._products = np.zeros((self._z.shape[1],) * 2)
                self._add_products(free, sigma, 1)
                self._peak = self._products.diagonal().copy()
            self._weights = weights
            self._factor = cholesky(lambda: _plus_identity(self._products.copy()))
        return solve_factored(self._factor, right)

    def _correct_products(self, weights: Floats) -> bool:
        """Bring the products to these weights. False if building them anew is quicker or more exact."""
        staying = np.flatnonzero((weights > 0) & (self._weights > 0))
        if len(staying) == 0:
            return False
        factor = weights[staying[0]] / self._weights[staying[0]]
        change = weights - factor * self._weights
        gaining, losing = (np.flatnonzero(sign * change > 1e-14 * weights) for sign in (1, -1))
        if len(gaining) + len(losing) > 0.7 * np.count_nonzero(weights):
            return False
        if factor != 1:
            self._products *= factor
        self._add_products(gaining, change, 1)
        self._peak = np.maximum(factor * self._peak, self._products.diagonal())
        self._add_products(losing, change, -1)
        return bool((self._peak <= self.MOST_CANCELLATION * (1 + self._products.diagonal())).all())

    def _add_products(self, rows: Indices, weights: Floats, sign: int) -> None:
        """Add Z^T diag(weights) Z over those rows, whose weights all have that sign.

        For dense rows this is done in place, and only in the triangle that `cholesky` reads.
        """
        if len(rows) == 0:
            return
        if sparse.issparse(self._z):
            products = _weighted_products(self._z[rows], sign * weights[rows])
            (np.add if sign > 0 else np.subtract)(self._products, products, out=self._products)
            return
        scaled = self._z[rows]
        scaled *= np.sqrt(sign * weights[rows])[:, None]
        self._products = blas.dsyrk(sign, scaled.T, 1, self._products.T, lower=True, overwrite_c=True).T


def _weighted_products(z: Matrix, weights: Floats) -> Floats:
    """Z^T diag(weights) Z."""
    roots = np.sqrt(weights)
    scaled = sparse.diags(roots) @ z if sparse.issparse(z) else roots[:, None] * z
    products = dense(scaled.T @ scaled)
    return products if products.flags.c_contiguous else products.T


def _plus_identity(matrix: Floats) -> Floats:
    matrix.flat[:: len(matrix) + 1] += 1
    return matrix


def hessian_of(z: Matrix, weights: Floats) -> Floats:
    """I + Z^T diag(weights) Z."""
    return _plus_identity(_weighted_products(z, weights))


def conjugate_gradients(
    product: Callable[[Floats], Floats],
    preconditioned: Callable[[Floats], Floats],
    right: Floats,
    reduction: float,
    iterations: int,
) -> tuple[Floats, int]:
    """Returns the last iterate and the iterations used, which are all of them unless it converged.

    The residual is measured through the preconditioner, so that large columns do not hide small ones.
    """
    solution, residual, direction = np.zeros_like(right), right.copy(), preconditioned(right)
    size = residual @ direction
    goal = reduction**2 * size
    for used in range(iterations):
        if size <= goal:
            return solution, used
        change = product(direction)
        length = size / (direction @ change)
        solution += length * direction
        residual -= length * change
        eased = preconditioned(residual)
        size, last = residual @ eased, size
        direction = eased + size / last * direction
    return solution, iterations
