"""Deciding what each column is, and turning columns into a matrix."""

import re
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Literal

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, canonical_csr, csr_of_columns
from rebalance.core.errors import RebalanceError
from rebalance.data import numbers
from rebalance.data.conventions import Conventions
from rebalance.data.dataset import DATE_PARTS, Field
from rebalance.data.date_features import date_matrix
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions
from rebalance.data.text import presence_matrix, stem_sets

MISSING_LEVEL = ""
LARGEST_VALUE = 1e100  # its square must still be finite
PROSE_WORDS = 4  # mostly distinct cells of this many words on average are free text
TRUTH = {"true": 1, "false": 0}
FLAGS = {**TRUTH, "1": 1, "0": 0, "yes": 1, "no": 0, "y": 1, "n": 0, "t": 1, "f": 0}


class Columns:
    """The feature columns `names` of one table. `kinds` holds what the spec, the file or a model settles."""

    def __init__(
        self,
        table: Table,
        names: Sequence[str],
        options: ReadOptions,
        kinds: dict[str, str],
        conventions: Conventions | None = None,
    ) -> None:
        self.table, self.names, self.options, self.kinds = table, names, options, kinds
        self.conventions = conventions or Conventions(options)

    def infer(self) -> tuple[Field, ...]:
        fields = []
        for name in self.names:
            if self.kinds.get(name) == "date":
                order = self.conventions.date_order(self.table, name, self.options.dates)
                fields.append(Field(name, "date", DATE_PARTS, order))
                continue
            kind = self._kind(name)
            levels = () if kind == "numeric" else tuple(sorted(set().union(*self._terms(name, kind))))
            fields.append(Field(name, kind, levels))
        return tuple(fields)

    def encode(self, fields: Sequence[Field]) -> sparse.csr_matrix:
        """The columns `names` laid out as `fields`. A level that the fields lack sets no column."""
        blocks, run = [], []
        for name, own in zip(self.names, fields, strict=True):
            if own.kind == "numeric":
                run.append((name, own))
                continue
            blocks += [*self._numeric_blocks(run), self._block(name, own)]
            run = []
        blocks += self._numeric_blocks(run)
        return canonical_csr(blocks[0] if len(blocks) == 1 else sparse.hstack(blocks, format="csr"))

    def _block(self, name: str, own: Field) -> sparse.csr_matrix:
        distinct, codes = self.table.distinct(name)
        if own.kind != "date":
            return presence_matrix(self._terms(name, own.kind, own.levels), own.levels)[0][codes]
        # A later file keeps the training file's order of day and month, unless it is told otherwise.
        order = self.conventions.date_order(self.table, name, self.options.dates or own.date_order)
        cells = ["" if self._is_missing(cell) else cell for cell in distinct]
        return date_matrix(cells, order, partial(self.table.locate, name))[codes]

    def _numeric_blocks(self, run: Sequence[tuple[str, Field]]) -> list[sparse.csr_matrix]:
        positions = self.table.matrix_positions
        if run and all(name in positions for name, _ in run):
            return [self.table.matrix[:, [positions[name] for name, _ in run]]]
        return [csr_of_columns([self._numbers(name, own) for name, own in run])] if run else []

    def _is_missing(self, cell: str) -> bool:
        return numbers.is_missing(cell, self.options.missing)

    def _kind(self, name: str) -> Literal["numeric", "nominal", "text"]:
        declared = self.kinds.get(name)
        if declared in ("nominal", "text"):
            return "nominal" if declared == "nominal" else "text"
        if name in self._numeric_text or not self.table.is_text(name):
            return "numeric"
        counts = self._known_cells(name)
        words = sum(count * len(cell.split()) for cell, count in counts.items()) / sum(counts.values())
        return "text" if 2 * len(counts) > sum(counts.values()) and words >= PROSE_WORDS else "nominal"

    def _known_cells(self, name: str) -> dict[str, int]:
        """Each value that is not missing, with its number of rows."""
        return {cell: count for cell, count in self.table.counts(name).items() if not self._is_missing(cell)}

    @cached_property
    def _numeric_text(self) -> dict[str, None]:
        """The text columns that are meant as numbers."""
        return dict.fromkeys(
            name
            for name in filter(self.table.is_text, self.names)
            if (self.kinds[name] == "numeric" if name in self.kinds else self._is_mostly_numbers(name))
        )

    def _is_mostly_numbers(self, name: str) -> bool:
        """Generous on purpose: a stray word among numbers must raise an error, not make categories."""
        if self.table.plain_numbers(name, self.options.missing):
            return True
        counts = self._known_cells(name)
        numeric = {cell for cell in counts if numbers.looks_numeric(cell) or numbers.NOT_FINITE.fullmatch(cell)}
        by_rows = 2 * sum(counts[cell] for cell in numeric) >= sum(counts.values())
        return by_rows or len(numeric) > max(2, len(counts) - len(numeric))

    @cached_property
    def decimal(self) -> str | None:
        return self.conventions.decimal(self.table, list(self._numeric_text))

    def _numbers(self, name: str, own: Field) -> Floats:
        if own.form == "empty":  # training learnt nothing from it
            return np.full(len(self.table.lines), np.nan)
        values = self._parsed(name, own) if self.table.is_text(name) else self.table.column(name)
        codes = [code for word in self.options.missing if (code := numbers.to_number(word, ".")) is not None]
        if codes:
            values = np.where(np.isin(values, codes), np.nan, values)
        if (huge := np.abs(values) > LARGEST_VALUE).any():
            distinct, positions = self.table.distinct(name)
            place = self.table.locate(name, distinct[positions[huge.argmax()]])
            raise RebalanceError(f"{place} is infinite or above {LARGEST_VALUE:g}. Replace it.")
        return values

    def _parsed(self, name: str, own: Field) -> Floats:
        plain, mark = self.table.plain_numbers(name, self.options.missing), self.decimal or "."
        if plain and (plain.mark == mark or not self.table.holds(name, plain.mark)):
            return plain.values
        distinct, codes = self.table.distinct(name)
        return np.array([self._number(name, cell, own) for cell in distinct], float)[codes]

    def _number(self, name: str, cell: str, own: Field) -> float:
        if self._is_missing(cell):
            return np.nan
        number = numbers.to_number(cell, self.decimal or ".")
        if number is None and self.options.expected:
            number = (FLAGS if own.form == "flag" else TRUTH).get(cell.casefold())
        if number is not None:
            return number
        place, as_missing = self.table.locate(name, cell), f"if it marks a missing value, set `missing: ['{cell}']`"
        if numbers.NOT_FINITE.fullmatch(cell):
            raise RebalanceError(
                f"{place} is {'NaN' if 'nan' in cell.lower() else 'infinite'}. Replace it or, {as_missing}."
            )
        as_category = (
            "" if self.options.expected else f"; or, if the column holds categories, set `nominal: ['{name}']`"
        )
        raise RebalanceError(
            f"{place} is not a number, though the column is numeric. Correct it; or, {as_missing}{as_category}."
        )

    def _terms(self, name: str, kind: str, known: Sequence[str] = ()) -> Sequence[set[str]]:
        """The stems, or the one level, of each distinct cell."""
        cells = self.table.distinct(name)[0]
        if kind == "text":
            return stem_sets("" if self._is_missing(cell) else cell for cell in cells)
        spelling, exact = _other_spellings(known), set(known)
        levels = (MISSING_LEVEL if self._is_missing(cell) else level_of(cell) for cell in cells)
        return [{level if level in exact else spelling.get(level.casefold(), level)} for level in levels]


def _other_spellings(levels: Sequence[str]) -> dict[str, str]:
    """A spreadsheet turns False into FALSE, and a database into 0."""
    spelling = {level.casefold(): level for level in levels}
    by_truth = {FLAGS.get(folded): level for folded, level in spelling.items() if folded}
    if by_truth.keys() != {0, 1}:
        return spelling
    return {word: by_truth[truth] for word, truth in FLAGS.items()} | spelling


def level_of(cell: str) -> str:
    """A code is the same category as 7 and as 7.0, which is how a column with gaps gets saved."""
    if re.fullmatch(r"-?\d+e-\d+", cell):  # as the Excel reader writes fractions
        return repr(float(cell))
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", cell)
