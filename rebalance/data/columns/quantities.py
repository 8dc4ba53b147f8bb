"""Whether a column is meant as numbers, and which unit they have."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from itertools import islice

from rebalance.core.errors import RebalanceError
from rebalance.data.cells.numbers import NOT_FINITE, looks_numeric
from rebalance.data.cells.units import PERCENT, Quantity, is_currency, quantity, unit_key
from rebalance.data.columns.free_text import COMMON_CATEGORY

CELLS_TRIED_FOR_UNITS = 200
MOST_CATEGORIES = 12  # so few values serve well as categories, such as 1 week, 2 weeks and 1 month
MOST_UNITS = 6  # more different words after a number are not units, but the names of streets, say
LEAST_SHARE = 0.9  # of the distinct cells. The others are then stray words
CODE = re.compile(r"\d+[a-zA-Z]|\d+:\d\d")  # such as seat 12A, 4G or the ratio 1:16
PADDED = re.compile(r"0\d")


def are_mostly_numbers(counts: Mapping[str, int]) -> bool:
    """The test is generous on purpose: a stray word among numbers must raise an error, and not make them categories."""
    numeric = {cell for cell in counts if looks_numeric(cell) or NOT_FINITE.fullmatch(cell)}
    by_rows = 2 * sum(counts[cell] for cell in numeric) >= sum(counts.values())
    return by_rows or len(numeric) > max(2, len(counts) - len(numeric))


def are_words_common(counts: Mapping[str, int], found: Mapping[str, Quantity]) -> bool:
    """Whether words fill too many rows to be strays, beside numbers that are few enough to be categories."""
    if len(found) > MOST_CATEGORIES:
        return False
    # Beside plain numbers, a cell with letters after its number, such as `7p` for seven plus, is a word too.
    numbers = {cell for cell, read in found.items() if not read.unit.isalpha()}
    words = sum(rows for cell, rows in counts.items() if cell not in numbers and not NOT_FINITE.fullmatch(cell))
    return words >= max(COMMON_CATEGORY, (1 - LEAST_SHARE) * sum(counts.values()))


def are_quantities(cells: Collection[str]) -> bool:
    """Whether these distinct cells are meant as numbers with units, even if the units differ or a word strays in."""
    sample = list(islice(cells, CELLS_TRIED_FOR_UNITS))
    found = {cell: read for cell in sample if (read := quantity(cell))}
    with_unit = [cell for cell, read in found.items() if read.unit and cell[0] not in "<>\u2264\u2265"]
    if not with_unit or any(PADDED.match(cell) and ":" not in cell for cell in found):
        return False
    forms, are_many = _first_of_each_unit(found), len(found) > MOST_CATEGORIES
    are_codes = all(map(CODE.fullmatch, with_unit))
    if not are_many:
        return len(found) == len(sample) and len(forms) == 1 and not are_codes
    return len(found) >= LEAST_SHARE * len(sample) and len(forms) <= (1 if are_codes else MOST_UNITS)


def shared_unit(found: Mapping[str, Quantity], locate: Callable[[str], str], other_fix: str) -> str:
    """The one unit of these cells."""
    forms = _first_of_each_unit(found)
    if len(forms) > 1:
        first, *others = map(locate, islice(forms.values(), MOST_UNITS))
        raise RebalanceError(
            f"{first} is not in the same unit as {' and '.join(others)}. Write them all in one unit{other_fix}."
        )
    return next((found[cell].unit for cell in forms.values()), "")


@lru_cache(maxsize=256)
def fits_unit(unit: str, trained: str) -> bool:
    """Whether a cell in that unit belongs in a column that training had in the other.

    A plain number names no unit. Spreadsheets show one with or without a currency or percent sign, so such a sign
    may also be new. The check for drift notices if those numbers are of another size.
    """
    is_new_sign = not trained and (unit == PERCENT or is_currency(unit))
    return unit_key(unit) in ("", unit_key(trained)) or is_new_sign


def _first_of_each_unit(found: Mapping[str, Quantity]) -> dict[str, str]:
    """A plain 0 fits every unit, and any plain number fits a currency, whose sign changes no amount."""
    first: dict[str, str] = {}
    for cell, (number, unit, _) in found.items():
        if unit or number.strip("0.,"):
            first.setdefault(unit_key(unit), cell)
    if any(is_currency(found[cell].unit) for cell in first.values()):
        first.pop("", None)
    return first
