"""A date that is spread over columns for the year, the month and perhaps the day."""

import numpy as np

from rebalance.core.arrays import Floats
from rebalance.data import headers
from rebalance.data.cells.dates import MONTHS, NAMED_MONTH
from rebalance.data.cells.numbered_dates import SECONDS_PER_DAY
from rebalance.data.readers.table import Table

RANGES = {"year": (1900, 2100), "month": (1, 12), "day": (1, 31)}


def joined_date(table: Table, name: str) -> Floats | None:
    """Each row's date in seconds since 1970, if this column of days or months has the larger parts beside it."""
    columns = _parts_of_date(table, name)
    if not columns:
        return None
    parts = {part: _numbers(table, column, *RANGES[part]) for part, column in columns.items() if column}
    known = {part: values for part, values in parts.items() if values is not None}
    if len(known) < len(columns):
        return None
    months = (12 * (known["year"] - 1970) + known["month"] - 1).astype(np.int64).astype("M8[M]")
    return months.astype("M8[s]").astype(float) + (known.get("day", 1) - 1) * SECONDS_PER_DAY


def _parts_of_date(table: Table, name: str) -> dict[str, str | None]:
    """The parts of one date share their other words, as arrival_year, arrival_month and arrival_day_of_month do."""
    words = headers.words(name)
    at = next((at for at, word in enumerate(words) if word in ("day", "month")), None)
    if at is None:
        return {}
    before, after = words[:at], words[at + (3 if words[at : at + 3] == ("day", "of", "month") else 1) :]
    by_words = {headers.words(column): column for column in table.names}
    larger = {part: by_words.get((*before, part, *after)) for part in ("year", "month")}
    return larger | {words[at]: name}


def _numbers(table: Table, column: str, least: int, most: int) -> Floats | None:
    """The column's whole numbers or months, if every row has one within these limits."""
    if column in table.unreadable:
        return None
    cells, codes = table.distinct(column)
    values = np.array([_number(cell) for cell in cells], float)
    return values[codes] if ((least <= values) & (values <= most)).all() else None


def _number(cell: str) -> int:
    if month := NAMED_MONTH.fullmatch(cell):
        return MONTHS.index(month[1].lower()) + 1
    digits = cell.removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) <= 4 else 0
