"""What every reader returns: a file's cells, not yet interpreted."""

import math
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import accumulate, count
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rebalance.core.arrays import Indices, Mask, Matrix, from_arrow
from rebalance.core.errors import RebalanceError, did_you_mean
from rebalance.data.cells import missing, numbers
from rebalance.data.cells.numbered_dates import SERIAL_OF_1970
from rebalance.data.readers.tagged import Record
from rebalance.data.source import ReadOptions

# A pyarrow array of text as the file has it, an object array of cleaned text, or an array of typed numbers.
Cells: TypeAlias = Any
CONTROL_CODE = re.compile(r"_x00[01][0-9A-F]_")
LONG_COLUMN = 10_000


@dataclass(frozen=True)
class Table:
    path: Path
    lines: Indices  # the line or sheet row where each row starts, for messages
    records: Indices  # each row's position among the file's data records, from 1, with empty records counted
    names: tuple[str, ...]  # every named column, in the file's order
    cells: Mapping[str, Cells]
    matrix: Matrix = None  # numeric columns held sparse: the names not in `cells`, or nameless ones
    nameless: bool = False  # the matrix's columns go by position alone
    kinds: Mapping[str, str] = field(default_factory=dict)  # as the file declares them
    target: str | None = None
    labels: tuple[str, ...] = ()
    has_header: bool = True
    delimiter: str | None = None
    unit: str = "line"
    warnings: tuple[str, ...] = ()
    facts: tuple[str, ...] = ()  # what the reader decided, such as to skip a title
    parts: tuple[tuple[Path, int], ...] = ()  # each file and its number of rows, if several were joined
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # as the file declares them
    set_aside: Mapping[str, str] = field(default_factory=dict)  # what the file says is no feature, and why
    unreadable: Mapping[str, str] = field(default_factory=dict)  # columns that must not be used, and why
    typed_decimals: frozenset[str] = frozenset()  # numbers that are held as text, always with a decimal point
    serial_of_1970: int = SERIAL_OF_1970  # the day number of 1970-01-01, which is less if a workbook counts from 1904
    tagged: Sequence[Record] = ()  # of a tagged export, all records as written. `records` counts among these
    _distinct: dict[str, tuple[list[str], Indices]] = field(default_factory=dict, init=False, repr=False)
    _plain: dict[str, numbers.PlainNumbers | None] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def matrix_positions(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(name for name in self.names if name not in self.cells)}

    def is_text(self, name: str) -> bool:
        cells = self.cells.get(name)
        return cells is not None and not (isinstance(cells, np.ndarray) and cells.dtype != object)

    def column(self, name: str) -> NDArray[Any]:
        """Cleaned text as an object array, or typed numbers."""
        if name not in self.cells:
            return self.matrix[:, self.matrix_positions[name]].toarray().ravel()
        if isinstance(self.cells[name], np.ndarray):
            return self.cells[name]
        distinct, codes = self.distinct(name)
        return np.array(distinct, object)[codes]

    def distinct(self, name: str) -> tuple[list[str], Indices]:
        """The column's values as text in order of first use, and each row's position among them."""
        if name not in self._distinct:
            cells = self.cells[name] if name in self.cells else self.column(name)
            self._distinct[name] = distinct_cells(cells)
        return self._distinct[name]

    def counts(self, name: str) -> Counter[str]:
        distinct, codes = self.distinct(name)
        counts: Counter[str] = Counter()
        for cell, rows in zip(distinct, np.bincount(codes).tolist(), strict=True):
            counts[cell] += rows
        return counts

    def holds(self, name: str, part: str) -> bool:
        """Whether some cell of the column has that text in it."""
        import pyarrow.compute as pc

        return self.is_text(name) and bool(pc.any(pc.match_substring(self.text(name), part)).as_py())

    def matches(self, name: str, pattern: str) -> bool:
        import pyarrow.compute as pc

        return bool(pc.any(pc.match_substring_regex(self.text(name), pattern)).as_py())

    def text(self, name: str) -> Cells:
        """A column of text as a pyarrow array."""
        import pyarrow as pa

        cells = self.cells[name]
        return pa.chunked_array([cells], pa.string()) if isinstance(cells, np.ndarray) else cells

    def as_written(self, name: str) -> list[str]:
        """A column's cells with their spaces and line breaks, which `column` cleans."""
        return self.text(name).fill_null("").to_pylist() if self.is_text(name) else as_text(self.column(name))

    def plain_numbers(self, name: str, options: ReadOptions) -> numbers.PlainNumbers | None:
        if name not in self._plain:
            self._plain[name] = numbers.plain_numbers(self.text(name), missing.gap_words(options.missing, frozenset()))
        return self._plain[name]

    def parse_numbers(self, names: Iterable[str], options: ReadOptions) -> None:
        """Parse those columns now, on all cores, if they are long enough to gain by that. The results are kept."""
        if len(self.lines) > LONG_COLUMN:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                list(pool.map(partial(self.plain_numbers, options=options), names))

    def gap_words(self, name: str, options: ReadOptions, known: Sequence[str] = ()) -> frozenset[str]:
        """The words that mark a gap in a column of categories or labels.

        A word such as NA does not, if the file, the user or a model knows it as a real level.
        """
        real = (*self.levels.get(name, ()), *options.not_missing, *known)
        return missing.gap_words(options.missing, missing.spared_by(real))

    def is_verbatim(self, name: str, options: ReadOptions) -> bool:
        """Whether each spelling is a value of its own, as it is among declared levels."""
        numbered = str(self.names.index(name) + 1) if options.verbatim else ""
        return name in self.levels or any(
            self.find(stated) == name or stated == numbered for stated in options.verbatim
        )

    def require_readable(self, names: Iterable[str], *, can_ignore: bool) -> None:
        for name in self.unreadable.keys() & names:
            raise RebalanceError(self.unreadable[name] + (", or `ignore` it." if can_ignore else "."))

    def with_repeats(self, written: Sequence[str], place: str) -> "Table":
        """`written` holds the columns' names as the file has them. A repeated name is an error only if it is used."""
        copies = {name: original for name, original in zip(self.names, written, strict=True) if name != original}
        unreadable = {name: f"{place}: two columns are named '{name}'. Rename one" for name in copies.values()}
        set_aside = dict.fromkeys(copies, "repeated")
        return replace(self, set_aside={**self.set_aside, **set_aside}, unreadable={**self.unreadable, **unreadable})

    def where(self, kept: Mask) -> "Table":
        """The table with just the rows that are kept."""
        cells = {
            name: column[kept] if isinstance(column, np.ndarray) else column.filter(kept)
            for name, column in self.cells.items()
        }
        ends = np.cumsum([size for _, size in self.parts], dtype=int)
        parts = tuple(
            (path, int(of_part.sum())) for (path, _), of_part in zip(self.parts, np.split(kept, ends), strict=False)
        )
        matrix = None if self.matrix is None else self.matrix[kept]
        return replace(
            self, lines=self.lines[kept], records=self.records[kept], cells=cells, matrix=matrix, parts=parts
        )

    def locate(self, name: str, cell: str) -> str:
        """Where that value first stands."""
        distinct, codes = self.distinct(name)
        return f"{self.place(int(np.argmax(codes == distinct.index(cell))))}: '{cell}' in column '{name}'"

    def place(self, row: int) -> str:
        ends = accumulate(size for _, size in self.parts)
        path = next((part_path for (part_path, _), end in zip(self.parts, ends, strict=True) if row < end), self.path)
        return f"{path}, {self.unit} {self.lines[row]}"

    def find(self, name: str) -> str | None:
        """The column of that name, in any letter case if that is unambiguous."""
        if name in self.cells or name in self.matrix_positions:
            return name
        wanted = clean(unescaped(name)).casefold()
        alike = [column for column in self.names if column.casefold() == wanted]
        return alike[0] if len(alike) == 1 else None

    def require(self, name: str, key: str) -> str:
        """The column that the spec's `key` names, by name or else by 1-based position."""
        found = self.find(name)
        if found is None and name.removeprefix("-").isdecimal() and 0 < abs(int(name)) <= len(self.names):
            return self.names[int(name) - (int(name) > 0)]
        if found is None:
            hint = did_you_mean(name, self.names)
            if not self.has_header:
                hint = f"It has no header, so its columns are 1 to {len(self.names)}; if it has one, set `header: yes`."
            raise RebalanceError(f"{self.path} has no column '{name}', which `{key}` names. {hint}")
        return found


def numbered_through(pieces: Iterable[Table]) -> Iterator[Table]:
    """Number the records through the whole file, for a reader that skips none and starts each piece at 1."""
    before = 0
    for piece in pieces:
        yield replace(piece, records=before + piece.records)
        before += len(piece.records)


def clean(cell: str) -> str:
    """A cell without surrounding quotes, with single plain spaces inside it only, and accents composed."""
    cell = " ".join(cell.removeprefix("\ufeff").split())  # files joined end to end keep their byte-order marks
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        cell = cell[1:-1].strip()
    return cell if cell.isascii() else unicodedata.normalize("NFC", cell)


def unescaped(cell: str) -> str:
    """A workbook writes a control character as its code, such as _x000D_ for a carriage return."""
    return CONTROL_CODE.sub(" ", cell)


def distinct_cells(cells: Cells) -> tuple[list[str], Indices]:
    """Two spellings that clean to the same text stay two entries."""
    import pyarrow as pa

    if isinstance(cells, np.ndarray):
        encoded = pa.array(cells, pa.string() if cells.dtype == object else None).dictionary_encode()
        distinct = as_text(encoded.dictionary.to_numpy(zero_copy_only=False))
    else:
        encoded = cells.cast(pa.large_string()).combine_chunks().dictionary_encode()
        distinct = list(map(clean, encoded.dictionary.to_pylist()))
    return distinct, from_arrow(encoded.indices)


def as_text(cells: NDArray[Any]) -> list[str]:
    if cells.dtype == object:
        return cells.tolist()
    return ["" if math.isnan(value) else repr(value).removesuffix(".0") for value in cells.tolist()]


def numbered_repeats(names: Sequence[str]) -> list[str]:
    """The names, with `id (2)` for a second column called `id`, and so on."""
    distinct: dict[str, None] = {}
    for name in names:
        candidates = (name if number == 1 else f"{name} ({number})" for number in count(1))
        distinct[next(candidate for candidate in candidates if candidate not in distinct)] = None
    return list(distinct)
