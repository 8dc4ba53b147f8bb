"""How a column's numbers are spread, which tells counters, years and measurements apart."""

import numpy as np

from rebalance.core.arrays import Floats, Indices

EVENLY = 0.1  # the largest distance from a uniform distribution that counts as even
YEARS = (1800, 2050)
NEIGHBOURS = 8  # the values over which a column's density is measured
MISSING_TIES = 10  # a measurement with this many expected ties has none in 1 of 20,000 files


def unevenness(ordered: Floats) -> float:
    """The largest distance of these rising values from an even spread, as a share of their range."""
    return float(np.abs((ordered - ordered[0]) / np.ptp(ordered) - np.linspace(0, 1, len(ordered))).max())


def are_level(sizes: Indices) -> bool:
    """Whether low, middling and high values have about as many rows each."""
    return unevenness(np.append(0.0, np.cumsum(sizes))) <= EVENLY


def are_planned(sizes: Indices) -> bool:
    """Whether these numbers of rows agree far better than by chance, under which their variance is their mean."""
    return bool(sizes.var() < sizes.mean() / 4)


def are_years(known: Floats) -> bool:
    return len(known) > 0 and bool(YEARS[0] <= known.min() <= known.max() <= YEARS[1])


def common_unit(distinct: Floats) -> int:
    return int(np.gcd.reduce(np.diff(distinct).clip(max=2**62).astype(np.int64)))


def are_handed_out(distinct: Floats, ties: int) -> bool:
    """Whether these whole numbers have far fewer ties than independent measurements would. Ids never have any.

    Measurements would have the sum of 1 / (2 s) over the values, where s is the mean step between neighbouring values,
    in their common unit.
    """
    steps = (distinct[NEIGHBOURS:] - distinct[:-NEIGHBOURS]) / (NEIGHBOURS * common_unit(distinct))
    return bool(np.mean(0.5 / steps) * len(distinct) >= MISSING_TIES * (1 + ties))
