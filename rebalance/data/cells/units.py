"""A number with its unit, as in 80 kg, $5 or 45%, durations such as 2 days 01:30:00, and times of day."""

import re
from decimal import Decimal
from typing import NamedTuple

from rebalance.data.cells.dates import NAMED_MONTH
from rebalance.data.cells.numbers import looks_numeric

PERCENT, SECONDS, MINUTES = "%", "seconds", "minutes"
SIGN = re.compile(r"[$€£¥%]")
CURRENCY = (
    r"[A-Z]{0,2}[$£¥\u20a0-\u20bf]|Rs\.?|(?i:USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|INR|BRL|MXN|SEK|NOK|DKK|PLN|ZAR)"
)
CURRENCY_FIRST = re.compile(rf"(?P<minus>-?)(?P<unit>{CURRENCY}) ?(?P<number>[-.,\d].*)")
_LETTERS = r"[^\W\d_]{1,12}(?:(?<=[mt])\^?[23])?"  # the digit is that of m2 or ft3
UNIT_LAST = re.compile(
    rf"(?P<minus>)(?P<number>[^a-zA-Z]*?\d) ?"
    rf"(?P<unit>{CURRENCY}|°|(?:° ?|/|(?:sq|cu|fl)\.? )?{_LETTERS}(?:/[\d.]*{_LETTERS})*(?: old)?\.?)"
)
NO_UNIT = re.compile(r"st|nd|rd|th|[ap]m", re.IGNORECASE)
DURATION = re.compile(r"(?:(-?\d+) days?,? )?([-+]?)(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
LIMIT = re.compile(r"(<=|>=|[<>\u2264\u2265]) ?([^<>\u2264\u2265]+)")
TIME_OF_DAY = re.compile(r"(\d\d?):([0-5]\d)(?::([0-5]\d))?(?: ?([ap])\.?m\.?)?", re.IGNORECASE)


class Quantity(NamedTuple):
    number: str  # as `numbers.to_number` reads it
    unit: str  # empty for a plain number
    side: int = 0  # -1 for <0.5 and 1 for >90, where the number is only a limit


def quantity(cell: str) -> Quantity | None:
    """The cell's number and unit; None if it holds anything else."""
    if looks_numeric(cell):
        return Quantity(cell, _signs(cell))
    if match := LIMIT.fullmatch(cell):
        read = quantity(match[2])
        return read._replace(side={"<": -1, ">": 1}.get(match[1], 0)) if read else None
    if match := DURATION.fullmatch(cell):
        days, sign, hours, minutes, seconds = match.groups()
        clock = int(hours) * 3600 + int(minutes) * 60 + float(seconds)
        total = int(days or 0) * 86_400 + (-clock if sign == "-" else clock)
        return Quantity(f"{round(total * 1e6)}e-6", SECONDS)  # no decimal mark, since the file's may be either
    if match := TIME_OF_DAY.fullmatch(cell):
        hours, minutes, seconds, half = match.groups()
        count = 60 * (int(hours) % 12 + 12 * (half in "pP") if half else int(hours)) + int(minutes)
        # Beside 1:02:03, 59:30 may be minutes and seconds. Its own unit keeps the two forms from being mixed.
        return Quantity(str(60 * count + int(seconds)), SECONDS) if seconds else Quantity(str(count), MINUTES)
    match = CURRENCY_FIRST.fullmatch(cell) or UNIT_LAST.fullmatch(cell)
    if not match or NO_UNIT.fullmatch(match["unit"]) or NAMED_MONTH.fullmatch(match["unit"]):
        return None
    number = match["minus"] + match["number"]
    return Quantity(number, _signs(number) + match["unit"]) if looks_numeric(number) else None


def beyond(limit: float, read: Quantity) -> float:
    """The next value past a limit, in its last digit or in whole numbers: 0.4 for <0.5, and 91 for >90.

    It keeps the cell's order and needs no other cell, so every file and every row agree on it.
    """
    scale = 100 if PERCENT in read.number else 1
    written = Decimal(f"{limit * scale:.12g}").normalize()
    step = Decimal(1).scaleb(min(int(written.as_tuple().exponent), 0))
    return float(written + read.side * step) / scale


def _signs(number: str) -> str:
    return "".join(SIGN.findall(number))


def unit_key(unit: str) -> str:
    """One spelling for kg and KG, and for year and years."""
    key = unit.casefold().replace(" ", "").removesuffix(".")
    return key.removesuffix("s") if len(key) > 2 else key


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(CURRENCY, unit))
