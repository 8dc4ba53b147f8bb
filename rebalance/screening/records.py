"""A file's records as a reviewer sees them, and whether a log still speaks of the same ones."""

import math
import re
from contextlib import suppress
from functools import cached_property

import numpy as np

from rebalance.core.arrays import Indices
from rebalance.core.errors import RebalanceError
from rebalance.data.columns.references import reference_columns, reference_fields
from rebalance.screening.duplicates import likely_twins, originals
from rebalance.screening.log import OWN_COLUMNS, Log
from rebalance.screening.pool import Pool

BESIDE_A_REFERENCE = ("authors", "year", "doi")
MOST_SHOWN, COMPARED_CHARACTERS, LONGEST_DATE = 30, 200, 30
DATE_OR_AMOUNT = re.compile(r"[\d\W]*\d[\d\W]*([a-z]{1,3}\W[\d\W]*)?([ap]m)?|[a-z]{3}-\d\d", re.IGNORECASE)
LONGEST_CELL = 30_000  # Excel breaks a row in two at a cell of 32,767 characters
SAME_FILE = "Use the file that the review began with, unchanged, or start another `log`."


class Records:
    """Records go by their position in the file's table, and in a log by their `row`."""

    def __init__(self, pool: Pool) -> None:
        self.table = table = pool.file_table
        self.originals = originals(table)
        self._twins = likely_twins(table, self.originals)
        self.position_of = {row: position for position, row in enumerate(table.records.tolist())}
        fields = sorted(pool.layout.fields, key=lambda field: not field.terms)
        beside = [names[0] for field, names in reference_fields(table).items() if field in BESIDE_A_REFERENCE]
        shown = [*reference_columns(table), *beside] if reference_columns(table) else []
        shown = shown or [*(field.name for field in fields), *pool.options.ids]
        readable = [name for name in shown if name not in table.unreadable][:MOST_SHOWN]
        self._columns = {f"input_{name}" if name.casefold() in OWN_COLUMNS else name: name for name in readable}
        self.text_columns = {field.name for field in fields if field.terms}
        for name in readable:
            table.distinct(name)  # this cleans the cells now, and not while the reviewer waits

    def __len__(self) -> int:
        return len(self.originals)

    @cached_property
    def is_original(self) -> np.ndarray:
        return self.originals == np.arange(len(self))

    def row(self, position: int) -> int:
        return int(self.table.records[position])

    def twins(self, position: int) -> list[int]:
        """The positions of the shown records that may be the same publication as this one."""
        return sorted({twin for group in self._twins.get(position, ()) for twin in group} - {position})

    def cells(self, position: int) -> dict[str, str]:
        found = {heading: self.table.distinct(name) for heading, name in self._columns.items()}
        return {heading: distinct[codes[position]][:LONGEST_CELL] for heading, (distinct, codes) in found.items()}

    def positions(self, rows: list[int]) -> Indices:
        """Of the record that is shown for each of those rows."""
        return self.originals[[self.position_of[row] for row in rows]] if rows else np.empty(0, np.intp)

    def require_match(self, log: Log) -> None:
        """A label on the wrong record is worse than none. New records would also void the stopping test."""
        name, before = self.table.path.name, log.start.get("records")
        if before not in (None, len(self)):
            raise RebalanceError(
                f"{log.path} does not match {name}, which had {before} records and now has {len(self)}. {SAME_FILE}"
            )
        for entry in log.entries:
            place = f"{log.path}, line {entry.line}, does not match {name}"
            if entry.row not in self.position_of:
                raise RebalanceError(f"{place}, which has no record {entry.row}. {SAME_FILE}")
            for heading, cell in self.cells(self.position_of[entry.row]).items():
                if not _may_be_same(log.cell(entry, heading), cell):
                    raise RebalanceError(
                        f"{place}: record {entry.row} has another {heading} there. {SAME_FILE} "
                        "If it is only the log's cell that you changed, empty that cell."
                    )


def _may_be_same(logged: str, cell: str) -> bool:
    """A spreadsheet rounds numbers, rewrites dates, cuts long text, and may lose the characters outside ASCII."""
    if logged in ("", cell):
        return True
    with suppress(ValueError):
        first, second = float(logged.replace(",", ".")), float(cell.replace(",", "."))
        return math.isclose(first, second, rel_tol=0.01, abs_tol=0.005)
    logged, cell = logged[: 2 * COMPARED_CHARACTERS], cell[: 4 * COMPARED_CHARACTERS]
    if (len(logged) < LONGEST_DATE and DATE_OR_AMOUNT.fullmatch(logged)) or logged.casefold() in ("true", "false"):
        return True
    is_lossy = bool(re.search(r"[?\udc80-\udcff\ufffd\u00c2-\u00ef]", logged))
    first_letters, letters = (
        re.sub(r"[\W_]", "", text, flags=re.ASCII * is_lossy).casefold() for text in (logged, cell)
    )
    if letters.startswith(first_letters[:COMPARED_CHARACTERS]):
        return True
    return (is_lossy or logged.isascii()) and _may_be_respelt(logged, cell)


def _may_be_respelt(logged: str, cell: str) -> bool:
    """Windows writes a like letter for one that its code page lacks, such as a for alpha."""
    wanted = re.sub(r"[^A-Za-z0-9\x80-\U0010ffff]", "", cell)[:COMPARED_CHARACTERS]
    written = re.sub(r"[^A-Za-z0-9]", "", logged)[:COMPARED_CHARACTERS]
    remaining = iter(written)
    return len(written) <= len(wanted) and all(letter in remaining for letter in wanted if letter.isascii())
