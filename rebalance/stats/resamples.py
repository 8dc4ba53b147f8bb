"""The bootstrap and the jackknife of scored rows. Both take whole groups where there are any."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from rebalance.core.arrays import CELLS_IN_CACHE, Floats, Indices, Mask
from rebalance.core.measures import Measure
from rebalance.core.scored_labels import Counts, ScoredLabels

BLOCKS = 50


def standard_error(measure: Measure, scored: ScoredLabels, count: int) -> float:
    """The deviation of the measure over `count` resamples."""
    samples = resampled_counts(scored, count) if measure.from_counts else resampled_rows(scored, count)
    return float(np.std([measure(sample) for sample in samples], ddof=1))


def resampled_rows(scored: ScoredLabels, count: int) -> Iterator[ScoredLabels]:
    """Up to `count` bootstrap resamples of the rows. One that lacks a class is skipped."""
    scored = scored.subset(np.lexsort((scored.positive, scored.scores)))
    rows, random = np.arange(len(scored.scores)), np.random.default_rng(0)
    unit = rows if scored.groups is None else np.unique(scored.groups, return_inverse=True)[1]
    units = unit.max() + 1
    for _ in range(count):
        copies = np.bincount(random.integers(units, size=units), minlength=units)
        sample = scored.subset(np.repeat(rows, copies[unit]))
        if 0 < sample.positive.mean() < 1:
            yield sample


def resampled_counts(scored: ScoredLabels, count: int) -> Iterator[ScoredLabels]:
    """Like `resampled_rows` and far faster, but for measures that need only counts."""
    level, levels = _levels(scored)
    cell, random = level + levels * scored.positive, np.random.default_rng(0)
    if scored.groups is None:
        units, sizes = sparse.identity(2 * levels, format="csr"), np.bincount(cell, minlength=2 * levels)
    else:
        group = np.unique(scored.groups, return_inverse=True)[1]
        units = sparse.csr_matrix((np.ones(len(cell)), (cell, group)), (2 * levels, group.max() + 1))
        sizes = np.ones(units.shape[1], int)
    flagged_levels = level[scored.flagged].max(initial=-1) + 1
    step = max(1, CELLS_IN_CACHE // max(units.shape))
    for start in range(0, count, step):
        copies = random.multinomial(sizes.sum(), sizes / sizes.sum(), min(step, count - start))
        counts = (units @ copies.T).T.reshape(-1, 2, levels)
        yield from _counted(counts, counts[..., :flagged_levels].sum(axis=2), counts.any(axis=2).all(axis=1))


def without_blocks(scored: ScoredLabels, blocks: Indices, *, from_counts: bool) -> Iterator[tuple[int, ScoredLabels]]:
    """Each block that has rows, with the rest of the rows, if that still has both classes."""
    sizes = np.bincount(2 * blocks + scored.positive, minlength=2 * BLOCKS).reshape(BLOCKS, 2)
    usable = np.flatnonzero(sizes.any(axis=1) & (sizes < sizes.sum(axis=0)).all(axis=1)).tolist()
    if not from_counts:
        yield from ((block, scored.subset(blocks != block)) for block in usable)
        return
    (level, levels), cell = _levels(scored), 2 * blocks + scored.positive
    counts = np.bincount(cell * levels + level, minlength=2 * BLOCKS * levels).reshape(BLOCKS, 2, levels)
    flagged = np.bincount(cell[scored.flagged], minlength=2 * BLOCKS).reshape(BLOCKS, 2)
    counts, flagged = counts.sum(axis=0) - counts, flagged.sum(axis=0) - flagged
    yield from zip(usable, _counted(counts, flagged, usable), strict=True)


def jackknife_error(values: Floats) -> float:
    """sqrt((B - 1) mean((v_b - mean v)^2)), for a statistic's values v with each of B blocks left out."""
    return float(np.sqrt((len(values) - 1) * np.var(values)))


def _levels(scored: ScoredLabels) -> tuple[Indices, int]:
    """Each row's level, from the top, and the number of levels.

    Negatives between two neighbouring positives are alike to every measure of counts, so they share a level.
    """
    edges = np.unique(np.append(scored.scores[scored.positive], scored.scores[scored.flagged].min(initial=np.inf)))
    sides = np.searchsorted(edges, scored.scores, "left") + np.searchsorted(edges, scored.scores, "right")
    return 2 * len(edges) - sides, 2 * len(edges) + 1


def _counted(counts: np.ndarray, flagged: np.ndarray, wanted: Mask | list[int]) -> Iterator[ScoredLabels]:
    """The wanted samples. `counts` holds the rows by sample, class and level, and `flagged` by sample and class."""
    counts = counts[wanted]
    totals = np.pad(counts.cumsum(axis=2), [(0, 0), (0, 0), (1, 0)])
    is_cut = np.pad(counts.any(axis=1), [(0, 0), (1, 0)], constant_values=True)
    for (false, true), cuts, (false_flagged, true_flagged) in zip(totals, is_cut, flagged[wanted], strict=True):
        yield _Counted(true[cuts], false[cuts], true_flagged, false_flagged)


class _Counted(ScoredLabels):
    """Scored rows known only by how many of each class stand above each cut."""

    def __init__(self, true: Floats, false: Floats, true_flagged: float, false_flagged: float) -> None:
        self._sorted = np.empty(0), Counts(true, false, true[-1], false[-1])
        self.counts = Counts(true_flagged, false_flagged, true[-1], false[-1])
