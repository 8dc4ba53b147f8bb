"""Finished fits in one SQLite file.

Its transactions survive a kill or a full disk. Its lock keeps a second run out, and the system
releases that lock however the process ends.
"""

import json
import sqlite3
from collections.abc import Iterable, Sequence, Set
from pathlib import Path
from types import TracebackType
from typing import Self

import numpy as np

from rebalance.core.errors import RebalanceError
from rebalance.core.ranking import Scored
from rebalance.results.record import FitRecord

FILE_NAME = "fits.sqlite"
STORE_VERSION = 2  # kept as SQLite's user_version, which version 1 left at 0
# Each step takes the store from that version to the next. Version 1 always took the same measures.
MIGRATIONS = {1: "ALTER TABLE fits ADD COLUMN measured TEXT NOT NULL DEFAULT 'aroc ap bcr bcr_tuned f1_tuned'"}


class FitStore:
    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME

    def __enter__(self) -> Self:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(self._path, timeout=0.5)
        except (OSError, sqlite3.Error) as error:
            raise RebalanceError(
                f"Cannot write in {self._path.parent}: {getattr(error, 'strerror', error)}."
            ) from error
        try:
            # The lock is taken before it is made to last, or two starting runs could block each other.
            self._db.executescript(
                """
                BEGIN EXCLUSIVE;
                PRAGMA locking_mode = EXCLUSIVE;
                CREATE TABLE IF NOT EXISTS fits
                    (id TEXT PRIMARY KEY, status TEXT, cells TEXT, curves BLOB, diagnostics TEXT);
                CREATE TABLE IF NOT EXISTS scores (id TEXT PRIMARY KEY, scores BLOB, flagged BLOB);
                CREATE TABLE IF NOT EXISTS flags (name TEXT PRIMARY KEY);
                COMMIT;
                """
            )
            self._migrate()
        except (sqlite3.Error, RebalanceError) as error:
            self.__exit__(None, error, None)
            raise
        return self

    def _migrate(self) -> None:
        found = max(1, self._db.execute("PRAGMA user_version").fetchone()[0])
        if found > STORE_VERSION:
            raise RebalanceError(f"{self._path} is from a newer rebalance. Upgrade, or choose another --out.")
        for version in range(found, STORE_VERSION):
            self._db.executescript(f"BEGIN; {MIGRATIONS[version]}; PRAGMA user_version = {version + 1}; COMMIT;")

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self._db.close()
        if not isinstance(error, sqlite3.Error):
            return
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith("SQLITE_BUSY"):
            message = f"Another run is using {self._path.parent}. Wait for it, or choose another --out."
        elif code.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            message = f"{self._path} is damaged. Delete it, and the next run recomputes its fits."
        else:
            message = f"Cannot write {self._path}: {error}. Finished fits are kept. Free some disk space and run again."
        raise RebalanceError(message) from error

    @property
    def published(self) -> bool:
        """Whether runs.csv has ever been written from these fits."""
        return self._db.execute("SELECT 1 FROM flags WHERE name = 'published'").fetchone() is not None

    def mark_published(self) -> None:
        with self._db:
            self._db.execute("INSERT OR IGNORE INTO flags VALUES ('published')")

    def clear(self) -> None:
        with self._db:
            self._db.execute("DELETE FROM fits")
            self._db.execute("DELETE FROM scores")
            self._db.execute("DELETE FROM flags")

    def finished_ids(self, measured: Set[str] = frozenset()) -> set[str]:
        """The fits that hold those measures. Failed fits are left out, so that a rerun tries them again."""
        rows = self._db.execute("SELECT id, measured FROM fits WHERE status != 'failed'")
        return {fit_id for fit_id, held in rows if measured <= set(held.split())}

    def rename(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Give each (old, new) fit its new id, unless a fit has that already."""
        with self._db:
            self._db.executemany("UPDATE OR IGNORE fits SET id = ? WHERE id = ?", ((new, old) for old, new in pairs))

    def has_failures(self) -> bool:
        return self._db.execute("SELECT 1 FROM fits WHERE status = 'failed'").fetchone() is not None

    def add(self, records: Sequence[FitRecord]) -> None:
        rows = (
            (
                record.fit_id,
                record.values["status"],
                json.dumps(record.values),
                None if record.curves is None else record.curves.astype("<f4").tobytes(),
                json.dumps(record.diagnostics),
                " ".join(record.measured),
            )
            for record in records
        )
        answers = (
            (record.fit_id, record.answer.scores.astype("<f8").tobytes(), np.packbits(record.answer.flagged).tobytes())
            for record in records
            if record.answer
        )
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO fits VALUES (?, ?, ?, ?, ?, ?)", rows)
            self._db.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?, ?)", answers)

    def answer(self, fit_id: str) -> Scored | None:
        """The fit's answer for its test rows; None if it has none."""
        query = "SELECT scores, flagged FROM scores JOIN fits USING (id) WHERE id = ? AND curves IS NOT NULL"
        found = self._db.execute(query, (fit_id,)).fetchone()
        if found is None:
            return None
        scores = np.frombuffer(found[0], "<f8")
        return Scored(scores, np.unpackbits(np.frombuffer(found[1], np.uint8), count=len(scores)).astype(bool))

    def get(self, fit_ids: Sequence[str]) -> list[FitRecord]:
        records = []
        for fit_id in fit_ids:
            query = "SELECT cells, curves, diagnostics FROM fits WHERE id = ?"
            cells, blob, diagnostics = self._db.execute(query, (fit_id,)).fetchone()
            curves = np.frombuffer(blob, "<f4").astype(float).reshape(2, -1) if blob else None
            records.append(FitRecord(fit_id, json.loads(cells), curves, json.loads(diagnostics)))
        return records
