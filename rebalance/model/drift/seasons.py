"""Recognising the columns that tell the time. One month's file has one month in it, and that is no drift."""

import re

import numpy as np
from scipy import sparse

from rebalance.data.columns.categories import POOLED_LEVEL
from rebalance.data.columns.date_features import MONTHS, WEEKDAYS
from rebalance.data.columns.kinds import Field
from rebalance.data.headers import CYCLES, OWN_PAST, YEAR
from rebalance.model.profile import MEDIAN, Profile

FIRST_YEAR, LAST_YEAR, MOST_YEARS = 1900, 2100, 40
STRAY_LEVELS = 2  # such as a gap and "unknown"
SPELLINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        "|".join(name[:3] for name in MONTHS) + "|sept",
        "|".join(MONTHS),
        "|".join(name[:3] for name in WEEKDAYS) + "|tues|thur|thurs",
        "|".join(WEEKDAYS),
        "spring|summer|autumn|fall|winter",
        r"q[1-4]",
        r"(fy ?)?(19|20)\d\d([-/ ]?[qwm]?\d\d?)?",
        rf"(q[1-4]|\d\d?|({'|'.join(name[:3] for name in MONTHS)})[a-z]*)[-/ ](19|20)\d\d",
    )
]


def numbers_tell_time(field: Field, profile: Profile, index: int, values: np.ndarray) -> bool:
    """Whether training held months, years or the like in this column, and these values are such too."""
    least, most, name = profile.least[index], profile.most[index], field.name
    if OWN_PAST.fits(name) or np.any(values % 1):
        return False
    if YEAR.fits(name) or CYCLES[12].fits(name):
        for year in (1, 100, 10_000):  # as in 2024, 202401 and 20240131
            if FIRST_YEAR * year <= least and most <= min(LAST_YEAR * year, least + MOST_YEARS * year):
                return bool(np.all((least - year <= values) & (values <= most + MOST_YEARS * year)))
    ends = [end for end, cycle in CYCLES.items() if cycle.fits(name) and most <= end]
    if (least, most) in ((1, 12), (1, 52), (1, 53)) and _is_even(profile, index):
        ends.append(int(most))
    return bool(ends and least >= 0 and np.all((min(least, 1) <= values) & (values <= max(ends))))


def categories_tell_time(field: Field, unseen: str | None) -> bool:
    """`unseen` is a category that training lacked. A later month is spelt as the earlier ones were."""
    levels, name = [level for level in field.levels if level not in ("", POOLED_LEVEL)], field.name
    if OWN_PAST.fits(name):
        return False
    for spelling in SPELLINGS:
        strays = sum(not spelling.fullmatch(level) for level in levels)
        if strays <= STRAY_LEVELS and 2 * strays < len(levels):
            return unseen is None or bool(spelling.fullmatch(unseen))
    is_named = any(cycle.fits(name) and len(levels) <= end + STRAY_LEVELS for end, cycle in CYCLES.items())
    return is_named and (unseen is None or all(level.isdigit() for level in (unseen, *levels)))


def at_any_season(block: sparse.csr_matrix, field: Field, random: np.random.Generator) -> sparse.csr_matrix:
    """The matrix columns of a date, with each row's weekday and month drawn at random."""
    parts = block.toarray()
    for cycle in field.cycles:
        if columns := [at for at, part in enumerate(field.levels) if part in cycle]:
            parts[:, columns] = np.eye(len(columns))[random.integers(len(columns), size=len(parts))]
    return sparse.csr_matrix(parts)


def _is_even(profile: Profile, index: int) -> bool:
    """Whether the median is a whole number near the middle of the range, as a calendar's is and a count's is not."""
    if not profile.has_distributions:
        return False
    median, most = profile.cuts[index, MEDIAN], profile.most[index]
    return bool(median % 1 == 0 and abs(median - (1 + most) / 2) <= most / 8)
