"""The log of a review: a CSV file that is its only state, its worksheet and its audit trail.

A spreadsheet may save it with another delimiter or encoding, in another order, and with the user's own columns. Labels
and row numbers are ASCII, so all that is harmless. Bytes that are not UTF-8 pass through unchanged.
"""

import csv
import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rebalance.core.errors import RebalanceError
from rebalance.core.files import atomic, real_path
from rebalance.core.outputs import RECEIPTS
from rebalance.data.columns import labels
from rebalance.results.columns import escape

YES, NO, MAYBE = "yes", "no", "maybe"
SPELLINGS = {
    **dict.fromkeys((*labels.YES, "include", "included", "relevant"), YES),
    **dict.fromkeys((*labels.NO, "exclude", "excluded", "irrelevant"), NO),
    **dict.fromkeys((MAYBE, "m", "?", "unsure"), MAYBE),
    "": "",
}
# `order` keeps the order of reading, on which the stopping test rests. `start` holds the options that began the review.
ROW, LABEL, ORDER, START = OWN_COLUMNS = ("row", "label", "order", "start")
LIKELY_DUPLICATE = "likely_duplicate_of"  # a column that the log gains with its first such record
DELIMITERS, BOM = ",;\t", "\ufeff"


@dataclass
class Entry:
    row: int
    label: str
    order: int | None  # None for a row that the user added by hand, and so the loop did not offer
    cells: list[str]  # as the file has them
    line: int = 0  # the sheet's row, for messages
    written: bytes = b""  # its bytes in the file, once they are known


@contextmanager
def opened_log(path: Path) -> Iterator["Log"]:
    """The log, for one reader at a time. The system frees the lock if that reader is killed."""
    from filelock import FileLock, Timeout

    real = real_path(path)
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise RebalanceError(f"The log is a CSV file. Name it {path.with_suffix('.csv')}, and save it in that format.")
    try:
        lock = FileLock(real.parent / RECEIPTS / f"{real.name}.lock").acquire(blocking=False)
    except Timeout:
        raise RebalanceError(f"Another `rebalance screen` is using {path}. Quit that one first.") from None
    with lock:
        yield Log(path)


class Log:
    def __init__(self, path: Path) -> None:
        self.path, self.header, self.entries = path, list[str](), list[Entry]()
        self._delimiter, self._has_bom, self._ends_whole = "\t" if path.suffix.lower() == ".tsv" else ",", False, False
        self._stamp: tuple[int, int] | None = None
        self.refresh()

    def refresh(self) -> bool:
        """Read the file if somebody else has saved it, and say whether that was so."""
        if (stamp := self._current_stamp()) is None or stamp == self._stamp:
            self._ends_whole &= stamp is not None  # a log that was deleted meanwhile is written anew
            return False
        self._parse(self.path.read_bytes().decode("utf-8", "surrogateescape"))
        self._stamp = stamp
        return True

    @property
    def in_reading_order(self) -> list[Entry]:
        return sorted(self.entries, key=lambda entry: entry.order or 0)

    @property
    def start(self) -> dict[str, Any]:
        for entry in reversed(self.in_reading_order):
            try:
                found = json.loads(self.cell(entry, START))
            except (ValueError, RecursionError):
                continue
            if isinstance(found, dict):
                return found
        return {}

    def cell(self, entry: Entry, column: str) -> str:
        position = self._positions.get(column.casefold(), len(entry.cells))
        return entry.cells[position].strip() if position < len(entry.cells) else ""

    def add(self, records: Mapping[int, Mapping[str, str]], label: str, start: Mapping[str, Any]) -> None:
        """Append those records, which go by their row, each with its cells to read."""
        if not self.header:
            self._set_header([ROW, LABEL, *next(iter(records.values())), ORDER, START])
        if LIKELY_DUPLICATE not in self._positions and any(LIKELY_DUPLICATE in texts for texts in records.values()):
            self._insert_column(self._positions[LABEL] + 1, LIKELY_DUPLICATE)
        last, new = max((entry.order or 0 for entry in self.entries), default=0), []
        for order, (row, texts) in enumerate(records.items(), last + 1):
            own = {
                ROW: str(row),
                LABEL: label,
                ORDER: str(order),
                START: json.dumps(start, ensure_ascii=False, default=list),
            }
            cells = {name.casefold(): escape(text) for name, text in texts.items()} | own
            new.append(Entry(row, label, order, [cells.get(name.strip().casefold(), "") for name in self.header]))
        self.entries += new
        self._save(new)

    def _insert_column(self, position: int, name: str) -> None:
        self._set_header([*self.header[:position], name, *self.header[position:]])
        self._ends_whole = False  # so that the whole file is written anew
        for entry in self.entries:
            entry.cells.insert(position, "")
            entry.written = b""

    def relabel(self, entry: Entry, label: str) -> None:
        entry.label, entry.cells[self._positions[LABEL]], entry.written = label, label, b""
        self._save([])

    def require_writable(self) -> None:
        if self.path.exists() and not (os.access(self.path, os.W_OK) and self.path.stat().st_mode & 0o222):
            raise RebalanceError(f"{self.path} is read-only, so no label could be saved.")
        if (mark := self.path.with_name(f".~lock.{self.path.name}#")).exists():
            raise RebalanceError(
                f"{self.path} is open in a spreadsheet, which would save over new labels. Close it there, "
                f"or remove {mark.name} if it is closed."
            )

    def _save(self, new: Sequence[Entry]) -> None:
        """Append the new entries if there are any, and else replace the file. Either is on disk when this returns."""
        added = b"".join(map(self._bytes_of, new))
        # Without this mark, Excel shows UTF-8 text in the computer's own code page.
        gains_bom = not self._has_bom and not added.isascii() and all(map(bytes.isascii, self._earlier_lines(len(new))))
        if new and self._ends_whole and not gains_bom:
            with self.path.open("ab") as stream:
                stream.write(added)
                stream.flush()
                os.fsync(stream.fileno())
        else:
            self._has_bom |= gains_bom
            with atomic(self.path) as whole:
                whole.write((BOM * self._has_bom).encode() + self._line(self.header))
                whole.writelines(map(self._bytes_of, self.entries))
        self._stamp, self._ends_whole = self._current_stamp(), True

    def _earlier_lines(self, added: int) -> Iterator[bytes]:
        return map(self._bytes_of, self.entries[: len(self.entries) - added])

    def _bytes_of(self, entry: Entry) -> bytes:
        entry.written = entry.written or self._line(entry.cells)
        return entry.written

    def _line(self, cells: Sequence[str]) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self._delimiter, lineterminator="\r\n").writerow(cells)
        return text.getvalue().encode("utf-8", "surrogateescape")

    def _current_stamp(self) -> tuple[int, int] | None:
        return ((stat := self.path.stat()).st_mtime_ns, stat.st_size) if self.path.exists() else None

    def _set_header(self, header: list[str]) -> None:
        self.header = header
        self._positions = {name.strip().casefold(): at for at, name in reversed(list(enumerate(header)))}

    def _parse(self, text: str) -> None:
        self._has_bom, self._ends_whole = text.startswith(BOM), text.endswith("\n")
        text = text.removeprefix(BOM)
        if not text.strip():
            self.header, self.entries, self._ends_whole = [], [], False
            return
        csv.field_size_limit(max(len(text), csv.field_size_limit()))
        for delimiter in DELIMITERS if "\0" not in text else "":
            rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
            self._set_header(next(rows))
            if {ROW, LABEL} <= self._positions.keys():
                self._delimiter = delimiter
                self._take([(line, cells) for line, cells in enumerate(rows, 2) if any(map(str.strip, cells))])
                return
        raise RebalanceError(
            f"{self.path} is not a log in CSV form, with row and label in its first line, so it is left as it is. "
            "If a spreadsheet saved it, save it again as CSV; or else name another `log`."
        )

    def _take(self, rows: Sequence[tuple[int, list[str]]]) -> None:
        entries, first_of_row = [], dict[int, Entry]()
        for line, cells in rows:
            entry = Entry(0, "", None, cells + [""] * (len(self.header) - len(cells)), line)
            row, label, order = (labels.label_key(self.cell(entry, column)) for column in (ROW, LABEL, ORDER))
            place = f"{self.path}, line {line}"
            if not row.isdecimal():
                raise RebalanceError(f"{place}: '{self.cell(entry, ROW)}' is not a record's number. Correct its row.")
            if label not in SPELLINGS:
                raise RebalanceError(f"{place}: the label '{self.cell(entry, LABEL)}' is not yes, no, maybe or blank.")
            entry.row, entry.label = int(row), SPELLINGS[label]
            entry.order = line if ORDER not in self._positions else int(order) if order.isdecimal() else None
            first = first_of_row.setdefault(entry.row, entry)
            if first is not entry:
                raise RebalanceError(f"{place}: row {row} also stands in line {first.line}. Delete one of the two.")
            entries.append(entry)
        self.entries = entries
