"""Deciding what each column is, and turning columns into a matrix."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Literal

import numpy as np
from scipy import sparse

from rebalance.core.anonymity import People
from rebalance.core.arrays import Floats, canonical_csr, csr_of_columns
from rebalance.core.errors import RebalanceError, listed
from rebalance.data.cells import numbers
from rebalance.data.cells.missing import is_missing
from rebalance.data.cells.numbered_dates import are_numbered_dates
from rebalance.data.cells.text import OPTIONS, in_vocabulary, presence_matrix
from rebalance.data.columns.categories import (
    FLAGS,
    TRUTH,
    are_booleans,
    as_known,
    case_matters,
    level_of,
    usual_spellings,
)
from rebalance.data.columns.conventions import Conventions
from rebalance.data.columns.date_features import are_dates, date_matrix
from rebalance.data.columns.free_text import is_free_text
from rebalance.data.columns.known_cells import KnownCells
from rebalance.data.columns.placeholders import placeholders
from rebalance.data.columns.quantities import are_quantities, require_unit, shared_unit
from rebalance.data.dataset import DATE_PARTS, Field
from rebalance.data.readers.table import Table
from rebalance.data.source import NOT_DATES, ReadOptions

MISSING_LEVEL = ""
LARGEST_VALUE = 1e100  # its square must still be finite
SHORTEST_CODE = 3  # digits; 01 is as often a month or an hour
MOST_FAULTS_IN_FULL = 10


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
        self._date_matrices: dict[str, sparse.csr_matrix] = {}
        self._is_checked, self._people = False, People()
        self._cells = KnownCells(table, options)
        self.numbered_dates: list[str] = []  # the columns of numbers that were found to be dates
        self.cased: set[str] = set()  # the columns whose categories were found to differ by letter case
        self.rows_without_words: dict[str, tuple[int, int]] = {}  # of each text column, and its rows that have a text
        table.require_readable(names, can_ignore=not options.is_later_file)

    def infer(self) -> tuple[Field, ...]:
        """What each column is. One error names every column that cannot be read."""
        fields = tuple(map(self._field, self.names))
        self._check(fields, is_training=True)
        return tuple(replace(f, unit=self._unit(f.name)) if self._has_written_numbers(f.name, f) else f for f in fields)

    def as_numbered_dates(self, field: Field) -> Field:
        """The field of a column of dates, if its numbers are dates; and otherwise the field as it is."""
        if field.kind != "numeric" or field.name in self.table.matrix_positions or self.options.dates == NOT_DATES:
            return field
        # A look at the ends of the range spares nearly all columns a look at their cells.
        values = self.numbers(field.name, field)
        ends = {f"{end.reduce(values):.0f}" for end in (np.fmin, np.fmax)}
        if not (
            are_numbered_dates(field.name, ends) and are_numbered_dates(field.name, self._cells.counts(field.name))
        ):
            return field
        self.numbered_dates.append(field.name)
        return self._field(field.name)

    def with_shared_placeholders(self, field: Field, people: People) -> Field:
        """A model stores its placeholders, and a text that only one person's rows repeat is that person's own."""
        if people.ids is None or not field.placeholders:
            return field
        self._people = people
        return self._field(field.name)

    def _field(self, name: str) -> Field:
        kind = "date" if name in self.numbered_dates else self._kind(name)
        if kind == "date":
            order = None
            with suppress(RebalanceError):  # `_check` names this fault together with the others
                order = self.conventions.date_order(self.table, name, self._given_order)
            # Every test row is later than the training rows, so a trend in this time would not carry over.
            orders_splits = self.options.time and self.table.require(self.options.time, "time") == name
            return Field(name, kind, DATE_PARTS[1:] if orders_splits else DATE_PARTS, order)
        if kind == "text":
            field = Field(name, kind, terms=OPTIONS if self._cells.lists_options(name) else self.options.terms)
            if field.terms != OPTIONS and not self.options.takes_all_text:
                field = replace(
                    field, placeholders=placeholders(self.table, name, self._cells.counts(name), self._people)
                )
            x, terms = self._text_matrices[name] = self._term_matrix(name, field)
            self.rows_without_words[name] = self._count_wordless(name, field, x)
            return replace(field, levels=tuple(terms))
        if kind == "nominal":
            levels = tuple(sorted(set(self._levels(name))))
            return Field(name, kind, levels, form="verbatim" if name in self.cased else None)
        return Field(name, kind)

    @property
    def _given_order(self) -> str | None:
        return None if self.options.dates == NOT_DATES else self.options.dates

    def _check(self, fields: Sequence[Field], *, is_training: bool) -> None:
        """Raise one error for all columns whose cells are bad or can be read in two ways."""
        checks: list[tuple[str, Callable[[], object]]] = []
        for name, field in zip(self.names, fields, strict=True):
            if field.kind == "date":
                checks.append((name, partial(self._date_matrix, name, field)))
            elif is_training and field.kind == "numeric" and self._is_open(name) and self._cells.lists_options(name):
                checks.append((name, partial(self._require_decimal_comma, name)))
            elif self._has_written_numbers(name, field):
                checks.append((name, partial(self._require_numbers, name, field, is_training=is_training)))
        faults = {}
        for name, check in [*checks, ("the decimal mark", lambda: self.decimal)]:
            try:
                check()
            except RebalanceError as error:
                faults[name] = str(error)
        if faults:
            more = list(faults)[MOST_FAULTS_IN_FULL:]
            rest = [f"There are faults in these too: {listed(more, 50)}."] if more else []
            raise RebalanceError("\n".join([*list(faults.values())[:MOST_FAULTS_IN_FULL], *rest]))
        self._is_checked = True

    def leave_out(self, names: Sequence[str]) -> None:
        self.names = [name for name in self.names if name not in names]

    def encode(self, fields: Sequence[Field]) -> sparse.csr_matrix:
        """The columns `names` laid out as `fields`. A level that the fields lack sets no column."""
        if not self._is_checked:
            self._check(fields, is_training=False)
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
        codes = self.table.distinct(name)[1]
        if field.kind == "text":
            is_cut_up = name in self._text_matrices
            x, terms = self._text_matrices.pop(name) if is_cut_up else self._term_matrix(name, field)
            return in_vocabulary(x, terms, field.levels)[codes]
        if field.kind == "nominal":
            return presence_matrix(([level] for level in self._levels(name, field)), field.levels)[0][codes]
        return self._date_matrix(name, field)[:, -field.width :][codes]

    def _date_matrix(self, name: str, field: Field) -> sparse.csr_matrix:
        """A row for each distinct cell."""
        if name not in self._date_matrices:
            cells = self._cells.blanked(name)
            try:
                # A later file keeps the training file's order of day and month, unless it is told otherwise.
                order = self.conventions.date_order(self.table, name, self._given_order or field.date_order)
                self._date_matrices[name] = date_matrix(cells, order, partial(self.table.locate, name))
            except RebalanceError as error:
                if self.kinds.get(name) == "date" or self.options.is_later_file:
                    raise
                raise RebalanceError(f"{error} If the column holds no dates, set `nominal: ['{name}']`.") from error
        return self._date_matrices[name]

    def _numeric_blocks(self, run: Sequence[tuple[str, Field]]) -> list[sparse.csr_matrix]:
        positions = self.table.matrix_positions
        if run and all(name in positions for name, _ in run):
            return [self.table.matrix[:, [positions[name] for name, _ in run]]]
        return [csr_of_columns([self.numbers(name, field) for name, field in run])] if run else []

    def _kind(self, name: str) -> Literal["numeric", "nominal", "text", "date"]:
        declared = self.kinds.get(name)
        if declared in ("date", "text"):
            return "date" if declared == "date" else "text"
        if declared != "nominal" and (name in self._numeric_text or not self.table.is_text(name)):
            return "numeric"
        # A file may store dates as categories. Only the user's word keeps them so.
        is_settled = declared == "nominal" and (self.table.kinds.get(name) != declared or name in self._stated_nominal)
        if not is_settled and self.table.is_text(name) and are_dates(self._cells.counts(name)):
            return "date"
        if declared == "nominal":
            return "nominal"
        return "text" if self._cells.lists_options(name) or is_free_text(name, self._cells.counts(name)) else "nominal"

    @cached_property
    def _stated_nominal(self) -> set[str]:
        return {self.table.require(name, "nominal") for name in self.options.nominal}

    def _is_open(self, name: str) -> bool:
        """Whether nothing has settled yet how to read a comma in this column."""
        return name not in self.kinds and self.options.decimal != ","

    def _require_decimal_comma(self, name: str) -> None:
        cell = next(cell for cell in self._cells.counts(name) if "," in cell)
        raise RebalanceError(
            f"{self.table.locate(name, cell)} may be the number {cell.replace(',', '.')}, or a list of the options "
            f"{cell.replace(',', ' and ')}. Set `numeric: ['{name}']` for numbers, or `text: ['{name}']` for options."
        )

    def padded_digits(self, name: str) -> int:
        """The length of the longest cell such as 04100, in an undeclared column of digits alone; otherwise 0."""
        if name in self.kinds or not self.table.is_text(name):
            return 0
        plain = self.table.plain_numbers(name, self.options)
        if plain and not (_is_whole(plain.values) and self.table.matches(name, r"^\s*0\d")):
            return 0
        cells = self._cells.counts(name)
        is_digits = all(cell.isdecimal() for cell in cells)
        return max((len(cell) for cell in cells if is_digits and len(cell) > 1 and cell[0] == "0"), default=0)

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
        counts = self._cells.counts(name)
        if are_booleans(counts):
            return False
        if self._cells.lists_options(name):  # unless each list could be a number too, there is no doubt
            return all(map(numbers.looks_numeric, counts))
        if are_quantities(counts):
            return True
        numeric = {cell for cell in counts if numbers.looks_numeric(cell) or numbers.NOT_FINITE.fullmatch(cell)}
        by_rows = 2 * sum(counts[cell] for cell in numeric) >= sum(counts.values())
        return by_rows or len(numeric) > max(2, len(counts) - len(numeric))

    @cached_property
    def decimal(self) -> str | None:
        names = [name for name in self._numeric_text if not (self._is_open(name) and self._cells.lists_options(name))]
        return self.conventions.decimal(self.table, names)

    def numbers(self, name: str, field: Field) -> Floats:
        if field.form == "empty":  # training learnt nothing from it
            return np.full(len(self.table.lines), np.nan)
        values = self._parsed(name, field) if self.table.is_text(name) else self.table.column(name)
        if codes := gap_codes(self.options, is_typed=not self.table.is_text(name)):
            values = np.where(np.isin(values, codes), np.nan, values)
        if (huge := np.abs(values) > LARGEST_VALUE).any():
            distinct, positions = self.table.distinct(name)
            place = self.table.locate(name, distinct[positions[huge.argmax()]])
            raise RebalanceError(f"{place} is infinite or above {LARGEST_VALUE:g}. Replace it.")
        return values

    def _parsed(self, name: str, field: Field) -> Floats:
        plain, mark = self.table.plain_numbers(name, self.options), self.decimal or "."
        if plain and (
            plain.mark == mark or name in self.table.typed_decimals or not self.table.holds(name, plain.mark)
        ):
            return plain.values
        distinct, codes = self.table.distinct(name)
        return np.array([self._number(name, cell, field) for cell in distinct], float)[codes]

    def _number(self, name: str, cell: str, field: Field) -> float:
        if is_missing(cell) or self._cells.is_gap(name, cell):
            return np.nan
        read = self._cells.quantities(name).get(cell)
        number = numbers.to_number(read.number, self.decimal or ".") if read else self._truth(cell, field)
        if number is None:
            raise self._no_number(name, cell)
        return number

    def _truth(self, cell: str, field: Field) -> int | None:
        """A later file may write 1 and 0 as words."""
        return (FLAGS if field.form == "flag" else TRUTH).get(cell.casefold()) if self.options.is_later_file else None

    def _no_number(self, name: str, cell: str) -> RebalanceError:
        place, as_missing = self.table.locate(name, cell), f"if it marks a missing value, set `missing: ['{cell}']`"
        if numbers.NOT_FINITE.fullmatch(cell):
            return RebalanceError(f"{place} is infinite. Replace it or, {as_missing}.")
        return RebalanceError(
            f"{place} is not a number, though the column is numeric. "
            f"Correct it; or, {as_missing}{self._as_category(name)}."
        )

    def _as_category(self, name: str) -> str:
        return "" if self.options.is_later_file else f"; or, if the column holds categories, set `nominal: ['{name}']`"

    def _has_written_numbers(self, name: str, field: Field) -> bool:
        """Whether a numeric column holds more than plain numbers and gaps."""
        is_read = field.kind == "numeric" and field.form != "empty" and self.table.is_text(name)
        return is_read and not self.table.plain_numbers(name, self.options)

    def _unit(self, name: str) -> str:
        return shared_unit(self._cells.quantities(name), partial(self.table.locate, name), self._as_category(name))

    def _require_numbers(self, name: str, field: Field, *, is_training: bool) -> None:
        found = self._cells.quantities(name)
        for cell in self._cells.counts(name):
            if cell not in found and not is_missing(cell) and self._truth(cell, field) is None:
                raise self._no_number(name, cell)
        if not is_training:
            require_unit(found, field.unit, partial(self.table.locate, name))
        self._unit(name)

    def _term_matrix(self, name: str, field: Field) -> tuple[sparse.csr_matrix, list[str]]:
        """The terms of a text column, and a matrix of their presence with a row for each distinct cell."""
        return field.term_matrix(self._texts(name, field))

    def _texts(self, name: str, field: Field) -> list[str]:
        """The distinct cells, with an empty one for each gap and each placeholder."""
        cells = self._cells.blanked(name)
        return (
            ["" if cell.casefold() in field.placeholders else cell for cell in cells] if field.placeholders else cells
        )

    def _count_wordless(self, name: str, field: Field, x: sparse.csr_matrix) -> tuple[int, int]:
        codes = self.table.distinct(name)[1]
        has_text = np.array(list(map(bool, self._texts(name, field))), bool)[codes]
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
        return levels if field.form == "verbatim" else as_known(levels, field.levels, keeps_marks=field.keeps_marks)

    def level_counts(self, name: str) -> Counter[str]:
        """The rows of each category."""
        counts, spellings = Counter[str](), self.spellings(name)
        for level, rows in self._cells.level_counts(name).items():
            counts[spellings.get(level, level)] += rows
        return counts

    def spellings(self, name: str) -> dict[str, str]:
        """For each way that a category is written, the one that stands for it."""
        if name not in self._spellings:
            counts, is_stated = self._cells.level_counts(name), self.table.is_verbatim(name, self.options)
            if not is_stated and case_matters(counts):
                self.cased.add(name)
            self._spellings[name] = {} if is_stated or name in self.cased else usual_spellings(counts)
        return self._spellings[name]


def gap_codes(options: ReadOptions, *, is_typed: bool) -> list[float]:
    """The numbers that mark a gap, such as -999. A column stored in single precision holds a rounded code."""
    codes = [code for word in options.missing if (code := numbers.to_number(word, ".")) is not None]
    with np.errstate(over="ignore"):
        return codes + np.array(codes, np.float32).tolist() if codes and is_typed else codes


def _is_whole(values: Floats) -> bool:
    """Whether all known values are whole numbers. A look at the last one rules out most columns quickly."""
    return not values[-1] % 1 > 0 and not (values % 1 > 0).any()
