"""The difference between two fixed models' measures on the same rows, with its 95% interval."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from rebalance.core.arrays import Indices
from rebalance.core.measures import Measure
from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.paired import ALPHA
from rebalance.stats.resamples import BLOCKS, jackknife_error, without_blocks
from rebalance.stats.shares import Interval

# Of two equal models, one wins on all of five rows or groups more often than ALPHA / 2.
FEWEST_UNITS = 6
ANY_DIFFERENCE = (-1.0, 1.0)


@dataclass(frozen=True)
class Difference:
    new: float
    old: float
    interval: Interval  # of new less old

    @property
    def value(self) -> float:
        return self.new - self.old

    @property
    def sign(self) -> int:
        """1 if the new model's measure is clearly higher, -1 if clearly lower, and 0 within noise."""
        return (self.interval[0] > 0) - (self.interval[1] < 0)


def paired_difference(
    measure: Measure, new: ScoredLabels, old: ScoredLabels, groups: Indices | None, measures: int = 1
) -> Difference:
    """d ± t e, for a measure from 0 to 1, and the jackknife error e of d over blocks of whole groups.

    Student's t has one degree of freedom less than there are blocks with the scarcer class. By Bonferroni's
    correction, the intervals of that many `measures` hold together.
    """
    blocks, of_new, of_old = _dealt(new, groups), measure(new), measure(old)
    units = min(len(np.unique(blocks[of_class])) for of_class in (new.positive, ~new.positive))
    if units < FEWEST_UNITS:
        return Difference(of_new, of_old, ANY_DIFFERENCE)
    new_values, old_values = (
        np.array([measure(rest) for _, rest in without_blocks(rows, blocks, from_counts=measure.from_counts)])
        for rows in (new, old)
    )
    half_width = float(special.stdtrit(units - 1, 1 - ALPHA / (2 * measures))) * jackknife_error(
        new_values - old_values
    )
    difference = of_new - of_old
    return Difference(of_new, of_old, (max(difference - half_width, -1.0), min(difference + half_width, 1.0)))


def _dealt(rows: ScoredLabels, groups: Indices | None) -> Indices:
    """Each row's block. Groups are dealt in turn, at random within each class, so that a rare class is spread out."""
    unit = np.arange(len(rows.scores)) if groups is None else np.unique(groups, return_inverse=True)[1]
    has_positive = np.bincount(unit, rows.positive) > 0
    order = np.lexsort((np.random.default_rng(0).random(len(has_positive)), has_positive))
    return (np.argsort(order) % BLOCKS)[unit]
