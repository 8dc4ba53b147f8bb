"""What every kind of column must say. A `Field` is one column of a training file, with all that was learnt from it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from rebalance.core.anonymity import People
from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.core.errors import listed
from rebalance.data.cells.missing import gap_words, is_missing, spared_by
from rebalance.data.cells.numbered_dates import SERIAL_OF_1970
from rebalance.data.cells.numbers import EXACT_INTEGERS
from rebalance.data.columns.column import Column, Note, gap_codes
from rebalance.data.readers.table import as_text, clean
from rebalance.data.source import ReadOptions

Words = Mapping[str, str]  # from stems to whole words
SHOWN_LEVELS, LONGEST_LEVEL, MOST_NAMED_EFFECTS = 5, 24, 5


class NotPlainError(Exception):
    """A value of one row needs the reader of tables: its type is unusual, or the other cells have a say in it."""


@dataclass(frozen=True)
class Rules:
    """How one file, or one row, writes the cells of a column."""

    options: ReadOptions
    gaps: frozenset[str]
    decimal: str = "."
    open_marks: str = ""  # the decimal marks whose meaning only the row's other cells could settle
    date_order: str | None = None
    serial_of_1970: int = SERIAL_OF_1970  # how its day numbers count

    @cached_property
    def written_codes(self) -> list[float]:
        return gap_codes(self.options, is_typed=False)

    @cached_property
    def typed_codes(self) -> list[float]:
        return gap_codes(self.options, is_typed=True)


def read_as(reading: str, key: str) -> Note:
    return Note(f"read as {reading}: ", f". `{key}` overrules that.")


@dataclass(frozen=True)
class Field(ABC):
    """The defaults are those of a kind that has nothing special to say."""

    name: str
    levels: tuple[str, ...] = ()  # the names of its matrix columns, unless it is one number

    kind: ClassVar[str]  # the key by which a user states it
    noun: ClassVar[str]  # its type, as `check` shows it
    contents: ClassVar[str]  # what it holds, in a sentence
    unknown: ClassVar[str] = "a value that training lacked"  # what a cell holds if it sets no matrix column

    # A kind that learns one of these declares it as an attribute.
    unit = ""  # as in 80 kg, $5 or 45%
    terms = ""  # how a cell is cut up into terms
    is_empty = False  # training had only gaps
    is_flag = False  # training had only 0 and 1

    # Is this column mine, and what do I learn from it?

    @classmethod
    @abstractmethod
    def claims(cls, column: Column) -> bool:
        """Whether the column is of this kind, given that no earlier one in `KINDS` has claimed it."""

    @classmethod
    @abstractmethod
    def learn(cls, column: Column) -> Self:
        """Raises RebalanceError if a cell is bad, or can be read in two ways."""

    @classmethod
    def shows_decimal_mark(cls, column: Column) -> bool:
        """Whether the column has a say in its file's decimal mark."""
        return False

    def notes(self, column: Column) -> Iterator[tuple[Note, str]]:
        """What to tell the user about the training column, each with its entry in the note's list."""
        return iter(())

    def for_people(self, column: Column, people: People) -> Self:
        """The field, once it is known whose the rows are."""
        return self

    def for_model(self, *, is_empty: bool, is_binary: bool) -> Self:
        """The field, knowing whether its first matrix column had only gaps in training, or only 0 and 1."""
        return self

    def without_rare(self, is_named: Mask, is_kept: Mask) -> Self:
        """The field with just the matrix columns that are kept, and without the names of the rare ones."""
        return self

    def without_ngrams(self) -> Self:
        return self

    def without_counts(self) -> Self:
        return self

    # What is this cell's value, or why has it none?

    @abstractmethod
    def value(self, cell: str, rules: Rules) -> Any:
        """The one rule for a cell of a training file, a later file or a single row. Raises CellError."""

    def gap_words(self, options: ReadOptions, declared: Sequence[str] = ()) -> frozenset[str]:
        """A word such as NA is no gap if the file, the user or the field knows it as a real level."""
        return gap_words(options.missing, spared_by((*declared, *options.not_missing, *self.categories)))

    def column_rules(self, column: Column) -> Rules:
        gaps = self.gap_words(column.options, column.table.levels.get(column.name, ()))
        return Rules(column.options, gaps, column.decimal or ".")

    def row_rules(self, options: ReadOptions, training_decimal: str | None = None) -> Rules:
        open_marks = "" if options.decimal else ".," if training_decimal == "," else ","
        return Rules(options, self.gap_words(options), options.decimal or ".", open_marks)

    def check(self, column: Column) -> None:  # noqa: B027 (most kinds take any cell)
        """Raise RebalanceError if a later file has a bad cell. The decimal mark is not known yet."""

    def gaps(self, column: Column) -> Mask:
        """For each row, whether its cell is a gap."""
        words = self.gap_words(column.options, column.table.levels.get(column.name, ()))
        return np.array([is_missing(cell, words) for cell in column.cells], bool)[column.codes]

    # Which matrix columns do I make?

    @abstractmethod
    def rows(self, values: Sequence[Any]) -> sparse.csr_matrix:
        """A matrix row for each of these results of `value`."""

    def values(self, column: Column) -> list[Any]:
        """The value of each distinct cell."""
        rules = self.column_rules(column)
        return column.each(lambda cell: self.value(cell, rules))

    def block(self, column: Column) -> sparse.csr_matrix:
        """A matrix row for each distinct cell."""
        if column.block is None:
            column.block = self.rows(self.values(column))
        return column.block

    def matrix(self, column: Column) -> sparse.csr_matrix:
        block, column.block = self.block(column), None
        return block[column.codes]

    def put(self, given: Any, rules: Rules, row: Floats, start: int) -> None:
        """Write the matrix columns of a Python value into a row of zeros, from `start` on. None and NaN are gaps.

        A kind may do so without a sparse matrix, which takes longer to make than a row takes to score.
        """
        row[start : start + self.width] = self.rows([self.value(cell_text(given), rules)]).toarray()[0]

    @property
    def width(self) -> int:
        return len(self.levels)

    @property
    def measurements(self) -> int:
        """How many of its matrix columns, from the first on, hold numbers with NaN for a gap. The rest are 0 or 1."""
        return 0

    @property
    def categories(self) -> tuple[str, ...]:
        """Its levels, if a row has one of them at most. Rare ones are pooled."""
        return ()

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """Its levels, if they are terms of which a row may have any number. Rare ones are dropped."""
        return ()

    @property
    def cycles(self) -> tuple[tuple[str, ...], ...]:
        """The groups of its levels that come round with time, such as the weekdays."""
        return ()

    @property
    def is_one_number(self) -> bool:
        """Whether its matrix column is the cell's value itself."""
        return self.width == self.measurements == 1

    @property
    def has_trend(self) -> bool:
        """Whether its first matrix column is a time, in years since 1970."""
        return False

    @property
    def is_ngram(self) -> Mask:
        """For each of its matrix columns, whether it stands for a character n-gram."""
        return np.zeros(self.width, bool)

    def typical(self, medians: Floats, rows: Indices) -> Floats:
        """The matrix columns of a typical cell, from each one's median and its number of rows that are not 0."""
        return medians

    def as_numbers(self, block: sparse.csc_matrix) -> Floats:
        """One number for each row of its matrix columns, with NaN for a gap."""
        return block[:, 0].toarray().ravel()

    # How do I describe a value, or a contribution, to a person?

    def shown(self, number: float, digits: int = 10) -> str:
        """A result of `as_numbers`, as a cell."""
        return f"{number:.{digits}g}"

    def shown_range(self, least: float, most: float) -> str:
        """The ends of its first matrix column. They are NaN if it has only gaps."""
        return " to ".join(self.shown(end) for end in (least, most) if not np.isnan(end))

    def summary(self, column: Column) -> tuple[int, str]:
        """The training column's gaps and its values, for a field that has no range to show."""
        return int(self.gaps(column).sum()), some_of([level[:LONGEST_LEVEL] for level in self.levels if level])

    def level_name(self, position: int, words: Words) -> str:
        return self.levels[position]

    def coefficient_names(self, words: Words) -> list[str]:
        """For each matrix column, what its coefficient is the effect of."""
        return [self.level_name(position, words) for position in range(self.width)]

    def formula(self, position: int) -> str:
        """How to get that matrix column from a cell by hand."""
        return f"is '{self.levels[position]}'"

    def reasons(self, column: Column, rows: Indices, positions: Indices, values: Floats, words: Words) -> list[str]:
        """Why those rows score as they do, given for each a matrix column and its value there."""
        return self._quoted(column, rows, np.isnan(values))

    def _quoted(self, column: Column, rows: Indices, is_gap: Mask) -> list[str]:
        pairs = zip(as_text(column.table.column(column.name)[rows]), is_gap, strict=True)
        return [f"{self.name} is missing" if gap else f"{self.name} = {cell}" for cell, gap in pairs]

    def effect(self, effects: Floats, words: Words) -> str:
        """What the column does to the scores, from the effects of its matrix columns, which are not all 0."""
        clauses = []
        for way, signed in (("raised", effects), ("lowered", -effects)):
            if strongest := [at for at in np.argsort(-signed)[:MOST_NAMED_EFFECTS] if signed[at] > 0]:
                clauses.append(f"{way} by {listed(self.level_name(at, words) for at in strongest)}")
        return "; ".join(clauses)


def some_of(levels: Sequence[str]) -> str:
    return f"{len(levels):,}: {listed(levels, SHOWN_LEVELS)}" if levels else ""


def cell_text(given: Any) -> str:
    """The text that a table has for this Python value."""
    if isinstance(given, str):
        return clean(given)
    if given is None:
        return ""
    if isinstance(given, float | np.floating):
        return "" if math.isnan(given) else repr(float(given)).removesuffix(".0")
    if isinstance(given, bool | np.bool_ | date) or (is_whole(given) and abs(int(given)) < EXACT_INTEGERS):
        return str(given)
    raise NotPlainError


def is_whole(given: Any) -> bool:
    """numpy counts its durations among the integers."""
    return isinstance(given, int | np.integer) and not isinstance(given, np.timedelta64)
