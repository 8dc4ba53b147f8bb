"""What a column of dates settles for all of its cells: their century, their clock, and the days that mark a gap."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property

import numpy as np

from rebalance.core.arrays import Floats, Indices
from rebalance.core.errors import RebalanceError
from rebalance.data.cells.dates import DOUBTFUL_DAYS, EPOCH, NEVER_DAYS, USUAL_FIRST_YEAR, Moment
from rebalance.data.cells.numbered_dates import SECONDS_PER_DAY

FAR_DAYS = 3653  # ten years
CLEARLY_WIDER = 1.5  # times the gap around the usual turn of the century
EARLIEST_MIDDLE = 1940  # two-digit years are centred on one of the hundred years from this one on


@dataclass(frozen=True)
class Timeline:
    """The defaults take every cell as it is written."""

    first_year: int = USUAL_FIRST_YEAR  # of the hundred that two digits can stand for
    placeholders: tuple[str, ...] = ()  # days such as 9999-12-31
    zone: float | None = None  # the one offset from UTC that the cells had, in seconds
    mixes_zones: bool = False  # they had several, or only a zone's name, so an instant has no known local time

    @classmethod
    def learn(cls, moments: Sequence[Moment], rows: Indices, locate: Callable[[int], str]) -> "Timeline":
        """From a column's distinct cells and the rows of each. `locate` names a cell by its position."""
        days = np.array([moment.seconds for moment in moments], float) // SECONDS_PER_DAY
        timeline = cls(placeholders=_placeholders(days, rows))
        is_real = ~np.isnan(days) & ~np.isin(days, list(timeline.placeholder_days))
        real = [moment for moment, counts in zip(moments, is_real.tolist(), strict=True) if counts]
        if not real:
            return timeline
        years = days[is_real].astype(np.int64).astype("M8[D]").astype("M8[Y]").astype(int) + EPOCH.year
        is_short = np.array([moment.lacks_century for moment in real])
        if len(np.unique(years[is_short])) == 100:
            raise RebalanceError(
                f"{locate(int(np.flatnonzero(is_real)[is_short.argmax()]))} may be in either century, since the "
                "column's two-digit years run through all hundred. Write the years in full."
            )
        offsets = np.unique([m.offset for m in real if m.offset is not None and not m.is_unix])
        if len(offsets) > 1 or np.isnan(offsets).any():
            timeline = replace(timeline, mixes_zones=True)
        elif len(offsets) or any(moment.is_unix for moment in real):
            timeline = replace(timeline, zone=float(offsets.sum()))
        return replace(timeline, first_year=_first_year(years, is_short))

    @cached_property
    def placeholder_days(self) -> frozenset[int]:
        return frozenset(map(_day_number, self.placeholders))

    def seconds(self, moment: Moment) -> float:
        """Since 1970 on the column's clock, or NaN for a placeholder. An instant is the same in any zone."""
        seconds = moment.seconds
        if math.isnan(seconds) or seconds // SECONDS_PER_DAY in self.placeholder_days:
            return math.nan
        if moment.lacks_century:
            seconds += self._days_to_century(EPOCH + timedelta(seconds // SECONDS_PER_DAY)) * SECONDS_PER_DAY
        if self.zone is not None and moment.offset is not None and not math.isnan(moment.offset):
            seconds += self.zone - moment.offset
        return math.nan if seconds // SECONDS_PER_DAY in self.placeholder_days else seconds

    def _days_to_century(self, day: date) -> int:
        """Counted from the first of the month, since not every century has a 29 February 00."""
        year = self.first_year + (day.year - self.first_year) % 100
        return (date(min(max(year, date.min.year), date.max.year), day.month, 1) - day.replace(day=1)).days


def _day_number(day: str) -> int:
    return (date.fromisoformat(day) - EPOCH).days


def _placeholders(days: Floats, rows: Indices) -> tuple[str, ...]:
    """The days that are never real, and each doubtful one that is repeated over ten years from all other dates."""
    others = days[~np.isnan(days) & ~np.isin(days, list(map(_day_number, (*NEVER_DAYS, *DOUBTFUL_DAYS))))]

    def stands_apart(day: int) -> bool:
        return bool(rows[days == day].sum() > 1 and len(others) and np.abs(others - day).min() > FAR_DAYS)

    return (*NEVER_DAYS, *(day for day in DOUBTFUL_DAYS if stands_apart(_day_number(day))))


def _first_year(years: Indices, is_short: np.ndarray) -> int:
    """The first of a hundred years around the column's median, which hold all of its two-digit years."""
    if not is_short.any():
        return int(np.median(years)) - 50
    short = _kept_together(years[is_short])
    first = int(np.median(np.append(years[~is_short], short))) - 50
    return int(np.clip(first, short.max() - 99, short.min()))


def _kept_together(years: Indices) -> Indices:
    """Years from 1969 to 2068, with the turn of the century moved into their widest gap if that is clearly wider."""
    distinct = np.unique(years)
    gaps = np.diff(distinct, prepend=distinct[-1] - 100)  # before each year, going round
    start = distinct[gaps.argmax() if gaps.max() >= CLEARLY_WIDER * gaps[0] else 0]
    together = start + (years - start) % 100
    return together - ((start + together.max()) // 2 - EARLIEST_MIDDLE) // 100 * 100
