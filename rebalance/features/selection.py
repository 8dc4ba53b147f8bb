"""Feature scores, by which the best columns are kept. A value is present when it is not 0."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Mask, column_counts

FeatureScore = Callable[[sparse.csr_matrix, Mask], Floats]  # of the training rows, and which of them are positive

# The first four scores take counts[presence, class, feature], with index 0 for present and for positive.


def docfreq(counts: Floats) -> Floats:
    """The number of rows in which the feature is present."""
    return counts[0].sum(axis=0)


def chi2(counts: Floats) -> Floats:
    """m (ad - bc)^2 / ((a + b)(c + d)(a + c)(b + d)), which is the same for both classes."""
    (a, b), (c, d) = counts
    margins = (a + b) * (c + d) * (a + c) * (b + d)
    return (a + b + c + d) * (a * d - b * c) ** 2 / np.where(margins > 0, margins, 1)


def mutinfo(counts: Floats) -> Floats:
    """max_y log(P(present, y) / (P(present) P(y))); minus infinity for a feature that is never present."""
    with np.errstate(divide="ignore"):
        return np.log(_lift(counts)[0].max(axis=0))


def infgain(counts: Floats) -> Floats:
    """sum_{x, y} P(x, y) log2(P(x, y) / (P(x) P(y))), in bits."""
    terms = counts * np.log2(np.where(counts > 0, _lift(counts), 1))
    return terms.sum(axis=(0, 1)) / counts.sum(axis=(0, 1))


def _lift(counts: Floats) -> Floats:
    expected = counts.sum(axis=0, keepdims=True) * counts.sum(axis=1, keepdims=True)
    return counts * counts.sum(axis=(0, 1)) / np.where(expected > 0, expected, 1)


def idf_tf(x: sparse.csr_matrix) -> Floats:
    """tf log(m / df), where df of the m rows have the feature and tf = sum_i |x_ij|; 0 if none has it.

    On a 0/1 column that is df log(m / df), and on counts tf is the total count. On other numbers the score grows with
    the column's unit. A column that no row lacks scores 0, whatever its values.
    """
    return np.bincount(x.indices, np.abs(x.data), x.shape[1]) * np.log(x.shape[0] / np.maximum(column_counts(x), 1))


def discrimination(x: sparse.csr_matrix) -> Floats:
    """Salton's discrimination value Q(x without column j) - Q(x), where Q = mean_i cos(x_i, c) and c = sum_i x_i.

    A cosine with a zero vector is 0, so a row that is empty, or that the removal empties, adds 0 and still counts.
    Values count as they are: a column in large units makes all rows point one way, and scores low.

    The removal changes only |c| and the rows that have the feature, so the time is linear in the non-zeros:
    m Q(x without j) = sum_i (x_i . c - x_ij c_j) / sqrt(|x_i|^2 - x_ij^2) / sqrt(|c|^2 - c_j^2).
    """
    (height, width), columns = x.shape, x.indices
    rows: Indices = np.repeat(np.arange(height), np.diff(x.indptr))
    centroid = _sums(columns, x.data, width)
    products, squares = x.data * centroid[columns], x.data**2
    projections = _over_root(_sums(rows, products, height), _sums(rows, squares, height))
    reduced = _over_root(_sums_of_others(products, rows), _sums_of_others(squares, rows))
    of_rows_without = projections.sum() - _sums(columns, projections[rows], width)
    # Only the centroid's largest column can shorten it so much that the round-off of that difference would show.
    largest = np.abs(centroid).argmax()
    of_rows_without[largest] = np.delete(projections, rows[columns == largest]).sum()
    after = _over_root(
        of_rows_without + _sums(columns, reduced, width), _sums_of_others(centroid**2, np.zeros(width, int))
    )
    before = _over_root(projections.sum(), np.square(centroid).sum())
    return np.where(column_counts(x) > 0, (after - before) / height, 0)


def _sums(groups: Indices, terms: Floats, count: int) -> Floats:
    return np.bincount(groups, terms, count).astype(float)


def _over_root(numerators: Floats, squares: Floats) -> Floats:
    return numerators / np.sqrt(np.where(squares > 0, squares, np.inf))


def _sums_of_others(terms: Floats, groups: Indices) -> Floats:
    """For each term, the sum of the others in its group."""
    # Subtracting a term that outweighs all the others would leave round-off, so those are added up without it.
    outweighs = 2 * np.abs(terms) > np.bincount(groups, np.abs(terms))[groups]
    rest = np.bincount(groups, np.where(outweighs, 0, terms))[groups]
    return np.where(outweighs, rest, np.bincount(groups, terms)[groups] - terms)


def _of_presence(score: Callable[[Floats], Floats]) -> FeatureScore:
    return lambda x, positive: score(contingency(x, positive))


FEATURE_SCORES: dict[str, FeatureScore] = {
    "docfreq": _of_presence(docfreq),
    "chi2": _of_presence(chi2),
    "mutinfo": _of_presence(mutinfo),
    "infgain": _of_presence(infgain),
    "idf-tf": lambda x, _: idf_tf(x),
    "discrimination": lambda x, _: discrimination(x),
}


def contingency(x: sparse.csr_matrix, positive: Mask) -> Floats:
    present = np.array([column_counts(x[positive]), column_counts(x[~positive])], float)
    return np.array([present, np.array([[positive.sum()], [(~positive).sum()]]) - present])


def highest(scores: Floats, count: int) -> Indices:
    """The positions of the `count` highest scores, in column order. Earlier columns win ties."""
    # Scores that are equal in theory can differ by round-off, which must not break their tie.
    mantissa, exponent = np.frexp(scores)
    return np.sort(np.argsort(-np.ldexp(np.round(mantissa, 11), exponent), kind="stable")[:count])
