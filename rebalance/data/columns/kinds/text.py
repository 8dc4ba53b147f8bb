"""Columns whose cells are cut up into terms, with a matrix column for each: free text, and lists of options."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from rebalance.core.anonymity import People
from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.data.cells import text
from rebalance.data.cells.missing import is_missing
from rebalance.data.cells.text import CHARACTERS, COUNTS, NGRAM, OPTIONS, WHAT_WORDS_ARE, WORDS
from rebalance.data.columns.column import Column, Note
from rebalance.data.columns.free_text import is_free_text
from rebalance.data.columns.kinds.category import Category
from rebalance.data.columns.kinds.field import Field, Rules, Words, cell_text, read_as
from rebalance.data.columns.placeholders import placeholders

SHARED = Note("read as a gap, since many rows share it word for word: ", ".", "text")


@dataclass(frozen=True)
class Text(Field):
    terms: str = WORDS  # `characters` gives words and n-grams
    placeholders: tuple[str, ...] = ()  # the texts that count as gaps, in folded case
    # A model file may ask for these: text without English stop words, and letters with their optional marks.
    drops_stop_words: bool = False
    keeps_marks: bool = False

    kind, noun, contents = "text", "free text", "free text"
    unknown = "no word known from training"

    @classmethod
    def claims(cls, column: Column) -> bool:
        return column.settled != Category.kind and is_free_text(column.name, column.counts)

    @classmethod
    def learn(cls, column: Column) -> Self:
        field = cls(column.name, terms=column.options.terms)
        return field._with_terms(column) if column.options.takes_all_text else field._without_shared(column, People())

    def for_people(self, column: Column, people: People) -> Self:
        """A model stores its placeholders, and a text that only one person's rows repeat is that person's own."""
        return self._without_shared(column, people) if self.placeholders and people.ids is not None else self

    def _without_shared(self, column: Column, people: People) -> Self:
        shared = placeholders(column.table, column.name, column.counts, people)
        return replace(self, placeholders=shared)._with_terms(column)

    def _with_terms(self, column: Column) -> Self:
        column.block, terms = self.term_matrix(self.values(column))
        return replace(self, levels=tuple(terms))

    def notes(self, column: Column) -> Iterator[tuple[Note, str]]:
        if column.settled != self.kind:
            yield read_as(self.contents, "nominal"), self.name
        yield from ((SHARED, f"'{placeholder[:40]}'") for placeholder in self.placeholders)
        if self.terms in (WORDS, COUNTS):
            has_text = self._has_text(column)
            wordless = np.count_nonzero(has_text & (np.diff(self.block(column).indptr) == 0)[column.codes])
            if 2 * wordless > has_text.sum():
                fault = f"the text of column '{self.name}' gives no word in {wordless:,} of {has_text.sum():,} rows."
                yield Note(f"{fault} {WHAT_WORDS_ARE} If it holds codes, list it under `nominal`.", is_warning=True), ""

    def _has_text(self, column: Column) -> Mask:
        return np.array(list(map(bool, self.values(column))), bool)[column.codes]

    def without_rare(self, is_named: Mask, is_kept: Mask) -> Self:
        return replace(self, levels=tuple(self.levels[at] for at in np.flatnonzero(is_kept)))

    def without_ngrams(self) -> Self:
        if self.terms != CHARACTERS:
            return self
        return replace(self, terms=WORDS, levels=tuple(term for term in self.levels if not term.startswith(NGRAM)))

    def without_counts(self) -> Self:
        return replace(self, terms=WORDS) if self.terms == COUNTS else self

    def value(self, cell: str, rules: Rules) -> str:
        """The text, or nothing for a gap or a placeholder."""
        is_gap = is_missing(cell, rules.gaps) or (self.placeholders and cell.casefold() in self.placeholders)
        return "" if is_gap else cell

    def term_matrix(self, texts: Sequence[str]) -> tuple[sparse.csr_matrix, list[str]]:
        """The presence of every term in these texts, cut up by this field's rules, and the terms."""
        return text.term_matrix(texts, self.terms, drops_stop_words=self.drops_stop_words, keeps_marks=self.keeps_marks)

    def rows(self, values: Sequence[str]) -> sparse.csr_matrix:
        return text.in_vocabulary(*self.term_matrix(values), self.levels)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {term: position for position, term in enumerate(self.levels)}

    def put(self, given: Any, rules: Rules, row: Floats, start: int) -> None:
        if written := self.value(cell_text(given), rules):
            x, terms = self.term_matrix([written])
            for at, count in zip(x.indices.tolist(), x.data.tolist(), strict=True):
                if (position := self._positions.get(terms[at])) is not None:
                    row[start + position] = count

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return self.levels

    @property
    def is_ngram(self) -> Mask:
        if self.terms != CHARACTERS:
            return super().is_ngram
        return np.array([level.startswith(NGRAM) for level in self.levels], bool)

    def typical(self, medians: Floats, rows: Indices) -> Floats:
        """No word."""
        return np.zeros(self.width)

    def as_numbers(self, block: sparse.csc_matrix) -> Floats:
        """All texts count as one value."""
        return np.where(block.getnnz(axis=1) > 0, 0.0, np.nan)

    def summary(self, column: Column) -> tuple[int, str]:
        ngrams = int(self.is_ngram.sum())
        stems = f"{self.width - ngrams:,} word stems" + (f" and {ngrams:,} n-grams" if ngrams else "")
        return int(np.count_nonzero(~self._has_text(column))), stems

    def level_name(self, position: int, words: Words) -> str:
        level = self.levels[position]
        return f"'{words.get(level) or text.shown(level)}'"

    def coefficient_names(self, words: Words) -> list[str]:
        return [f"has {name}" for name in super().coefficient_names(words)]

    def formula(self, position: int) -> str:
        return f"has the term '{self.levels[position]}'"

    def reasons(self, column: Column, rows: Indices, positions: Indices, values: Floats, words: Words) -> list[str]:
        pairs = zip(positions, values, strict=True)
        return [f"{self.name} {'has' if value else 'lacks'} {self.level_name(at, words)}" for at, value in pairs]


@dataclass(frozen=True)
class Options(Text):
    """The numbers of the options that each person ticked, such as 1,3,6."""

    terms: str = OPTIONS

    noun, contents = "options", "lists of options"

    @classmethod
    def claims(cls, column: Column) -> bool:
        return column.settled != Category.kind and column.lists_options

    @classmethod
    def learn(cls, column: Column) -> Self:
        return cls(column.name)._with_terms(column)

    def summary(self, column: Column) -> tuple[int, str]:
        return Field.summary(self, column)
