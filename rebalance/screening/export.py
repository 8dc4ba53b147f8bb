"""Writing records with all their fields."""

import io
import re
from collections.abc import Iterator, Mapping
from typing import BinaryIO

from rebalance.core.arrays import Indices
from rebalance.core.errors import RebalanceError
from rebalance.data.readers.authors import authors_in, surname_first
from rebalance.data.readers.reference_fields import TAGS, doi_in, named_fields, pmid_in, year_in
from rebalance.data.readers.references import ITEM_PER_LINE
from rebalance.data.readers.table import Table
from rebalance.data.readers.tagged import RIS, Record
from rebalance.data.source import ReadOptions
from rebalance.results.columns import CsvWriter

SUFFIXES = (".ris", ".csv")
RIS_TAGS = {field: tags.split()[0] for field, tags in TAGS[RIS].items() if field not in ("type", "pmid", "notes")}
RIS_TAGS |= {"journal": "T2", "end_page": "EP", "author_address": "AD", "accession_number": "AN"}
# RIS's types, by a word in the vendor's own. Anything else counts as a journal's article.
RIS_TYPES = {"journal": "JOUR", "chapter": "CHAP", "section": "CHAP", "conference": "CONF", "proceedings": "CONF"}
RIS_TYPES |= {"book review": "JOUR", "book": "BOOK", "thesis": "THES", "patent": "PAT", "chap": "CHAP", "conf": "CONF"}
PAGE_RANGE = re.compile(r"(\w+) ?[-\u2010-\u2013]+ ?(\w+)")
AUTHOR_TAGS = ("AU", "A1", "A2", "A3", "A4", "ED")
# Ovid's source is a whole citation, such as "Tides. 10(2):1-9, 2005 Mar."
CITATION = re.compile(r"(.+?)\. (?:Vol\. ?)?(\d+)(?: ?\(([^)]+)\))?(?::(\w+(?:-\w+)?))?.*?\b((?:19|20)\d\d)\b.*")
AS_FORMULA = re.compile(r'="(.*)"')  # how EBSCO keeps a spreadsheet from changing a cell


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
            lines = _as_read(tagged, cells["doi"]) if tagged and tagged.format == RIS else _converted(cells, fields)
            text.writelines(f"{line}\r\n" for line in (*lines, "ER  - ", ""))
    stream.write(text.getvalue().encode())


def _with_title(table: Table) -> dict[str, list[str]]:
    """The columns of each field. In a table without a title, the longest text stands in for one."""
    fields = named_fields(table.names)
    if "title" not in fields:
        fields["title"] = [max(table.names, key=lambda name: sum(map(len, table.distinct(name)[0])))]
    return fields


def _as_read(record: Record, doi: str) -> Iterator[str]:
    """The type must come first. Wrapped lines are joined, since one could pass for a tag in another program."""
    if not record.has("TY"):
        yield "TY  - GEN"
    for tag, lines in sorted(record.fields, key=lambda field: field[0] != "TY"):
        for value in lines if tag in ITEM_PER_LINE[RIS] else [" ".join(lines).strip()]:
            text = surname_first(value) if tag in AUTHOR_TAGS else value
            yield f"{tag}  - {text}" if len(tag) == 2 else f"N1  - {tag}: {text}"
    if doi and not record.has("DO"):
        yield f"DO  - {doi}"


def _converted(written: Mapping[str, str], fields: Mapping[str, list[str]]) -> Iterator[str]:
    """The columns for which RIS has no tag share one note, since Zotero makes an item of each note."""
    cells = {name: " ".join(cell.split()) for name, cell in written.items() if cell.strip()}
    cells = {name: found[1] if (found := AS_FORMULA.fullmatch(cell)) else cell for name, cell in cells.items()}
    kind = " ".join(cells.get(name, "") for name in fields.get("type", ())).casefold()
    yield "TY  - " + next((code for word, code in RIS_TYPES.items() if word in kind), "JOUR")
    values = {}
    for field in (*RIS_TAGS, "pmid"):
        held = [name for name in fields.get(field, ()) if name in cells]
        if held:
            values[field] = ";".join(map(cells.pop, held if field == "keywords" else held[:1]))
    if parts := CITATION.fullmatch(values.get("journal", "")):
        cells["Source"] = values.pop("journal")
        values = dict(zip(("journal", "volume", "issue", "pages", "year"), parts.groups(""), strict=True)) | values
    if ends := PAGE_RANGE.fullmatch(values.get("pages", "")):
        values |= {"pages": ends[1], "end_page": ends[2]}
    for field, part_of in (("doi", doi_in), ("year", year_in), ("pmid", pmid_in)):
        values[field] = part_of(values.get(field, "")) or values.get(field, "")
    values.setdefault("accession_number", values["pmid"])  # where EndNote keeps a PMID
    for field, tag in RIS_TAGS.items():
        cell = values.get(field, "")
        items = authors_in(cell) if field == "authors" else cell.split(";") if field == "keywords" else [cell]
        yield from (f"{tag}  - {item.strip()}" for item in items if item.strip())
    if note := [f"{name}: {cell}" for name, cell in (("PMID", values["pmid"]), *cells.items()) if cell]:
        yield "N1  - " + " | ".join(note)
