"""The columns that may say when each row arose. One sign is enough to look: their values, their header or their order.

Dates and years are times as they stand. Any other number may as well be a measurement or a duration, along which the
risk rises, falls or turns once. Only on a clock do the positives come in run after run, so that is the evidence.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.data import headers
from rebalance.data.cells.numbered_dates import is_recent_date, numbered_seconds
from rebalance.data.checks.relations import BANDS, MOST_OF_A_KIND, Relation, Search, band_risks, clustering
from rebalance.data.columns.column import Column
from rebalance.data.columns.date_features import DAYS_PER_YEAR, SECONDS_PER_DAY, parts_that_recur
from rebalance.data.columns.split_dates import joined_date
from rebalance.data.columns.spread import EVENLY, are_level, are_planned, are_years, unevenness
from rebalance.data.source import NOT_DATES

YEAR = DAYS_PER_YEAR * SECONDS_PER_DAY
FEWEST_TIMES, MOST_UNDATED = 3, 0.2
LONGEST_CYCLE = 31  # a column with no more values may hold the days of a month
GENERATION = 20 * YEAR  # dates of birth span more than this
SHORT_YEARS = (40, 99)
PERIODS = (3, 10, 30, 100, 300)  # the scales at which runs of positives are looked for
CROWD = 20  # rows. If more share each time, they are a period's rows and not one person's
SORTED = 0.5  # the least correlation between a row's place and its value's rank
SCHEDULED = 0.4  # Kolmogorov's statistic. Of times that fall at random, 3 sets in 1,000 are spread more evenly


@dataclass(frozen=True)
class Candidate:
    name: str
    values: Floats  # seconds since 1970, if it is dated
    is_dated: bool = False  # it holds dates or years
    is_named: bool = False  # its header tells of a time


def possible_times(search: Search, ids: list[Relation], groups: list[Relation]) -> list[Relation]:
    """The likeliest few. `ids` and `groups` are the columns that tie rows together in other ways.

    A number with neither the values nor the header of a time is passed over if those groups explain its runs. So is a
    mere row number beside real dates.
    """
    found, grouping, candidates = [], [*ids, *groups], list(_candidates(search))
    for candidate in candidates:
        is_explained = not (candidate.is_dated or candidate.is_named) and (
            _follows_groups(search, candidate, grouping)
            or (candidate.name in search.file.ids and any(other.is_dated for other in candidates))
        )
        if not is_explained and (entry := _time(search, candidate, grouping)):
            found.append(entry)
    return [relation for _, relation in sorted(found, key=lambda entry: -entry[0])[:MOST_OF_A_KIND]]


def calendar(search: Search, ids: list[Relation]) -> Floats | None:
    """Each row's time, by the likeliest one or else by any dates or years.

    The years of a long survey look like years of birth. That spares them a split by time, but not a forecast.
    """
    if likeliest := next((time for time in possible_times(search, ids, []) if time.is_feature), None):
        return likeliest.values
    dated = (_filled(search, candidate) for candidate in _candidates(search) if candidate.is_dated)
    return next((times for times in dated if times is not None), None)


def _filled(search: Search, candidate: Candidate) -> Floats | None:
    """Its values, with the earliest for a gap. None if they are too few for a time, or the user vouches for them."""
    is_gap = np.isnan(candidate.values)
    if candidate.name in search.file.kept or is_gap.mean() > MOST_UNDATED:
        return None
    times = np.where(is_gap, np.nanmin(candidate.values), candidate.values)
    return times if len(np.unique(times)) >= FEWEST_TIMES else None


def _follows_groups(search: Search, candidate: Candidate, groups: list[Relation]) -> bool:
    """Whether most rows are in the group of the row before them, as in a file that lists one subject after another."""
    order = search.rows[np.argsort(candidate.values[search.rows], kind="stable")]
    return any(np.mean(np.diff(group.values[order]) == 0) >= 0.5 for group in groups)


def _candidates(search: Search) -> Iterator[Candidate]:
    file = search.file
    for field, span in file.layout.spans():
        if field.has_trend:
            yield Candidate(field.name, (file.x[:, [span.start]].toarray().ravel() * YEAR).round(), is_dated=True)
    may_be_dated = file.options.dates != NOT_DATES
    names = [field.name for field in file.layout.fields if may_be_dated]
    joined = {name: seconds for name in names if (seconds := joined_date(file.table, name)) is not None}
    if joined:  # a date in several columns goes by its finest part
        finest = max(joined, key=lambda name: len(np.unique(joined[name])))
        yield Candidate(finest, joined[finest], is_dated=True)
    years = [seconds.astype("M8[s]").astype("M8[Y]").astype(float) + 1970 for seconds in joined.values()]
    ids = {name: Column(file.table, name, file.options).plain_values() for name in file.ids}
    for name, values in (search.numbers(_shows_a_sign) | ids).items():
        if values is None or name in joined or any(np.array_equal(values, year) for year in years):
            continue
        if len(known := _known(values)):
            seconds = _as_seconds(name, values) if may_be_dated else None
            is_named = _is_named(name, known)
            if seconds is not None:
                yield Candidate(name, seconds, True, is_named)
            elif is_named or len(np.unique(known)) > LONGEST_CYCLE:
                yield Candidate(name, values, False, is_named)


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _shows_a_sign(name: str, sample: Floats, in_order: Floats) -> bool:
    known = np.sort(_known(sample))
    if len(known) == 0 or known[0] == known[-1]:
        return False
    # A clock ticks on evenly and seldom repeats itself, while a measurement has common values and rare ones.
    # It also counts its units, as a share or a rescaled measurement does not.
    ticks = (
        known[0] >= 0
        and known[-1] > LONGEST_CYCLE
        and 2 * len(np.unique(known)) > len(known)
        and unevenness(known) < EVENLY
    )
    is_dated = _are_short_years(name, known) or _as_seconds(name, known[[0, -1]]) is not None
    return ticks or is_dated or _is_named(name, known) or _is_sorted(_known(in_order))


def _is_named(name: str, known: Floats) -> bool:
    """The header of a month from 1 to 12, or of a day from 1 to 31, names a part of a cycle and not a clock."""
    ends = [min(end, LONGEST_CYCLE) for end, cycle in headers.CYCLES.items() if cycle.fits(name) and end != 53]
    is_time = any(hint.fits(name) for hint in (headers.TIME, headers.DATE, headers.YEAR))
    return is_time and not any(known.max() <= end for end in ends)


def _as_seconds(name: str, values: Floats) -> Floats | None:
    """For years, and for dates that are written as numbers."""
    known = _known(values)
    first, last = known.min(), known.max()
    if are_years(known):
        return (values - 1970) * YEAR
    if _are_short_years(name, known) and (headers.YEAR.fits(name) or _are_waves(known)):
        return (values - 70) * YEAR
    if last > 10 * first or not (is_recent_date(f"{first:f}") and is_recent_date(f"{last:f}")):
        return None
    # Postcodes and other codes have five digits too, so a day number needs its header, or else the evidence of runs.
    if last < 1e5 and not _is_named(name, known):
        return None
    distinct, position = np.unique(values, return_inverse=True)
    seconds = np.array([numbered_seconds(f"{value:f}") for value in distinct.tolist()], float)[position]
    return seconds if len(_known(seconds)) == len(known) else None


def _are_short_years(name: str, known: Floats) -> bool:
    is_within = SHORT_YEARS[0] <= known.min() <= known.max() <= SHORT_YEARS[1]
    return bool(is_within and not (known % 1).any() and not headers.MEASURE.fits(name))


def _are_waves(known: Floats) -> bool:
    """Whether each number follows the last and has as many rows, as the years of a panel do."""
    distinct, sizes = np.unique(known, return_counts=True)
    return bool((np.diff(distinct) == 1).all() and sizes.mean() > CROWD and are_planned(sizes))


def _is_sorted(known: Floats) -> bool:
    """Nearly all steps go one way, and the values do not start again, as the day of the month does."""
    steps = np.diff(known)
    if not steps.any() or min(np.sum(steps < 0), np.sum(steps > 0)) > 0.05 * np.count_nonzero(steps):
        return False
    return bool(abs(np.corrcoef(np.unique(known, return_inverse=True)[1], np.arange(len(known)))[0, 1]) > SORTED)


def _time(search: Search, candidate: Candidate, groups: list[Relation]) -> tuple[float, Relation] | None:
    """The strength of its runs, and the relation; or None if the column is no time."""
    name, is_gap = candidate.name, np.isnan(candidate.values)
    if (times := _filled(search, candidate)) is None:
        return None
    distinct, ties, sizes = np.unique(times, return_inverse=True, return_counts=True)
    rows, is_id = search.rows, name in search.file.ids
    positive, place = search.dataset.positive[rows], ((np.cumsum(sizes) - sizes) / len(times))[ties[rows]]
    # A season that the rows go through twice is learnt, and is no run.
    months = np.zeros(len(rows), np.intp)
    if candidate.is_dated and "May" in parts_that_recur(distinct):
        months = times[rows].astype("M8[s]").astype("M8[M]").astype(np.intp) % 12
    strength = _runs(positive, band_risks(positive, months), place, months)
    may_be_births = np.ptp(distinct) > GENERATION and not _is_schedule(distinct, ties, groups)
    if is_id or may_be_births or not candidate.is_dated:
        has_sign = candidate.is_dated or candidate.is_named
        # Durations heap up at the planned ends of follow-up, and a person's rows share their values.
        are_periods = has_sign and sizes.mean() > CROWD and are_level(sizes)
        same_time = None if are_periods else ties[rows]
        if not (strength and _runs(positive, _smooth_risks(positive, place), place, 0, same_time)):
            return None
        # Without those signs, broad swells do not count, since a measurement that mixes several kinds of row has them.
        if not (has_sign or _runs(positive, band_risks(positive, _periods(place, BANDS)), place, 0, ties[rows])):
            return None
    is_feature = candidate.is_dated or not is_id
    return strength, Relation(name, True, times, strength > 0 and is_feature, is_feature, bool(is_gap.any()))


def _is_schedule(distinct: Floats, ties: Indices, groups: list[Relation]) -> bool:
    """Whether rows were recorded at set times, as in a series or a panel. Births follow no schedule."""
    if are_planned(np.bincount(ties)) and unevenness(distinct) * np.sqrt(len(distinct)) < SCHEDULED:
        return True
    # In a panel, each subject has one row at each of many of the times.
    return any(
        len(np.unique(group.groups * len(ties) + ties)) == len(ties) > (group.groups.max() + 1) * len(distinct) / 4
        for group in groups
    )


def _periods(place: Floats, count: int) -> Indices:
    return (place * count).astype(np.intp)


def _runs(positive: Mask, risks: Floats, place: Floats, months: Indices | int, ties: Indices | None = None) -> float:
    """The strongest clustering of positives in periods of any length. `place` is the share of rows that are earlier."""
    return max(clustering(positive, risks, 12 * _periods(place, count) + months, ties) for count in PERIODS)


def _smooth_risks(positive: Mask, place: Floats) -> Floats:
    """The least-squares curve of risk that turns at most once, among those that turn at the start of some band."""
    from sklearn.isotonic import isotonic_regression

    steps = np.unique(_periods(place, PERIODS[-1]), return_inverse=True)[1]
    sizes = np.bincount(steps).astype(float)
    shares = np.bincount(steps, positive) / sizes

    def slope(part: slice, rises: bool) -> Floats:
        return isotonic_regression(shares[part], sample_weight=sizes[part], increasing=rises)

    if len(sizes) == 1:
        return shares[steps]
    turns = np.unique(np.linspace(1, len(sizes) - 1, BANDS + 1).round().astype(int)).tolist()
    curves = (np.append(slope(slice(at), up), slope(slice(at, None), not up)) for at in turns for up in (True, False))
    return min(curves, key=lambda curve: sizes @ (curve - shares) ** 2)[steps]
