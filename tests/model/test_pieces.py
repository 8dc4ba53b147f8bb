import numpy as np
import pytest
from scipy import sparse

from rebalance.model.pieces import Piece, RowSample


@pytest.mark.parametrize("piece_rows", [7, 100, 1000])
def test_a_sample_is_the_rows_with_the_lowest_keys_whatever_the_size_of_the_pieces(piece_rows):
    numbers, sample = np.arange(1000.0), RowSample(50, 1)
    for part in np.split(numbers, range(piece_rows, 1000, piece_rows)):
        sample.see(Piece(None, None, sparse.csr_matrix(part[:, None]), part, part, None))
    expected = np.argsort(np.random.default_rng(0).random(1000))[:50].tolist()
    assert sample.x.toarray().ravel().tolist() == sample.scores.tolist() == expected
