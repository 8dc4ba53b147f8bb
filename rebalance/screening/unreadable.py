"""The records that the ranker cannot read, such as those in another language and those that are nearly empty.

A record is unreadable if under a quarter of its words, stop words included, occur in ten included records. Every
record counts as at least a tenth as long as the median one, so that two or three familiar words are not enough.
"""

import numpy as np

from rebalance.core.arrays import Indices, Mask, column_counts
from rebalance.screening.word_counts import WordCounts

EXAMPLES, LEAST_FAMILIAR_SHARE, LEAST_LENGTH_SHARE = 10, 0.25, 0.1


class Unreadable:
    def __init__(self, words: WordCounts | None) -> None:
        self._counts = counts = words.merged if words else None
        self._last: tuple[bytes, Mask] | None = None
        if counts is not None:
            lengths = np.ravel(counts.sum(axis=1))
            self._needed = LEAST_FAMILIAR_SHARE * np.maximum(lengths, LEAST_LENGTH_SHARE * np.median(lengths))
            self._most_typical_first = np.argsort(-(counts.sign() @ column_counts(counts)), kind="stable")

    def given(self, is_included: Mask) -> Mask:
        """For each row of the pool's matrix. Until a record is included, all records stand in for the included."""
        if self._counts is None:
            return np.zeros(len(is_included), bool)
        if self._last is None or self._last[0] != is_included.tobytes():
            rows = self._most_typical_first
            is_familiar = self._familiar_stems(rows[is_included[rows]] if is_included.any() else rows)
            self._last = is_included.tobytes(), self._counts @ is_familiar.astype(float) < self._needed
        return self._last[1]

    def _familiar_stems(self, rows: Indices) -> Mask:
        """Those of the first ten rows that are readable from the ones before them.

        Otherwise one included record in another language would make that whole language pass for readable. A row
        with no new stem is passed over, so that a duplicate changes nothing.
        """
        assert self._counts is not None
        counts, examples = self._counts, 0
        is_familiar = np.zeros(counts.shape[1], bool)
        for row in rows:
            span = slice(counts.indptr[row], counts.indptr[row + 1])
            is_shared = is_familiar[counts.indices[span]]
            if not is_shared.all() and (not examples or counts.data[span] @ is_shared >= self._needed[row]):
                is_familiar[counts.indices[span]] = True
                examples += 1
                if examples == EXAMPLES:
                    break
        return is_familiar
