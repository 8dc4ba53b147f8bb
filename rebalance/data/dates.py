"""Dates and times as people write them, as seconds since 1970. The order of day and month is never guessed."""

import re
import warnings
from collections.abc import Callable, Sequence
from datetime import date

import numpy as np

from rebalance.core.arrays import Floats
from rebalance.core.errors import RebalanceError

ORDERS = {"day-first": (2, 1, 0), "month-first": (2, 0, 1), "year-first": (0, 1, 2)}  # where year, month and day stand
THREE_NUMBERS = re.compile(r"(\d{1,4}) ?([./-]) ?(\d{1,2}) ?\2 ?(\d{4}|\d{1,2})\.?(?:[,T ]+(.*))?")
MONTH_AND_YEAR = re.compile(r"(0?[1-9]|1[0-2])[./-]((?:19|20)\d\d)")
QUARTER = re.compile(r"(?:(\d{4})[ -]?Q([1-4])|Q([1-4])[ /-]?(\d{4}))", re.IGNORECASE)
WEEK = re.compile(r"(\d{4})-?W(\d\d)", re.IGNORECASE)
NAMED_MONTH = re.compile(
    r"\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|\d(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)",
    re.IGNORECASE,
)
YEAR_AND_MONTH = re.compile(r"(?:19|20)\d\d[-/]\d\d?")
PACKED = re.compile(r"(\d\d?)(\d\d)((?:19|20)\d\d)")  # 31012024, or 1022024 once a spreadsheet has dropped the 0


def looks_like_date(cell: str) -> bool:
    """By its form alone. A bare number is not taken for a date, nor is a month's name without a year."""
    if NAMED_MONTH.search(cell):
        return bool(re.search(r"\d{4}|\d+\D+\d\d", cell))
    patterns = (THREE_NUMBERS, QUARTER, WEEK, YEAR_AND_MONTH)
    return any(pattern.fullmatch(cell) for pattern in patterns) or bool(MONTH_AND_YEAR.fullmatch(cell))


def unpacked(cells: Sequence[str]) -> list[str] | None:
    """Whole numbers such as 31012024 as dates with separators, or None if they already sort by time."""
    matches = [PACKED.fullmatch(cell) for cell in cells]
    if all(len(cell) == 8 and _date(cell[:4], cell[4:6], cell[6:]) and cell[:2] in ("19", "20") for cell in cells):
        return None
    return ["/".join(match.groups()) for match in matches if match] if all(matches) else None


def settle_order(cells: Sequence[str], order: str | None, locate: Callable[[str], str]) -> str | None:
    """The one order in which every date of three numbers is valid; None if the cells do not depend on it."""
    parts = {c: match.group(1, 3, 4) for c in cells if (match := THREE_NUMBERS.fullmatch(c)) and len(match[1]) < 3}
    if not parts:
        return order
    readings = {
        name: {cell: _in_order(own, name) for cell, own in parts.items()} for name in ([order] if order else ORDERS)
    }
    valid = [name for name, dates in readings.items() if all(dates.values())]
    if not valid:
        name = max(readings, key=lambda name: sum(map(bool, readings[name].values())))
        wrong = next(cell for cell, reading in readings[name].items() if not reading)
        raise RebalanceError(f"{locate(wrong)} is not a {name} date, as the column's others are. Correct it.")
    for cell in parts:
        if len(dates := {readings[name][cell] for name in valid}) > 1:
            meanings = " or ".join(f"{own.day} {own:%B %Y}" for own in sorted(filter(None, dates)))
            settings = " or ".join(f"`dates: {name}`" for name in valid)
            raise RebalanceError(f"{locate(cell)} may be {meanings}. Set {settings}.")
    return valid[0]


def to_seconds(cells: Sequence[str], order: str | None, locate: Callable[[str], str]) -> Floats:
    """Each cell's moment. A time with a zone is moved to UTC, and one without is taken as it stands."""
    import pandas as pd

    texts = pd.Series([_plain_form(cell, order) for cell in cells], dtype=object)
    with warnings.catch_warnings(action="ignore"):
        moments = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
        if (rest := moments.isna() & texts.notna()).any():
            moments = moments.astype(object).where(
                ~rest, pd.to_datetime(texts[rest], format="mixed", utc=True, errors="coerce").astype(object)
            )
            moments = pd.to_datetime(moments, utc=True)
    if moments.isna().any():
        raise RebalanceError(f"{locate(cells[int(np.argmax(moments.isna()))])} is not a date. Write it as 2024-01-31.")
    return (moments - pd.Timestamp(0, tz="UTC").as_unit("s")).dt.total_seconds().to_numpy()


def _plain_form(cell: str, order: str | None) -> str | None:
    """The cell with its date year first, or with a named month, so that a parser has nothing to guess."""
    if match := THREE_NUMBERS.fullmatch(cell):
        day = _in_order(match.group(1, 3, 4), "year-first" if len(match[1]) > 2 else order or "")
        return f"{day.isoformat()} {match[5] or ''}".strip() if day else None
    if match := MONTH_AND_YEAR.fullmatch(cell):
        return f"{match[2]}-{int(match[1]):02}"
    if match := QUARTER.fullmatch(cell):
        return f"{match[1] or match[4]}-{3 * int(match[2] or match[3]) - 2:02}"
    if match := WEEK.fullmatch(cell):
        return (
            date.fromisocalendar(int(match[1]), int(match[2]), 1).isoformat()
            if 0 < int(match[2]) < 53
            else f"{match[1]}-12-28"
        )
    return cell if looks_like_date(cell) else None


def _in_order(parts: Sequence[str], order: str) -> date | None:
    return _date(*(parts[position] for position in ORDERS[order])) if order in ORDERS else None


def _date(year: str, month: str, day: str) -> date | None:
    """Two-digit years run from 1969 to 2068, as in POSIX."""
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None
