"""A kernel as a feature map of low rank (Nystrom's method), so that the linear solver can train it.

With landmarks L and K(L, L) = R'R, the map is phi(x) = K(x, L) R^-1. Then phi(x).phi(x') equals k(x, x')
whenever x or x' is a landmark. So with every training row itself as a landmark, the fit is the exact one.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import lapack, solve_triangular

from rebalance.core.anonymity import People
from rebalance.core.arrays import Floats, Indices, Mask, Matrix, canonical_csr
from rebalance.core.training import shuffled_classes
from rebalance.learners.kernels import Kernel, gram, pairwise
from rebalance.learners.models import BLOCK_CELLS, KernelModel

POSITIVE_SHARE = 0.4  # of the landmarks, at least, while there are positives left: the boundary lies near them
LEAST_NEW_PART = 1e-11  # a landmark that the others explain up to this share of the largest k(x, x) is left out


def choose_landmarks(positive: Mask, count: int, random: np.random.Generator) -> Indices:
    positives, negatives = shuffled_classes(positive, random)
    n_pos = min(len(positives), max(round(POSITIVE_SHARE * count), count - len(negatives)))
    return np.concatenate([positives[:n_pos], negatives[: count - n_pos]])


def neighbourhood_means(centres: Matrix, rows: Matrix, people: People) -> Matrix:
    """For each centre, the mean of the nearest rows that belong to enough different people."""
    step, every_row = max(1, BLOCK_CELLS // rows.shape[0]), np.arange(rows.shape[0])
    blocks = (pairwise("rbf", centres[start : start + step], rows) for start in range(0, centres.shape[0], step))
    nearest = np.concatenate([people.nearest(distances, every_row) for distances in blocks])
    counts, found = np.count_nonzero(nearest >= 0, axis=1), nearest[nearest >= 0]
    starts = np.append(0, np.cumsum(counts))
    sums = sparse.csr_matrix((np.ones(len(found)), found, starts), (centres.shape[0], rows.shape[0])) @ rows
    return canonical_csr(sums.multiply(1 / counts[:, None])) if sparse.issparse(sums) else sums / counts[:, None]


@dataclass(frozen=True)
class LandmarkMap:
    kernel: Kernel
    landmarks: Matrix
    factor: Floats  # R

    @classmethod
    def over(cls, kernel: Kernel, rows: Matrix) -> "LandmarkMap":
        among = gram(kernel, rows, rows)
        if not np.isfinite(among).all():
            raise FloatingPointError("the kernel's values are not finite; scale the features")
        factor, pivots, rank, _ = lapack.dpstrf(among, tol=LEAST_NEW_PART * among.diagonal().max())
        if rank == 0:  # every landmark is 0 under this kernel, and so is any map of it
            return cls(kernel, rows[:1], np.ones((1, 1)))
        return cls(kernel, rows[pivots[:rank] - 1], np.triu(factor[:rank, :rank]))

    def features(self, x: Matrix) -> Floats:
        mapped, step = np.empty((x.shape[0], len(self.factor))), max(1, BLOCK_CELLS // len(self.factor))
        for start in range(0, len(mapped), step):
            values = gram(self.kernel, x[start : start + step], self.landmarks)
            mapped[start : start + step] = solve_triangular(self.factor, values.T, trans="T", check_finite=False).T
        return mapped

    def model(self, weights: Floats, bias: float) -> KernelModel:
        """w.phi(x) + b, written as a sum over the landmarks."""
        return KernelModel(self.kernel, self.landmarks, solve_triangular(self.factor, weights), bias)
