"""A column of numbers, perhaps with a unit. It makes one matrix column."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Self

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, csr_of_columns
from rebalance.core.errors import RebalanceError
from rebalance.data.cells import numbers
from rebalance.data.cells.missing import gap_words, is_missing
from rebalance.data.cells.units import PERCENT, Quantity, beyond, quantity
from rebalance.data.columns.categories import FLAGS, TRUTH, are_booleans
from rebalance.data.columns.column import CellError, Column, Note
from rebalance.data.columns.kinds.field import Field, NotPlainError, Rules, Words, is_whole, read_as
from rebalance.data.columns.quantities import (
    are_mostly_numbers,
    are_quantities,
    are_words_common,
    fits_unit,
    shared_unit,
)
from rebalance.data.readers.table import clean
from rebalance.data.source import ReadOptions

LARGEST_VALUE = 1e100  # its square must still be finite
TOO_LARGE = f"is infinite or above {LARGEST_VALUE:g}. Replace it."
SHORTEST_CODE = 3  # digits; 01 is as often a month or an hour
CLEAR_TREND = 0.5  # the correlation between a column's values and its contributions
LIMIT_WORDS = "the next value beyond it (0.4 for <0.5, 91 for >90)"
LIMITS = Note(f"read each limit as {LIMIT_WORDS} in ", ". `nominal` overrules that.")
TYPED_NUMBERS = (float, np.floating, np.bool_, Decimal)


@dataclass(frozen=True)
class Number(Field):
    unit: str = ""
    is_empty: bool = False
    is_flag: bool = False
    has_limits: bool = False  # training had cells such as <0.5. A later file may have them in any case

    kind, noun, contents = "numeric", "number", "numbers"
    width = measurements = 1
    is_one_number = True

    @classmethod
    def claims(cls, column: Column) -> bool:
        if column.settled or not column.is_written:
            return column.settled in (None, cls.kind)
        if column.padded_digits >= SHORTEST_CODE:
            return False
        if column.plain:
            return True
        if are_booleans(column.counts):
            return False
        if column.lists_options:  # unless each list could be a number too, there is no doubt
            return all(map(numbers.looks_numeric, column.counts))
        if are_quantities(column.counts):
            return True
        return are_mostly_numbers(column.counts) and not are_words_common(column.counts, column.quantities)

    @classmethod
    def learn(cls, column: Column) -> Self:
        name, field = column.name, cls(column.name)
        if _may_list_options(column):
            cell = next(cell for cell in column.counts if "," in cell)
            raise RebalanceError(
                f"{column.locate(cell)} may be the number {cell.replace(',', '.')}, or a list of the options "
                f"{cell.replace(',', ' and ')}. Set `numeric: ['{name}']` for numbers, or `text: ['{name}']` for "
                "options."
            )
        if not _needs_a_closer_look(column):
            return field
        gaps, found = field.gap_words(column.options), column.quantities
        column.each(lambda cell: cell in found or is_missing(cell, gaps) or field._of_word(cell, column.options))
        return cls(name, unit=field._shared_unit(column), has_limits=any(read.side for read in found.values()))

    @classmethod
    def shows_decimal_mark(cls, column: Column) -> bool:
        return column.is_written and not _may_list_options(column)

    def notes(self, column: Column) -> Iterator[tuple[Note, str]]:
        if column.settled != self.kind and any(map(str.isalpha, self.unit)):
            yield read_as("numbers with a unit", "nominal"), f"{self.name} ({self.unit})"
        if self.has_limits:
            yield LIMITS, self.name
        if column.padded_digits:
            yield read_as("numbers, despite values such as 01", "nominal"), self.name

    def for_model(self, *, is_empty: bool, is_binary: bool) -> Self:
        return replace(self, is_empty=is_empty, is_flag=is_binary and not (is_empty or self.unit or self.has_limits))

    def gap_words(self, options: ReadOptions, declared: Sequence[str] = ()) -> frozenset[str]:
        """No word is a real value among numbers."""
        return gap_words(options.missing, frozenset())

    def value(self, cell: str, rules: Rules) -> float:
        return self._value(cell, quantity(cell), rules)

    def _value(self, cell: str, read: Quantity | None, rules: Rules) -> float:
        if self.is_empty or is_missing(cell, rules.gaps):
            return math.nan
        if rules.open_marks and any(mark in cell for mark in rules.open_marks):
            raise NotPlainError
        written = self._written(cell, read, rules.options)
        if (number := numbers.to_number(written, rules.decimal)) is None:
            raise self._no_number(cell, rules.options)
        if number in rules.written_codes:
            return math.nan
        if abs(number) > LARGEST_VALUE:
            raise CellError(TOO_LARGE)
        return beyond(number, read) if read and read.side else number

    def _written(self, cell: str, read: Quantity | None, options: ReadOptions) -> str:
        """The cell's number without its unit. This much of the rule does not depend on the decimal mark."""
        if read is None:
            return self._of_word(cell, options)
        if not fits_unit(read.unit, self.unit):
            had = f"is in {self.unit}" if self.unit else "has plain numbers"
            raise CellError(f"is in {read.unit}, but the training file {had}. Convert it.")
        return read.number

    def _of_word(self, cell: str, options: ReadOptions) -> str:
        """A later file may write 1 and 0 as words."""
        truth = (FLAGS if self.is_flag else TRUTH).get(cell.casefold())
        if truth is None or not options.is_later_file:
            raise self._no_number(cell, options)
        return str(truth)

    def _no_number(self, cell: str, options: ReadOptions) -> CellError:
        as_missing = f"if it marks a missing value, set `missing: ['{cell}']`"
        if numbers.NOT_FINITE.fullmatch(cell):
            return CellError(f"is infinite. Replace it or, {as_missing}.")
        fixes = f"Correct it; or, {as_missing}{self._as_category(options)}."
        return CellError(f"is not a number, though the column is numeric. {fixes}")

    def _as_category(self, options: ReadOptions) -> str:
        return "" if options.is_later_file else f"; or, if the column holds categories, set `nominal: ['{self.name}']`"

    def _shared_unit(self, column: Column) -> str:
        return shared_unit(column.quantities, column.locate, self._as_category(column.options))

    def check(self, column: Column) -> None:
        if not self.is_empty and _needs_a_closer_look(column):
            gaps, found = self.gap_words(column.options), column.quantities
            column.each(lambda cell: is_missing(cell, gaps) or self._written(cell, found.get(cell), column.options))
            self._shared_unit(column)

    def values(self, column: Column) -> list[float]:
        rules, found = self.column_rules(column), column.quantities
        return column.each(lambda cell: self._value(cell, found.get(cell), rules))

    def numbers(self, column: Column) -> Floats:
        """Each row's value. Typed and plain numbers are taken all at once, which gives what `value` would."""
        table, name, plain = column.table, column.name, column.plain
        if self.is_empty:
            return np.full(len(table.lines), np.nan)
        has_other_mark = plain and plain.mark != (column.decimal or ".") and name not in table.typed_decimals
        values = None if plain and has_other_mark and table.holds(name, plain.mark) else column.plain_values()
        if values is None:
            return np.array(self.values(column), float)[column.codes]
        if (huge := np.abs(values) > LARGEST_VALUE).any():
            raise RebalanceError(f"{column.locate(column.cells[column.codes[huge.argmax()]])} {TOO_LARGE}")
        return values

    def rows(self, values: Sequence[float]) -> sparse.csr_matrix:
        return csr_of_columns([np.array(values, float)])

    def matrix(self, column: Column) -> sparse.csr_matrix:
        return csr_of_columns([self.numbers(column)])

    def put(self, given: Any, rules: Rules, row: Floats, start: int) -> None:
        row[start] = self.number(given, rules)

    def number(self, given: Any, rules: Rules) -> float:
        """The value of a Python value."""
        if given is None or self.is_empty:
            return math.nan
        if isinstance(given, str):
            return self.value(clean(given), rules)
        if not (isinstance(given, TYPED_NUMBERS) or is_whole(given)):
            raise NotPlainError
        try:
            number, codes = float(given), rules.typed_codes
        except (OverflowError, ValueError):
            raise NotPlainError from None
        if abs(number) > LARGEST_VALUE or (codes and isinstance(given, bool | np.bool_ | Decimal)):
            raise NotPlainError
        return math.nan if number in codes else number

    def shown_range(self, least: float, most: float) -> str:
        unit = "" if self.unit == PERCENT else self.unit  # 45% has become 0.45
        return f"{super().shown_range(least, most)} {unit}".strip()

    def coefficient_names(self, words: Words) -> list[str]:
        return ["per 100%" if self.unit == PERCENT else f"per {self.unit or 'unit'}"]

    def formula(self, position: int) -> str:
        if self.is_flag:
            return "1 for yes, 0 for no"
        number = f"the number of {self.unit}" if self.unit else "the number"
        return ("the percentage / 100" if self.unit == PERCENT else number) + self.limit_words

    @property
    def limit_words(self) -> str:
        """For those who work out a cell's number themselves."""
        return f"; for a limit, {LIMIT_WORDS}" if self.has_limits else ""

    def effect(self, effects: Floats, words: Words) -> str:
        """Its one effect is a correlation between values and contributions."""
        way = "raise" if effects[0] > 0 else "lower"
        return f"higher values {way} the score" if abs(effects[0]) >= CLEAR_TREND else "goes both ways"


def _needs_a_closer_look(column: Column) -> bool:
    return column.is_written and not column.plain


def _may_list_options(column: Column) -> bool:
    """Whether nothing has settled yet that 3,6 is a number."""
    return not column.settled and column.options.decimal != "," and column.lists_options
