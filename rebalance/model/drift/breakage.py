"""Telling a broken column from ordinary drift: it is stuck, empty, or in another unit or spelling.

`predict` fails on such a column, so each rule asks for more rows than one customer or one odd case would fill.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats
from rebalance.data.columns.kinds import Field
from rebalance.model.drift.seasons import MOST_YEARS
from rebalance.model.profile import GAP, QUANTILES, UNKNOWN, Profile

EMPTY, STUCK, OTHER_UNIT = "is empty", "is stuck at one value", "seems to be in another unit"
OTHER_SPELLING, OTHER_DATES = "has almost none of its known categories", "seems to hold placeholder dates"
FEWEST_LOST_VALUES, FEWEST_LOST_DIFFERENCES = 10, 20
MOST_LEFT = 0.1  # of the values that training leads one to expect, in an empty column
MOST_RUNS = 3  # times the usual run of equal values, in a file that is constant by nature
LEAST_RESCALING = 1.4  # of the spread, in another unit
MOST_FIXED_LEVELS = 20  # a longer list of categories, such as products, is renewed in time
QUARTILES = np.searchsorted(QUANTILES, [0.25, 0.75])


@dataclass(frozen=True)
class LaterColumn:
    """One column of a later file, beside what training knew of it."""

    profile: Profile
    index: int
    field: Field
    block: sparse.csr_matrix  # its matrix columns, in a sample of the rows
    shares: Floats  # the file's share of rows of each kind in the profile's counts
    rows: int
    cases: int  # the independent rows

    def fault(self) -> str:
        """What is wrong with the column, or nothing."""
        if self._lacks([GAP]):
            return EMPTY
        if self.field.is_one_number:
            return self._fault_of_numbers()
        if self.field.categories:
            return self._fault_of_categories()
        return OTHER_DATES if self.field.has_trend and self._has_placeholders() else ""

    def _lacks(self, kinds: list[int]) -> bool:
        """Whether nearly all rows are of those kinds, and so without a usable value, where many should have one."""
        usual = 1 - self.profile.counts[kinds, self.index].sum() / max(self.profile.rows, 1)
        return bool(1 - self.shares[kinds].sum() <= MOST_LEFT * usual and self.cases * usual >= FEWEST_LOST_VALUES)

    def _should_vary(self, usual_share: float) -> bool:
        """Whether a file of this length should have other values beside one that had that share in training.

        A column that came in long runs, such as a monthly rate or a branch, is constant in a short file by nature.
        """
        run = self.profile.runs[self.index] if self.profile.runs else 1
        others = self.cases * (1 - self.shares[GAP]) * (1 - usual_share)
        return bool(others >= FEWEST_LOST_DIFFERENCES and self.rows > MOST_RUNS * run)

    def _are_enough(self, values: Floats) -> bool:
        return bool(self.cases * len(values) / self.block.shape[0] >= FEWEST_LOST_VALUES)

    def _numbers(self) -> Floats:
        values = self.block[:, 0].toarray().ravel()
        return values[~np.isnan(values)]

    def _fault_of_numbers(self) -> str:
        known = self._numbers()
        if len(known) and np.ptp(known) == 0 and self._should_vary(_usual_share(known[0], self.profile, self.index)):
            return STUCK
        not_zero = known[known != 0]  # 0 is the same in most units
        is_rescaled = self._are_enough(not_zero) and _is_rescaled(not_zero, known, self.profile, self.index)
        return OTHER_UNIT if is_rescaled else ""

    def _fault_of_categories(self) -> str:
        if self.block.shape[1] <= MOST_FIXED_LEVELS and self._lacks([GAP, UNKNOWN]):
            return OTHER_SPELLING
        levels = self.profile.columns[self.index] + np.unique(self.block.indices)
        if len(levels) != 1 or self.shares[UNKNOWN] or not self.profile.has_distributions:
            return ""
        return STUCK if self._should_vary(self.profile.level_rows[levels[0]] / self.profile.rows) else ""

    def _has_placeholders(self) -> bool:
        years, first, last = self._numbers(), self.profile.least[self.index], self.profile.most[self.index]
        return self._are_enough(years) and bool(
            np.mean((years < first - MOST_YEARS) | (years > last + MOST_YEARS)) > 0.5
        )


def _usual_share(value: float, profile: Profile, index: int) -> float:
    """The share of training values that equal this one. It is 0 for a value too rare to be a quantile."""
    if not profile.has_distributions:
        return float(profile.least[index] <= value <= profile.most[index])
    ties = (profile.up_to[index] - profile.below[index])[profile.cuts[index] == value]
    return float(ties.max(initial=0) / max(profile.up_to[index, -1], 1))


def _is_rescaled(not_zero: Floats, known: Floats, profile: Profile, index: int) -> bool:
    """Most values are far from those of training; or they have left its range, and their spread has moved with them.

    Another population stays mostly within the range, and a rise in level leaves the spread as it was.
    """
    if np.mean(profile.is_far(not_zero, np.array(index)) | (np.abs(not_zero) < profile.small[index])) > 0.5:
        return True
    if not profile.has_distributions:
        return False
    spread, usual = np.ptp(np.quantile(known, [0.25, 0.75])), np.ptp(profile.cuts[index, QUARTILES])
    has_grown = np.mean(not_zero > profile.most[index]) > 0.5 and spread > LEAST_RESCALING * usual
    has_shrunk = np.mean(not_zero < profile.least[index]) > 0.5 and usual > LEAST_RESCALING * spread
    return bool(has_grown or has_shrunk)
