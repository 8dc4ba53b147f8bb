"""Which columns name rows rather than describe them. The values decide, and a column's name only tips the balance."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial

import numpy as np

from rebalance.core.arrays import Floats, column_counts
from rebalance.data import headers
from rebalance.data.cells.dates import is_date
from rebalance.data.columns.column import Column
from rebalance.data.columns.date_features import are_dates
from rebalance.data.columns.kinds import Field, Number
from rebalance.data.columns.quantities import are_quantities
from rebalance.data.columns.spread import EVENLY, are_handed_out, are_years, unevenness
from rebalance.data.columns.subject_numbers import MOST_COMPARED, MOST_ROWS_PER_ID, SHORTEST_COUNT, numbers_subjects
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions

EMAIL = re.compile(r"[^\s@]@[^\s@]+\.\w")
# Nine digits or more, after a sign that no other number has; or North America's groups of three, three and four.
PHONE = re.compile(r"(?=[+(0])(?![-+]?\d+[.,]\d*$)(?:[\s()./+-]*\d){9,15}|(1[ .-]?)?\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}")
LONGEST_CONTACT = 4  # words, as in `First Last <address>`
CODE = re.compile(r"[\w/#?-]*")
FEWEST_ROWS = 20  # in fewer, it is unremarkable that all values differ
NEARLY_ALL = 0.95
SERIAL_DIGITS, ACCOUNT_DIGITS = 5, 9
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
    sample = sorted(cells)[:: 1 + len(cells) // SCREENED_ROWS]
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
    are_names = _are_names(name, cells, len(table.lines)) and not (are_dates(cells) or are_quantities(cells))
    return are_names or _are_contacts(cells)


def id_columns(table: Table, learnt: Iterable[tuple[Column, Field]]) -> Iterator[str]:
    """Those of the categories and numbers that are ids."""
    rows = len(table.lines)
    if rows < FEWEST_ROWS:
        return
    is_filled = 2 * column_counts(table.matrix) > rows if table.matrix_positions else np.empty(0, bool)
    pairs = list(learnt)
    for column, field in pairs:
        position = table.matrix_positions.get(field.name)
        if not isinstance(field, Number):
            is_id = bool(field.categories) and _are_names(field.name, column.level_counts, rows)
        elif is_id := not field.unit and (position is None or is_filled[position]):
            values, others = field.numbers(column), partial(_other_columns, pairs, field.name)
            is_id = _may_be_id_numbers(values) and (
                _holds_id_numbers(field.name, values) or numbers_subjects(field.name, values, others)
            )
        if is_id:
            yield field.name


def _other_columns(learnt: list[tuple[Column, Field]], name: str) -> Iterator[Floats]:
    """The numbers, and the categories by their alphabetical rank."""
    for column, field in learnt[:MOST_COMPARED]:
        if isinstance(field, Number) and field.name != name:
            yield field.numbers(column)
        elif field.categories:
            yield np.unique(column.cells, return_inverse=True)[1][column.codes].astype(float)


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


def _may_be_id_numbers(values: Floats) -> bool:
    """A quick look, which spares measurements and flags the others."""
    return not (values[:SCREENED_ROWS] % 1 > 0).any() and np.fmax.reduce(values) - np.fmin.reduce(values) > 1


def _holds_id_numbers(name: str, values: Floats) -> bool:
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
    if not are_unique or len(values) < SHORTEST_COUNT or are_years(distinct):
        return False
    return are_handed_out(distinct, len(values) - len(distinct)) or _rises_evenly(values)


def _rises_evenly(values: Floats) -> bool:
    """A counter with gaps does. A file that is sorted by a measurement has more rows in some ranges than in others."""
    return bool((np.diff(values) > 0).all()) and unevenness(values) < EVENLY
