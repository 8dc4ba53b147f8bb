"""Deciding what each column is, and turning columns into a matrix."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property, partial
from typing import Literal

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, canonical_csr, csr_of_columns
from rebalance.core.errors import RebalanceError
from rebalance.data.cells import numbers
from rebalance.data.cells.missing import NAN, is_missing
from rebalance.data.cells.text import in_vocabulary, presence_matrix, term_matrix, word_count
from rebalance.data.columns.categories import FLAGS, TRUTH, are_booleans, as_known, level_of, usual_spellings
from rebalance.data.columns.conventions import Conventions
from rebalance.data.columns.date_features import date_matrix
from rebalance.data.dataset import DATE_PARTS, Field
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions

MISSING_LEVEL = ""
LARGEST_VALUE = 1e100  # its square must still be finite
SHORTEST_CODE = 3  # digits; 01 is as often a month or an hour
PROSE_WORDS = 4  # mostly distinct cells of this many words on average are free text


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
        self._spellings: dict[str, dict[str, str]] = {}
        self._text_matrices: dict[str, tuple[sparse.csr_matrix, list[str]]] = {}
        self._gap_words = cache(partial(table.gap_words, options=options))
        table.require_readable(names, can_ignore=not options.is_later_file)

    def infer(self) -> tuple[Field, ...]:
        fields = []
        for name in self.names:
            if self.kinds.get(name) == "date":
                order = self.conventions.date_order(self.table, name, self.options.dates)
                # Every test row is later than the training rows, so a trend in this time would not carry over.
                orders_splits = self.options.time and self.table.require(self.options.time, "time") == name
                fields.append(Field(name, "date", DATE_PARTS[1:] if orders_splits else DATE_PARTS, order))
                continue
            kind = self._kind(name)
            if kind == "text":
                self._text_matrices[name] = self._term_matrix(name, self.options.terms)
                fields.append(Field(name, kind, tuple(self._text_matrices[name][1]), terms=self.options.terms))
            else:
                fields.append(Field(name, kind, () if kind == "numeric" else tuple(sorted(set(self._levels(name))))))
        return tuple(fields)

    def leave_out(self, names: Sequence[str]) -> None:
        self.names = [name for name in self.names if name not in names]

    def encode(self, fields: Sequence[Field]) -> sparse.csr_matrix:
        """The columns `names` laid out as `fields`. A level that the fields lack sets no column."""
        blocks, run = [], []  # neighbouring numeric columns form a run, which is converted in one step
        for name, field in zip(self.names, fields, strict=True):
            if field.kind == "numeric":
                run.append((name, field))
                continue
            blocks += [*self._numeric_blocks(run), self._block(name, field)]
            run = []
        blocks += self._numeric_blocks(run)
        return canonical_csr(blocks[0] if len(blocks) == 1 else sparse.hstack(blocks, format="csr"))

    def _block(self, name: str, field: Field) -> sparse.csr_matrix:
        distinct, codes = self.table.distinct(name)
        if field.kind == "text":
            is_cut_up = name in self._text_matrices
            x, terms = self._text_matrices.pop(name) if is_cut_up else self._term_matrix(name, field.terms)
            return in_vocabulary(x, terms, field.levels)[codes]
        if field.kind == "nominal":
            return presence_matrix(([level] for level in self._levels(name, field)), field.levels)[0][codes]
        # A later file keeps the training file's order of day and month, unless it is told otherwise.
        order = self.conventions.date_order(self.table, name, self.options.dates or field.date_order)
        cells = ["" if self._is_missing(name, cell) else cell for cell in distinct]
        return date_matrix(cells, order, partial(self.table.locate, name))[:, -field.width :][codes]

    def _numeric_blocks(self, run: Sequence[tuple[str, Field]]) -> list[sparse.csr_matrix]:
        positions = self.table.matrix_positions
        if run and all(name in positions for name, _ in run):
            return [self.table.matrix[:, [positions[name] for name, _ in run]]]
        return [csr_of_columns([self.numbers(name, field) for name, field in run])] if run else []

    def _is_missing(self, name: str, cell: str) -> bool:
        return is_missing(cell, self._gap_words(name))

    def _kind(self, name: str) -> Literal["numeric", "nominal", "text"]:
        declared = self.kinds.get(name)
        if declared in ("nominal", "text"):
            return "nominal" if declared == "nominal" else "text"
        if name in self._numeric_text or not self.table.is_text(name):
            return "numeric"
        counts = self._known_cells(name)
        words = sum(count * word_count(cell) for cell, count in counts.items()) / max(1, sum(counts.values()))
        return "text" if 2 * len(counts) > sum(counts.values()) and words >= PROSE_WORDS else "nominal"

    def padded_digits(self, name: str) -> int:
        """The length of the longest cell such as 04100, in an undeclared column of digits alone; otherwise 0."""
        if name in self.kinds or not self.table.is_text(name):
            return 0
        plain = self.table.plain_numbers(name, self.options)
        if plain and not (_is_whole(plain.values) and self.table.matches(name, r"^\s*0\d")):
            return 0
        cells = self._known_cells(name)
        is_digits = all(cell.isdecimal() for cell in cells)
        return max((len(cell) for cell in cells if is_digits and len(cell) > 1 and cell[0] == "0"), default=0)

    def _known_cells(self, name: str) -> dict[str, int]:
        """Each value that is not missing, with its number of rows."""
        return {cell: count for cell, count in self.table.counts(name).items() if not self._is_missing(name, cell)}

    @cached_property
    def _numeric_text(self) -> dict[str, None]:
        """The text columns that are meant as numbers."""
        likely = (name for name in self.names if self.kinds.get(name, "numeric") == "numeric")
        self.table.parse_numbers(filter(self.table.is_text, likely), self.options)
        return dict.fromkeys(
            name
            for name in filter(self.table.is_text, self.names)
            if (self.kinds[name] == "numeric" if name in self.kinds else self._is_mostly_numbers(name))
        )

    def _is_mostly_numbers(self, name: str) -> bool:
        """Whether a column of text is meant as numbers.

        The test is generous on purpose: a stray word among numbers must raise an error, and not make them categories.
        """
        if self.padded_digits(name) >= SHORTEST_CODE:
            return False
        if self.table.plain_numbers(name, self.options):
            return True
        counts = self._known_cells(name)
        if are_booleans(counts):
            return False
        numeric = {cell for cell in counts if numbers.looks_numeric(cell) or numbers.NOT_FINITE.fullmatch(cell)}
        by_rows = 2 * sum(counts[cell] for cell in numeric) >= sum(counts.values())
        return by_rows or len(numeric) > max(2, len(counts) - len(numeric))

    @cached_property
    def decimal(self) -> str | None:
        return self.conventions.decimal(self.table, list(self._numeric_text))

    def numbers(self, name: str, field: Field) -> Floats:
        if field.form == "empty":  # training learnt nothing from it
            return np.full(len(self.table.lines), np.nan)
        values = self._parsed(name, field) if self.table.is_text(name) else self.table.column(name)
        codes = [code for word in self.options.missing if (code := numbers.to_number(word, ".")) is not None]
        if codes:  # a column stored in single precision holds a rounded code
            with np.errstate(over="ignore"):
                codes += [] if self.table.is_text(name) else np.array(codes, np.float32).tolist()
            values = np.where(np.isin(values, codes), np.nan, values)
        if (huge := np.abs(values) > LARGEST_VALUE).any():
            distinct, positions = self.table.distinct(name)
            place = self.table.locate(name, distinct[positions[huge.argmax()]])
            raise RebalanceError(f"{place} is infinite or above {LARGEST_VALUE:g}. Replace it.")
        return values

    def _parsed(self, name: str, field: Field) -> Floats:
        plain, mark = self.table.plain_numbers(name, self.options), self.decimal or "."
        if plain and (plain.mark == mark or not self.table.holds(name, plain.mark)):
            return plain.values
        distinct, codes = self.table.distinct(name)
        return np.array([self._number(name, cell, field) for cell in distinct], float)[codes]

    def _number(self, name: str, cell: str, field: Field) -> float:
        if is_missing(cell) or self._is_missing(name, cell):
            return np.nan
        number = numbers.to_number(cell, self.decimal or ".")
        if number is None and self.options.is_later_file:
            number = (FLAGS if field.form == "flag" else TRUTH).get(cell.casefold())
        if number is not None:
            return number
        place, as_missing = self.table.locate(name, cell), f"if it marks a missing value, set `missing: ['{cell}']`"
        if numbers.NOT_FINITE.fullmatch(cell):
            raise RebalanceError(f"{place} is infinite. Replace it or, {as_missing}.")
        as_category = (
            "" if self.options.is_later_file else f"; or, if the column holds categories, set `nominal: ['{name}']`"
        )
        raise RebalanceError(
            f"{place} is not a number, though the column is numeric. Correct it; or, {as_missing}{as_category}."
        )

    def _term_matrix(self, name: str, terms: str | None) -> tuple[sparse.csr_matrix, list[str]]:
        """The terms of a text column, and a matrix of their presence with a row for each distinct cell."""
        cells = self.table.distinct(name)[0]
        return term_matrix(["" if self._is_missing(name, cell) else cell for cell in cells], terms)

    def rows_without_words(self, field: Field) -> tuple[int, int]:
        """Between `infer` and `encode`: the rows whose text gives no term, and all rows that have a text."""
        (cells, codes), (x, _) = self.table.distinct(field.name), self._text_matrices[field.name]
        has_text = np.array([not self._is_missing(field.name, cell) for cell in cells], bool)[codes]
        has_words = (np.diff(x.indptr) > 0)[codes]
        return int(np.count_nonzero(has_text & ~has_words)), int(np.count_nonzero(has_text))

    def _levels(self, name: str, field: Field | None = None) -> list[str]:
        """The level of each distinct cell. `field` holds the levels, once they are settled."""
        cells = self.table.distinct(name)[0]
        words = self.table.gap_words(name, self.options, field.levels if field else ())
        levels = [MISSING_LEVEL if is_missing(cell, words) else level_of(cell) for cell in cells]
        if field is None or name in self._spellings:
            spellings = self.spellings(name)
            return [spellings.get(level, level) for level in levels]
        return levels if field.form == "verbatim" else as_known(levels, field.levels)

    def spellings(self, name: str) -> dict[str, str]:
        """For each way that a category is written, the one that stands for it."""
        if name not in self._spellings:
            counts: Counter[str] = Counter()
            for cell, count in self._known_cells(name).items():
                counts[level_of(cell)] += count
            self._spellings[name] = {} if self.table.is_verbatim(name, self.options) else usual_spellings(counts)
        return self._spellings[name]

    def nan_count(self, field: Field) -> int:
        if not self.table.is_text(field.name):
            return 0
        if field.kind == "numeric" and (plain := self.table.plain_numbers(field.name, self.options)):
            return plain.nans
        words = NAN & self.table.gap_words(field.name, self.options)
        return sum(count for cell, count in self.table.counts(field.name).items() if is_missing(cell, words))


def _is_whole(values: Floats) -> bool:
    """Whether all known values are whole numbers. A look at the last one rules out most columns quickly."""
    return not values[-1] % 1 > 0 and not (values % 1 > 0).any()
