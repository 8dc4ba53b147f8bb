"""The difference between two fixed models' measures on the same rows, with its 95% interval."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.core.measures import Measure
from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.amounts import found_within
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

    def left_out(blocks: Indices) -> Floats:
        new_values, old_values = (
            np.array([measure(rest) for _, rest in without_blocks(rows, blocks, from_counts=measure.from_counts)])
            for rows in (new, old)
        )
        return new_values - old_values

    return _jackknifed(measure(new), measure(old), left_out, new.positive, groups, measures)


def amount_difference(
    new: Floats, old: Floats, lost: Floats, reviewed: float, groups: Indices | None, measures: int = 1
) -> Difference:
    """The same for the share of `lost` that lies in the top share `reviewed` of the rows, by two priorities."""

    def found(rows: Mask) -> tuple[float, float]:
        of_new, of_old = (float(found_within(order[rows], lost[rows], np.array(reviewed))) for order in (new, old))
        return of_new, of_old

    def left_out(blocks: Indices) -> Floats:
        return np.array([np.subtract(*found(blocks != block)) for block in np.unique(blocks)])

    return _jackknifed(*found(np.ones(len(lost), bool)), left_out, lost > 0, groups, measures)


def _jackknifed(
    new: float, old: float, left_out: Callable[[Indices], Floats], positive: Mask, groups: Indices | None, measures: int
) -> Difference:
    """`left_out` gives the difference without each block in turn."""
    blocks = _dealt(positive, groups)
    units = min(len(np.unique(blocks[of_class])) for of_class in (positive, ~positive))
    if units < FEWEST_UNITS:
        return Difference(new, old, ANY_DIFFERENCE)
    half_width = float(special.stdtrit(units - 1, 1 - ALPHA / (2 * measures))) * jackknife_error(left_out(blocks))
    return Difference(new, old, (max(new - old - half_width, -1.0), min(new - old + half_width, 1.0)))


def _dealt(positive: Mask, groups: Indices | None) -> Indices:
    """Each row's block. Groups are dealt in turn, at random within each class, so that a rare class is spread out."""
    unit = np.arange(len(positive)) if groups is None else np.unique(groups, return_inverse=True)[1]
    has_positive = np.bincount(unit, positive) > 0
    order = np.lexsort((np.random.default_rng(0).random(len(has_positive)), has_positive))
    return (np.argsort(order) % BLOCKS)[unit]
