"""When to stop reading: the test of Callaghan and Müller-Hansen (2020), and the bound on recall that it gives.

Suppose that K positives are among the U unread records, and that k of the last n records read were positive. Had those
n been drawn at random, at most k would be positive with the probability

    p = sum_j C(n, k - j) C(U, K + j) / C(U + n, K + k),  for j = 0, 1, ...

K or more unread positives are ruled out if the least p over all n is below 1 - confidence.

That looks at every n after every record, and only an order that is better than a random one makes up for so many looks.
So until the records read show such an order, the least p must be below (1 - confidence) / (3 sqrt(K)). This divisor
comes from simulated random orders, which scripts/benchmarks/screen.py repeats.
"""

import math
from bisect import bisect_left

import numpy as np

from rebalance.core.arrays import Mask

ASSUMPTION = (
    "The stopping test assumes that even the last records to include come sooner than by chance, "
    "and that every label is right."
)
REFERENCE = (
    "Callaghan MW, Müller-Hansen F (2020). Statistical stopping criteria for automated screening in systematic "
    "reviews. Systematic Reviews 9, 273. doi:10.1186/s13643-020-01521-4"
)
LEAST_LEAD = 3.09  # in standard errors, which a random order reaches once in 1,000
MANY_LOOKS = 3
TERMS_AT_ONCE = 12
ROUND_OFF = 1e-9  # a p that equals 1 - confidence is not below it


def recall_at_least(hits: Mask, found: int, unread: int, confidence: float) -> float:
    """A lower bound on found / (found + the positives among the unread records).

    `hits` says, for each record that the loop offered and in that order, whether it is or may be a positive. `found`
    counts the sure positives among them.
    """
    test = _Test(hits, unread, confidence)
    most_missed = bisect_left(range(1, unread + 1), True, key=test.rules_out)
    return found / (found + most_missed) if most_missed else 1.0


def with_further_misses(bound: float, found: int, misses: int) -> float:
    """From found / (found + M) to found / (found + M + misses), for unread records of which the test says nothing."""
    if not misses:
        return bound
    return bound * found / (found + misses * bound) if found else 0.0


def has_reached(recall: float, hits: Mask, found: int, unread: int, confidence: float) -> bool:
    """Whether `recall_at_least` is at least `recall`. This takes one test, where the bound takes a search."""
    too_many = math.floor(found / recall - found + ROUND_OFF) + 1
    return too_many > unread or _Test(hits, unread, confidence).rules_out(too_many)


def _beats_chance(hits: Mask) -> bool:
    """Whether the positives came early among the records read, by Wilcoxon's rank-sum test."""
    places, read = np.flatnonzero(hits), len(hits)
    lead = len(places) * (read - 1) / 2 - places.sum()
    return bool(lead > LEAST_LEAD * math.sqrt(len(places) * (read - len(places)) * (read + 1) / 12))


class _Test:
    def __init__(self, hits: Mask, unread: int, confidence: float) -> None:
        # For each k, the longest run of last records with k positives has the least p.
        self._n = np.append(np.flatnonzero(np.asarray(hits, bool)[::-1]), len(hits))
        self._unread, self._level = unread, (1 - confidence) * (1 - ROUND_OFF)
        self._beats_chance = _beats_chance(hits)
        self._log_factorials = np.append(0, np.cumsum(np.log(np.arange(1, len(hits) + unread + 1))))

    def _log_choose(self, n: np.ndarray | int, k: np.ndarray) -> np.ndarray:
        table = self._log_factorials
        inside = np.clip(k, 0, n)
        return np.where(k == inside, table[n] - table[inside] - table[n - inside], -np.inf)

    def rules_out(self, missed: int) -> bool:
        """Each p is summed only until it is known to lie on one side of the level."""
        unread, n, k = self._unread, self._n, np.arange(len(self._n))
        level = self._level if self._beats_chance else self._level / (MANY_LOOKS * math.sqrt(missed))
        if level <= 0.5:
            # A count that is a whole record above its mean is above its median, so its p is over a half.
            is_low = k < n * (missed + k) / (unread + n) + 1
            n, k = n[is_low], k[is_low]
        p, log_total, j = np.zeros(len(n)), self._log_choose(unread + n, missed + k), np.arange(TERMS_AT_ONCE)[:, None]
        while len(n):
            terms = np.exp(self._log_choose(n, k - j) + self._log_choose(unread, missed + j) - log_total)
            p, last = p + terms.sum(axis=0), j[-1]
            # The ratio of one term to the one before only falls, so a geometric series bounds the rest.
            ratio = (k - last).clip(0) * (unread - missed - last).clip(0) / ((n - k + last + 1) * (missed + last + 1))
            if ((ratio < 1) & (terms[-1] * ratio < (level - p) * (1 - ratio))).any():
                return True
            is_open = p < level
            n, k, p, log_total, j = n[is_open], k[is_open], p[is_open], log_total[is_open], j + TERMS_AT_ONCE
        return False
