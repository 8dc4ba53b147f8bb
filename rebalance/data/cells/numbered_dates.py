"""Dates that are written as plain numbers. Each form has a range of its own, so a number's size tells its form."""

import re
from collections.abc import Collection
from datetime import date

from rebalance.data import headers

SECONDS_PER_DAY = 86_400
SERIAL_OF_1970 = 25_569  # spreadsheets count days from the end of 1899
UNIX_PARTS = (1, 1e3, 1e6, 1e9)  # of a second
NUMBER = re.compile(r"\d+([.,]\d+)?(e[-+]?\d+)?", re.IGNORECASE)
PACKED = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)?(?:[.,]0+)?")
# Numbers are taken for dates unasked only between these moments, in 1982 and 2050.
EARLIEST, LATEST = (30_000 - SERIAL_OF_1970) * SECONDS_PER_DAY, (55_000 - SERIAL_OF_1970) * SECONDS_PER_DAY


def numbered_seconds(cell: str, serial_of_1970: int = SERIAL_OF_1970) -> float | None:
    """Seconds since 1970 for 20240131, 202401, a spreadsheet's 45322, or Unix time down to nanoseconds; else None."""
    if packed := PACKED.fullmatch(cell):
        try:
            day = date(int(packed[1]), int(packed[2]), int(packed[3] or 1))
        except ValueError:
            return None
        return (day - date(1970, 1, 1)).total_seconds()
    if not NUMBER.fullmatch(cell):
        return None
    number = _number(cell)
    if 1e4 <= number < 1e5:
        return float(round((number - serial_of_1970) * SECONDS_PER_DAY))
    return next((number / parts for parts in UNIX_PARTS if 1e8 <= number / parts < 1e10), None)


def _number(cell: str) -> float:
    return float(cell.replace(",", "."))


def is_unix_time(cell: str) -> bool:
    """For a number that is a date. The other forms show a local clock, and this one counts in UTC."""
    return _number(cell) >= 1e8


def is_recent_date(cell: str) -> bool:
    seconds = numbered_seconds(cell)
    return seconds is not None and EARLIEST <= seconds <= LATEST


def are_numbered_dates(name: str, cells: Collection[str]) -> bool:
    """Whether these distinct numbers are meant as dates. Only such as 20240131 show that without a fitting name."""
    if not all(map(is_recent_date, cells)):
        return False
    digits = {len(str(int(_number(cell)))) for cell in cells}
    # A lap's time may well be near 45,000.
    is_named = headers.DATE.fits(name) or (headers.CLOCK_OR_PERIOD.fits(name) and 5 not in digits)
    return len(cells) > 1 and (is_named or digits == {8})
