"""The difference between two fixed models' measures on the same rows, with its 95% interval."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.core.measures import Measure
from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.amounts import found_within
from rebalance.stats.intervals import allow_for_unseen
from rebalance.stats.paired import ALPHA
from rebalance.stats.resamples import BLOCKS, jackknife_error, without_blocks
from rebalance.stats.shares import Interval, effective_rows

# Of two equal models, one wins on all of five rows or groups more often than ALPHA / 2.
FEWEST_UNITS = 6
ANY_DIFFERENCE = (-1.0, 1.0)
# On a kind of row that the sample lacks, one model may be perfect while the other guesses.
UNSEEN_DIFFERENCES = (-0.5, 0.5)
POWER = 0.8  # the share of larger samples that `times_needed` plans to be enough
LARGER_SAMPLES = 1.05 ** np.arange(1, 142)  # up to about a thousand times the rows


@dataclass(frozen=True)
class Noise:
    """How far a difference may lie from its true value."""

    error: float  # the jackknife's
    blocks: int  # that hold the scarcer class
    rows: float  # the independent rows of the class that has fewer
    measures: int  # whose intervals hold together

    def interval(self, value: float) -> Interval:
        """d ± t e, widened for a kind of row that the sample lacks.

        Student's t has one degree of freedom less than there are blocks, and Bonferroni's correction for the measures.
        Two models that agree on a few positives leave e at 0, though the next few may tell them apart.
        """
        half_width = float(special.stdtrit(self.blocks - 1, 1 - ALPHA / (2 * self.measures))) * self.error
        seen = max(value - half_width, -1.0), min(value + half_width, 1.0)
        return allow_for_unseen(seen, value, self.rows, UNSEEN_DIFFERENCES, ALPHA)

    def times_needed(self, margin: float) -> float | None:
        """How many times these rows would rule out a loss beyond the margin, for two models that are equally good.

        With k times the rows the error is e / sqrt(k), and in a share POWER of samples d is above -z e / sqrt(k), for
        that share's normal quantile z. This is the least k whose interval is clear at that d. It is None if these rows
        would usually be enough, or if no practical number is.
        """

        def is_enough(times: float) -> bool:
            error, blocks = self.error / np.sqrt(times), min(int(self.blocks * times), BLOCKS)
            larger = Noise(error, blocks, self.rows * times, self.measures)
            return larger.interval(-float(special.ndtri(POWER)) * error)[0] >= -margin

        return None if is_enough(1) else next(filter(is_enough, LARGER_SAMPLES.tolist()), None)


@dataclass(frozen=True)
class Difference:
    new: float
    old: float
    interval: Interval  # of new less old
    noise: Noise | None = None  # None where it was not measured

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
    """For a measure from 0 to 1, by the jackknife over blocks of whole groups. That many `measures` hold together."""

    def left_out(blocks: Indices) -> Floats:
        new_values, old_values = (
            np.array([measure(rest) for _, rest in without_blocks(rows, blocks, from_counts=measure.from_counts)])
            for rows in (new, old)
        )
        return new_values - old_values

    return _jackknifed(measure(new), measure(old), left_out, new.positive.astype(float), groups, measures)


def amount_difference(
    new: Floats, old: Floats, lost: Floats, reviewed: float, groups: Indices | None, measures: int = 1
) -> Difference:
    """The same for the share of `lost` that lies in the top share `reviewed` of the rows, by two priorities."""

    def found(rows: Mask) -> tuple[float, float]:
        of_new, of_old = (float(found_within(order[rows], lost[rows], np.array(reviewed))) for order in (new, old))
        return of_new, of_old

    def left_out(blocks: Indices) -> Floats:
        return np.array([np.subtract(*found(blocks != block)) for block in np.unique(blocks)])

    return _jackknifed(*found(np.ones(len(lost), bool)), left_out, lost, groups, measures)


def _jackknifed(
    new: float, old: float, left_out: Callable[[Indices], Floats], stakes: Floats, groups: Indices | None, measures: int
) -> Difference:
    """`left_out` gives the difference without each block in turn. `stakes` is what each positive counts for, else 0."""
    positive = stakes > 0
    blocks = _dealt(positive, groups)
    units = min(len(np.unique(blocks[of_class])) for of_class in (positive, ~positive))
    if units < FEWEST_UNITS:
        return Difference(new, old, ANY_DIFFERENCE)
    rows = min(effective_rows(weights, groups) for weights in (stakes, (~positive).astype(float)))
    noise = Noise(jackknife_error(left_out(blocks)), units, rows, measures)
    return Difference(new, old, noise.interval(new - old), noise)


def _dealt(positive: Mask, groups: Indices | None) -> Indices:
    """Each row's block. Groups are dealt in turn, at random within each class, so that a rare class is spread out."""
    unit = np.arange(len(positive)) if groups is None else np.unique(groups, return_inverse=True)[1]
    has_positive = np.bincount(unit, positive) > 0
    order = np.lexsort((np.random.default_rng(0).random(len(has_positive)), has_positive))
    return (np.argsort(order) % BLOCKS)[unit]
