"""Excel workbooks. Formulas are never evaluated; their saved values are read."""

import math
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils import column_index_from_string, range_boundaries

from rebalance.core.errors import RebalanceError
from rebalance.data.readers.limits import require_size, require_small_archive
from rebalance.data.readers.sheet import block_of, padded, tables, top_of_sheet
from rebalance.data.readers.sheet_choice import choose_sheet
from rebalance.data.readers.table import Table, unescaped
from rebalance.data.readers.text_file import other_format
from rebalance.data.readers.titles import Row
from rebalance.data.source import ReadOptions

MERGED_DOWN = re.compile(rb'mergeCell ref="(([A-Z]+)\d+:\2\d+)"')
FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*><f(?:[^>]*/>|[^>]*>[^<]*</f>)<v>([^<]*)</v>')
ASKS_FOR_CALCULATION = re.compile(rb'fullCalcOnLoad="(1|true)"')
STRICT = b"purl.oclc.org/ooxml"
UNSAVED = "=(no value)"
BYTES_PER_CELL = 32  # about what a cell takes in the workbook's XML


def read(path: Path, options: ReadOptions, size: int) -> Iterator[Table]:
    require_small_archive(path, options)
    try:
        sheets, hidden, serial_of_1970 = _workbook(path)
    except Exception as error:  # openpyxl lets zip, XML and key errors through
        cause = None if zipfile.is_zipfile(path) else other_format(path)
        raise RebalanceError(
            cause or f"{path} is not a readable .xlsx workbook ({error}). If it is text, set `format: csv`."
        ) from error
    if not sheets and STRICT in _workbook_xml(path):
        raise RebalanceError(
            f"{path} is a Strict Open XML workbook, which is not read. Save it as a usual Excel workbook, or as CSV."
        )
    title, facts = choose_sheet(path, sheets, hidden, options)
    rows = sheets.get(title, [])
    width = max((len(cells) for _, cells in rows), default=0)
    require_size(path, len(rows) * width * BYTES_PER_CELL, options)
    numbered = padded(rows)
    top = top_of_sheet(numbered, path, options)
    top = replace(top, facts=(*facts, *top.facts))
    body = [row for row in numbered.items() if row[0] >= top.line]
    # Every row of a sheet is a record, also an empty one that the workbook does not store.
    offsets = np.array([number - top.line for number, _ in body], np.intp)
    for table in tables([block_of(body, offsets, top)], top, options):
        unsaved = {
            name: f"{table.locate(name, UNSAVED)} is a formula whose value was never saved. Open and save the workbook"
            for name in table.names
            if table.holds(name, UNSAVED)
        }
        yield replace(table, unreadable={**table.unreadable, **unsaved}, serial_of_1970=serial_of_1970)


def _workbook(path: Path) -> tuple[dict[str, list[Row]], set[str], int]:
    """The filled rows of every sheet that has any, the hidden sheets, and the workbook's day number for 1970-01-01."""
    sheets: dict[str, dict[int, list[str]]] = {}
    valueless = set()
    for title, number, cells in _rows(path, saved_values=True):
        sheets.setdefault(title, {})[number] = list(map(_shown, cells))
        valueless |= {
            (title, number, c.column) for c in cells if c is not EMPTY_CELL and c.value is None and c.data_type == "n"
        }
    # Such a cell is either a styled blank, or a formula from a program that does not calculate.
    for title, number, cells in _rows(path, saved_values=False) if valueless else ():
        for cell in cells:
            if cell.data_type == "f" and (title, number, cell.column) in valueless:
                sheets[title][number][cell.column - 1] = UNSAVED
    asks_for_calculation = ASKS_FOR_CALCULATION.search(_workbook_xml(path))
    with _opened(path, saved_values=False) as book:
        hidden = {sheet.title for sheet in book.worksheets if sheet.sheet_state != "visible"}
        serial_of_1970 = (datetime(1970, 1, 1) - book.epoch).days
        for sheet in book.worksheets:
            with sheet._get_source() as source:  # for what openpyxl tells only in its slow mode
                xml = source.read()
            _fill_merged_cells(sheets.get(sheet.title, {}), xml)
            for number, column in _placeholders(xml) if asks_for_calculation else ():
                sheets[sheet.title][number][column - 1] = UNSAVED
    filled = {title: [row for row in rows.items() if any(row[1])] for title, rows in sheets.items()}
    return {title: rows for title, rows in filled.items() if rows}, hidden, serial_of_1970


@contextmanager
def _opened(path: Path, *, saved_values: bool) -> Iterator[Any]:
    with warnings.catch_warnings(action="ignore"), path.open("rb") as stream:  # warnings concern styles
        yield openpyxl.load_workbook(stream, read_only=True, data_only=saved_values)


def _rows(path: Path, *, saved_values: bool) -> Iterator[tuple[str, int, tuple[Any, ...]]]:
    with _opened(path, saved_values=saved_values) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs record a wrong size
            yield from ((sheet.title, number, cells) for number, cells in enumerate(sheet.iter_rows(), 1) if cells)


def _workbook_xml(path: Path) -> bytes:
    with zipfile.ZipFile(path) as archive:
        return b"".join(archive.read(name) for name in archive.namelist() if name.endswith("workbook.xml"))


def _fill_merged_cells(rows: dict[int, list[str]], xml: bytes) -> None:
    """A cell that is merged down one column gives its value to each of its rows."""
    for merged, _ in MERGED_DOWN.findall(xml):
        column, top, _, bottom = range_boundaries(merged.decode())
        for number in range(top + 1, bottom + 1):
            if top in rows and any(rows.get(number, ())):
                rows[number] += [""] * (column - len(rows[number]))
                rows[number][column - 1] = "".join(rows[top][column - 1 : column])


def _placeholders(xml: bytes) -> list[tuple[int, int]]:
    """The row and column of each formula, in the columns where all formulas hold 0.

    XlsxWriter does not calculate. It saves 0 for a formula, and asks the spreadsheet program to calculate on opening.
    """
    formulas = FORMULA.findall(xml)
    calculated = {letters for letters, _, value in formulas if value != b"0"}
    return [
        (int(number), column_index_from_string(letters.decode()))
        for letters, number, _ in formulas
        if letters not in calculated
    ]


def _shown(cell: Any) -> str:
    """A postcode is often a number under the format 00000."""
    is_padded = type(cell.value) is int and set(cell.number_format) == {"0"}
    return str(cell.value).zfill(len(cell.number_format)) if is_padded else _text(cell.value)


def _text(value: Any) -> str:
    if isinstance(value, float) and math.isfinite(value):
        # A true number is written without a decimal mark, as 1125e-3, so that `decimal` concerns text cells only.
        sign, digits, exponent = Decimal(repr(value)).as_tuple()
        return str(int(value)) if value.is_integer() else f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"
    return "" if value is None else unescaped(str(value))
