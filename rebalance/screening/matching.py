"""Finding the record that each row of a log speaks of. A label on the wrong record is worse than none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rebalance.core.errors import RebalanceError, counted, listed
from rebalance.data.readers.table import Table
from rebalance.results.columns import unescape
from rebalance.screening.duplicates import copies_in
from rebalance.screening.log import LIKELY_DUPLICATE, NO, RECORD, ROW, YES, Entry, Log
from rebalance.screening.records import Records
from rebalance.upgrade.review_log import upgraded_start

FIRST_FILE = "Open the log once with the files that it was last used with, unchanged. Then any export will do."


@dataclass(frozen=True)
class Match:
    warnings: list[str]
    is_checked: bool  # False if only the numbers of its rows tie the log to these files


def match(log: Log, records: Records) -> Match:
    """Give each entry its record's position, key and row. This changes the log in memory only.

    An entry goes by its key. If no record has that, it goes to the one record that agrees with its text.
    An entry without a key goes by its row.
    """
    headings = log.headings_for(records.headings)
    keyed, keyless = [entry for entry in log.entries if entry.key], [entry for entry in log.entries if not entry.key]
    for entry in keyed:
        entry.position = records.keys.position(entry.key, records.position_of.get(entry.row))
        if entry.position is not None and (heading := records.other_text(log, entry, headings, is_keyed=True)):
            raise RebalanceError(
                f"{log.path}, line {entry.line}: the record with the key {entry.key} has another {heading}. If only "
                "some columns were sorted, go back to a copy of the log. If you changed that cell, empty it."
            )
    changed = _by_text(log, [entry for entry in keyed if entry.position is None], records, headings)
    has_moved = any(entry.row and entry.position != records.position_of.get(entry.row) for entry in keyed)
    has_moved |= log.start.get("records", len(records)) != len(records)
    unchecked = [entry for entry in keyless if not _by_row(log, entry, records, headings, has_moved=has_moved)]
    if log.entries and all(entry.position is None for entry in log.entries):
        raise RebalanceError(
            f"No record of {log.path} is in {records.table.path.name}. Name the files of that review, or another `log`."
        )
    _renumber_twins(log, records)
    _bring_up_to_date(log, records)
    warnings = list(_warnings(log, records, changed))
    if not (is_checked := not unchecked or len(unchecked) < len(log.entries)):
        warnings.append(
            f"{log.path} has neither keys nor titles, so its rows could not be checked. Its labels are right only if "
            f"{records.table.path.name} has the same order as when they were given."
        )
    return Match(warnings, is_checked)


def _by_text(log: Log, entries: Sequence[Entry], records: Records, headings: dict[str, str]) -> list[Entry]:
    """The entries whose record was found although its database has changed it, as by adding the pages."""
    cells = {
        records.headings[heading]: np.array([unescape(log.text(entry, column)) for entry in entries], object)
        for heading, column in headings.items()
        if log.has(column)
    }
    if not entries or not cells:
        return []
    lines = np.array([entry.line for entry in entries])
    logged = Table(log.path, lines, lines, tuple(cells), cells)
    copies = copies_in(records.table, logged, records.text_columns, records.target)
    for entry, position in zip(entries, copies.tolist(), strict=True):
        entry.position = position if position >= 0 else None
    return [entry for entry in entries if entry.position is not None]


def _by_row(log: Log, entry: Entry, records: Records, headings: dict[str, str], *, has_moved: bool) -> bool:
    """Say whether the entry's own text confirms its row."""
    place = f"{log.path}, line {entry.line}, does not match {records.table.path.name}"
    if entry.row not in records.position_of:
        raise RebalanceError(f"{place}, which has no record {entry.row}. {FIRST_FILE}")
    entry.position = records.position_of[entry.row]
    if heading := records.other_text(log, entry, headings, is_keyed=False):
        raise RebalanceError(
            f"{place}: record {entry.row} has another {heading} there. {FIRST_FILE} "
            "If it is only the log's cell that you changed, empty that cell."
        )
    has_text = any(log.cell(entry, headings[heading]) for heading in records.telling_headings)
    if has_moved and not has_text:
        raise RebalanceError(
            f"{place}, whose records have changed: the line has no key and no title. If you typed it, add its "
            f"record's title. If not: {FIRST_FILE}"
        )
    return has_text


def _renumber_twins(log: Log, records: Records) -> None:
    """A likely duplicate names its twin by a row, which changes with the files."""
    rows = {str(entry.row): str(records.row(entry.position)) for entry in log.entries if entry.position is not None}
    if any(old != new for old, new in rows.items()):
        for entry in log.entries:
            if twin := log.cell(entry, LIKELY_DUPLICATE):
                log.set_cell(entry, LIKELY_DUPLICATE, rows.get(twin.removesuffix(".0"), ""))


def _bring_up_to_date(log: Log, records: Records) -> None:
    options, first_with = log.start, dict[str, Entry]()
    files = [(len(positions), fingerprint) for positions, fingerprint in records.files]
    for entry in log.entries:
        if entry.position is not None:
            if not entry.key:
                entry.key = records.keys.of_records[entry.position]
                log.set_cell(entry, RECORD, entry.key)
                if entry.start or entry.order is not None:
                    start = upgraded_start(entry.start or options, files) | {RECORD: entry.key}
                    # Only a row that the loop itself wrote says among how many records it was chosen.
                    log.set_start(entry, {key: start[key] for key in start if entry.start or key != "records"})
            if entry.row != records.row(entry.position):
                entry.row = records.row(entry.position)
                log.set_cell(entry, ROW, str(entry.row))
        first = first_with.setdefault(f"{entry.key} {entry.position}", entry)
        if first is not entry:
            raise RebalanceError(
                f"{log.path}, line {entry.line}: row {entry.row} also stands in line {first.line}. "
                "Delete one of the two."
            )


def _warnings(log: Log, records: Records, changed: Sequence[Entry]) -> Iterator[str]:
    name, before = records.table.path.name, log.start.get("records")
    if absent := [entry.line for entry in log.entries if entry.position is None and entry.label]:
        yield (
            f"{log.path} has {counted(len(absent), 'label')} whose record is not in {name}, in line {listed(absent)}. "
            "Such a label stays in the log, and is in no count. To count it, also name the export that has its record."
        )
    elif isinstance(before, int) and before > len(records):
        yield f"{log.path} was last used with {before:,} records, and now with {len(records):,}. Is an export missing?"
    if changed:
        yield (
            f"{counted(len(changed), 'record')} of {log.path} changed in {name}, and the label went to the one "
            f"record that agrees with the log's text: line {listed([entry.line for entry in changed])}."
        )
    papers = {
        label: {records.originals[entry.position] for entry in log.placed if entry.label == label}
        for label in (YES, NO)
    }
    if both := sorted(records.row(int(position)) for position in papers[YES] & papers[NO]):
        yield f"{log.path} has both yes and no for the copies of record {listed(both)}. The yes counts."
