"""Putting columns, or rows, on one scale."""

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Mask, column_counts, dense, squared_norms

# For each `scale`, the rule that shifts and divides the columns. `quantile` and `tfidf` first reshape the values.
SCALINGS = {
    "none": "none",
    "standard": "standard",
    "maxabs": "maxabs",
    "minmax": "minmax",
    "quantile": "standard",
    "tfidf": "standard",
    "unit": "none",
}


def is_binary(x: sparse.csr_matrix) -> Mask:
    """For each column, whether it holds only 0 and 1."""
    return np.bincount(x.indices[x.data != 1], minlength=x.shape[1]) == 0


def shift_and_spread(x: sparse.csr_matrix, scale: str, scaled: Mask, centred: Mask) -> tuple[Floats, Floats]:
    """What to subtract from each column, and what to divide it by.

    Only the columns in `scaled` are changed at all, and only those also in `centred` are shifted.
    """
    (rows, width), rule = x.shape, SCALINGS[scale]
    shift, spread = np.zeros(width), np.zeros(width)
    if rule == "maxabs":
        np.maximum.at(spread, x.indices, np.abs(x.data))
    elif rule == "minmax":
        shift = dense(x.min(axis=0)).ravel()
        spread = dense(x.max(axis=0)).ravel() - shift
    elif rule == "standard":
        shift = np.bincount(x.indices, x.data, width) / rows
        squares = np.bincount(x.indices, (x.data - shift[x.indices]) ** 2, width)
        spread = np.sqrt((squares + (rows - column_counts(x)) * shift**2) / rows)
        spread[spread <= 1e-12 * np.abs(shift)] = 0  # such a column is constant apart from round-off
    return np.where(scaled & centred, shift, 0), np.where(scaled & (spread > 0), spread, 1)


def unit_rows(x: sparse.csr_matrix) -> sparse.csr_matrix:
    """An empty row has no entry to divide, and stays empty."""
    lengths = np.repeat(np.sqrt(squared_norms(x)), np.diff(x.indptr))
    return sparse.csr_matrix((x.data / np.where(lengths > 0, lengths, 1), x.indices, x.indptr), x.shape)
