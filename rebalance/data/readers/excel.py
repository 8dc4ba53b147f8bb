"""Excel workbooks. Formulas are never evaluated; their saved values are read."""

import math
import warnings
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl

from rebalance.core.errors import RebalanceError, did_you_mean, listed
from rebalance.data.readers.sheet import Row, block_of, find_top, tables
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions


def read(path: Path, options: ReadOptions, size: int) -> Iterator[Table]:
    try:
        sheets = _sheets(path)
    except Exception as error:  # openpyxl lets zip, XML and key errors through
        raise RebalanceError(f"{path} is not a readable .xlsx workbook ({error}).") from error
    if options.sheet is not None and options.sheet not in sheets:
        raise RebalanceError(f"{path} has no sheet '{options.sheet}' with data. {did_you_mean(options.sheet, sheets)}")
    # A sheet of notes never has two cells side by side.
    filled = [title for title, rows in sheets.items() if any(sum(map(bool, cells)) > 1 for _, cells in rows)]
    if options.sheet is None and len(filled) > 1:
        raise RebalanceError(f"{path} has tables on several sheets: {listed(filled)}. Choose one with `sheet`.")
    rows = sheets.get(options.sheet or next(iter(filled or sheets), ""), [])
    width = max((len(cells) for _, cells in rows), default=0)
    padded = [(n, cells + [""] * (width - len(cells))) for n, cells in rows if n > (options.skip_rows or 0)]
    top = find_top(padded, path, options, unit="row")
    return tables([block_of([row for row in padded if row[0] >= top.line], top)], top, options)


def _sheets(path: Path) -> dict[str, list[Row]]:
    """The filled rows of every sheet that has any."""
    sheets = {}
    with warnings.catch_warnings(action="ignore"), path.open("rb") as stream:  # warnings concern styles
        for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some programs record a wrong size
            numbered = enumerate(sheet.iter_rows(values_only=True), 1)
            sheets[sheet.title] = [(n, list(map(_text, row))) for n, row in numbered if set(row) - {None}]
    return {title: rows for title, rows in sheets.items() if rows}


def _text(value: Any) -> str:
    if isinstance(value, float) and math.isfinite(value):
        # A true number is written without a decimal mark, as 1125e-3, so that `decimal` concerns text cells only.
        sign, digits, exponent = Decimal(repr(value)).as_tuple()
        return str(int(value)) if value.is_integer() else f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"
    return "" if value is None else str(value)
