"""Choosing among a learner's candidates by their scores on held-out rows."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from rebalance.core.arrays import Mask
from rebalance.core.measures import Measure
from rebalance.core.ranking import Ranking, Scored

Answers = tuple[Sequence[Scored], Mask]  # each candidate's answer for one fold's rows, and their labels


def combinations(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def best_combination(
    grid: Mapping[str, Sequence[Any]], folds: Iterable[Answers], measure: Measure, *, pool: bool, neg_weight: float = 1
) -> int | None:
    """The position of the best of `combinations(grid)`, or None if no fold can judge them.

    With `pool`, the measure is taken once over all folds' rows; otherwise it is the mean over the folds.
    Few positives make ties common. They go to the values that stand earliest in their lists.
    """
    folds = list(folds)
    if pool and folds:
        by_candidate = zip(*(answers for answers, _ in folds), strict=True)
        pooled = [Scored(*map(np.concatenate, zip(*parts, strict=True))) for parts in by_candidate]
        folds = [(pooled, np.concatenate([positive for _, positive in folds]))]
    values = [
        [measure(Ranking(scores, positive, flagged, neg_weight=neg_weight)) for scores, flagged in answers]
        for answers, positive in folds
        if positive.any() and not positive.all()
    ]
    if not values:
        return None
    quality = measure.sign * np.mean(values, axis=0).round(9)
    lateness = [sum(positions) for positions in product(*(range(len(own)) for own in grid.values()))]
    return int(np.lexsort((lateness, -quality))[0])
