"""A review's records as a reviewer sees them, and whether a log's text is still theirs."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from rebalance.core.arrays import Indices, Mask
from rebalance.data.columns.references import reference_columns, reference_fields
from rebalance.screening.duplicates import likely_twins, originals
from rebalance.screening.keys import FINGERPRINTS, Keys
from rebalance.screening.log import OWN_COLUMNS, Entry, Log
from rebalance.screening.pool import Pool

BESIDE_A_REFERENCE = ("authors", "year", "doi")
MOST_SHOWN, COMPARED_CHARACTERS, LONGEST_DATE = 30, 200, 30
DATE_OR_AMOUNT = re.compile(r"[\d\W]*\d[\d\W]*([a-z]{1,3}\W[\d\W]*)?([ap]m)?|[a-z]{3}-\d\d", re.IGNORECASE)
LONGEST_CELL = 30_000  # Excel breaks a row in two at a cell of 32,767 characters


class Records:
    """Records go by their position in the table, by their `row` for the reviewer, and by their key in a log."""

    def __init__(self, pool: Pool) -> None:
        self.table = table = pool.file_table
        self.originals = originals(table)
        self._twins = likely_twins(table, self.originals)
        self.target = pool.options.target and table.require(pool.options.target, "target")
        self.keys = Keys(table, self.originals, self.target)
        of_files = (np.flatnonzero(source.holds(table.records)) for source in pool.sources)
        # The positions of each file's records, and their fingerprint.
        self.files = [(positions, f"{self.keys.fingerprint(positions.tolist()):x}") for positions in of_files]
        self.position_of = {row: position for position, row in enumerate(table.records.tolist())}
        fields = sorted(pool.layout.fields, key=lambda field: not field.terms)
        beside = [names[0] for field, names in reference_fields(table).items() if field in BESIDE_A_REFERENCE]
        shown = [*reference_columns(table), *beside] if reference_columns(table) else []
        shown = shown or [*(field.name for field in fields), *pool.options.ids]
        readable = [name for name in shown if name not in table.unreadable][:MOST_SHOWN]
        self.headings = {f"input_{name}" if name.casefold() in OWN_COLUMNS else name: name for name in readable}
        self.text_columns = {field.name for field in fields if field.terms}
        self._keywords = reference_fields(table).get("keywords", [])
        # A year or an author is too little to tell by which record a row of a log is.
        vague = [*beside, *self._keywords]
        self.telling_headings = [heading for heading, name in self.headings.items() if name not in vague]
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
        if position not in self._twins:
            return []
        return sorted({twin for group in self._twins[position] for twin in group} - {position})

    def cells(self, position: int) -> dict[str, str]:
        found = {heading: self.table.distinct(name) for heading, name in self.headings.items()}
        return {heading: distinct[codes[position]][:LONGEST_CELL] for heading, (distinct, codes) in found.items()}

    def papers(self, entries: Sequence[Entry]) -> Indices:
        """The position of the record that is shown for each of those entries."""
        return self.originals[np.array([entry.position for entry in entries], np.intp)]

    def held_by(self, fingerprints: Sequence[object]) -> Mask:
        """Which of the records that are shown were certainly in the files with those fingerprints."""
        with suppress(ValueError):
            then, now = (
                sum(int(str(each), 16) for each in files) for files in (fingerprints, [it for _, it in self.files])
            )
            if (then - now) % FINGERPRINTS == 0:
                return np.ones(len(self), bool)
        is_held = np.zeros(len(self), bool)
        for positions, fingerprint in self.files:
            if fingerprint in fingerprints:
                is_held[self.originals[positions]] = True
        return is_held

    def other_text(self, log: Log, entry: Entry, headings: Mapping[str, str], *, is_keyed: bool) -> str | None:
        """The first heading under which the entry is not its record. Keywords may change while the key stays."""
        assert entry.position is not None
        for heading, cell in self.cells(entry.position).items():
            may_differ = self.headings[heading] in self._keywords and (is_keyed or len(self.files) > 1)
            if not (may_differ or _may_be_same(log.cell(entry, headings[heading]), cell)):
                return heading
        return None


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
