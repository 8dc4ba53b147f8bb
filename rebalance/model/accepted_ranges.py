"""The bare numbers that a model accepts in a column whose cells it converts, such as 45%, 14:30 or a date.

The caller of a service never sees that conversion, and may well pass 45 where 0.45 is meant. Such a slip changes a
number's size 60 times or more, so a wide margin around the training range still shows most of them.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta, timezone
from decimal import ROUND_CEILING, Context
from typing import Any

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Mask
from rebalance.data.cells.numbered_dates import EARLIEST, LATEST, PACKED, SECONDS_PER_DAY, numbered_seconds
from rebalance.data.cells.units import MINUTES, PERCENT, SECONDS, quantity
from rebalance.data.columns.column import Column
from rebalance.data.columns.date_features import DAYS_PER_YEAR
from rebalance.data.columns.kinds import Date, Field
from rebalance.data.layout import matching_columns
from rebalance.data.readers.table import Table, clean
from rebalance.data.source import ReadOptions
from rebalance.model.trained_model import TrainedModel

MARGIN = 5  # times the size of the training values
SECONDS_PER_YEAR = DAYS_PER_YEAR * SECONDS_PER_DAY
FIRST_SECOND, LAST_SECOND = -62_135_596_800.0, 253_402_300_799.0  # of the years 1 to 9999
DATE_UNIT = "seconds since 1970 on the {} clock (1706659200 for 2024-01-31)"
CLOCK_UNITS = {MINUTES: "minutes (870 for 14:30)", SECONDS: "seconds (5400 for 1:30:00)"}


@dataclass(frozen=True)
class AcceptedRange(ABC):
    """The ends are in `unit`, and are themselves accepted."""

    unit: str
    least: float
    most: float

    def excludes(self, numbers: Any) -> Any:
        """For a number or an array. A gap is never excluded."""
        return (numbers < self.least) | (numbers > self.most)

    @property
    @abstractmethod
    def words(self) -> str:
        """What a bare number must be."""

    @property
    @abstractmethod
    def fix(self) -> str:
        """What to write in a cell instead."""

    @abstractmethod
    def doubts(self, value: Any, number: float) -> bool:
        """A quick test of one value that was read as `number`. It holds for every value that `refused_rows` finds."""

    @abstractmethod
    def refused_rows(self, table: Table, name: str, numbers: Floats) -> Mask:
        """For each row of a column that was read as `numbers`, whether it has a bare number outside the range."""


class QuantityRange(AcceptedRange):
    @classmethod
    def around(cls, unit: str, least: float, most: float) -> "QuantityRange":
        """From -m to m, for m = MARGIN max(|least|, |most|). A small share or a short time is always plausible."""
        size = _rounded_up(MARGIN * max(abs(least), abs(most))) or math.inf
        return cls(unit, -size, size)

    @property
    def words(self) -> str:
        return self.unit + (f", from {self.least:.12g} to {self.most:.12g}" if math.isfinite(self.most) else "")

    @property
    def fix(self) -> str:
        return f"Write it as the training file did, or as {self.words}"

    def doubts(self, value: Any, number: float) -> bool:
        return bool(self.excludes(number))

    def refused_rows(self, table: Table, name: str, numbers: Floats) -> Mask:
        if not (is_outside := self.excludes(numbers)).any():
            return is_outside
        distinct, codes = table.distinct(name)
        return is_outside & np.array([bool((read := quantity(cell)) and not read.unit) for cell in distinct])[codes]


class DateRange(AcceptedRange):
    @classmethod
    def around(cls, first: float, last: float, clock: str = "local") -> "DateRange":
        """From min(f / MARGIN, f - (last - f)) to MARGIN max(last, LATEST), for f = min(first, LATEST).

        Those are in years since 1970, and LATEST keeps the present within every range.
        A date in a coarser unit than seconds falls in 1970, so here a number can be too small as well. But dates that
        spread over decades, as births do, keep room for as many decades before them.
        """
        first = min(first, latest := LATEST / SECONDS_PER_YEAR)
        least = -_rounded_up(-min(first / MARGIN, first - (last - first)))
        most = _rounded_up(MARGIN * max(last, latest))
        return cls(
            DATE_UNIT.format(clock),
            max(least * SECONDS_PER_YEAR, FIRST_SECOND),
            min(most * SECONDS_PER_YEAR, LAST_SECOND),
        )

    @property
    def _days(self) -> str:
        return " to ".join(str(np.datetime64(int(end // SECONDS_PER_DAY), "D")) for end in (self.least, self.most))

    @property
    def words(self) -> str:
        return f"{self.unit}, from {self._days}"

    @property
    def fix(self) -> str:
        return f"Write it as 2024-01-31, since a number passes for a date only from {self._days}"

    def doubts(self, value: Any, number: float) -> bool:
        return self._refuses(clean(str(value)))

    def refused_rows(self, table: Table, name: str, numbers: Floats) -> Mask:
        distinct, codes = table.distinct(name)
        return np.array(list(map(self._refuses, distinct)), bool)[codes]

    def _refuses(self, cell: str) -> bool:
        """20240131 spells its date out, so it is no bare number."""
        seconds = numbered_seconds(cell)
        return seconds is not None and self.excludes(seconds) and not PACKED.fullmatch(cell)


def _rounded_up(number: float) -> float:
    """To one significant digit, so that an end of a range does not give away the training row that set it."""
    return float(Context(1, ROUND_CEILING).create_decimal(f"{number:.12g}"))


def _range_of(field: Field, least: float, most: float) -> AcceptedRange | None:
    if isinstance(field, Date):
        # A model keeps no range of the date that orders its splits. New rows come after those, so theirs is recent.
        ends = (least, most) if field.has_trend else (EARLIEST / SECONDS_PER_YEAR,) * 2
        zone = field.timeline.zone
        return DateRange.around(*ends, "local" if zone is None else str(timezone(timedelta(seconds=zone))))
    return QuantityRange.around(unit, least, most) if (unit := converted_unit(field)) else None


def converted_unit(field: Field) -> str:
    """What a column's numbers count, if that is not the number which its cells show; and otherwise nothing."""
    return "a share (0.45 for 45%)" if PERCENT in field.unit else CLOCK_UNITS.get(field.unit, "")


def accepted_ranges(model: TrainedModel) -> dict[int, AcceptedRange]:
    """The range of each converted column, by the index of its field."""
    profile = model.record.profile
    ranges = map(_range_of, model.layout.fields, profile.least.tolist(), profile.most.tolist())
    return {index: accepted for index, accepted in enumerate(ranges) if accepted}


class RangeCheck:
    """Finds the bare numbers in a model's rows that lie outside their columns' ranges."""

    def __init__(self, model: TrainedModel) -> None:
        self._layout, self._ranges = model.layout, accepted_ranges(model)
        self._starts = {index: int(model.layout.starts[index]) for index in self._ranges}

    def doubts(self, row: Mapping[Any, Any], keys: Sequence[Any], x: Floats) -> bool:
        """Whether a row that was read as `x` needs the closer look of `refusals`. `keys` are those of the fields."""
        return any(accepted.doubts(row[keys[i]], x.item(self._starts[i])) for i, accepted in self._ranges.items())

    def refusals(self, table: Table, x: sparse.csr_matrix, options: ReadOptions) -> dict[str, str]:
        """For each column with such a number, words that name the first one and the form expected."""
        if not self._ranges:
            return {}
        names, found = matching_columns(table, options, self._layout), {}
        columns = x[:, list(self._starts.values())].toarray().T
        for (index, accepted), numbers in zip(self._ranges.items(), columns, strict=True):
            field, name = self._layout.fields[index], names[index]
            is_refused = accepted.refused_rows(table, name, numbers)
            if is_refused.any() and (is_refused := is_refused & ~field.gaps(Column(table, name, options))).any():
                distinct, codes = table.distinct(name)
                place = table.locate(name, distinct[codes[is_refused.argmax()]])
                found[field.name] = f"{place} is a bare number far outside the training range. {accepted.fix}."
        return found


def accept_words(names: Sequence[str]) -> str:
    """The way out, for columns that only look wrong."""
    return f"add `accept: {names[0]}`" + (", and likewise for the rest" if len(names) > 1 else "")
