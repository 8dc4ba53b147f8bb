"""A column of categories. It makes a 0/1 matrix column for each, and a gap is one of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.data.cells.missing import is_missing
from rebalance.data.columns.categories import (
    MISSING_LEVEL,
    POOLED_LEVEL,
    SPREADSHEET_ERROR,
    KnownLevels,
    level_of,
    near_duplicates,
)
from rebalance.data.columns.column import Column, Note
from rebalance.data.columns.kinds.field import Field, Rules, Words, cell_text, read_as
from rebalance.data.columns.quantities import are_mostly_numbers, are_words_common
from rebalance.data.readers.table import clean

LONGEST_QUOTE = 40
WORDS_AMONG_NUMBERS = Note(
    "read as categories, since many cells are words and not numbers: ",
    ". If those words mark gaps, list them under `missing`.",
)
CASED = Note("common categories that differ only in letter case are kept apart in ", ".")
MERGED = Note("read ", ". `verbatim` overrules that.", "spelling", " as another")
BROKEN = Note("spreadsheet errors such as #REF! are read as categories in ", ".", is_warning=True)
SIMILAR = Note("these categories are nearly the same, and are kept apart: ", ". Mend any typos.", "set", "", True)


@dataclass(frozen=True)
class Category(Field):
    is_verbatim: bool = False  # another spelling is another category
    keeps_marks: bool = False  # a model file may ask that letters keep their optional marks

    kind, noun, contents = "nominal", "category", "categories"
    unknown = "a category that was rare or unseen in training"

    @classmethod
    def claims(cls, column: Column) -> bool:
        return True

    @classmethod
    def learn(cls, column: Column) -> Self:
        has_gaps = any(cell not in column.counts for cell in column.cells)
        levels = {*column.level_counts, *[MISSING_LEVEL] * has_gaps}
        return cls(column.name, tuple(sorted(levels)), column.is_cased)

    def notes(self, column: Column) -> Iterator[tuple[Note, str]]:
        if column.padded_digits:
            yield read_as("categories, for their leading zeros", "numeric"), self.name
        elif _has_words_among_numbers(column):
            yield WORDS_AMONG_NUMBERS, self.name
        if column.is_cased:
            yield CASED, self.name
        yield from ((MERGED, f"'{level}' as '{usual}'") for level, usual in column.spellings.items() if level != usual)
        if any(map(SPREADSHEET_ERROR.fullmatch, self.levels)):
            yield BROKEN, self.name
        if not (self.is_verbatim or column.is_stated_verbatim):
            for alike in near_duplicates(self.levels):
                yield SIMILAR, " and ".join(f"'{level}'" for level in alike[:3])

    def without_rare(self, is_named: Mask, is_kept: Mask) -> Self:
        levels = tuple(self.levels[at] if is_named[at] else POOLED_LEVEL for at in np.flatnonzero(is_kept))
        # A rare category, such as `aa` beside `AA`, must not pass for another spelling of one that is kept.
        known, rare = KnownLevels(levels), (self.levels[at] for at in np.flatnonzero(~is_named))
        return replace(self, levels=levels, is_verbatim=self.is_verbatim or any(known(one) != one for one in rare))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {level: position for position, level in enumerate(self.levels)}

    @cached_property
    def _known(self) -> KnownLevels:
        return KnownLevels(self.levels, keeps_marks=self.keeps_marks)

    @cached_property
    def _read_as_themselves(self) -> dict[str, int]:
        return {level: position for level, position in self._positions.items() if level_of(clean(level)) == level}

    def value(self, cell: str, rules: Rules) -> int | None:
        """The place of the cell's level among the field's, or None for a new one."""
        level = MISSING_LEVEL if is_missing(cell, rules.gaps) else level_of(cell)
        return self._positions.get(level if self.is_verbatim else self._known(level))

    def rows(self, values: Sequence[int | None]) -> sparse.csr_matrix:
        ends = np.cumsum([0, *(position is not None for position in values)])
        positions = np.array([position for position in values if position is not None], np.intp)
        return sparse.csr_matrix((np.ones(len(positions)), positions, ends), (len(values), self.width))

    def put(self, given: Any, rules: Rules, row: Floats, start: int) -> None:
        position = self._read_as_themselves.get(given) if isinstance(given, str) else None
        if position is None or given.casefold() in rules.gaps:
            position = self.value(cell_text(given), rules)
        if position is not None:
            row[start + position] = 1

    @property
    def categories(self) -> tuple[str, ...]:
        return self.levels

    def typical(self, medians: Floats, rows: Indices) -> Floats:
        """The commonest category."""
        return (np.arange(self.width) == rows.argmax()).astype(float)

    def as_numbers(self, block: sparse.csc_matrix) -> Floats:
        """The position of each row's category."""
        return block @ np.array([position if level else np.nan for position, level in enumerate(self.levels)], float)

    def shown(self, number: float, digits: int = 10) -> str:
        return f"'{self.levels[int(number)][:LONGEST_QUOTE]}'"

    def level_name(self, position: int, words: Words) -> str:
        level = self.levels[position]
        return {MISSING_LEVEL: "a gap", POOLED_LEVEL: "a rare category"}.get(level, f"'{level}'")

    def formula(self, position: int) -> str:
        return super().formula(position) if self.levels[position] else "is missing"

    def reasons(self, column: Column, rows: Indices, positions: Indices, values: Floats, words: Words) -> list[str]:
        return self._quoted(column, rows, self.gaps(column)[rows])


def _has_words_among_numbers(column: Column) -> bool:
    counts = column.counts
    return not column.settled and are_mostly_numbers(counts) and are_words_common(counts, column.quantities)
