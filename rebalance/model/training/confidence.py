"""Thresholds at which a recall or a precision holds on new rows with a given confidence.

Thresholds are tested in a fixed order, from the safest on, until one fails. That needs no correction for the
number of tests: the target is missed only if the first threshold that truly misses it passes its test.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from rebalance.core.arrays import Indices
from rebalance.core.scored_labels import ScoredLabels
from rebalance.model.bounds import SLACK
from rebalance.stats.shares import Share, rate

MOST_TESTED = 2000  # thresholds
FIRST_FOUND = 5  # positives that the strictest test of a precision expects at the target
MOST_TIMES_AS_MANY = 1000


class TooFewPositivesError(Exception):
    """The rows cannot show that the target holds. `needed` is None if no number of such rows would."""

    def __init__(self, positives: int, needed: int | None) -> None:
        self.positives, self.needed = positives, needed


def positives_for_recall(target: float, confidence: float) -> int | None:
    """The least n at which finding all n positives is evidence enough: target^n <= 1 - confidence."""
    return math.ceil(math.log(1 - confidence) / math.log(target) - 1e-9) if target < 1 else None


def cut_for_recall(scored: ScoredLabels, target: float, confidence: float) -> int:
    """The entry of `scored.cuts` that flags the fewest rows while the recall's lower bound reaches the target."""
    positives, found = _by_falling_score(scored.subset(scored.positive)), scored.cuts.true
    n_pos, places = int(found[-1]), np.arange(found[-1])

    def recall(count: int) -> Share:
        return rate(
            "recall",
            ScoredLabels(
                positives.scores, positives.positive, places < count, groups=positives.groups, periods=positives.periods
            ),
        )

    def holds(cut: int) -> bool:
        return recall(found[cut]).lower_bound(1 - confidence) >= target - SLACK

    passed = list(takewhile(holds, _spaced(np.flatnonzero(np.diff(found)) + 1)[::-1]))
    if not passed:
        needed, per_independent = positives_for_recall(target, confidence), n_pos / recall(n_pos).worth(1 - confidence)
        raise TooFewPositivesError(n_pos, needed and math.ceil(needed * per_independent))
    return passed[-1]


def cut_for_precision(scored: ScoredLabels, target: float, confidence: float) -> int:
    """The entry of `scored.cuts` that finds the most positives while the precision's lower bound reaches the target.

    The strictest thresholds flag too few rows to pass any test, so the order starts further down. It may start
    where the target would find 5, 10, 20 or more positives, and these starts share the risk equally.
    """
    ordered, found = _by_falling_score(scored), scored.cuts.true
    flagged, n_pos = found + scored.cuts.false, int(found[-1])
    seen = np.rint(found + scored.cuts.false / scored.neg_weight).astype(int)  # the rows behind each count

    def bound(cut: int, risk: float, times_as_many: float = 1) -> float:
        precision = rate("precision", ordered.subset(slice(seen[cut])))
        return replace(precision, rows=precision.rows * times_as_many).lower_bound(risk)

    sizes = FIRST_FOUND * 2 ** np.arange(max(1, math.ceil(math.log2(n_pos / FIRST_FOUND)))) / target
    starts = np.unique(np.searchsorted(flagged, sizes).clip(1, len(flagged) - 1)).tolist()
    risk = 1 - confidence
    start = next((cut for cut in reversed(starts) if bound(cut, risk / len(starts)) >= target), None)
    if start is None:
        factor = _least_factor(lambda times: any(bound(cut, risk / len(starts), times) >= target for cut in starts))
        raise TooFewPositivesError(n_pos, None if factor is None else math.ceil(factor * n_pos))
    later = _spaced(np.arange(start + 1, np.searchsorted(flagged, n_pos / target, "right")))
    last = [start, *takewhile(lambda cut: bound(cut, risk) >= target, later)][-1]
    return int(np.searchsorted(found, found[last]))  # this leaves out the negatives after the last positive found


def _by_falling_score(scored: ScoredLabels) -> ScoredLabels:
    """The rows from the highest score to the lowest, and all flagged, so that the first few are those of a cut."""
    ordered = scored.at(-np.inf).subset(np.argsort(-scored.scores, kind="stable"))
    if ordered.groups is not None:
        # Numbering each group by its first row keeps the numbers within a cut small, which makes them quick to count.
        _, first_row, group = np.unique(ordered.groups, return_index=True, return_inverse=True)
        ordered.groups = first_row[group]
    return ordered


def _spaced(cuts: Indices) -> Sequence[int]:
    chosen = np.linspace(0, len(cuts) - 1, min(len(cuts), MOST_TESTED)).round().astype(int)
    return list(cuts[chosen].tolist())


def _least_factor(is_enough: Callable[[float], bool]) -> float | None:
    return next(filter(is_enough, np.geomspace(1.05, MOST_TIMES_AS_MANY, 140).tolist()), None)
