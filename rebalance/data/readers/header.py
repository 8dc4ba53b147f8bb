"""Telling a header from a first row of data."""

import re
from collections.abc import Sequence

import pyarrow as pa

from rebalance.core.errors import RebalanceError
from rebalance.data.cells.missing import gap_words, is_missing
from rebalance.data.cells.numbers import NOT_FINITE, looks_numeric
from rebalance.data.readers.reference_fields import fields_among
from rebalance.data.readers.table import distinct_cells
from rebalance.data.source import ReadOptions

SAMPLED_ROWS, SAMPLED_NUMBERS = 2000, 100
FEWEST_ROWS = 10  # a second header row is only recognised above this many rows
COLUMNS_AT_EACH_END = 100  # of a wide table, only the first and last columns are looked at


def named_columns(options: ReadOptions) -> list[str]:
    """The columns that the user or a training file names. A number may be a position, so it is left out."""
    named = [options.target, options.group, options.time, options.fold, *options.ignore, *options.training_columns]
    named += [*options.nominal, *options.numeric, *options.verbatim, *options.text, *options.date, *options.keep]
    named += [*options.use, *(name for name in options.labels if not name.lower().endswith(".xml"))]
    return [name for name in dict.fromkeys(named) if name and not looks_numeric(name)]


def has_header(first: Sequence[str], rest: pa.Table, options: ReadOptions, place: str) -> bool:
    """Whether the first row differs in kind from the rest: words over numbers, or labels seen only once."""
    if fields_among(first):
        return True
    folded = {cell.casefold() for cell in first}
    if any(name.casefold() in folded for name in named_columns(options)):
        return True
    filled = list(filter(None, first))
    if len(filled) > 2 and filled in ([str(i + start) for i in range(len(filled))] for start in (0, 1)):
        return True  # the column numbers that pandas writes
    over_numbers = numbers = recurring = unseen = 0
    for position, cell in enumerate(first):
        is_looked_at = min(position, len(first) - 1 - position) < COLUMNS_AT_EACH_END
        if not is_looked_at or is_missing(cell) or NOT_FINITE.fullmatch(cell):
            continue
        below = _known_cells(rest.column(position), SAMPLED_NUMBERS)
        if len(below) < SAMPLED_NUMBERS or not all(map(looks_numeric, below)):
            below = _known_cells(rest.column(position), SAMPLED_ROWS)
        if _are_mostly_numbers(below):
            numbers += looks_numeric(cell)
            over_numbers += not looks_numeric(cell)
        elif cell in distinct_cells(rest.column(position))[0]:
            recurring += 1
        else:
            unseen += 2 * len(set(below)) <= len(below) or not below
    if over_numbers + unseen and not numbers and not recurring:
        return True
    if not over_numbers and (recurring > unseen or (numbers and not unseen)):
        return False
    if over_numbers + unseen > numbers + recurring:
        return True
    raise RebalanceError(
        f"{place} could be a header or a data row: {', '.join(first[:6])}{', ...' if len(first) > 6 else ''}. "
        "Set `header: yes` or `header: no`."
    )


def _are_mostly_numbers(cells: Sequence[str]) -> bool:
    sample = cells[:SAMPLED_NUMBERS]
    return 2 * sum(map(looks_numeric, sample)) > len(sample)


def _known_cells(column: pa.ChunkedArray, rows: int) -> list[str]:
    distinct, codes = distinct_cells(column.slice(0, rows))
    return [distinct[code] for code in codes if not is_missing(distinct[code])]


def is_second_header(body: pa.Table, options: ReadOptions) -> bool:
    """Whether the first row is all words that never recur, over two or more columns of numbers or of few values."""
    if body.num_rows <= FEWEST_ROWS:
        return False
    words, telling = gap_words(options.missing, frozenset()), 0
    for position in range(min(body.num_columns, 2 * COLUMNS_AT_EACH_END)):
        column = body.column(position)
        (cell,) = distinct_cells(column.slice(0, 1))[0]
        if is_missing(cell, words):
            continue
        if looks_numeric(cell):
            return False
        below = distinct_cells(column.slice(1, SAMPLED_ROWS))[0]
        if cell.casefold() in map(str.casefold, below):
            return False
        telling += _are_mostly_numbers(below) or 5 * len(below) <= min(body.num_rows, SAMPLED_ROWS)
    return telling > 1


def qualtrics_rows(names: Sequence[str], below: pa.Table) -> int:
    """How many rows a Qualtrics export has between its header and its data: the questions, and then their ids."""
    if 0 in below.shape:
        return 0
    cells, codes = distinct_cells(below.column(0).slice(0, 2))
    for row, code in enumerate(codes, 1):
        if re.match(r"""\{["']ImportId["']""", cells[code]):
            return row
    return int(names[0] == "StartDate" and cells[0] == "Start Date")  # a workbook has the questions alone
