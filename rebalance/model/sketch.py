"""Recognising a model's training rows in a later file, from a sample of their hashes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rebalance.core.arrays import row_hashes
from rebalance.stats.chance import g_statistic, is_beyond_chance

Hashes = NDArray[np.uint64]
MOST_KEPT = 16_384  # hashes, of four bytes each
SIGNIFICANCE_LEVEL = 0.001
MATERIAL_SHARE = 0.05  # of training rows in a file, where no row repeats by nature


def content_hashes(x: sparse.csr_matrix) -> Hashes:
    """Each row's hash. Values are rounded to single precision, since a file that is saved again may lose digits.

    Model files hold these hashes, so they must never change.
    """
    with np.errstate(over="ignore"):
        values = np.where(np.isnan(x.data), np.nan, x.data.astype(np.float32).astype(float))
    return row_hashes(sparse.csr_matrix((values, x.indices, x.indptr), x.shape))


@dataclass(frozen=True)
class RowSketch:
    """All training rows whose hash is at most `limit`. Any later row below that limit can be looked up."""

    limit: int
    kept: NDArray[np.uint32]  # the last 32 bits of those hashes
    rows: int
    repeated: int  # the training rows that equal another training row
    total: int  # the sum of all hashes, which does not depend on the rows' order

    @classmethod
    def of(cls, x: sparse.csr_matrix) -> "RowSketch":
        hashes = content_hashes(x)
        distinct, counts = np.unique(hashes, return_counts=True)
        limit = int(distinct[MOST_KEPT - 1]) if len(distinct) > MOST_KEPT else 2**64 - 1
        kept = distinct[:MOST_KEPT].astype(np.uint32)
        return cls(limit, kept, len(hashes), int(counts[counts > 1].sum()), int(hashes.sum()))

    def seen(self, hashes: Hashes) -> float | None:
        """(m - r) / (1 - r): the share of these rows that are training rows, or 0 if chance explains it.

        A share m of them equal a training row. A fresh row does so with the chance r, which is the share of
        training rows that equal another one. In a table of a few yes/no columns, r is near 1.
        A sketch of no rows cannot tell, and gives None.
        """
        if not self.rows:
            return None
        if len(hashes) == self.rows and int(hashes.sum()) == self.total:
            return 1.0
        distinct, counts = np.unique(hashes, return_counts=True)
        is_checked = distinct <= np.uint64(self.limit)
        is_known = np.isin(distinct.astype(np.uint32), self.kept)
        if self.limit < 2**64 - 1:
            # Whether one very common row falls below the limit is luck, so here each distinct row counts once.
            counts = np.minimum(counts, 1)
        checked, matches = counts[is_checked].sum(), counts[is_checked & is_known].sum()
        by_nature = self.repeated / self.rows
        if matches <= by_nature * checked:
            return 0.0
        is_real = is_beyond_chance(g_statistic(matches, checked, self.repeated, self.rows), SIGNIFICANCE_LEVEL)
        return float((matches / checked - by_nature) / (1 - by_nature)) if is_real else 0.0

    def is_material(self, seen: float | None) -> bool:
        """Whether seen >= s + (1 - s) r, for s = MATERIAL_SHARE and r as in `seen`.

        The more often rows repeat by nature, the more a mere change of population can raise the share that match.
        """
        return bool(seen and seen >= MATERIAL_SHARE + (1 - MATERIAL_SHARE) * self.repeated / self.rows)
