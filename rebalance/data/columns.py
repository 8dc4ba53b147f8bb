"""Deciding what each column is, and turning columns into a matrix."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, canonical_csr
from rebalance.core.errors import RebalanceError
from rebalance.data import dates, numbers
from rebalance.data.dataset import DATE_PARTS, Field
from rebalance.data.date_features import date_matrix
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions
from rebalance.data.text import presence_matrix, stem_sets

MISSING_LEVEL = ""
LARGEST_VALUE = 1e100  # its square must still be finite
PROSE_WORDS = 4  # mostly distinct cells of this many words on average are free text
PLAIN_NUMBERS = re.compile(r"[-+.\deE\n]*", re.ASCII)


@dataclass
class Columns:
    """The feature columns `names` of one table."""

    table: Table
    names: Sequence[str]
    options: ReadOptions
    kinds: dict[str, str] = field(default_factory=dict)  # where the spec, file or model settles it
    earlier: tuple[str | None, str | None] = (None, None)  # a training file's delimiter and decimal mark

    def infer(self) -> tuple[Field, ...]:
        fields = []
        for name in self.names:
            if self.kinds.get(name) == "date":
                fields.append(Field(name, "date", DATE_PARTS, self._date_order(name, self.options.dates)))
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
                run.append(name)
                continue
            blocks += [*self._numeric_blocks(run), self._block(name, own)]
            run = []
        return canonical_csr(sparse.hstack([*blocks, *self._numeric_blocks(run)], format="csr"))

    def _block(self, name: str, own: Field) -> sparse.csr_matrix:
        if own.kind != "date":
            return presence_matrix(self._terms(name, own.kind, own.levels), own.levels)[0]
        # A later file keeps the training file's order of day and month, unless it is told otherwise.
        order = self._date_order(name, self.options.dates or own.date_order)
        return date_matrix(self._dates(name), order, partial(self._locate, name))

    def _dates(self, name: str) -> list[str]:
        return ["" if self._is_missing(cell) else cell for cell in as_text(self.table.column(name))]

    def _date_order(self, name: str, given: str | None) -> str | None:
        return dates.settle_order(list(dict.fromkeys(self._dates(name))), given, partial(self._locate, name))

    def _numeric_blocks(self, names: Sequence[str]) -> list[sparse.csr_matrix]:
        positions = self.table.matrix_positions
        if names and all(name in positions for name in names):
            return [self.table.matrix[:, [positions[name] for name in names]]]
        return [sparse.csr_matrix(np.column_stack([self._numbers(name) for name in names]))] if names else []

    def _is_text(self, name: str) -> bool:
        return name in self.table.cells and self.table.cells[name].dtype == object

    def _is_missing(self, cell: str) -> bool:
        return numbers.is_missing(cell, self.options.missing)

    def _kind(self, name: str) -> Literal["numeric", "nominal", "text"]:
        declared = self.kinds.get(name)
        if declared in ("nominal", "text"):
            return "nominal" if declared == "nominal" else "text"
        if name in self._numeric_text or not self._is_text(name):
            return "numeric"
        cells = [cell for cell in self.table.cells[name] if not self._is_missing(cell)]
        is_prose = 2 * len(set(cells)) > len(cells) and np.mean([len(c.split()) for c in cells]) >= PROSE_WORDS
        return "text" if is_prose else "nominal"

    @cached_property
    def _numeric_text(self) -> dict[str, Floats | None]:
        """The text columns that are meant as numbers, already converted where they are plain."""
        found: dict[str, Floats | None] = {}
        for name in filter(self._is_text, self.names):
            if self.kinds.get(name, "numeric") == "numeric":
                plain = self._plain(name)
                if plain is not None or name in self.kinds or self._is_mostly_numbers(name):
                    found[name] = plain
        return found

    def _plain(self, name: str) -> Floats | None:
        cells = self.table.cells[name]
        try:
            return cells.astype(float) if PLAIN_NUMBERS.fullmatch("\n".join(cells)) else None
        except ValueError:
            return None

    def _is_mostly_numbers(self, name: str) -> bool:
        """Generous on purpose: a stray word among numbers must raise an error, not make categories."""
        counts = Counter(self.table.cells[name])
        known = [cell for cell in counts if not self._is_missing(cell)]
        numeric = {c for c in known if numbers.looks_numeric(c) or numbers.NOT_FINITE.fullmatch(c)}
        by_rows = 2 * sum(counts[cell] for cell in numeric) >= sum(counts[cell] for cell in known)
        return by_rows or len(numeric) > max(2, len(known) - len(numeric))

    @cached_property
    def decimal(self) -> str | None:
        """The file's decimal mark, from the cells that can be read in only one way. None if it has no bearing."""
        if self.options.decimal:
            return self.options.decimal
        shown: dict[str, str] = {}
        doubtful: dict[str, str] = {}
        for name, plain in self._numeric_text.items():
            cells = self.table.cells[name]
            if plain is not None and ("." in shown or "." not in "".join(cells)):
                continue
            for cell in dict.fromkeys(cells):
                marks = numbers.marks_that_fit(cell) if "." in cell or "," in cell else ""
                if len(marks) == 1 and marks not in shown:
                    shown[marks] = self._locate(name, cell)
                elif len(marks) == 2 and (mark := "," if "," in cell else ".") not in doubtful:
                    doubtful[mark] = self._locate(name, cell)
                if plain is not None and "." in shown:
                    break
        if len(shown) == 2:
            raise RebalanceError(
                f"{shown[',']} has a decimal comma, but {shown['.']} has a decimal point. "
                "Use one mark, or list a column of codes under `nominal`."
            )
        delimiter, mark_before = self.earlier
        if shown or (mark_before and delimiter == self.table.delimiter):
            return next(iter(shown), mark_before)
        # Semicolons come from places where 1.234 may mean 1234.
        point_is_doubtful = self.table.delimiter == ";" or mark_before == ","
        if doubt := doubtful.get(",") or (point_is_doubtful and doubtful.get(".")):
            raise RebalanceError(f"{doubt} may have decimals or thousands. Set `decimal: '.'` or `decimal: ','`.")
        return "." if doubtful else None

    def _locate(self, name: str, cell: object) -> str:
        cells = self.table.column(name)
        row = as_text(cells).index(cell) if isinstance(cell, str) else int(np.argmax(cells == cell))
        return f"{self.table.place(row)}: '{cell}' in column '{name}'"

    def _numbers(self, name: str) -> Floats:
        cells = self.table.column(name)
        values = self._numeric_text.get(name) if self._is_text(name) else cells
        if values is None or (self._is_text(name) and self.decimal == ","):
            parsed = {cell: self._number(name, cell) for cell in dict.fromkeys(cells)}
            values = np.array([parsed[cell] for cell in cells], float)
        codes = [numbers.to_number(word, ".") for word in self.options.missing]
        values = np.where(np.isin(values, [code for code in codes if code is not None]), np.nan, values)
        huge = np.abs(values) > LARGEST_VALUE
        if huge.any():
            raise RebalanceError(
                f"{self._locate(name, cells[huge][0])} is infinite or above {LARGEST_VALUE:g}. Replace it."
            )
        return values

    def _number(self, name: str, cell: str) -> float:
        if self._is_missing(cell):
            return np.nan
        number = numbers.to_number(cell, self.decimal or ".")
        if number is not None:
            return number
        as_missing = f"if it marks a missing value, set `missing: ['{cell}']`"
        if numbers.NOT_FINITE.fullmatch(cell):
            kind = "NaN" if "nan" in cell.lower() else "infinite"
            raise RebalanceError(f"{self._locate(name, cell)} is {kind}. Replace it or, {as_missing}.")
        raise RebalanceError(
            f"{self._locate(name, cell)} is not a number, though the column is numeric. Correct it; or, "
            f"{as_missing}; or, if the column holds categories, set `nominal: ['{name}']`."
        )

    def _terms(self, name: str, kind: str, known: Sequence[str] = ()) -> Sequence[set[str]]:
        cells = as_text(self.table.column(name))
        if kind == "text":
            return stem_sets("" if self._is_missing(cell) else cell for cell in cells)
        # A spreadsheet turns False into FALSE, so a level that is not known as written may be in another case.
        spelling = {level.casefold(): level for level in known}
        exact, terms = set(known), {}
        for cell in set(cells):
            level = MISSING_LEVEL if self._is_missing(cell) else level_of(cell)
            terms[cell] = {level if level in exact else spelling.get(level.casefold(), level)}
        return [terms[cell] for cell in cells]


def as_text(cells: np.ndarray) -> list[str]:
    if cells.dtype == object:
        return cells.tolist()
    return ["" if np.isnan(value) else repr(value).removesuffix(".0") for value in cells.tolist()]


def level_of(cell: str) -> str:
    """A code is the same category as 7 and as 7.0, which is how a column with gaps gets saved."""
    if re.fullmatch(r"-?\d+e-\d+", cell):  # as the Excel reader writes fractions
        return repr(float(cell))
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", cell)
