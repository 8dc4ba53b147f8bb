"""One column of a table as it is written, and what several decisions about it need to know of its cells."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices
from rebalance.core.errors import RebalanceError
from rebalance.data.cells import numbers
from rebalance.data.cells.missing import is_missing
from rebalance.data.cells.units import Quantity, quantity
from rebalance.data.columns.categories import case_matters, level_of, usual_spellings
from rebalance.data.columns.conventions import Conventions
from rebalance.data.columns.free_text import OPTION_LIST, are_option_lists
from rebalance.data.readers.table import Table, clean
from rebalance.data.source import ReadOptions

T = TypeVar("T")
SCREENED_ROWS = 30


class CellError(RebalanceError):
    """Why a cell has no value, in words that follow the cell and its place."""


class Note(NamedTuple):
    """A sentence about a reading, around a list of all the columns or cells that it holds for."""

    before: str
    after: str = ""
    counted_as: str = ""  # if the list quotes cells, the noun by which a page for others only counts them
    ending: str = ""  # follows that count
    is_warning: bool = False  # only the user can put it right


class Column:
    """Each answer is worked out once.

    `stated` is the kind that the user or a model gives the column, and `declared` the type that its file gives it.
    """

    def __init__(
        self,
        table: Table,
        name: str,
        options: ReadOptions,
        conventions: Conventions | None = None,
        stated: str | None = None,
        declared: str | None = None,
    ) -> None:
        self.table, self.name, self.options = table, name, options
        self.conventions = conventions or Conventions(options)
        self.stated, self.settled, self.is_written = stated, stated or declared, table.is_text(name)
        self.decimal: str | None = None  # the file's mark, once all of its columns have had their say
        self.block: sparse.csr_matrix | None = None  # a row for each distinct cell, kept from learning until encoding
        self.findings: list[tuple[Note, str]] = []  # what only learning could see, kept for the notes

    @property
    def cells(self) -> list[str]:
        """The distinct cells, gaps included."""
        return self.table.distinct(self.name)[0]

    @property
    def codes(self) -> Indices:
        """Each row's position in `cells`."""
        return self.table.distinct(self.name)[1]

    def locate(self, cell: str) -> str:
        return self.table.locate(self.name, cell)

    def each(self, rule: Callable[[str], T]) -> list[T]:
        """What the rule makes of each distinct cell. The first that it refuses is named with its place."""
        found: list[T] = []
        try:
            for cell in self.cells:
                found.append(rule(cell))
        except CellError as error:
            raise RebalanceError(f"{self.locate(cell)} {error}") from None
        return found

    @cached_property
    def gap_words(self) -> frozenset[str]:
        return self.table.gap_words(self.name, self.options)

    @cached_property
    def counts(self) -> dict[str, int]:
        """Each value that is not missing, with its number of rows."""
        words = self.gap_words
        return {cell: rows for cell, rows in self.table.counts(self.name).items() if not is_missing(cell, words)}

    @property
    def plain(self) -> numbers.PlainNumbers | None:
        """The written cells at the parser's speed, if they are all plain numbers or gaps."""
        return self.table.plain_numbers(self.name, self.options) if self.is_written else None

    def plain_values(self) -> Floats | None:
        """Each row's number, with NaN for a gap or its code. None unless the numbers are typed or plain."""
        if self.is_written and not self.plain:
            return None
        values = plain.values if (plain := self.plain) else self.table.column(self.name)
        codes = gap_codes(self.options, is_typed=not self.is_written)
        return np.where(np.isin(values, codes), np.nan, values) if codes else values

    @cached_property
    def quantities(self) -> dict[str, Quantity]:
        """The number and unit of each value that has them."""
        return {cell: read for cell in self.counts if (read := quantity(cell))}

    @cached_property
    def padded_digits(self) -> int:
        """The length of the longest cell such as 04100, in an unsettled column of digits alone; otherwise 0."""
        if self.settled or not self.is_written:
            return 0
        if self.plain and not (_are_whole(self.plain.values) and self.table.matches(self.name, r"^\s*0\d")):
            return 0
        is_digits = all(cell.isdecimal() for cell in self.counts)
        return max((len(cell) for cell in self.counts if is_digits and len(cell) > 1 and cell[0] == "0"), default=0)

    @cached_property
    def lists_options(self) -> bool:
        """Whether the cells may be lists such as 3,6. The first rows rule out most columns of numbers quickly."""
        if not self.is_written or (self.plain and self.plain.mark != ","):
            return False
        first = (clean(cell.as_py()) for cell in self.table.text(self.name)[:SCREENED_ROWS])
        may_list = all(OPTION_LIST.fullmatch(cell) or is_missing(cell, self.gap_words) for cell in first)
        return may_list and are_option_lists(self.counts)

    @cached_property
    def is_stated_verbatim(self) -> bool:
        return self.table.is_verbatim(self.name, self.options)

    @cached_property
    def _spelling_counts(self) -> Counter[str]:
        counts = Counter[str]()
        for cell, rows in self.counts.items():
            counts[level_of(cell)] += rows
        return counts

    @cached_property
    def is_cased(self) -> bool:
        """Whether its categories were found to differ by letter case."""
        return not self.is_stated_verbatim and case_matters(self._spelling_counts)

    @cached_property
    def spellings(self) -> dict[str, str]:
        """For each way that a category is written, the one that stands for it. Empty if each stands for itself."""
        return {} if self.is_stated_verbatim or self.is_cased else usual_spellings(self._spelling_counts)

    @cached_property
    def level_counts(self) -> Counter[str]:
        """The rows of each category."""
        counts = Counter[str]()
        for level, rows in self._spelling_counts.items():
            counts[self.spellings.get(level, level)] += rows
        return counts


def columns_of(
    table: Table,
    stated: Iterable[tuple[str, str | None]],
    options: ReadOptions,
    conventions: Conventions | None = None,
    declared: Mapping[str, str] | None = None,
) -> list[Column]:
    """`stated` holds each column's name, with its kind or None. The columns share the file's conventions."""
    conventions = conventions or Conventions(options)
    columns = [Column(table, name, options, conventions, kind, (declared or {}).get(name)) for name, kind in stated]
    table.require_readable([column.name for column in columns], can_ignore=not options.is_later_file)
    table.parse_numbers((c.name for c in columns if c.is_written and c.settled in (None, "numeric")), options)
    return columns


def gap_codes(options: ReadOptions, *, is_typed: bool) -> list[float]:
    """The numbers that mark a gap, such as -999. A column stored in single precision holds a rounded code."""
    codes = [code for word in options.missing if (code := numbers.to_number(word, ".")) is not None]
    if not (codes and is_typed):
        return codes
    with np.errstate(over="ignore"):
        return codes + np.array(codes, np.float32).tolist()


def _are_whole(values: Floats) -> bool:
    """Whether all known values are whole numbers. A look at the last one rules out most columns quickly."""
    return not values[-1] % 1 > 0 and not (values % 1 > 0).any()
