"""Reading one value at a time, with all that depends only on the field worked out beforehand.

This is a shortcut through `Columns`, which reads whole columns. It takes only the values whose meaning is plain.
Every other value is left to `Columns`, which either reads it or says what is wrong with it.
"""

import math
from datetime import date
from decimal import Decimal
from typing import Any, Protocol

import numpy as np

from rebalance.core.arrays import Floats
from rebalance.core.errors import RebalanceError
from rebalance.data.cells import dates, numbers
from rebalance.data.cells.missing import gap_words, is_missing, spared_by
from rebalance.data.cells.units import quantity, unit_key
from rebalance.data.columns.categories import KnownLevels, level_of
from rebalance.data.columns.date_features import date_parts
from rebalance.data.columns.encoding import LARGEST_VALUE, MISSING_LEVEL, gap_codes
from rebalance.data.dataset import Field
from rebalance.data.readers.parquet import EXACT_INTEGERS
from rebalance.data.readers.table import clean
from rebalance.data.source import NOT_DATES, ReadOptions

NUMBERS = (float, np.floating, np.bool_, Decimal)


class NotPlainError(Exception):
    """The value needs the reader of whole columns."""


class CellReader(Protocol):
    def put(self, value: Any, row: Floats, start: int) -> None:
        """Write the value's columns into a row of zeros, from `start` on. None and NaN are gaps."""


def cell_reader(field: Field, options: ReadOptions, training_decimal: str | None) -> CellReader:
    if field.kind == "numeric":
        return NumberReader(field, options, training_decimal)
    if field.kind == "nominal":
        return CategoryReader(field, options)
    return DateReader(field, options) if field.kind == "date" else TextReader(field, options)


def cell_text(value: Any) -> str:
    """The text that a table has for this value."""
    if isinstance(value, str):
        return clean(value)
    if value is None:
        return ""
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if isinstance(value, bool | np.bool_ | date) or (_is_whole(value) and abs(int(value)) < EXACT_INTEGERS):
        return str(value)
    raise NotPlainError


def _is_whole(value: Any) -> bool:
    """numpy counts its durations among the integers."""
    return isinstance(value, int | np.integer) and not isinstance(value, np.timedelta64)


class NumberReader:
    def __init__(self, field: Field, options: ReadOptions, training_decimal: str | None) -> None:
        self._is_empty, self._units = field.form == "empty", ("", unit_key(field.unit))
        self._typed_codes, self._written_codes = (gap_codes(options, is_typed=typed) for typed in (True, False))
        self._gap_words, self._decimal = gap_words(options.missing, frozenset()), options.decimal or "."
        # Unless the mark is stated, the row's other cells have a say in what these mean.
        self._open_marks = "" if options.decimal else ".," if training_decimal == "," else ","

    def put(self, value: Any, row: Floats, start: int) -> None:
        row[start] = self.number(value)

    def number(self, value: Any) -> float:
        if value is None or self._is_empty:
            return math.nan
        if isinstance(value, str):
            value, codes = self._written(clean(value)), self._written_codes
        elif isinstance(value, NUMBERS) or _is_whole(value):
            codes = self._typed_codes
        else:
            raise NotPlainError
        try:
            number = float(value)
        except (OverflowError, ValueError):
            raise NotPlainError from None
        if abs(number) > LARGEST_VALUE or (codes and isinstance(value, bool | np.bool_ | Decimal)):
            raise NotPlainError
        return math.nan if number in codes else number

    def _written(self, cell: str) -> float:
        if is_missing(cell, self._gap_words):
            return math.nan
        read = quantity(cell)
        if read is None or unit_key(read.unit) not in self._units or any(mark in cell for mark in self._open_marks):
            raise NotPlainError
        if (number := numbers.to_number(read.number, self._decimal)) is None:
            raise NotPlainError
        return number


def category_gap_words(field: Field, options: ReadOptions) -> frozenset[str]:
    return gap_words(options.missing, spared_by((*options.not_missing, *field.levels)))


class CategoryReader:
    def __init__(self, field: Field, options: ReadOptions) -> None:
        self._positions = {level: position for position, level in enumerate(field.levels)}
        self._gap_words = category_gap_words(field, options)
        self._known = None if field.form == "verbatim" else KnownLevels(field.levels, keeps_marks=field.keeps_marks)
        self._of_levels = {level: self.position(clean(level)) for level in field.levels}

    def put(self, value: Any, row: Floats, start: int) -> None:
        is_level = isinstance(value, str) and value in self._of_levels
        position = self._of_levels[value] if is_level else self.position(cell_text(value))
        if position is not None:
            row[start + position] = 1

    def position(self, cell: str) -> int | None:
        """The place of the cell's level among the field's, or None for a new one."""
        level = MISSING_LEVEL if is_missing(cell, self._gap_words) else level_of(cell)
        return self._positions.get(self._known(level) if self._known else level)


class DateReader:
    def __init__(self, field: Field, options: ReadOptions) -> None:
        self._width, self._gap_words = field.width, gap_words(options.missing, spared_by(options.not_missing))
        self._order = (None if options.dates == NOT_DATES else options.dates) or field.date_order

    def put(self, value: Any, row: Floats, start: int) -> None:
        cell, seconds = cell_text(value), np.array([math.nan])
        if not is_missing(cell, self._gap_words):
            try:
                seconds = dates.to_seconds([cell], dates.settle_order([cell], self._order, str), str, local=True)
            except RebalanceError:
                raise NotPlainError from None
        row[start : start + self._width] = date_parts(seconds)[0, -self._width :]


class TextReader:
    def __init__(self, field: Field, options: ReadOptions) -> None:
        self._field, self._positions = field, {term: position for position, term in enumerate(field.levels)}
        self._gap_words = gap_words(options.missing, spared_by(options.not_missing)) | set(field.placeholders)

    def put(self, value: Any, row: Floats, start: int) -> None:
        if is_missing(cell := cell_text(value), self._gap_words):
            return
        x, terms = self._field.term_matrix([cell])
        for column, count in zip(x.indices.tolist(), x.data.tolist(), strict=True):
            if (position := self._positions.get(terms[column])) is not None:
                row[start + position] = count
