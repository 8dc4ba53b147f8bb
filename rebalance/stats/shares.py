"""Bounds for a share, such as a recall, from rows that may come in groups.

They are Clopper and Pearson's, at the number of independent rows that would be as informative (Korn and Graubard).
"""

import numpy as np
from scipy import special

from rebalance.core.arrays import Indices, Mask
from rebalance.stats.paired import ALPHA


def independent_rows(hits: Mask, groups: Indices | None) -> float:
    """n / d, for the design effect d = (sum_g (sum_{i in g} e_i)^2 + m) / (sum_i e_i^2 + 1), which is at least 1.

    Here e_i is row i's hit less the share of hits, and m the mean size of a row's group. The terms m and 1 make
    each group count as one row where all rows agree, since nothing then shows that they are independent.
    """
    if groups is None or len(hits) == 0:
        return len(hits)
    errors, sizes = hits - hits.mean(), np.bincount(groups)
    effect = (np.sum(np.bincount(groups, errors) ** 2) + sizes @ sizes / len(hits)) / (errors @ errors + 1)
    return len(hits) / max(1.0, float(effect))


def lower_bound(share: float, rows: float, risk: float) -> float:
    """The true share lies below this with a chance of at most `risk`."""
    return float(special.betaincinv(share * rows, (1 - share) * rows + 1, risk)) if share * rows > 0 else 0.0


def share_interval(hits: Mask, groups: Indices | None) -> tuple[float, float]:
    """The 95% interval of the share of rows that are hits. Without any row, it runs from 0 to 1."""
    share, rows = float(hits.mean()) if len(hits) else 0.0, independent_rows(hits, groups)
    return lower_bound(share, rows, ALPHA / 2), 1 - lower_bound(1 - share, rows, ALPHA / 2)
