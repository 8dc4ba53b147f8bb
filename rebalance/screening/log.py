"""The log of a review: a CSV file that is its only state, its worksheet and its audit trail.

A spreadsheet may save it with another delimiter or encoding, in another order, and with the user's own columns. Labels
and keys are ASCII, so all that is harmless. Bytes that are not UTF-8 pass through unchanged.
"""

import csv
import errno
import io
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rebalance.core.errors import RebalanceError
from rebalance.core.files import atomic, real_path
from rebalance.core.outputs import RECEIPTS
from rebalance.data.columns import labels
from rebalance.data.readers.reference_fields import named_fields
from rebalance.results.columns import escape
from rebalance.screening.keys import KEY
from rebalance.screening.known import NEGATIVE, POSITIVE, UNKNOWN
from rebalance.upgrade.review_log import LOG_FORMAT, require_known_format

YES, NO, MAYBE = "yes", "no", "maybe"
STATES = {YES: POSITIVE, NO: NEGATIVE, MAYBE: UNKNOWN, "": UNKNOWN}
SPELLINGS = {
    **dict.fromkeys((*labels.YES, "include", "included", "relevant"), YES),
    **dict.fromkeys((*labels.NO, "exclude", "excluded", "irrelevant"), NO),
    **dict.fromkeys((MAYBE, "m", "?", "unsure"), MAYBE),
    "": "",
}
# `record` holds the key that ties a label to its paper, and `order` the order of reading, on which the stopping test
# rests. `start` holds the options that began the review, and the files that the row's record was chosen from.
ROW, LABEL, RECORD, ORDER, START = OWN_COLUMNS = ("row", "label", "record", "order", "start")
LIKELY_DUPLICATE = "likely_duplicate_of"  # a column that the log gains with its first such record
DELIMITERS, BOM = ",;\t", "\ufeff"
NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


@dataclass
class Entry:
    row: int  # 0 if the log does not say
    key: str
    label: str
    order: int | None  # None for a row that the user added by hand, or whose place in the order is lost
    cells: list[str]  # as the file has them
    start: dict[str, Any] = field(default_factory=dict)
    position: int | None = None  # of its record, once that is found in the review's files
    line: int = 0  # the sheet's row, for messages
    written: bytes = b""  # its bytes in the file, once they are known

    @property
    def was_offered(self) -> bool:
        return self.order is not None or bool(self.start)

    @property
    def has_lost_order(self) -> bool:
        return self.order is None and bool(self.start)


@contextmanager
def opened_log(path: Path, warn: Callable[[str], None]) -> Iterator["Log"]:
    """The log, for one reader at a time. The system frees the lock if that reader is killed."""
    from filelock import FileLock, Timeout

    real = real_path(path)
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise RebalanceError(f"The log is a CSV file. Name it {path.with_suffix('.csv')}, and save it in that format.")
    with ExitStack() as ending:
        try:
            ending.enter_context(FileLock(real.parent / RECEIPTS / f"{real.name}.lock").acquire(blocking=False))
        except Timeout:
            raise RebalanceError(f"Another `rebalance screen` is using {path}. Quit that one first.") from None
        except (OSError, NotImplementedError) as error:
            if isinstance(error, OSError) and error.errno not in NO_LOCKS:
                raise
            warn(
                f"The drive that holds {path} cannot lock files, so nothing keeps a second `rebalance screen` from "
                "using this log. Run one at a time, or keep the log on a local disk."
            )
        yield Log(path)


class Log:
    def __init__(self, path: Path) -> None:
        self.path, self.header, self.entries = path, list[str](), list[Entry]()
        self._delimiter, self._has_bom, self._ends_whole = "\t" if path.suffix.lower() == ".tsv" else ",", False, False
        self._stamp: tuple[int, int] | None = None
        self._positions: dict[str, int] = {}
        self._has_unsaved_cells = False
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
    def placed(self) -> list[Entry]:
        """The entries whose record is in the review's files."""
        return [entry for entry in self.entries if entry.position is not None]

    @property
    def in_reading_order(self) -> list[Entry]:
        return sorted(self.placed, key=lambda entry: entry.order or 0)

    @property
    def start(self) -> dict[str, Any]:
        started = (entry for entry in reversed(self.entries) if entry.start)
        last = max(started, key=lambda entry: entry.order or 0, default=None)
        return last.start if last else {}

    def has(self, column: str) -> bool:
        return column.strip().casefold() in self._positions

    def cell(self, entry: Entry, column: str) -> str:
        position = self._positions.get(column.strip().casefold(), len(entry.cells))
        return entry.cells[position].strip() if position < len(entry.cells) else ""

    def text(self, entry: Entry, column: str) -> str:
        return self.decoded(self.cell(entry, column))

    @staticmethod
    def decoded(cell: str) -> str:
        """Bytes that are not UTF-8 are taken to be in the code page that Excel uses for western languages."""
        written = cell.encode("utf-8", "surrogateescape")
        try:
            return written.decode()
        except UnicodeDecodeError:
            return written.decode("cp1252", "replace")

    def headings_for(self, headings: Iterable[str]) -> dict[str, str]:
        """The log's column for each heading. A log that began with another vendor's export has that one's names."""
        found, own = {heading: heading for heading in headings}, named_fields(self.header)
        for key, names in named_fields(found).items():
            if key in own and not any(map(self.has, names)):
                found[names[0]] = own[key][0]
        return found

    def add(self, new: Sequence[tuple[Entry, Mapping[str, str]]], start: Mapping[str, Any]) -> None:
        """Append those entries, each with its cells to read."""
        headings = self.headings_for(name for name in new[0][1] if name != LIKELY_DUPLICATE)
        if not self.header:
            self._set_header([ROW, LABEL, *headings, RECORD, ORDER, START])
        if not self.has(LIKELY_DUPLICATE) and any(LIKELY_DUPLICATE in texts for _, texts in new):
            self._insert_column(self._positions[LABEL] + 1, LIKELY_DUPLICATE)
        filled = (column for heading, column in headings.items() if any(texts[heading] for _, texts in new))
        self._require_columns([ROW, *filled, RECORD, ORDER, START])
        # The numbers of the records that have lost their own stay free, so that the gap shows.
        last = max([sum(entry.was_offered for entry in self.entries), *(entry.order or 0 for entry in self.entries)])
        for order, (entry, texts) in enumerate(new, last + 1):
            entry.order, entry.start = order, {**start, "log_format": LOG_FORMAT, RECORD: entry.key}
            own = {ROW: entry.row, LABEL: entry.label, RECORD: entry.key, ORDER: order, START: _json(entry.start)}
            cells = {headings.get(name, name).strip().casefold(): escape(text) for name, text in texts.items()} | own
            entry.cells = [str(cells.get(name.strip().casefold(), "")) for name in self.header]
            self.entries.append(entry)
            entry.line = len(self.entries) + 1
        self._save([entry for entry, _ in new])

    def _insert_column(self, position: int, name: str) -> None:
        self._set_header([*self.header[:position], name, *self.header[position:]])
        self._has_unsaved_cells = True
        for entry in self.entries:
            entry.cells.insert(position, "")
            entry.written = b""

    def relabel(self, entry: Entry, label: str) -> None:
        entry.label = label
        self.set_cell(entry, LABEL, label)
        self._save([])

    def set_cell(self, entry: Entry, column: str, text: str) -> None:
        """The file gets the cell when it is next saved."""
        self._require_columns([column])
        entry.cells[self._positions[column]], entry.written, self._has_unsaved_cells = text, b"", True

    def set_start(self, entry: Entry, start: dict[str, Any]) -> None:
        entry.start = start
        self.set_cell(entry, START, _json(start))

    def save_cells(self) -> None:
        """A log that is read-only, or open in a spreadsheet, is left as it is. It gives the same results."""
        try:
            self.require_writable()
        except RebalanceError:
            return
        if self._has_unsaved_cells:
            self._save([])

    def _require_columns(self, columns: Iterable[str]) -> None:
        for column in columns:
            if not self.has(column):
                self._insert_column(len(self.header), column)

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
        if new and self._ends_whole and not gains_bom and not self._has_unsaved_cells:
            with self.path.open("ab") as stream:
                stream.write(added)
                stream.flush()
                os.fsync(stream.fileno())
        else:
            self._has_bom |= gains_bom
            with atomic(self.path) as whole:
                whole.write((BOM * self._has_bom).encode() + self._line(self.header))
                whole.writelines(map(self._bytes_of, self.entries))
        self._stamp, self._ends_whole, self._has_unsaved_cells = self._current_stamp(), True, False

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
            if self.has(LABEL) and (self.has(ROW) or self.has(RECORD)):
                self._delimiter = delimiter
                self._take([(line, cells) for line, cells in enumerate(rows, 2) if any(map(str.strip, cells))])
                return
        raise RebalanceError(
            f"{self.path} is not a log in CSV form, with row and label in its first line, so it is left as it is. "
            "If a spreadsheet saved it, save it again as CSV; or else name another `log`."
        )

    def _take(self, rows: Sequence[tuple[int, list[str]]]) -> None:
        width = max([len(self.header), *(len(cells) for _, cells in rows)])
        self._set_header(self.header + [""] * (width - len(self.header)))
        entries = [Entry(0, "", "", None, cells + [""] * (width - len(cells)), line=line) for line, cells in rows]
        keys = [key.casefold() for entry in entries if (key := self.cell(entry, RECORD))]
        if keys and self.has(ROW) and not any(map(KEY.fullmatch, keys)):
            # It is the user's own column of that name.
            self.header[self._positions[RECORD]] = f"input_{self.header[self._positions[RECORD]]}"
            self._set_header(self.header)
        for entry in entries:
            row, label, order = (labels.label_key(self.cell(entry, column)) for column in (ROW, LABEL, ORDER))
            place, entry.key = f"{self.path}, line {entry.line}", self.cell(entry, RECORD).casefold()
            if not (row.isdecimal() or entry.key):
                raise RebalanceError(f"{place}: '{self.cell(entry, ROW)}' is not a record's number. Correct its row.")
            if label not in SPELLINGS:
                raise RebalanceError(f"{place}: the label '{self.cell(entry, LABEL)}' is not yes, no, maybe or blank.")
            entry.row, entry.label = int(row) if row.isdecimal() else 0, SPELLINGS[label]
            entry.start = _start_in(self.cell(entry, START))
            require_known_format(entry.start, self.path)
            # A sort that leaves out the last columns puts another record's order and start beside this one.
            is_own = not entry.key or entry.start.get(RECORD, entry.key) == entry.key
            entry.order = int(order) if order.isdecimal() and is_own else None
        self.entries = entries


def _json(start: Mapping[str, Any]) -> str:
    return json.dumps(start, ensure_ascii=False, default=list)


def _start_in(cell: str) -> dict[str, Any]:
    try:
        found = json.loads(cell)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}
