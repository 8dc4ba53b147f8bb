"""Writing records with all their fields."""

import io
import re
from collections.abc import Iterator, Mapping
from typing import BinaryIO

from rebalance.core.arrays import Indices
from rebalance.core.errors import RebalanceError
from rebalance.data.readers.reference_fields import TAGS, named_fields
from rebalance.data.readers.references import ITEM_PER_LINE
from rebalance.data.readers.table import Table
from rebalance.data.readers.tagged import RIS, Record
from rebalance.data.source import ReadOptions
from rebalance.results.columns import CsvWriter

SUFFIXES = (".ris", ".csv")
RIS_TAGS = {field: tags.split()[0] for field, tags in TAGS[RIS].items() if field not in ("type", "pmid")}
RIS_TAGS |= {"journal": "T2", "end_page": "EP", "author_address": "AD", "accession_number": "AN"}
# RIS's types, by a word in the vendor's own. Anything else counts as a journal's article.
RIS_TYPES = {"journal": "JOUR", "chapter": "CHAP", "section": "CHAP", "conference": "CONF", "proceedings": "CONF"}
RIS_TYPES |= {"book review": "JOUR", "book": "BOOK", "thesis": "THES", "patent": "PAT", "chap": "CHAP", "conf": "CONF"}
PAGE_RANGE = re.compile(r"(\w+) ?[-\u2013]+ ?(\w+)")
NAME_WITH_INITIALS = re.compile(r"[^,]+ (?:\w\.-?)+")


def write_records(stream: BinaryIO, suffix: str, table: Table, options: ReadOptions, rows: Indices) -> None:
    """`table` is the whole file, and `rows` are positions in it."""
    if table.nameless:
        raise RebalanceError(f"{table.path} has no named columns, so its rows cannot be written as records.")
    columns = {name: table.as_written(name) for name in table.names}
    records = [{name: cells[row] for name, cells in columns.items()} for row in rows]
    text = io.StringIO(newline="")
    if suffix.lower() == ".csv":
        writer = CsvWriter(text, table.names)
        for cells in records:
            writer.write(cells)
    else:
        fields = _with_title(table)
        for number, cells in zip(table.records[rows], records, strict=True):
            tagged = table.tagged[number - 1] if table.tagged else None
            lines = _as_read(tagged) if tagged and tagged.format == RIS else _converted(cells, fields)
            text.writelines(f"{line}\r\n" for line in (*lines, "ER  - ", ""))
    stream.write(text.getvalue().encode())


def _with_title(table: Table) -> dict[str, list[str]]:
    """The columns of each field. In a table without a title, the longest text stands in for one."""
    fields = named_fields(table.names)
    if "title" not in fields:
        fields["title"] = [max(table.names, key=lambda name: sum(map(len, table.distinct(name)[0])))]
    return fields


def _as_read(record: Record) -> Iterator[str]:
    """The type must come first. Wrapped lines are joined, since one could pass for a tag in another program."""
    if not record.has("TY"):
        yield "TY  - GEN"
    for tag, lines in sorted(record.fields, key=lambda field: field[0] != "TY"):
        for value in lines if tag in ITEM_PER_LINE[RIS] else [" ".join(lines).strip()]:
            yield f"{tag}  - {value}" if len(tag) == 2 else f"N1  - {tag}: {value}"


def _converted(written: Mapping[str, str], fields: Mapping[str, list[str]]) -> Iterator[str]:
    """A column for which RIS has no tag becomes a note that starts with the column's name."""
    cells = {name: " ".join(cell.split()) for name, cell in written.items() if cell.strip()}
    kind = " ".join(cells.get(name, "") for name in fields.get("type", ())).casefold()
    yield "TY  - " + next((code for word, code in RIS_TYPES.items() if word in kind), "JOUR")
    for field, tag in RIS_TAGS.items():
        held = [name for name in fields.get(field, ()) if name in cells]
        for cell in map(cells.pop, held if field == "keywords" else held[:1]):
            if field == "pages" and (ends := PAGE_RANGE.fullmatch(cell)):
                yield from (f"SP  - {ends[1]}", f"EP  - {ends[2]}")
            else:
                yield from (f"{tag}  - {item.strip()}" for item in _items(field, cell) if item.strip())
    for name, cell in cells.items():
        yield f"N1  - {'PMID' if name in fields.get('pmid', ()) else name}: {cell}"


def _items(field: str, cell: str) -> list[str]:
    """Rayyan puts `and` between authors, and Scopus' older exports a comma."""
    if field != "authors" or ";" in cell:
        return cell.split(";") if field in ("authors", "keywords") else [cell]
    names = cell.split(", ")
    return names if all(map(NAME_WITH_INITIALS.fullmatch, names)) else cell.split(" and ")
