"""Reading what can still be read of a damaged SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

FAULTS = (sqlite3.Error, UnicodeError, MemoryError)  # a garbled length or name can raise the last two
MOST_MISSES = 20_000  # row numbers in a row that cannot be read


def lenient_text(stored: bytes) -> str:
    return stored.decode(errors="replace")


def readable_rows(path: Path, table: str) -> Iterator[dict[str, Any]]:
    with suppress(*FAULTS), closing(sqlite3.connect(path)) as db:
        db.text_factory, db.row_factory = lenient_text, sqlite3.Row
        db.execute("PRAGMA writable_schema = ON")  # SQLite then opens a file that is shorter than it says
        db.execute(f"SELECT * FROM {table} LIMIT 0")
        last = misses = 0
        while misses < MOST_MISSES:
            try:
                # One row at a time, since Python reads ahead and would lose the row before a fault.
                row = db.execute(f"SELECT rowid, * FROM {table} WHERE rowid > ? LIMIT 1", (last,)).fetchone()
            except FAULTS:
                last, misses = last + 1, misses + 1
                continue
            if row is None:
                return
            last, misses = (row[0], 0) if row[0] > last else (last + 1, misses + 1)
            yield dict(zip(row.keys()[1:], row[1:], strict=True))
