"""The linear systems of the interior-point method, whose matrix changes by degrees from step to step."""

import numpy as np
from scipy import sparse
from scipy.linalg import blas

from rebalance.core.arrays import Floats, Matrix
from rebalance.solvers.systems import cholesky, conjugate_gradients, hessian_of, solve_factored

FEWEST_ITERATIONS = 15  # where a factor costs less than this many, every step gets a new one


class DriftingSystem:
    """Solves (I + Z^T S Z) x = b by conjugate gradients.

    They are preconditioned by the diagonal at first, and then by the factor for an earlier S. A new
    factor is made when they are about to cost more than it.
    """

    def __init__(self, z: Matrix) -> None:
        self._z, self._transposed = z, z.T
        self._sigma = self._factor = self._rough_factor = np.empty(0)
        self._is_worn = False
        # These costs are rough times in nanoseconds.
        width, pairs = z.shape[1], z.size**2 / z.shape[0]
        self._factor_cost = width**3 / 80 + 12 * width**2 + pairs * (15 if sparse.issparse(z) else 0.04)
        self._product_cost, self._solve_cost = 3 * z.size + 50_000, 0.5 * width**2

    def solve(self, sigma: Floats, right: Floats, accuracy: float) -> Floats:
        if sigma is not self._sigma:
            solution = None if self._is_worn else self._iterate(sigma, right, accuracy)
            if solution is not None:
                return solution
            self._sigma, self._is_worn = sigma, False
            self._factor = self._rough_factor = np.empty(0)
            self._factor = cholesky(lambda: hessian_of(self._z, sigma))
        return solve_factored(self._factor, right)

    def _iterate(self, sigma: Floats, right: Floats, accuracy: float) -> Floats | None:
        z, has_factor = self._z, len(self._factor) > 0
        budget = int(self._factor_cost / (self._product_cost + has_factor * self._solve_cost))
        if budget < 2 * FEWEST_ITERATIONS:
            return None
        diagonal = None if has_factor else 1 + (z.power(2) if sparse.issparse(z) else z**2).T @ sigma
        solution, iterations = conjugate_gradients(
            lambda v: v + self._transposed @ (sigma * (z @ v)),
            self._roughly_solved if diagonal is None else lambda v: v / diagonal,
            right,
            accuracy,
            budget,
        )
        self._is_worn = iterations > budget / 3
        return solution if iterations < budget else None

    def _roughly_solved(self, right: Floats) -> Floats:
        """Solve in single precision. Nearly all the time goes to reading the factor from memory, and that halves it."""
        if len(self._rough_factor) == 0:
            self._rough_factor = self._factor.astype(np.float32)
        half = blas.strsv(self._rough_factor, right, lower=True)
        return blas.strsv(self._rough_factor, half, lower=True, trans=1).astype(float)
