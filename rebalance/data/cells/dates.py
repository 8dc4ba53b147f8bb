"""Dates and times as people write them, as seconds since 1970. The order of day and month is never guessed.

pandas parses a cell only once its date is in ISO form. By itself it is slower, reads `May 5` as a date in the year 1,
and moves the century of a two-digit year with the current date.
"""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from rebalance.core.errors import RebalanceError
from rebalance.data.cells.numbered_dates import (
    SECONDS_PER_DAY,
    SERIAL_OF_1970,
    is_recent_date,
    is_unix_time,
    numbered_seconds,
)
from rebalance.data.source import DATE_ORDERS

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
YEAR, MONTH = r"(?:19|20)\d\d", r"0?[1-9]|1[0-2]"
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
THREE_NUMBERS = re.compile(
    WEEKDAY + r"(\d{1,4}) ?([./-]) ?(\d{1,2}) ?\2 ?(\d{4}|\d{1,2})\.?(?:[,T ]+(.*))?", re.IGNORECASE
)
NAMED_MONTH = re.compile(
    rf"(?<![a-z])({'|'.join(MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?(?![a-z])", re.IGNORECASE
)
CLOCK = re.compile(
    r"(?<!\d)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:Z|UTC|GMT))?(?: ?[-+]\d\d?(?::?\d\d)?)?", re.IGNORECASE
)
DOTTED_HALF_DAY = re.compile(r"(?<=\d) ?([ap])\. ?m\b\.?", re.IGNORECASE)
FILLER = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*|st|nd|rd|th|at|of|the|on", re.IGNORECASE)
ZONE = re.compile(r"(:\d\d(?:\.\d+)?(?: ?[ap]m)?) ?([-+])(\d\d?)(?::?(\d\d))?$", re.IGNORECASE)
PLAIN_CLOCK = re.compile(r"(?:([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?)?", re.ASCII)
ZERO_DATE = re.compile(r"00+([./-])00\1(?:00)+(?:[T ][0:.]+Z?)?|00000000")  # a database's way to write no date
# Programs fill these days in where a date is unknown or open. The first few are nobody's real date.
NEVER_DAYS = ("0001-01-01", "9999-01-01", "9999-09-09", "9999-12-31")
DOUBTFUL_DAYS = (
    *("1753-01-01", "1800-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1901-01-01", "1904-01-01"),
    *("1969-12-31", "1970-01-01", "2099-12-31", "2999-12-31", "3000-01-01", "4712-12-31"),
)
PACKED_PLACEHOLDERS = {day.replace("-", ""): day for day in (*NEVER_DAYS, *DOUBTFUL_DAYS)}
EPOCH, USUAL_FIRST_YEAR = date(1970, 1, 1), 1969
NO_DATE = "is not a date. Write it as 2024-01-31."
PERIODS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<month>{MONTH})[./-](?P<year>{YEAR})",
        rf"(?P<year>{YEAR})[/-](?P<month>{MONTH})",
        r"(?P<year>\d{4})[ -]?Q(?P<quarter>[1-4])",
        r"Q(?P<quarter>[1-4])[ /-]?(?P<year>\d{4})",
        r"(?P<year>\d{4})-?W(?P<week>[0-5]\d)",
    )
]


class Moment(NamedTuple):
    """A date as its cell shows it. What it means in its column is for a `Timeline` to say."""

    seconds: float  # since 1970 on the clock as it is written, or NaN for 0000-00-00
    offset: float | None = None  # of that clock from UTC in seconds, or NaN if the cell only names a zone
    lacks_century: bool = False
    is_unix: bool = False


def looks_like_date(cell: str) -> bool:
    """Whether the cell has the form of a date. A bare number has not, nor has a month's name without a year."""
    return bool(THREE_NUMBERS.fullmatch(cell) or _named_date(cell, None) or _period_start(cell))


def is_date(cell: str) -> bool:
    """Whether the cell is a real date in some order, and no more. A code such as 996-93-7335 only has the form."""
    if ZERO_DATE.fullmatch(cell):
        return True
    cell = DOTTED_HALF_DAY.sub(r" \1m", cell)
    if match := THREE_NUMBERS.fullmatch(cell):
        clock = match[5] or ""
        return _is_valid(cell) and (not clock or bool(CLOCK.match(clock) and len(CLOCK.sub("", clock).split()) < 2))
    if _named_date(cell, None):
        rest = re.findall(r"[^\W\d]+", NAMED_MONTH.sub(" ", CLOCK.sub(" ", cell)))
        zones = 1 if CLOCK.search(cell) else 0
        return sum(not FILLER.fullmatch(word) for word in rest) <= zones
    return bool(_period_start(cell))


def unpacked(cells: Sequence[str], order: str | None) -> list[str]:
    """Numbers such as 31012024 or 2023.11 as dates with separators, where they would not sort by time as numbers.

    A spreadsheet drops a leading 0, so the first part may have one digit.
    """
    if order is None and all(map(_sorts_as_number, cells)):
        return list(cells)
    forms = [rf"({YEAR})(\d\d)(\d\d)"] if order == "year-first" else []
    forms += [rf"(\d\d?)(\d\d)({YEAR})", rf"({MONTH})({YEAR})", r"(\d\d?)(\d\d)(\d\d)"]
    if any(re.fullmatch(rf"{YEAR}\.1[12]", cell) for cell in cells):
        forms.append(rf"({YEAR})\.({MONTH})")
    for form in forms:
        matches = [re.fullmatch(form, cell) for cell in cells]
        texts = ["/".join(match.groups()) if match else cell for match, cell in zip(matches, cells, strict=True)]
        valid = sum(bool(match) and _is_valid(text) for match, text in zip(matches, texts, strict=True))
        if valid > (0.5 if order else 0.9) * len(cells):
            return texts
    return list(cells)


def _sorts_as_number(cell: str) -> bool:
    """As 20240131 does, and a spreadsheet's 42005, which is not the 20th of April 2005."""
    is_serial = len(cell) == 5 and is_recent_date(cell)
    return is_serial or bool(re.fullmatch(rf"{YEAR}(0[1-9]|1[0-2])([0-3]\d)?", cell))


def _is_valid(cell: str) -> bool:
    match = THREE_NUMBERS.fullmatch(cell)
    return any(_in_order(match.group(1, 3, 4), order) for order in DATE_ORDERS) if match else bool(_period_start(cell))


def open_parts(cell: str) -> tuple[str, ...] | None:
    """The three numbers of a date that does not start with its year in full, so that their order is open."""
    match = THREE_NUMBERS.fullmatch(cell)
    return match.group(1, 3, 4) if match and len(match[1]) < 3 and not ZERO_DATE.fullmatch(cell) else None


def settle_order(cells: Sequence[str], order: str | None, locate: Callable[[str], str]) -> str | None:
    """The one order in which every date of three numbers is valid; None if the cells do not depend on it."""
    parts = {cell: three_parts for cell in cells if (three_parts := open_parts(cell))}
    if not parts:
        return order
    readings = {
        name: {cell: _in_order(three_parts, name) for cell, three_parts in parts.items()}
        for name in ([order] if order else DATE_ORDERS)
    }
    valid = [name for name, dates in readings.items() if all(dates.values())]
    if not valid:
        name = max(readings, key=lambda name: sum(map(bool, readings[name].values())))
        wrong = next(cell for cell, reading in readings[name].items() if not reading)
        raise RebalanceError(f"{locate(wrong)} is not a {name} date. Correct it, or set `dates` to another order.")
    for cell in parts:
        if len(dates := {readings[name][cell] for name in valid}) > 1:
            meanings = " or ".join(f"{meaning.day} {meaning:%B %Y}" for meaning in sorted(filter(None, dates)))
            settings = " or ".join(f"`dates: {name}`" for name in valid)
            raise RebalanceError(f"{locate(cell)} may be {meanings}. Set {settings}.")
    return valid[0]


def moment_of(cell: str, order: str | None, serial_of_1970: int = SERIAL_OF_1970) -> Moment | None:
    """None if the cell holds no date."""
    if ZERO_DATE.fullmatch(cell):
        return Moment(math.nan)
    cell = PACKED_PLACEHOLDERS.get(cell, cell)
    if (numbered := numbered_seconds(cell, serial_of_1970)) is not None:
        return Moment(numbered, 0.0, is_unix=True) if is_unix_time(cell) else Moment(numbered)
    with suppress(ValueError, OverflowError):
        day, clock, offset = _day_and_clock(cell, order)
        if day:
            # The week 2020-W01 starts in another year than it names.
            lacks_century = f"{day.year:04}" not in cell and not _period_start(cell)
            return Moment(*_on_its_clock(day, clock, offset), lacks_century)
    return None


def _on_its_clock(day: date, clock: str, offset: float | None) -> tuple[float, float | None]:
    if zone := ZONE.search(clock):
        offset = float(zone[2] + "1") * (3600 * int(zone[3]) + 60 * int(zone[4] or 0))
        clock = ZONE.sub(r"\1", clock)
    if plain := PLAIN_CLOCK.fullmatch(clock):
        hours, minutes, seconds = map(int, plain.groups("0"))
        return float((day - EPOCH).days * SECONDS_PER_DAY + 3600 * hours + 60 * minutes + seconds), offset
    import pandas as pd

    stamp = pd.Timestamp(f"{day.isoformat()} {clock}".strip())
    return float(stamp.timestamp()), 0.0 if stamp.tzinfo else offset


def require_one_zone(cells: Sequence[str], locate: Callable[[str], str]) -> None:
    """A zone's name can stand for several offsets, as CST does. That is harmless only if every cell has the same."""
    example_of = {_unread_words(cell): cell for cell in cells}
    if len(example_of) > 1:
        words = max(example_of)
        raise RebalanceError(
            f"{locate(example_of[words])} has '{words}', which other cells lack, so their order is unknown. "
            "Write a time zone as its offset, such as -05:00."
        )


def _unread_words(cell: str) -> str:
    """The words that stand beside a month's name and a clock without an offset, such as a zone's name."""
    cell = DOTTED_HALF_DAY.sub(r" \1m", cell)
    clock = CLOCK.search(cell)
    if not (clock and NAMED_MONTH.search(cell)) or re.search(r"[-+]", clock[0]):
        return ""
    words = re.findall(r"[^\W\d]+", NAMED_MONTH.sub(" ", CLOCK.sub(" ", cell)))
    return " ".join(word.upper() for word in words if not FILLER.fullmatch(word))


def _day_and_clock(cell: str, order: str | None) -> tuple[date | None, str, float | None]:
    """The cell's day, so that a parser has nothing to guess; its clock; and NaN if it names a zone, or else None."""
    cell, offset = DOTTED_HALF_DAY.sub(r" \1m", cell), None
    if match := THREE_NUMBERS.fullmatch(cell):
        day, clock = _in_order(match.group(1, 3, 4), "year-first" if len(match[1]) > 2 else order), match[5] or ""
    else:
        day, clock = _named_date(cell, order) or _period_start(cell), "".join(CLOCK.findall(cell)[:1])
        offset = math.nan if clock and _unread_words(cell) else None
    # The parser would read GMT+2 as POSIX does, with the sign reversed.
    return day, re.sub(r" ?(?:GMT|UTC) ?(?=[-+])", " ", clock, flags=re.IGNORECASE), offset


def _named_date(cell: str, order: str | None) -> date | None:
    """A date with a month's name, as in 31 Jan 2024, January 2024 or 31-Jan-24.

    In the last form the day comes first, unless `order` says that the year does.
    """
    name = NAMED_MONTH.search(cell)
    if name is None:
        return None
    month, numbers = str(MONTHS.index(name[1].lower()) + 1), re.findall(r"\d+", CLOCK.sub(" ", cell))
    if len(numbers) == 1:
        return _date(numbers[0], month, "1") if len(numbers[0]) == 4 else None
    if len(numbers) != 2:
        return None
    year_leads = len(numbers[0]) == 4 or (order == "year-first" and len(numbers[1]) < 4)
    return _date(numbers[0], month, numbers[1]) if year_leads else _date(numbers[1], month, numbers[0])


def _period_start(cell: str) -> date | None:
    """The first day of a month, a quarter or an ISO week."""
    parts = next((match.groupdict() for pattern in PERIODS if (match := pattern.fullmatch(cell))), None)
    if parts is None:
        return None
    if "week" in parts:
        return date.fromisocalendar(max(1, int(parts["year"])), 1, 1) + timedelta(weeks=int(parts["week"]) - 1)
    return _date(parts["year"], parts.get("month") or str(3 * int(parts["quarter"]) - 2), "1")


def _in_order(parts: Sequence[str], order: str | None) -> date | None:
    return _date(*(parts[position] for position in DATE_ORDERS[order])) if order in DATE_ORDERS else None


def _date(year: str, month: str, day: str) -> date | None:
    """Two-digit years run from 1969 to 2068, as in POSIX, until their column settles the century."""
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    century = 0 if len(year) == 4 else 1900 if int(year) >= USUAL_FIRST_YEAR % 100 else 2000
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None
