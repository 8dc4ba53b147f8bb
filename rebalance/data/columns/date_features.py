"""A column of dates as features: the trend, the hour, and an indicator for each weekday and each month."""

import math
from collections.abc import Collection
from itertools import islice

import numpy as np

from rebalance.core.arrays import Floats
from rebalance.data.cells import dates
from rebalance.data.cells.numbered_dates import SECONDS_PER_DAY

DATE_NUMBERS = ("trend", "hour")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
DATE_PARTS = (*DATE_NUMBERS, *WEEKDAYS, *MONTHS)
DAYS_PER_YEAR = 365.25
CELLS_TRIED_AS_DATES = 200
FEWEST_BESIDE_STRAYS, LEAST_SHARE = 20, 0.9  # of the distinct cells
THURSDAY = 3  # 1 January 1970, counted from Monday


def date_parts(seconds: Floats) -> Floats:
    """The columns of DATE_PARTS for these moments. The trend is in years since 1970, and NaN stands for a gap."""
    values, known = np.zeros((len(seconds), len(DATE_PARTS))), np.flatnonzero(~np.isnan(seconds))
    values[:, 0], values[:, 1] = seconds / SECONDS_PER_DAY / DAYS_PER_YEAR, seconds % SECONDS_PER_DAY / 3600
    days = (seconds[known] // SECONDS_PER_DAY).astype(int)
    values[known, DATE_PARTS.index("Monday") + (days + THURSDAY) % 7] = 1
    values[known, DATE_PARTS.index("January") + days.astype("M8[D]").astype("M8[M]").astype(int) % 12] = 1
    return values


def parts_that_recur(times: Floats) -> set[str]:
    """The parts of a date whose cycle these moments go through twice, and show in steps of at most half of it."""
    steps = np.diff(np.unique(times)) / SECONDS_PER_DAY
    if len(steps) == 0:
        return set()
    cycles = {1: ("hour",), 7: WEEKDAYS, 365: MONTHS}
    usable = [days for days in cycles if steps.sum() >= 2 * days and np.median(steps) <= days / 2]
    return {part for days in usable for part in cycles[days]}


def day_of(trend: float) -> str:
    return str(np.datetime64(math.floor(trend * DAYS_PER_YEAR + 1e-6), "D"))


def are_dates(cells: Collection[str]) -> bool:
    """Whether these distinct cells are meant as dates. Among many, a stray word must not make them categories."""
    if not any(map(dates.is_date, islice(cells, FEWEST_BESIDE_STRAYS))):
        return False
    are_valid = list(map(dates.is_date, list(cells)[:: 1 + len(cells) // CELLS_TRIED_AS_DATES]))
    valid = sum(are_valid)
    return valid > 1 and (all(are_valid) or valid >= max(FEWEST_BESIDE_STRAYS, LEAST_SHARE * len(are_valid)))
