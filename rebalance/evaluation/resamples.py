"""The bootstrap of scored rows. It draws whole groups where there are any, and the rows' order changes nothing."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats
from rebalance.core.measures import Measure
from rebalance.core.ranking import Counts, Ranking


def standard_error(measure: Measure, ranking: Ranking, count: int) -> float:
    """The deviation of the measure over `count` resamples."""
    samples = resampled_counts(ranking, count) if measure.from_counts else resampled_rows(ranking, count)
    return float(np.std([measure(sample) for sample in samples], ddof=1))


def resampled_rows(ranking: Ranking, count: int) -> Iterator[Ranking]:
    """Those of `count` resamples that hold both classes."""
    ranking = ranking.subset(np.lexsort((ranking.positive, ranking.scores)))
    rows, random = np.arange(len(ranking.scores)), np.random.default_rng(0)
    unit = rows if ranking.groups is None else np.unique(ranking.groups, return_inverse=True)[1]
    units = unit.max() + 1
    for _ in range(count):
        copies = np.bincount(random.integers(units, size=units), minlength=units)
        sample = ranking.subset(np.repeat(rows, copies[unit]))
        if 0 < sample.positive.mean() < 1:
            yield sample


def resampled_counts(ranking: Ranking, count: int) -> Iterator[Ranking]:
    """Like `resampled_rows` and far faster, but for measures that need only counts.

    Negatives between two neighbouring positives are alike to all such measures, so they are drawn as one level.
    """
    edges = np.unique(np.append(ranking.scores[ranking.positive], ranking.scores[ranking.flagged].min(initial=np.inf)))
    sides = np.searchsorted(edges, ranking.scores, "left") + np.searchsorted(edges, ranking.scores, "right")
    level, levels = 2 * len(edges) - sides, 2 * len(edges) + 1
    cell, random = level + levels * ranking.positive, np.random.default_rng(0)
    if ranking.groups is None:
        units, sizes = sparse.identity(2 * levels, format="csr"), np.bincount(cell, minlength=2 * levels)
    else:
        group = np.unique(ranking.groups, return_inverse=True)[1]
        units = sparse.csr_matrix((np.ones(len(cell)), (cell, group)), (2 * levels, group.max() + 1))
        sizes = np.ones(units.shape[1], int)
    flagged_levels = level[ranking.flagged].max(initial=-1) + 1
    for _ in range(count):
        negatives, positives = (units @ random.multinomial(sizes.sum(), sizes / sizes.sum())).reshape(2, -1)
        if negatives.any() and positives.any():
            yield _Counted(positives, negatives, flagged_levels)


class _Counted(Ranking):
    """A ranking known only by how many rows of each class stand at each level."""

    def __init__(self, positives: Floats, negatives: Floats, flagged_levels: int) -> None:
        is_used = positives + negatives > 0
        true, false = (np.append(0, np.cumsum(of_class[is_used])) for of_class in (positives, negatives))
        self._sorted = np.empty(0), Counts(true, false, true[-1], false[-1])
        self.counts = Counts(positives[:flagged_levels].sum(), negatives[:flagged_levels].sum(), true[-1], false[-1])
