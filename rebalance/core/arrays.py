"""Array types, and the few operations that must treat dense and sparse rows alike."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]
Matrix: TypeAlias = Any  # a 2-d float array or a scipy CSR matrix

# From this share of non-zeros on, a dense array takes at most twice the memory of CSR and is far faster.
DENSE_ENOUGH = 1 / 3
FEW_ROWS = 150
MEDIAN_CELLS = 1_000_000  # the most cells that are sorted at once to find medians
CELLS_IN_CACHE = 50_000  # blocks of this size are several times faster than one pass over a large array


@lru_cache(maxsize=4096)
def share_of(count: int, share: float) -> int:
    """count * share, rounded half up. Decimal arithmetic, since in floats 0.35 * 90 falls short of 31.5."""
    return math.floor(Fraction(repr(float(share))) * int(count) + Fraction(1, 2))


def is_dense_enough(x: Matrix) -> bool:
    return not sparse.issparse(x) or x.nnz >= DENSE_ENOUGH * x.shape[0] * x.shape[1]


def dense(x: Matrix) -> Floats:
    return x.toarray() if sparse.issparse(x) else x


def canonical_csr(x: Matrix) -> sparse.csr_matrix:
    """Float CSR with sorted indices and no stored zeros: equal content then has equal bytes."""
    matrix = sparse.csr_matrix(x, dtype=np.float64)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def csr_of_columns(columns: Sequence[Floats]) -> sparse.csr_matrix:
    """A sparse matrix with those columns. It is filled in blocks of rows, to avoid a dense copy of the whole."""
    rows, width, total = len(columns[0]), len(columns), sum(map(np.count_nonzero, columns))
    index_type = np.int32 if total < 2**31 else np.int64
    data, indices, indptr = np.empty(total), np.empty(total, index_type), np.zeros(rows + 1, index_type)
    step = max(64, CELLS_IN_CACHE // width)
    positions = np.tile(np.arange(width, dtype=index_type), step)
    for start in range(0, rows, step):
        block = np.array([column[start : start + step] for column in columns]).T.copy()
        is_stored, end = block != 0, start + len(block)
        indptr[start + 1 : end + 1] = indptr[start] + np.cumsum(np.count_nonzero(is_stored, axis=1))
        stored = slice(block.size) if is_stored.all() else np.flatnonzero(is_stored)
        data[indptr[start] : indptr[end]], indices[indptr[start] : indptr[end]] = (
            block.ravel()[stored],
            positions[stored],
        )
    return sparse.csr_matrix((data, indices, indptr), (rows, width))


def from_arrow(array: Any) -> NDArray[Any]:
    """A pyarrow array of numbers, with NaN for null. Its own `to_numpy` imports pandas, which most runs never need."""
    if array.null_count or len(array) == 0:
        return array.to_numpy(zero_copy_only=False)
    return np.concatenate([np.from_dlpack(chunk) for chunk in getattr(array, "chunks", [array]) if len(chunk)])


def less_row(x: Matrix, row: Floats) -> Matrix:
    """Each row minus that one. A sparse matrix stays sparse where the row is 0."""
    if not sparse.issparse(x):
        return x - row
    return canonical_csr(x - sparse.csr_matrix(row)[np.zeros(x.shape[0], int)])


def has_no_entry(row: Floats, spans: Indices) -> Mask:
    """For each pair of a start and an end, whether the dense row is all 0 between them."""
    entries_before = row.nonzero()[0].searchsorted(spans)
    return entries_before[:, 0] == entries_before[:, 1]


def stack_rows(blocks: Sequence[Matrix]) -> Matrix:
    return sparse.vstack(blocks, format="csr") if sparse.issparse(blocks[0]) else np.vstack(blocks)


def squared_norms(x: Matrix) -> Floats:
    if sparse.issparse(x):
        return np.asarray(x.power(2).sum(axis=1)).ravel()
    return np.einsum("ij,ij->i", x, x)


def column_counts(x: sparse.csr_matrix) -> Indices:
    """The number of stored entries in each column."""
    return np.bincount(x.indices, minlength=x.shape[1])


def column_medians(x: sparse.csr_matrix, columns: Indices) -> Floats:
    """The median of the known values in each of those columns, and 0 for every other column."""
    medians, by_column, step = np.zeros(x.shape[1]), x.tocsc(), max(1, MEDIAN_CELLS // max(x.shape[0], 1))
    for start in range(0, len(columns) if x.shape[0] else 0, step):
        block = columns[start : start + step]
        ordered = np.sort(by_column[:, block].toarray().T, axis=1)  # which puts the gaps last
        known = np.count_nonzero(~np.isnan(ordered), axis=1)
        low, high = (ordered[np.arange(len(block)), middle] for middle in ((known - 1) // 2, known // 2))
        medians[block] = np.where(known > 0, (low + high) / 2, 0)
    return medians


def drop_unused_columns(x: Matrix) -> tuple[Matrix, Indices]:
    """The matrix without its empty columns, and the positions of those that remain."""
    if not sparse.issparse(x):
        return x, np.arange(x.shape[1])
    in_use = column_counts(x) > 0
    renumbered = (np.cumsum(in_use) - 1).astype(x.indices.dtype)
    shape = (x.shape[0], int(in_use.sum()))
    return sparse.csr_matrix((x.data, renumbered[x.indices], x.indptr), shape), np.flatnonzero(in_use)


def inner_products(a: Matrix, b: Matrix) -> Floats:
    """a b^T as a dense array."""
    if not sparse.issparse(b):
        return np.asarray(a @ b.T)
    if not sparse.issparse(a):
        return np.asarray(b @ a.T).T
    if a.shape[0] < FEW_ROWS:
        return (b @ a.T).toarray().T
    # A few common columns cause most of a sparse product's work, and BLAS does those faster.
    pairs = column_counts(a) * column_counts(b)
    common = pairs > a.shape[0] * b.shape[0] / 400
    a_common = a[:, common].toarray()
    products = np.ascontiguousarray(a_common @ (a_common if b is a else b[:, common].toarray()).T)
    rare = (pairs > 0) & ~common
    a_rare = a[:, rare]
    rest = (a_rare @ (a_rare if b is a else b[:, rare]).T).tocoo()
    np.add.at(products.ravel(), rest.row.astype(np.intp) * b.shape[0] + rest.col, rest.data)
    return products


def row_hashes(x: Matrix) -> NDArray[np.uint64]:
    """A 64-bit hash of each row's content."""
    rows = sparse.csr_matrix(x)
    hashes, of_column = np.empty(rows.shape[0], np.uint64), _scramble(np.arange(1, rows.shape[1] + 1, dtype=np.uint64))
    step = max(1, CELLS_IN_CACHE * rows.shape[0] // max(1, rows.nnz))
    for start in range(0, rows.shape[0], step):
        ends = rows.indptr[start : start + step + 1]
        stored = slice(ends[0], ends[-1])
        entries = _scramble(of_column[rows.indices[stored]] ^ rows.data[stored].view(np.uint64))
        hashes[start : start + step] = np.diff(np.append(np.uint64(0), np.cumsum(entries))[ends - ends[0]])
    return hashes


def _scramble(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The SplitMix64 finaliser, in place."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values ^= values >> np.uint64(shift)
        values *= np.uint64(factor)
    values ^= values >> np.uint64(31)
    return values


def distinct_rows(x: Matrix, positive: Mask) -> tuple[Indices, Indices]:
    """One representative of each distinct (row, label), and for every row its representative's position."""
    _, first, inverse = np.unique(row_hashes(x) + positive, return_index=True, return_inverse=True)
    return first, inverse
