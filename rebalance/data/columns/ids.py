"""Which columns name rows rather than describe them. The values decide, and a column's name only tips the balance."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

import numpy as np

from rebalance.core.arrays import Floats, column_counts
from rebalance.data import headers
from rebalance.data.cells.dates import is_date
from rebalance.data.columns.column import Column
from rebalance.data.columns.date_features import are_dates
from rebalance.data.columns.kinds import Field, Number
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions

EMAIL = re.compile(r"[^\s@]@[^\s@]+\.\w")
# Nine digits or more, after a sign that no other number has; or North America's groups of three, three and four.
PHONE = re.compile(r"(?=[+(0])(?![-+]?\d+[.,]\d*$)(?:[\s()./+-]*\d){9,15}|(1[ .-]?)?\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}")
LONGEST_CONTACT = 4  # words, as in `First Last <address>`
CODE = re.compile(r"[\w/#?-]*")
FEWEST_ROWS = 20  # in fewer, it is unremarkable that all values differ
SHORTEST_COUNT = 100  # fewer numbers that never repeat may be planned values, such as doses
MOST_ROWS_PER_ID = 20  # a store's id, with more, is a category
NEARLY_ALL = 0.95
MISSING_TIES = 10  # a measurement with this many expected ties has none in 1 of 20,000 files
SERIAL_DIGITS, ACCOUNT_DIGITS = 5, 9
NEIGHBOURS = 8  # the values over which a column's density is measured
EVENLY = 0.1  # the largest distance from a uniform distribution that counts as even
SCREENED_ROWS = 100


def is_coded_id(table: Table, name: str, options: ReadOptions) -> bool:
    """Emails, phone numbers, or many codes under the name of an id.

    This comes before a column's type, since C536379 among numbers is no fault, and +4917012345678 is no number.
    """
    if not table.is_text(name):
        return False
    is_plain = table.plain_numbers(name, options) is not None
    if is_plain and not table.matches(name, r"^\s*[+0]\d{8}"):
        return False
    cells = Column(table, name, options).counts
    if _are_contacts(cells):
        return True
    are_codes = _is_named_like_id(name) and not is_plain and all(map(CODE.fullmatch, cells))
    return are_codes and len(table.lines) >= FEWEST_ROWS and _are_many(name, len(cells), len(table.lines))


def _are_contacts(cells: Collection[str]) -> bool:
    sample = list(cells)[:: 1 + len(cells) // SCREENED_ROWS]
    found = (
        (EMAIL.search(cell) and len(cell.split()) <= LONGEST_CONTACT) or (PHONE.fullmatch(cell) and not is_date(cell))
        for cell in sample
    )
    return 2 * sum(map(bool, found)) > len(sample)


def is_unused_id(table: Table, name: str, options: ReadOptions) -> bool:
    """For a column that is left out and so has no type. It still tells whose the rows are."""
    if name in table.unreadable or name not in table.cells:
        return False
    if headers.NUMBERED_PERSON.fits(name) and (values := Column(table, name, options).plain_values()) is not None:
        return _holds_id_numbers(name, values)
    if not _is_named_like_id(name) and (not table.is_text(name) or table.plain_numbers(name, options)):
        return is_coded_id(table, name, options)
    cells = Column(table, name, options).counts
    return _are_contacts(cells) or (_are_names(name, cells, len(table.lines)) and not are_dates(cells))


def id_columns(table: Table, learnt: Iterable[tuple[Column, Field]]) -> Iterator[str]:
    """Those of the categories and numbers that are ids."""
    rows = len(table.lines)
    if rows < FEWEST_ROWS:
        return
    is_filled = 2 * column_counts(table.matrix) > rows if table.matrix_positions else np.empty(0, bool)
    for column, field in learnt:
        position = table.matrix_positions.get(field.name)
        if isinstance(field, Number):
            may_be_id = not field.unit and (position is None or is_filled[position])
            is_id = may_be_id and _holds_id_numbers(field.name, field.numbers(column))
        else:
            is_id = bool(field.categories) and _are_names(field.name, column.level_counts, rows)
        if is_id:
            yield field.name


def _is_named_like_id(name: str) -> bool:
    return headers.ID.fits(name) or headers.SERIAL.fits(name) or headers.names_a_person(name)


def _are_names(name: str, counts: Mapping[str, int], rows: int) -> bool:
    """Whether categories with these numbers of rows are too small to describe anyone but their own rows.

    Where positives are rare, so few rows show a category's risk only if they are one case, seen again.
    """
    small = [count for count in counts.values() if count <= MOST_ROWS_PER_ID]
    are_small = len(small) >= FEWEST_ROWS and 2 * sum(small) > sum(counts.values())
    return 2 * len(counts) > rows or are_small or (_is_named_like_id(name) and _are_many(name, len(counts), rows))


def _are_many(name: str, distinct: int, rows: int) -> bool:
    """A person may have any number of rows."""
    return distinct > max(FEWEST_ROWS / 2, 0 if headers.names_a_person(name) else rows / MOST_ROWS_PER_ID)


def _holds_id_numbers(name: str, values: Floats) -> bool:
    sample = values[:: max(1, len(values) // SCREENED_ROWS)]
    if (sample % 1 > 0).any() or len(np.union1d(sample, values[:SCREENED_ROWS])) < FEWEST_ROWS / 4:
        return False
    known = values[~np.isnan(values)]
    return 2 * len(known) > len(values) and not (known % 1).any() and _are_id_numbers(name, known)


def _are_id_numbers(name: str, values: Floats) -> bool:
    """For whole numbers in their file's order."""
    distinct = np.unique(values)
    digits = {len(f"{end:.0f}") for end in distinct[[0, -1]]}
    length = digits.pop() if len(digits) == 1 and distinct[0] > 0 else 0
    if length >= ACCOUNT_DIGITS and len(distinct) > FEWEST_ROWS / 2 and len(values) >= SHORTEST_COUNT:
        return True
    if headers.NUMBERED_PERSON.fits(name) and len(distinct) > FEWEST_ROWS / 2:
        return True
    if not _are_many(name, len(distinct), len(values)):
        return False
    are_unique = len(distinct) >= NEARLY_ALL * len(values)
    if headers.ID.fits(name) or (_is_named_like_id(name) and (are_unique or length >= SERIAL_DIGITS)):
        return True
    if not are_unique or len(values) < SHORTEST_COUNT:
        return False
    ties = len(values) - len(distinct)
    is_handed_out = _expected_ties(distinct) >= MISSING_TIES * (1 + ties)
    return is_handed_out or _rises_evenly(values)


def _expected_ties(distinct: Floats) -> float:
    """Sum of 1 / (2 s) over the values, where s is the mean step between neighbouring values, in their common unit.

    That many values would repeat if they were measured, and so independent. Ids are handed out, and never repeat.
    """
    unit = np.gcd.reduce(np.diff(distinct).clip(max=2**62).astype(np.int64))
    steps = (distinct[NEIGHBOURS:] - distinct[:-NEIGHBOURS]) / (NEIGHBOURS * unit)
    return float(np.mean(0.5 / steps) * len(distinct))


def _rises_evenly(values: Floats) -> bool:
    """A counter with gaps does. A file that is sorted by a measurement has more rows in some ranges than in others."""
    if not (np.diff(values) > 0).all():
        return False
    return bool(np.abs((values - values[0]) / np.ptp(values) - np.linspace(0, 1, len(values))).max() < EVENLY)
