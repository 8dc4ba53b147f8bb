"""CSV, TSV and other delimited text.

pyarrow parses the lines in blocks. Python's slower parser takes a block that is not one plain row per line,
since it knows each row's line and can name a fault.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from rebalance.core.errors import RebalanceError
from rebalance.data.readers import sheet
from rebalance.data.readers.other_formats import WITHOUT_READER, is_table_header, refuse_joined
from rebalance.data.readers.sheet import Block, Top
from rebalance.data.readers.table import Table, clean
from rebalance.data.readers.tagged import RUN_ON, STARTS, WOS
from rebalance.data.readers.text_file import WHOLE, open_text, read_lines, read_text
from rebalance.data.readers.titles import Row
from rebalance.data.source import ReadOptions

# A comma also occurs inside numbers and a space inside text, so they lose a tie.
DELIMITERS = ("\t", ";", "|", ",", " ")
SNIFFED_ROWS, SNIFFED_CHARACTERS = 500, 1_000_000
BLOCK_CHARACTERS, LINES_PER_THREAD = 2_000_000, 1000
CHARACTERS_PER_COLUMN = 3000  # in a block, since each of its columns has a cost of its own
END_OF_FILE = "\x1a"  # which DOS programs wrote
LINE_OF_SPACES = re.compile(rb"^[ \t]+$", re.MULTILINE)


def read(path: Path, options: ReadOptions, size: int) -> Iterator[Table]:
    csv.field_size_limit(2**31 - 1)  # free text can be long
    declared = re.match(r'"?sep=(.)"?\n', read_text(path, options.encoding, 10))  # Excel's hint
    skipped = max(options.skip_rows or 0, bool(declared))
    with open_text(path, options.encoding) as stream:
        start = read_lines(_after(skipped, stream), SNIFFED_CHARACTERS)
        if is_table_header(start.partition("\n")[0]):
            _require_no_tagged_part(path, options)
        delimiter = options.delimiter or (declared[1] if declared else _delimiter(start))
        if options.delimiter is None and clean(start.partition("\n")[0]) in options.training_columns:
            delimiter = ","  # a lone known column, whatever its cells hold
        options = replace(options, delimiter=delimiter)
        top = sheet.find_top(_rows(chain(io.StringIO(start), stream), skipped + 1, options, path), path, options)
    with open_text(path, options.encoding) as stream:
        characters = max(BLOCK_CHARACTERS if size == WHOLE else size, CHARACTERS_PER_COLUMN * min(top.width, 30_000))
        blocks = _blocks(_after(top.line - 1, stream), top, options, characters)
        for table in sheet.tables([sheet.joined(list(blocks))] if size == WHOLE else blocks, top, options):
            yield replace(table, delimiter=delimiter)


def _require_no_tagged_part(path: Path, options: ReadOptions) -> None:
    """Each line of an export that is joined to a table of references could pass for a short row."""
    is_quoted = False
    with open_text(path, options.encoding) as stream:
        for number, written in enumerate(stream, 1):
            line = written.strip("\ufeff \n")
            is_quoted ^= bool(line.count('"') % 2)
            is_tagged = "- " in line[-40:] and RUN_ON.search(line[-40:])
            if not is_quoted and (is_tagged or any(it.match(line) for it in (STARTS[WOS], *WITHOUT_READER.values()))):
                refuse_joined(path, number, "an export that is no table")


def _after(lines: int, stream: TextIO) -> TextIO:
    for _ in islice(stream, lines):
        pass
    return stream


def _blocks(stream: TextIO, top: Top, options: ReadOptions, size: int) -> Iterator[Block]:
    line, offset = top.line, 0
    while text := read_lines(stream, size):
        data = text.encode() if text.endswith("\n") else text.encode() + b"\n"
        end = line + int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        if (cells := _plain_rows(data, end - line, top.width, options)) is not None:
            block = Block(line + np.arange(cells.num_rows), offset + np.arange(cells.num_rows), cells)
        else:
            rows = []
            # The last row may run on past the block, in a quoted cell.
            for row in _rows(chain(io.StringIO(text), stream), line, options, top.path):
                if row[1]:
                    rows.append(row)
                if (following := row[0] + 1 + "".join(row[1]).count("\n")) >= end:
                    break
            end = following
            block = sheet.block_of(rows, offset + np.arange(len(rows)), top)
        yield block
        line, offset = end, offset + len(block.lines)


def _plain_rows(data: bytes, lines: int, width: int, options: ReadOptions) -> pa.Table | None:
    """The block as pyarrow's fast parser reads it.

    Returns None unless each line is one row of that width, with quotes only around whole cells.
    """
    delimiter, quotes = options.delimiter or ",", options.quotes is not False
    if delimiter == " " or not delimiter.isascii() or (quotes and _has_loose_quote(data, delimiter)):
        return None
    if width == 1 and LINE_OF_SPACES.search(data):  # pyarrow would take it for a record
        return None
    ending = data[-1000:].rstrip(b"\n")
    if ending.endswith(END_OF_FILE.encode()):
        return None
    names, shares = [str(position) for position in range(width)], 1 + lines // LINES_PER_THREAD
    try:
        cells = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(use_threads=shares > 1, block_size=len(data) // shares + 1000, column_names=names),
            arrow_csv.ParseOptions(
                delimiter=delimiter, quote_char='"' if quotes else False, newlines_in_values=b'"' in data
            ),
            arrow_csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    blank_at_end = len(data[-1000:]) - len(ending) - 1
    return cells if cells.num_rows == lines - blank_at_end else None


def _has_loose_quote(data: bytes, delimiter: str) -> bool:
    """Whether a quote stands in the middle of a cell, or the last line leaves one open."""
    if b'"' not in data:
        return False
    inner, last_line = f'[^"\n{re.escape(delimiter)}]', data.rstrip(b"\n").rpartition(b"\n")[2]
    return bool(re.search(f'"(?<={inner}"){inner}'.encode(), data) or last_line.count(b'"') % 2)


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool, quotes: bool = True) -> Any:
    lines = (line.removesuffix(END_OF_FILE) for line in lines)
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    elif strict and quotes:
        lines = _without_padding(lines, delimiter)
    quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict, quoting=quoting)


def _without_padding(lines: Iterable[str], delimiter: str) -> Iterator[str]:
    """Without the spaces after each closing quote, which are harmless but stop the strict parser."""
    quoted_cell = re.compile(rf'((?:^|(?<={re.escape(delimiter)})) *"(?:[^"]+|"")*+("?)) *')
    is_open = False  # whether a quoted cell runs on from the line before
    for line in lines:
        if '"' not in line:
            yield line
            continue
        text = '"' + line if is_open else line
        yield quoted_cell.sub(r"\1", text)[is_open:]
        is_open = any(not closing for _, closing in quoted_cell.findall(text))


def _rows(lines: Iterable[str], first: int, options: ReadOptions, path: Path) -> Iterator[Row]:
    """Each row with its first line. A blank line has no cells, unlike an empty record such as `,,` or `""`."""
    delimiter, text = options.delimiter or ",", ""

    def watched() -> Iterator[str]:
        nonlocal text
        for latest in lines:
            text = latest
            yield latest

    reader, line = _reader(watched(), delimiter, strict=True, quotes=options.quotes is not False), first
    try:
        for cells in reader:
            last = first + reader.line_num - 1
            if last > line and options.quotes is None and _swallows_rows(cells, delimiter):
                raise RebalanceError(
                    f"{path}, line {line}: a quoted cell runs to line {last}, over what look like rows. "
                    "Set `quotes: no` if the quotes are plain text, or `quotes: yes` if it is one cell."
                )
            yield line, cells if len(cells) > 1 or text.strip(" \t\n" + END_OF_FILE) else []
            line = last + 1
    except csv.Error as error:
        raise RebalanceError(
            f"{path}, line {line}: a quote is not closed properly ({error}). "
            'Inside quotes, write " as ""; or, if quotes are plain text in this file, set `quotes: no`.'
        ) from error


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether a quoted cell of several lines is really several rows, joined by a stray quote.

    It is if each of its lines has as many cells as a row. Prose can match a row of two or three cells by chance.
    """
    widths = [line.count(delimiter) + 1 for line in delimiter.join(cells).split("\n") if line]
    by_chance = delimiter in ", " and len(widths) * (len(cells) - 1) < 6
    return len(cells) > 1 and not by_chance and set(widths) == {len(cells)}


def _delimiter(text: str) -> str:
    """Of the delimiters that give most rows one same number of cells, the first that splits the header.

    Which line is the header depends on the delimiter, so it must split the line that each of them would take for it.
    If none does, one of those lines is a title, and the order of DELIMITERS decides.
    """
    splits = {delimiter: _split(text, delimiter) for delimiter in DELIMITERS[:-1]}
    best = max(split.share for split in splits.values())
    spaced = " " in text.strip().partition("\n")[0] and re.search(r"\d +\S", text[:10_000])
    if best < 0.5 and spaced and _split(text, " ").share > 0.9:
        return " "
    # A title with a comma in it must not outvote the semicolons.
    likely = [delimiter for delimiter, split in splits.items() if split.share >= 0.8 * best > 0]
    headers = {splits[delimiter].header for delimiter in likely}
    return min(likely, key=lambda delimiter: bool(headers & splits[delimiter].unsplit), default=",")


class Split(NamedTuple):
    """What a delimiter makes of a file's first rows."""

    share: float  # of the rows that have the commonest number of cells above 1
    header: int  # the line where the first of those rows ends
    unsplit: set[int]  # the lines where a row of one cell ends


def _split(text: str, delimiter: str) -> Split:
    reader = _reader(io.StringIO(text), delimiter, strict=False)
    widths = dict(islice(((reader.line_num, len(cells)) for cells in reader if "".join(cells).strip()), SNIFFED_ROWS))
    counts = Counter(width for width in widths.values() if width > 1)
    usual = max(counts, key=counts.__getitem__, default=0)
    header = next((line for line, width in widths.items() if width == usual), 0)
    return Split(counts[usual] / max(1, len(widths)), header, {line for line, width in widths.items() if width == 1})
