"""Tagged exports of references as a table, with the same column names for every vendor."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from rispy import TAG_KEY_MAPPING

from rebalance.core.errors import RebalanceError, counted, listed
from rebalance.data.readers.other_formats import (
    is_table_header,
    refuse_joined,
    require_format_with_reader,
    require_no_other_file,
)
from rebalance.data.readers.reference_fields import TAGS, doi_in, year_in
from rebalance.data.readers.table import Table
from rebalance.data.readers.tagged import NBIB, RIS, TITLES, WOS, Record, records_of, tagged_format
from rebalance.data.readers.text_file import read_text
from rebalance.data.source import ReadOptions

ALWAYS = ("title", "abstract", "keywords", "authors", "year", "doi")
COLUMN_TAGS = {name: {column: tags.split() for column, tags in columns.items()} for name, columns in TAGS.items()}
# In these fields, each line is an item. In the others, a line break is only a space.
ITEM_PER_LINE = {RIS: ("KW", "AU", "A1", "UR"), NBIB: (), WOS: ("AU", "AF", "BA", "BE", "CA", "CR", "C1")}
TAGGED_OR_WRAPPED = re.compile(r"(?!ER)[A-Z][A-Z0-9]{1,3} |  ")
OWN_DOI = re.compile(r"(?:https?://(?:dx\.)?doi\.org/)?10\.\d+")
PMID_IN_TEXT = re.compile(r"(?:^PMID:? *|pubmed\.ncbi\.nlm\.nih\.gov/|ncbi\.nlm\.nih\.gov/pubmed/)(\d+)")


def read(path: Path, options: ReadOptions, size: int) -> Iterator[Table]:
    text = read_text(path, options.encoding)
    stated = options.format or Path(path.name.lower().removesuffix(".gz")).suffix[1:]
    records, skipped = records_of(text, tagged_format(text[:100_000]) or (stated if stated in TAGS else RIS))
    if all(record.is_fragment for record in records):
        require_format_with_reader(path, text[:100_000])
        raise RebalanceError(
            f"{path} has no reference: no line starts one, as 'TY  - JOUR', 'PMID- 1' or 'PT J' would. "
            "Export it again as RIS; or, if it is a table, set `format: csv`."
        )
    # A table below a record without an end tag would pass for more lines of its last field.
    for number, line in enumerate(text.split("\n"), 1):
        if not TAGGED_OR_WRAPPED.match(line) and is_table_header(line.removeprefix("ER  -")):
            refuse_joined(path, number, "a table")
    require_no_other_file(path, skipped)
    rows = list(map(_cells, records))
    names = tuple(dict.fromkeys([*ALWAYS, *(name for row in rows for name in row)]))
    cells = {name: pa.chunked_array([[row.get(name, "") for row in rows]], pa.string()) for name in names}
    lines, numbers = np.array([record.line for record in records], np.intp), np.arange(1, len(rows) + 1)
    warnings = _warnings(path, records)
    if skipped:
        warnings += (
            f"{path.name}: {counted(len(skipped), 'line')} outside any record, and so not read: "
            f"line {listed(sorted(skipped))}. If that text holds references, export them again as RIS.",
        )
    yield Table(path, lines, numbers, names, cells, warnings=warnings, tagged=tuple(records))


def _cells(record: Record) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    for tag, lines in record.fields:
        items = lines if tag in ITEM_PER_LINE[record.format] else [" ".join(lines).strip()]
        values.setdefault(tag, []).extend(filter(None, items))
    cells = _identifiers(record.format, values)
    for column, tags in COLUMN_TAGS[record.format].items():
        held = [tag for tag in tags if values.get(tag)]
        # A vendor may put a part of the abstract or the keywords under each of its tags.
        taken = held if column in ("abstract", "keywords") else held[:1]
        if items := [item for tag in taken for item in values.pop(tag)]:
            separator = " " if column in ("title", "abstract") else "; "
            cells[column] = separator.join(items if column == "authors" else dict.fromkeys(items))
    date = cells.get("year") or " ".join(values.get("DA", ()) if record.format == RIS else ())
    if date.strip("/") != year_in(date):
        cells["date"] = date
    cells["year"] = year_in(date)
    cells["doi"] = doi_in(cells.get("doi", "")) or cells.get("doi", "")
    for tag, items_left in values.items():
        name = TAG_KEY_MAPPING.get(tag, tag) if record.format == RIS else tag
        if items_left and cells.get(name) != (joined := "; ".join(items_left)):
            cells[tag if name in cells else name] = joined
    return cells


def _identifiers(format_name: str, values: dict[str, list[str]]) -> dict[str, str]:
    """A DOI or a PMID that has no tag of its own."""
    if format_name == NBIB:
        items = (item for tag in ("LID", "AID") for item in values.get(tag, ()))
        return {"doi": next((item for item in items if item.endswith("[doi]")), "")}
    items = (item for tag in ("N1", "UR") for item in values.get(tag, ()))
    found = next(filter(None, map(PMID_IN_TEXT.search, items)), None)
    # EBSCO writes the DOI under L3, where others link to related records.
    doi = next((item for item in values.get("L3", ()) if format_name == RIS and OWN_DOI.match(item)), "")
    return {"doi": doi} | ({"pmid": found[1]} if found else {})


def _warnings(path: Path, records: list[Record]) -> tuple[str, ...]:
    def has_two_titles(record: Record) -> bool:
        titles = {(tag, lines[0]) for tag, lines in record.fields if tag in TITLES}
        return len(titles) > len(dict(titles))

    if not (lines := [record.line for record in records if has_two_titles(record)]):
        return ()
    return (
        f"{path.name}: {counted(len(lines), 'record')} with two titles, from line {listed(lines)}. "
        "If one holds two references, put a blank line between them.",
    )
