import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from rebalance.core.arrays import distinct_rows, inner_products, share_of


def test_halves_round_up_even_where_floats_fall_short():
    assert [share_of(90, 0.35), share_of(5, 0.5), share_of(25, 0.1), share_of(4, 0.1)] == [32, 3, 3, 0]


@given(st.integers(0, 1000))
def test_sparse_products_and_row_merging_match_dense(seed):
    random = np.random.default_rng(seed)
    x = (random.random((90, 12)) < np.geomspace(0.5, 0.01, 12)) * random.integers(1, 3, (90, 12)).astype(float)
    rows, positive = sparse.csr_matrix(x), random.random(90) < 0.3
    assert np.array_equal(inner_products(rows, rows), x @ x.T)
    assert np.array_equal(inner_products(rows[:50], rows), x[:50] @ x.T)
    first, position = distinct_rows(rows, positive)
    labelled = np.column_stack([x, positive])
    assert np.array_equal(labelled[first][position], labelled)
    assert len(first) == len(np.unique(labelled, axis=0))
