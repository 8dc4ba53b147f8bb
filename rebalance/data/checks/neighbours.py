"""A table's different rows as points, and the nearest of them. Nothing here depends on the order of the file."""

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices
from rebalance.data.dataset import Dataset

MOST_DIMENSIONS = 32
MOST_DISTANCES_AT_ONCE, MOST_DISTANCES = 1_000_000, 10_000_000
FEWEST_ASKED = 50
LARGEST_NUMBER = 1e100  # its square is still finite


def standardised(x: sparse.csr_matrix) -> tuple[sparse.csr_matrix, Floats]:
    """The matrix with the mean in each gap, and each column divided by its deviation; and those divisors.

    A column of 0 and 1 stays as it is, or a rare level would outweigh all the measurements.
    """
    rows, width = x.shape

    def totals(values: np.ndarray) -> np.ndarray:
        return np.bincount(x.indices, values, width)

    is_gap, values = np.isnan(x.data), np.nan_to_num(x.data).clip(-LARGEST_NUMBER, LARGEST_NUMBER)
    means = totals(values) / np.maximum(rows - totals(is_gap), 1)
    values[is_gap] = means[x.indices[is_gap]]
    squares = totals((values - means[x.indices]) ** 2) + (rows - np.bincount(x.indices, minlength=width)) * means**2
    scales = np.where((totals(~is_gap & (values != 1)) > 0) & (squares > 0), np.sqrt(squares / rows), 1)
    return sparse.csr_matrix((values / scales[x.indices], x.indices, x.indptr), x.shape), scales


def as_points(x: sparse.csr_matrix) -> Floats:
    """The rows, centred. Those of a wide table are projected at random, which keeps their distances roughly."""
    is_wide = x.shape[1] > MOST_DIMENSIONS
    points = x @ np.random.default_rng(0).normal(size=(x.shape[1], MOST_DIMENSIONS)) if is_wide else x.toarray()
    return np.asarray(points - points.mean(axis=0))


def shuffled(x: sparse.csr_matrix, dataset: Dataset) -> sparse.csr_matrix:
    """Some rows of the data set, with each field and each word shuffled by itself. They show what chance gives."""
    widths = [field.width for field in dataset.fields] or [1] * x.shape[1]
    own = np.where(dataset.is_term, len(widths) + np.arange(x.shape[1]), np.repeat(np.arange(len(widths)), widths))
    random = np.random.default_rng(0)
    cells = x[random.permutation(x.shape[0])].tocoo()
    shifts = random.integers(x.shape[0], size=own.max() + 1)[own]
    return sparse.csr_matrix((cells.data, ((cells.row + shifts[cells.col]) % x.shape[0], cells.col)), x.shape)


def affordable(most: int, points: int) -> int:
    """The number of rows, up to `most`, whose neighbours can be looked for cheaply among so many points."""
    return min(most, max(FEWEST_ASKED, MOST_DISTANCES // points))


def nearest(points: Floats, asked: Indices, count: int) -> tuple[Indices, Floats]:
    """For each asked point, the `count` nearest others and their distances, the nearest first."""
    halves, step = np.einsum("ij,ij->i", points, points) / 2, max(1, MOST_DISTANCES_AT_ONCE // len(points))
    found = np.empty((len(asked), count), np.intp)
    for start in range(0, len(asked), step):
        some = asked[start : start + step]
        remoteness = halves - points[some] @ points.T
        remoteness[np.arange(len(some)), some] = np.inf
        found[start : start + step] = np.argpartition(remoteness, count - 1)[:, :count]
    distances = np.linalg.norm(points[found] - points[asked, None], axis=2)
    order = np.argsort(distances, kind="stable")
    return np.take_along_axis(found, order, 1), np.take_along_axis(distances, order, 1)
