"""What every reader returns: a file's cells, not yet interpreted."""

import gzip
import unicodedata
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from rebalance.core.arrays import Indices, Matrix
from rebalance.core.errors import RebalanceError, did_you_mean


@dataclass(frozen=True)
class Table:
    path: Path
    lines: Indices  # where each row stands in the file
    names: tuple[str, ...]  # every named column, in the file's order
    cells: Mapping[str, NDArray[Any]]  # text as object arrays, typed numbers as float arrays
    matrix: Matrix = None  # numeric columns held sparse: the names not in `cells`, or nameless ones
    nameless: bool = False  # the matrix's columns go by position alone
    kinds: Mapping[str, str] = field(default_factory=dict)  # as the file declares them
    target: str | None = None
    labels: tuple[str, ...] = ()
    has_header: bool = True
    delimiter: str | None = None
    unit: str = "line"
    notices: tuple[str, ...] = ()
    parts: tuple[tuple[Path, int], ...] = ()  # each file and its number of rows, if several were joined

    @cached_property
    def matrix_positions(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(name for name in self.names if name not in self.cells)}

    def column(self, name: str) -> NDArray[Any]:
        if name in self.cells:
            return self.cells[name]
        return self.matrix[:, self.matrix_positions[name]].toarray().ravel()

    def place(self, row: int) -> str:
        ends = accumulate(size for _, size in self.parts)
        path = next((own for (own, _), end in zip(self.parts, ends, strict=True) if row < end), self.path)
        return f"{path}, {self.unit} {self.lines[row]}"

    def find(self, name: str) -> str | None:
        """The column of that name, in any letter case if that is unambiguous."""
        if name in self.cells or name in self.matrix_positions:
            return name
        alike = [own for own in self.names if own.casefold() == clean(name).casefold()]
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
            raise RebalanceError(f"{self.path} has no column '{name}' (the spec's `{key}`). {hint}")
        return found


def clean(cell: str) -> str:
    """A cell without surrounding quotes, with single plain spaces inside it only, and accents composed."""
    cell = " ".join(cell.split())
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        cell = cell[1:-1].strip()
    return cell if cell.isascii() else unicodedata.normalize("NFC", cell)


def read_text(path: Path, encoding: str, most_characters: int = -1) -> str:
    """The file's text with \\n line ends, unzipped if its name ends in .gz."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    advice = "Save it as UTF-8, or set `encoding` (cp1252 for older Windows files, utf-16 for Excel's Unicode text)."
    try:
        with opener(path, "rt", encoding="utf-8-sig" if encoding == "utf-8" else encoding) as stream:
            text: str = stream.read(most_characters)
    except UnicodeError as error:
        raise RebalanceError(f"{path} is not {encoding} text. {advice}") from error
    except (OSError, EOFError, zlib.error) as error:
        raise RebalanceError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
    if "\0" in text:
        raise RebalanceError(f"{path} is not {encoding} text. {advice}")
    return text


def require_distinct(names: list[str], place: str) -> tuple[str, ...]:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise RebalanceError(f"{place}: two columns are named '{name}'. Rename one.")
        seen.add(name)
    return tuple(names)
