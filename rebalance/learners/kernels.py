"""Kernels: linear x.x', poly (x.x')^d, rbf exp(-gamma |x - x'|^2) and laplacian exp(-gamma |x - x'|_1)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Matrix, dense, inner_products, squared_norms

KERNELS = ("linear", "poly", "rbf", "laplacian")
OF_DISTANCE = ("rbf", "laplacian")
# Smaller kernel values change no sum, and as denormal numbers they would slow libsvm severalfold.
LEAST_EXPONENT = -80.0
DENSE_IS_FASTER = 0.07  # for Manhattan distances, from this share of non-zero cells
CELLS_KEPT_DENSE = 2_000_000
DENSE_ROWS = 1000  # made dense at one time


@dataclass(frozen=True)
class Kernel:
    name: str = "linear"
    degree: int | None = None
    gamma: float | None = None


class Anchors:
    """The rows that others are compared with under a kernel, with all that depends on them alone."""

    def __init__(self, name: str, rows: Matrix) -> None:
        self._name, self._rows, self._centre = name, rows, None
        if name == "rbf" and not sparse.issparse(rows) and len(rows):
            # Far from the origin, |a|^2 + |b|^2 - 2 a.b would cancel all its digits.
            self._centre = rows.mean(axis=0)
            self._rows = rows - self._centre
        self._norms = squared_norms(self._rows) if name == "rbf" else None

    def pairwise(self, a: Matrix) -> Floats:
        """The part of a kernel that no parameter changes: a distance, or else inner products."""
        if self._name == "laplacian":
            return _manhattan(a, self._rows if sparse.issparse(a) else self._beside_dense_rows)
        if self._norms is None:
            return inner_products(a, self._rows)
        a = a if self._centre is None else dense(a) - self._centre
        distances = inner_products(a, self._rows)
        distances *= -2
        distances += squared_norms(a)[:, None]
        distances += self._norms
        return np.maximum(distances, 0, out=distances)

    @cached_property
    def _beside_dense_rows(self) -> Matrix:
        is_large = self._rows.shape[0] * self._rows.shape[1] > CELLS_KEPT_DENSE
        return self._rows if is_large else dense(self._rows)


def pairwise(name: str, a: Matrix, b: Matrix) -> Floats:
    return Anchors(name, b).pairwise(a)


def _manhattan(a: Matrix, b: Matrix) -> Floats:
    """Both routines add the same terms in the same order, so the choice between them changes only the time."""
    if _is_better_sparse(a) or _is_better_sparse(b):
        from sklearn.metrics.pairwise import manhattan_distances

        return manhattan_distances(a, b)
    from scipy.spatial.distance import cdist

    b, distances = dense(b), np.empty((a.shape[0], b.shape[0]))
    for start in range(0, a.shape[0], DENSE_ROWS):
        distances[start : start + DENSE_ROWS] = cdist(dense(a[start : start + DENSE_ROWS]), b, "cityblock")
    return distances


def _is_better_sparse(x: Matrix) -> bool:
    return sparse.issparse(x) and x.nnz < DENSE_IS_FASTER * x.shape[0] * x.shape[1]


def from_pairwise(kernel: Kernel, values: Floats) -> Floats:
    if kernel.name in OF_DISTANCE:
        exponents = values * -float(kernel.gamma or 0)
        return np.exp(np.maximum(exponents, LEAST_EXPONENT, out=exponents), out=exponents)
    return values ** (kernel.degree or 1)


def gram(kernel: Kernel, a: Matrix, b: Matrix) -> Floats:
    return from_pairwise(kernel, pairwise(kernel.name, a, b))


def natural_gamma(name: str, x: Matrix) -> float:
    """1 / (the rows' mean distance from their centre): squared for rbf, and in absolute values for laplacian."""
    if name == "laplacian":
        centre = np.asarray(x.mean(axis=0)).ravel()
        if sparse.issparse(x):  # a zero lies |centre| away, and each stored value replaces one
            at_entries = centre[x.indices]
            distance = np.abs(centre).sum() + (np.abs(x.data - at_entries) - np.abs(at_entries)).sum() / x.shape[0]
        else:
            distance = np.abs(x - centre).sum() / len(x)
        return float(1 / distance) if distance > 0 else 1.0
    if sparse.issparse(x):
        variance = squared_norms(x).mean() - np.square(np.asarray(x.mean(axis=0))).sum()
    else:
        variance = x.var(axis=0).sum()
    return float(1 / variance) if variance > 0 else 1.0
