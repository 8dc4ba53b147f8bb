"""Telling a broken column from ordinary drift: it is stuck, empty, or in another unit or spelling.

`predict` fails on such a column, so each rule asks for more rows than one customer or one odd case would fill.
"""

import numpy as np

from rebalance.core.arrays import Floats
from rebalance.data.dataset import Field
from rebalance.model.drift.seasons import MOST_YEARS
from rebalance.model.profile import GAP, QUANTILES, UNKNOWN, Profile

EMPTY, STUCK, OTHER_UNIT = "is empty", "is stuck at one value", "seems to be in another unit"
OTHER_SPELLING, OTHER_DATES = "has almost none of its known categories", "seems to hold placeholder dates"
FEWEST_LOST_VALUES, FEWEST_LOST_DIFFERENCES = 10, 20
MOST_LEFT = 0.1  # of the values that training leads one to expect, in an empty column
LEAST_RESCALING = 1.4
MOST_FIXED_LEVELS = 20  # a longer list of categories, such as products, is renewed in time
QUARTILES = np.searchsorted(QUANTILES, [0.25, 0.75])


def of_numbers(values: Floats, field: Field | None, profile: Profile, index: int, cases: int) -> str:
    """What is wrong with a sample of the column, or nothing. `cases` is the number of independent rows in the file."""
    known = values[~np.isnan(values)]
    if _is_lost(len(known) / len(values), profile.counts[GAP, index], profile, cases):
        return EMPTY
    if len(known) == 0:
        return ""
    cases_known = cases * len(known) / len(values)
    if field and field.kind == "date":
        is_placeholder = (known < profile.least[index] - MOST_YEARS) | (known > profile.most[index] + MOST_YEARS)
        return (
            OTHER_DATES if field.has_trend and cases_known >= FEWEST_LOST_VALUES and is_placeholder.mean() > 0.5 else ""
        )
    if np.ptp(known) == 0:
        return STUCK if cases_known * (1 - _usual_share(known[0], profile, index)) >= FEWEST_LOST_DIFFERENCES else ""
    not_zero = known[known != 0]  # 0 is the same in most units
    is_enough = cases * len(not_zero) / len(values) >= FEWEST_LOST_VALUES
    return OTHER_UNIT if is_enough and _is_rescaled(not_zero, known, profile, index) else ""


def of_categories(counts: Floats, shares: Floats, field: Field, profile: Profile, index: int, cases: int) -> str:
    """Likewise for categories and text.

    `shares` holds the file's share of rows of each kind in the profile's counts. `counts` holds the training rows of
    each category that the sample has.
    """
    gaps, unknown = profile.counts[[GAP, UNKNOWN], index]
    if _is_lost(1 - shares[GAP], gaps, profile, cases):
        return EMPTY
    if field.kind != "nominal":
        return ""
    if field.width <= MOST_FIXED_LEVELS and _is_lost(1 - shares[GAP] - shares[UNKNOWN], gaps + unknown, profile, cases):
        return OTHER_SPELLING
    is_constant = len(counts) == 1 and not shares[UNKNOWN]
    return STUCK if is_constant and cases * (1 - counts[0] / profile.rows) >= FEWEST_LOST_DIFFERENCES else ""


def _is_lost(share: float, usually_lacking: int, profile: Profile, cases: int) -> bool:
    """Whether only `share` of the rows have a value, where far more should."""
    usual = 1 - usually_lacking / max(profile.rows, 1)
    return bool(share <= MOST_LEFT * usual and cases * usual >= FEWEST_LOST_VALUES)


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
