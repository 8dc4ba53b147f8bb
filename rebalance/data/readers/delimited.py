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

from rebalance.data.readers.layout import Row, table_from_rows
from rebalance.data.readers.table import Table, read_text
from rebalance.errors import RebalanceError
from rebalance.settings import ReadOptions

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
    table = table_from_rows(list(_rows(text, delimiter, path)), path, options)
    # Semicolons come from places where 1.234 may mean 1234.
    return replace(table, decimal=None if delimiter == ";" else ".")


def _reader(text: str, delimiter: str, *, strict: bool) -> Any:
    if delimiter == " ":
        text = re.sub(r"(?m)^ +| +$", "", text.replace("\t", " "))
    elif strict:  # padding after a closing quote is harmless
        text = re.sub(rf'" +(?={re.escape(delimiter)}|\n|$)', '"', text)
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _rows(text: str, delimiter: str, path: Path) -> Iterator[Row]:
    reader, line = _reader(text, delimiter, strict=True), 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise RebalanceError(
            f'{path}, line {line}: a quote is not closed properly ({error}). Inside quotes, write " as "".'
        ) from error


def _delimiter(text: str) -> str:
    """The delimiter that gives the most rows one same number of cells, above 1."""

    def agreement(delimiter: str) -> float:
        rows = (cells for cells in _reader(text[:2_000_000], delimiter, strict=False) if "".join(cells).strip())
        widths = Counter(map(len, islice(rows, SNIFFED_ROWS)))
        agreeing = max((count for width, count in widths.items() if width > 1), default=0)
        return agreeing / max(1, widths.total())

    shares = {delimiter: agreement(delimiter) for delimiter in DELIMITERS[:-1]}
    if max(shares.values()) < 0.5 and agreement(" ") > 0.9 and re.search(r"\d +\S", text[:10_000]):
        return " "
    # A title with a comma in it must not outvote the semicolons.
    good_enough = max(shares.values()) * 0.8
    return next((d for d, share in shares.items() if share >= good_enough and share > 0), ",")
