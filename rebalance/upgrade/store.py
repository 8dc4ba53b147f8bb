"""From an old store of fits to today's tables. Only a run opens the store, so this changes the file in place."""

import json
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rebalance.core.errors import RebalanceError

STORE_VERSION = 5  # kept as SQLite's user_version, which version 1 left at 0
# Each step takes the store from that version to the next. Version 1 always took the same measures.
_STEPS = {
    1: "ALTER TABLE fits ADD COLUMN measured TEXT NOT NULL DEFAULT 'aroc ap bcr bcr_tuned f1_tuned'",
    2: """
        CREATE TABLE IF NOT EXISTS scores (id TEXT PRIMARY KEY, scores BLOB, flagged BLOB);
        ALTER TABLE fits ADD COLUMN checksum INTEGER;
        ALTER TABLE scores ADD COLUMN checksum INTEGER
    """,
    3: "ALTER TABLE scores ADD COLUMN probabilities BLOB NOT NULL DEFAULT x''",
    4: "ALTER TABLE scores ADD COLUMN inner_scores BLOB NOT NULL DEFAULT x''",
}
_CURVE_BYTES_IN_2 = 2 * 4 * 41  # two curves, in single precision


def upgrade_store(db: sqlite3.Connection, path: Path) -> None:
    """Each step is one transaction, so a run that is killed leaves a store of some whole version."""
    found = max(1, db.execute("PRAGMA user_version").fetchone()[0])
    if found > STORE_VERSION:
        raise RebalanceError(f"{path} is from a newer rebalance. Upgrade, or use --overwrite or another --out.")
    for version in range(found, STORE_VERSION):
        db.executescript(f"BEGIN; {_STEPS[version]}; PRAGMA user_version = {version + 1}; COMMIT;")


def is_well_formed(table: str, row: Mapping[str, Any]) -> bool:
    """Rows that were written before version 3 have no checksum, and can only be judged by their form."""
    try:
        if table == "scores":
            return len(row["flagged"]) == -(-len(row["scores"]) // 64)  # a bit for each score of 8 bytes
        json.loads(row["diagnostics"])
        has_curves = row["curves"] is None or len(row["curves"]) == _CURVE_BYTES_IN_2
        return bool(
            json.loads(row["cells"])["status"] == row["status"] and has_curves and row.get("measured", "").isprintable()
        )
    except (KeyError, TypeError, ValueError, AttributeError):
        return False
