"""CSV, TSV and other delimited text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from rebalance.core.errors import RebalanceError
from rebalance.data.readers.sheet import Row, table_from_rows
from rebalance.data.readers.table import Table, clean, read_text
from rebalance.data.source import ReadOptions

# A comma also occurs inside numbers and a space inside text, so they lose a tie.
DELIMITERS = ("\t", ";", "|", ",", " ")
SNIFFED_ROWS = 500


def read(path: Path, options: ReadOptions) -> Table:
    text = read_text(path, options.encoding).removesuffix("\x1a")
    csv.field_size_limit(2**31 - 1)  # free text can be long
    declared = re.match(r'"?sep=(.)"?\n', text)  # Excel's hint
    skipped = max(options.skip_rows or 0, bool(declared))
    text = "\n" * skipped + "".join(text.split("\n", skipped)[skipped:])
    delimiter = options.delimiter or (declared[1] if declared else _delimiter(text))
    if options.delimiter is None and clean(text.partition("\n")[0]) in options.expected:
        delimiter = ","  # a lone known column, whatever its cells hold
    rows = list(_rows(text, delimiter, options.quotes, path))
    return replace(table_from_rows(rows, path, options), delimiter=delimiter)


def _reader(text: str, delimiter: str, *, strict: bool, quotes: bool = True) -> Any:
    if delimiter == " ":
        text = re.sub(r"(?m)^ +| +$", "", text.replace("\t", " "))
    elif strict and quotes:  # padding after a closing quote is harmless
        text = re.sub(rf'" +(?={re.escape(delimiter)}|\n|$)', '"', text)
    quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict, quoting=quoting)


def _rows(text: str, delimiter: str, quotes: bool | None, path: Path) -> Iterator[Row]:
    reader, line = _reader(text, delimiter, strict=True, quotes=quotes is not False), 1
    try:
        for cells in reader:
            if reader.line_num > line and quotes is None and _swallows_rows(cells, delimiter):
                raise RebalanceError(
                    f"{path}, line {line}: a quoted cell runs to line {reader.line_num}, over what look like rows. "
                    "Set `quotes: no` if the quotes are plain text, or `quotes: yes` if it is one cell."
                )
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise RebalanceError(
            f"{path}, line {line}: a quote is not closed properly ({error}). "
            'Inside quotes, write " as ""; or, if quotes are plain text in this file, set `quotes: no`.'
        ) from error


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether the lines of a multi-line record are each as wide as a row. Prose matches a comma or two by chance."""
    widths = [line.count(delimiter) + 1 for line in delimiter.join(cells).split("\n") if line]
    by_chance = delimiter in ", " and len(widths) * (len(cells) - 1) < 6
    return len(cells) > 1 and not by_chance and set(widths) == {len(cells)}


def _delimiter(text: str) -> str:
    """The delimiter that gives the most rows one same number of cells, above 1."""

    def agreement(delimiter: str) -> float:
        rows = (cells for cells in _reader(text[:2_000_000], delimiter, strict=False) if "".join(cells).strip())
        widths = Counter(map(len, islice(rows, SNIFFED_ROWS)))
        agreeing = max((count for width, count in widths.items() if width > 1), default=0)
        return agreeing / max(1, widths.total())

    shares = {delimiter: agreement(delimiter) for delimiter in DELIMITERS[:-1]}
    spaced = " " in text.strip().partition("\n")[0] and re.search(r"\d +\S", text[:10_000])
    if max(shares.values()) < 0.5 and spaced and agreement(" ") > 0.9:
        return " "
    # A title with a comma in it must not outvote the semicolons.
    good_enough = max(shares.values()) * 0.8
    return next((d for d, share in shares.items() if share >= good_enough and share > 0), ",")
