"""Turning what character n-grams contribute into what whole words do, since nobody reads by n-grams."""

from collections.abc import Sequence

from scipy import sparse

from rebalance.core.arrays import canonical_csr
from rebalance.data.cells.text import (
    in_vocabulary,
    presence_matrix,
    tokens,
    without_punctuation,
)
from rebalance.data.columns.kinds import Text

ROWS_AT_ONCE = 500


def moved_to_words(
    parts: sparse.csr_matrix, start: int, field: Text, texts: Sequence[str]
) -> tuple[sparse.csr_matrix, list[str]]:
    """The contributions with a further column for each word of the texts, and those words.

    `start` is the field's first column. A term's contribution is shared equally among the row's words that hold
    it, so each row keeps its sum. What a row gets from lacking a term stays in that term's column.
    """
    has_token, distinct = presence_matrix(tokens(text, keeps_marks=field.keeps_marks) for text in texts)
    of_field = in_vocabulary(*field.term_matrix(distinct), field.levels)
    has_term = sparse.csr_matrix(
        (of_field.data, of_field.indices + start, of_field.indptr), (len(distinct), parts.shape[1])
    )
    word_of_token, words = presence_matrix([without_punctuation(token)] for token in distinct)
    blocks = []
    for first in range(0, len(texts), ROWS_AT_ONCE):
        contributions, by_token = (matrix[first : first + ROWS_AT_ONCE] for matrix in (parts, has_token))
        holders = canonical_csr(by_token @ has_term)
        shares = canonical_csr(contributions.multiply(holders.power(-1)))
        for row in range(by_token.shape[0]):
            entries = slice(*by_token.indptr[row : row + 2])
            by_token.data[entries] = has_term[by_token.indices[entries]] @ shares[row].toarray().ravel()
        left = contributions - contributions.multiply(holders.sign())
        blocks.append(sparse.hstack([left, by_token @ word_of_token]))
    return canonical_csr(sparse.vstack(blocks, format="csr")), words
