"""Feature scores, from the 2 x 2 table of presence against class. A value is present when it is not 0."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Mask, column_counts

# Every score takes counts[presence, class, feature], with index 0 for present and for positive.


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


FEATURE_SCORES: dict[str, Callable[[Floats], Floats]] = {
    "docfreq": docfreq,
    "chi2": chi2,
    "mutinfo": mutinfo,
    "infgain": infgain,
}


def contingency(x: sparse.csr_matrix, positive: Mask) -> Floats:
    present = np.array([column_counts(x[positive]), column_counts(x[~positive])], float)
    return np.array([present, np.array([[positive.sum()], [(~positive).sum()]]) - present])


def highest(scores: Floats, count: int) -> Indices:
    """The positions of the `count` highest scores, in column order. Earlier columns win ties."""
    # Scores that are equal in theory can differ by round-off, which must not break their tie.
    mantissa, exponent = np.frexp(scores)
    return np.sort(np.argsort(-np.ldexp(np.round(mantissa, 11), exponent), kind="stable")[:count])
