"""What became of every record of a review, as one table."""

import io
from collections import defaultdict
from collections.abc import Sequence

from rebalance.data.readers.table import numbered_repeats
from rebalance.results.columns import CsvWriter, unescape
from rebalance.screening.log import LABEL, OWN_COLUMNS, RECORD, ROW, Entry
from rebalance.screening.review import Review

UNREAD = "unread"


def decisions_csv(review: Review) -> bytes:
    """A duplicate has the label and the notes of its paper. Labels whose record is in no file come last."""
    records, log, labels = review.records, review.log, review.labels()
    headings = log.headings_for(records.headings)
    taken = {name.strip().casefold() for name in (*OWN_COLUMNS, *headings.values())}
    added = [
        at
        for at, name in enumerate(log.header)
        if name.strip().casefold() not in taken and (name.strip() or any(entry.cells[at] for entry in log.entries))
    ]
    names = [unescape(log.decoded(log.header[at])).strip() or "unnamed" for at in added]
    columns = numbered_repeats([ROW, RECORD, "source", "duplicate_of", LABEL, *headings, *names])
    text, of_paper = io.StringIO(newline=""), defaultdict(list)
    writer = CsvWriter(text, columns)

    def write(cells: Sequence[object], entries: Sequence[Entry]) -> None:
        notes = (dict.fromkeys(unescape(log.decoded(entry.cells[at])) for entry in entries) for at in added)
        writer.write(dict(zip(columns, [*cells, *("; ".join(filter(None, each)) for each in notes)], strict=True)))

    for entry in log.placed:
        of_paper[records.originals[entry.position]].append(entry)
    for source, (positions, _) in zip(review.pool.sources, records.files, strict=True):
        for position in positions.tolist():
            shown, key = records.originals[position], records.keys.of_records[position]
            original = None if shown == position else records.row(shown)
            own = [records.row(position), key, source.name, original, labels.get(records.row(shown), UNREAD)]
            write([*own, *records.cells(position).values()], of_paper.get(shown, ()))
    for entry in review.absent():
        logged = (unescape(log.text(entry, column)) for column in headings.values())
        write([None, entry.key, None, None, entry.label, *logged], [entry])
    return text.getvalue().encode()
