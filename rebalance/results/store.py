"""Finished fits in one SQLite file.

Its transactions survive a kill or a full disk. Its lock keeps a second run out, and the system
releases that lock however the process ends.
"""

import io
import json
import sqlite3
import zlib
from collections.abc import Iterable, Mapping, Sequence, Set
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import numpy as np

from rebalance.core.errors import RebalanceError, counted
from rebalance.core.files import partial_path, supports_locks
from rebalance.core.scored_labels import Scored, ScoredLabels
from rebalance.results.record import KEPT_SCORES, FitRecord
from rebalance.results.salvage import FAULTS, lenient_text, readable_rows
from rebalance.upgrade.store import STORE_VERSION, is_well_formed, upgrade_store

FILE_NAME = "fits.sqlite"
TABLES = f"""
    CREATE TABLE fits (id TEXT PRIMARY KEY, status TEXT, cells TEXT, curves BLOB, diagnostics TEXT,
        measured TEXT NOT NULL DEFAULT '', checksum INTEGER);
    CREATE TABLE scores (id TEXT PRIMARY KEY, scores BLOB, flagged BLOB, checksum INTEGER,
        probabilities BLOB NOT NULL DEFAULT x'', inner_scores BLOB NOT NULL DEFAULT x'');
    CREATE TABLE flags (name TEXT PRIMARY KEY);
    PRAGMA user_version = {STORE_VERSION};
"""
CHECKED = {
    "fits": ("status", "cells", "curves", "diagnostics", "measured"),
    "scores": ("scores", "flagged", "probabilities", "inner_scores"),
}
ARRAYS = ("scores", "positive", "part", "groups", "lengths", "neg_weight")  # of an inner fold, in their stored order
NOT_DAMAGE = ("BUSY", "LOCKED", "FULL", "IOERR", "READONLY", "CANTOPEN", "PERM")


class FitStore:
    """With `discard`, a file that cannot be used is replaced. Otherwise its intact fits are kept."""

    def __init__(self, folder: Path, *, discard: bool = False) -> None:
        self._path, self._discard = folder / FILE_NAME, discard
        self.warning = ""

    def __enter__(self) -> Self:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(self._path, timeout=0.5)
        except (OSError, sqlite3.Error) as error:
            raise RebalanceError(
                f"Cannot write in {self._path.parent}: {getattr(error, 'strerror', error)}."
            ) from error
        try:
            if not self._opens_whole():
                self._rebuild()
        except (sqlite3.Error, RebalanceError) as error:
            self.__exit__(None, error, None)
            raise
        return self

    def _open(self) -> None:
        self._db.text_factory = lenient_text
        # The lock is taken before it is made to last, or two starting runs could block each other.
        self._db.executescript("BEGIN EXCLUSIVE; PRAGMA locking_mode = EXCLUSIVE; COMMIT;")
        if self._db.execute("SELECT 1 FROM sqlite_master").fetchall():
            upgrade_store(self._db, self._path)
        else:
            self._db.executescript(f"BEGIN; {TABLES} COMMIT;")

    def _opens_whole(self) -> bool:
        try:
            self._open()
            if self._db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                return False
            self._db.execute("SELECT name FROM flags")
            for table, columns in CHECKED.items():
                names = ("id", *columns, "checksum")
                rows = self._db.execute(f"SELECT {', '.join(names)} FROM {table}")
                if not all(_is_intact(table, dict(zip(names, row, strict=True))) for row in rows):
                    return False
        except RebalanceError:
            if not self._discard:
                raise
            return False
        except FAULTS as error:
            if getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").startswith(NOT_DAMAGE):
                raise
            return False
        return True

    def _rebuild(self) -> None:
        """The damaged file stays until the new one is whole."""
        self._db.close()
        fresh = partial_path(self._path)
        self._db = sqlite3.connect(fresh)
        try:
            self._open()
            with self._db:
                for table in () if self._discard else CHECKED:
                    for row in (row for row in readable_rows(self._path, table) if _is_intact(table, row)):
                        names = [name for name in ("id", *CHECKED[table], "checksum") if name in row]
                        values = ", ".join(f":{name}" for name in names)
                        self._db.execute(f"INSERT OR IGNORE INTO {table} ({', '.join(names)}) VALUES ({values})", row)
                self._db.execute(
                    "DELETE FROM fits WHERE ' ' || measured || ' ' LIKE ? AND id NOT IN (SELECT id FROM scores) "
                    "AND curves IS NOT NULL",
                    (f"% {KEPT_SCORES} %",),
                )
            self._db.close()
            fresh.replace(self._path)
        finally:
            self._db.close()
            fresh.unlink(missing_ok=True)
        self._db = sqlite3.connect(self._path, timeout=0.5)
        self._open()
        kept = counted(len(self.finished_ids()), "intact fit")
        self.warning = "" if self._discard else f"{self._path} was damaged. Kept {kept}; the rest are computed again."

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self._db.close()
        if not isinstance(error, sqlite3.Error):
            return
        code = getattr(error, "sqlite_errorname", "")
        if not supports_locks(self._path.parent):
            message = (
                f"The file system of {self._path.parent} has no working file locks, which keep two runs apart. "
                "Choose an --out on a local disk."
            )
        elif code.startswith("SQLITE_BUSY"):
            message = f"Another run is using {self._path.parent}. Wait for it, or choose another --out."
        elif code.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            message = f"{self._path} is damaged. Run again, which keeps its intact fits, or use --overwrite."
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
        answers = ((r.fit_id, *_packed_answer(r.answer), _packed_inner(r.inner)) for r in records if r.answer)
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO fits VALUES (?, ?, ?, ?, ?, ?, ?)", map(_with_checksum, rows))
            names = "id, scores, flagged, probabilities, inner_scores, checksum"
            self._db.executemany(
                f"INSERT OR REPLACE INTO scores ({names}) VALUES (?, ?, ?, ?, ?, ?)", map(_with_checksum, answers)
            )

    def answer(self, fit_id: str) -> Scored | None:
        """The fit's answer for its test rows; None if it has none."""
        query = (
            "SELECT scores, flagged, probabilities FROM scores JOIN fits USING (id) WHERE id = ? AND curves IS NOT NULL"
        )
        found = self._db.execute(query, (fit_id,)).fetchone()
        if found is None:
            return None
        scores = np.frombuffer(found[0], "<f8")
        flagged = np.unpackbits(np.frombuffer(found[1], np.uint8), count=len(scores)).astype(bool)
        return Scored(scores, flagged, np.frombuffer(found[2], "<f8") if found[2] else None)

    def inner_scores(self, fit_id: str) -> list[ScoredLabels]:
        """A fit's scores on its inner folds, in the order of `FitRecord.inner`. The fit must have an answer."""
        (content,) = self._db.execute("SELECT inner_scores FROM scores WHERE id = ?", (fit_id,)).fetchone()
        return _unpacked_inner(content)

    def get(self, fit_ids: Sequence[str]) -> list[FitRecord]:
        records = []
        for fit_id in fit_ids:
            query = "SELECT cells, curves, diagnostics FROM fits WHERE id = ?"
            cells, blob, diagnostics = self._db.execute(query, (fit_id,)).fetchone()
            curves = np.frombuffer(blob, "<f4").astype(float).reshape(2, -1) if blob else None
            records.append(FitRecord(fit_id, json.loads(cells), curves, json.loads(diagnostics)))
        return records


def _packed_answer(answer: Scored) -> tuple[bytes, bytes, bytes]:
    probabilities = b"" if answer.probabilities is None else answer.probabilities.astype("<f8").tobytes()
    return answer.scores.astype("<f8").tobytes(), np.packbits(answer.flagged).tobytes(), probabilities


def _packed_inner(scored_parts: Sequence[ScoredLabels]) -> bytes:
    """Arrays in NumPy's own format, one after another. An empty one stands for None."""
    stream = io.BytesIO()
    for array in (getattr(scored, name) for scored in scored_parts for name in ARRAYS):
        np.save(stream, np.empty(0) if array is None else array, allow_pickle=False)
    return stream.getvalue()


def _unpacked_inner(content: bytes) -> list[ScoredLabels]:
    stream, scored_parts = io.BytesIO(content), []
    while stream.tell() < len(content):
        arrays = {name: np.load(stream, allow_pickle=False) for name in ARRAYS}
        neg_weight = arrays.pop("neg_weight").item()
        scored_parts.append(
            ScoredLabels(**{name: array for name, array in arrays.items() if array.size}, neg_weight=neg_weight)
        )
    return scored_parts


def _checksum(values: Iterable[Any]) -> int:
    return zlib.crc32(b"".join(value if isinstance(value, bytes) else str(value).encode() for value in values))


def _with_checksum(row: tuple[Any, ...]) -> tuple[Any, ...]:
    """The row with its checksum appended. The checksum covers every column but the id."""
    return (*row, _checksum(row[1:]))


def _is_intact(table: str, row: Mapping[str, Any]) -> bool:
    if row.get("checksum") is None:
        return is_well_formed(table, row)
    return bool(row["checksum"] == _checksum(row.get(name, b"") for name in CHECKED[table]))
