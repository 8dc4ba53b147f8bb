"""A column of dates. It makes a trend, the hour, and a 0/1 matrix column for each weekday and each month."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Mask
from rebalance.core.errors import RebalanceError, listed
from rebalance.data.cells import dates
from rebalance.data.cells.dates import PACKED_PLACEHOLDERS, Moment
from rebalance.data.cells.missing import is_missing
from rebalance.data.cells.numbered_dates import are_numbered_dates, is_recent_date
from rebalance.data.cells.timeline import Timeline
from rebalance.data.columns.column import CellError, Column, Note
from rebalance.data.columns.date_features import (
    DATE_NUMBERS,
    DATE_PARTS,
    DAYS_PER_YEAR,
    MONTHS,
    WEEKDAYS,
    are_dates,
    date_parts,
    day_of,
)
from rebalance.data.columns.kinds.field import Field, Rules, Words, cell_text, read_as
from rebalance.data.source import NOT_DATES, ReadOptions

PLACEHOLDERS = Note("read as a gap, since programs write it where a date is unknown: ", ".", "date")
CENTURIES = Note(
    "two-digit years make these dates run from ", ". If that is a century off, write the years in full.", "span"
)


@dataclass(frozen=True)
class Date(Field):
    """Its levels are the last of DATE_PARTS, or all of them."""

    order: str | None = None  # of day, month and year. A later file keeps it, unless it is told otherwise
    timeline: Timeline = dataclasses.field(default_factory=Timeline)

    kind, noun, contents = "date", "date", "dates"

    @classmethod
    def claims(cls, column: Column) -> bool:
        if column.name in column.table.matrix_positions:
            return False
        if not _holds_numbers(column):
            return column.is_written and column.settled != "numeric" and are_dates(column.counts)
        if column.options.dates == NOT_DATES or (values := column.plain_values()) is None:
            return False
        # A look at the first value, and then at the ends, spares nearly all columns a look at their cells.
        first = values[~np.isnan(values)][:1] if np.isnan(values[0]) else values[:1]
        if not all(is_recent_date(cell := f"{value:.0f}") or cell in PACKED_PLACEHOLDERS for value in first.tolist()):
            return False
        others = values[~np.isin(values, list(map(float, PACKED_PLACEHOLDERS)))]
        ends = {f"{end.reduce(others, initial=np.nan):.0f}" for end in (np.fmin, np.fmax)}
        return are_numbered_dates(column.name, ends) and are_numbered_dates(
            column.name, column.counts.keys() - PACKED_PLACEHOLDERS.keys()
        )

    @classmethod
    def learn(cls, column: Column) -> Self:
        table, time = column.table, column.options.time
        # Every test row is later than the training rows, so a trend in this time would not carry over.
        field = cls(column.name, DATE_PARTS[1:] if time and table.require(time, "time") == column.name else DATE_PARTS)
        with _unless_no_dates(column):
            rules = field.column_rules(column)
            moments = column.each(lambda cell: _moment(cell, rules))
        timeline = Timeline.learn(moments, np.bincount(column.codes), lambda at: column.locate(column.cells[at]))
        field, moment_of = (
            replace(field, order=rules.date_order, timeline=timeline),
            dict(zip(column.cells, moments, strict=True)),
        )
        seconds = column.each(lambda cell: field._seconds(moment_of[cell]))
        column.block, column.findings = field.rows(seconds), list(_findings(column, moments, seconds))
        return field

    @classmethod
    def shows_decimal_mark(cls, column: Column) -> bool:
        return column.is_written and _holds_numbers(column)

    def notes(self, column: Column) -> Iterator[tuple[Note, str]]:
        if _holds_numbers(column):
            yield read_as("dates that are written as numbers", "numeric"), self.name
        elif not column.stated:
            yield read_as(self.contents, "nominal"), self.name
        yield from column.findings

    def _given_order(self, options: ReadOptions) -> str | None:
        return (None if options.dates == NOT_DATES else options.dates) or self.order

    def column_rules(self, column: Column) -> Rules:
        order = column.conventions.date_order(column.table, column.name, self._given_order(column.options))
        return replace(super().column_rules(column), date_order=order, serial_of_1970=column.table.serial_of_1970)

    def row_rules(self, options: ReadOptions, training_decimal: str | None = None) -> Rules:
        return replace(super().row_rules(options, training_decimal), date_order=self._given_order(options))

    def value(self, cell: str, rules: Rules) -> float:
        """Seconds since 1970, on the clock of the training file."""
        return self._seconds(_moment(cell, rules))

    def _seconds(self, moment: Moment) -> float:
        if moment.is_unix and self.timeline.mixes_zones:
            raise CellError(
                "is Unix time, which does not tell the local hour. The training file's times have several offsets "
                "from UTC, or only a zone's name. Write the local time, as in 2024-01-31T14:30+01:00."
            )
        return self.timeline.seconds(moment)

    def gaps(self, column: Column) -> Mask:
        return np.isnan(self.values(column))[column.codes]

    def check(self, column: Column) -> None:
        self.block(column)

    def rows(self, values: Sequence[float]) -> sparse.csr_matrix:
        return sparse.csr_matrix(date_parts(np.array(values, float))[:, -self.width :])

    def put(self, given: Any, rules: Rules, row: Floats, start: int) -> None:
        seconds = np.array([self.value(cell_text(given), rules)])
        row[start : start + self.width] = date_parts(seconds)[0, -self.width :]

    @property
    def measurements(self) -> int:
        return sum(part in self.levels for part in DATE_NUMBERS)

    @property
    def cycles(self) -> tuple[tuple[str, ...], ...]:
        return WEEKDAYS, MONTHS

    @property
    def has_trend(self) -> bool:
        """The date that orders the splits has none."""
        return self.levels[0] == "trend"

    def shown(self, number: float, digits: int = 10) -> str:
        return day_of(number) if self.has_trend else super().shown(number, digits)

    def summary(self, column: Column) -> tuple[int, str]:
        return int(self.gaps(column).sum()), "the hour, weekday and month, where they recur; it also orders the splits"

    def coefficient_names(self, words: Words) -> list[str]:
        return [{"trend": "per year", "hour": "per hour of the day"}.get(part, part) for part in self.levels]

    def formula(self, position: int) -> str:
        part = self.levels[position]
        numbers = {"trend": f"days since 1970-01-01 / {DAYS_PER_YEAR}", "hour": "hours since midnight"}
        return numbers.get(part, f"falls on a {part}" if part in WEEKDAYS else f"falls in {part}")

    def effect(self, effects: Floats, words: Words) -> str:
        return f"mostly by {listed(self.levels[part] for part in np.argsort(-np.abs(effects))[:3])}"


def _moment(cell: str, rules: Rules) -> Moment:
    if is_missing(cell, rules.gaps):
        return Moment(math.nan)
    moment = dates.moment_of(cell, rules.date_order or dates.settle_order([cell], None, str), rules.serial_of_1970)
    if moment is None:
        raise CellError(dates.NO_DATE)
    return moment


def _findings(column: Column, moments: Sequence[Moment], seconds: Sequence[float]) -> Iterator[tuple[Note, str]]:
    read = list(zip(column.cells, moments, seconds, strict=True))
    yield from ((PLACEHOLDERS, f"'{cell}'") for cell, _, value in read if math.isnan(value) and cell in column.counts)
    if short := [value for _, moment, value in read if moment.lacks_century and not math.isnan(value)]:
        first, last = (np.datetime64(math.floor(end), "s").astype("M8[Y]") for end in (min(short), max(short)))
        yield CENTURIES, f"{first} to {last}"


def _holds_numbers(column: Column) -> bool:
    """Whether the column would be one of plain numbers, were it not for its dates."""
    return column.settled in (None, "numeric") and (not column.is_written or column.plain is not None)


@contextmanager
def _unless_no_dates(column: Column) -> Iterator[None]:
    """Add the way out to a fault, where it was only a guess that the column holds dates."""
    try:
        yield
    except RebalanceError as error:
        if column.stated or column.options.is_later_file:
            raise
        raise RebalanceError(f"{error} If the column holds no dates, set `nominal: ['{column.name}']`.") from error
