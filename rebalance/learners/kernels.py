"""Kernels: linear x.x', poly (x.x')^d, rbf exp(-gamma |x - x'|^2) and laplacian exp(-gamma |x - x'|_1)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Matrix, dense, inner_products, squared_norms

KERNELS = ("linear", "poly", "rbf", "laplacian")
OF_DISTANCE = ("rbf", "laplacian")
DENSE_IS_FASTER = 0.07  # for Manhattan distances, from this share of non-zero cells
DENSE_ROWS = 1000  # made dense at one time


@dataclass(frozen=True)
class Kernel:
    name: str = "linear"
    degree: int | None = None
    gamma: float | None = None


def pairwise(name: str, a: Matrix, b: Matrix) -> Floats:
    """The part of a kernel that no parameter changes: a distance, or else inner products."""
    if name == "laplacian":
        return _manhattan(a, b)
    if name != "rbf":
        return inner_products(a, b)
    if not sparse.issparse(a) and not sparse.issparse(b) and len(b):
        # Far from the origin, |a|^2 + |b|^2 - 2 a.b would cancel all its digits.
        centre = b.mean(axis=0)
        a, b = a - centre, b - centre
    distances = inner_products(a, b)
    distances *= -2
    distances += squared_norms(a)[:, None]
    distances += squared_norms(b)
    return np.maximum(distances, 0, out=distances)


def _manhattan(a: Matrix, b: Matrix) -> Floats:
    """Both routines add the same terms in the same order, so the choice between them changes only the time."""
    if any(sparse.issparse(x) and x.nnz < DENSE_IS_FASTER * x.shape[0] * x.shape[1] for x in (a, b)):
        from sklearn.metrics.pairwise import manhattan_distances

        return manhattan_distances(a, b)
    from scipy.spatial.distance import cdist

    b, distances = dense(b), np.empty((a.shape[0], b.shape[0]))
    for start in range(0, a.shape[0], DENSE_ROWS):
        distances[start : start + DENSE_ROWS] = cdist(dense(a[start : start + DENSE_ROWS]), b, "cityblock")
    return distances


def from_pairwise(kernel: Kernel, values: Floats) -> Floats:
    if kernel.name in OF_DISTANCE:
        exponents = values * -float(kernel.gamma or 0)
        # Smaller values change no sum, and as denormal numbers they would slow libsvm severalfold.
        return np.exp(np.maximum(exponents, -80, out=exponents), out=exponents)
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
