"""Finding the table in a sheet of cells: titles, blank rows and columns, and repeated headers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rebalance.core.arrays import Indices, Mask, from_arrow
from rebalance.core.errors import RebalanceError, counted, listed
from rebalance.core.quoting import Quoting
from rebalance.data.readers.header import has_header, is_second_header, qualtrics_rows
from rebalance.data.readers.limits import require_columns
from rebalance.data.readers.table import Table, clean, distinct_cells, numbered_repeats
from rebalance.data.readers.titles import Row, are_row_names, lacks_first_name, title_rows
from rebalance.data.source import ReadOptions

SAMPLED_ROWS, SAMPLED_CELLS, FEWEST_SAMPLED_ROWS = 2000, 100_000, 12


@dataclass(frozen=True)
class Top:
    """The table's first row, which may be its header."""

    path: Path
    unit: str
    line: int
    cells: tuple[str, ...]
    facts: tuple[str, ...]
    empty_above: int  # the empty rows just above it, which are records if the table has no header

    @property
    def width(self) -> int:
        return len(self.cells)

    @property
    def named_width(self) -> int:
        """The width up to the last cell that is not blank."""
        return max((position + 1 for position, cell in enumerate(self.cells) if cell), default=0)

    @property
    def place(self) -> str:
        return f"{self.path}, {self.unit} {self.line}"


@dataclass(frozen=True)
class Block:
    """Some rows of the table, as columns of text."""

    lines: Indices
    offsets: Indices  # how many records each row lies below the top row
    cells: pa.Table

    def where(self, kept: Mask) -> "Block":
        """Dropping only leading rows, as for a header, copies nothing."""
        if kept.all():
            return self
        first = int(kept.argmax())
        cells = self.cells.slice(first) if kept[first:].all() else self.cells.filter(kept)
        return Block(self.lines[kept], self.offsets[kept], cells)

    def rows_equal_to(self, cells: Sequence[str]) -> Mask:
        first = self.cells.column(0)
        # The search is quick, and spares the cleaning of most cells.
        likely = pc.match_substring(first, max(cells[0].split(" "), key=len)) if cells[0] else _lacks_text(first)
        rows = np.flatnonzero(from_arrow(likely.cast(pa.uint8())))
        for position, wanted in enumerate(cells):
            if len(rows) == 0:
                break
            column = self.cells.column(position)
            distinct, codes = distinct_cells(column.take(rows) if position else column.filter(likely))
            rows = rows[np.array([cell == wanted for cell in distinct], bool)[codes]]
        return np.bincount(rows, minlength=len(self.lines)) > 0


def _lacks_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.invert(pc.binary_length(pc.utf8_trim_whitespace(column)).cast(pa.bool_()))


def joined(blocks: Sequence[Block]) -> Block:
    return Block(
        np.concatenate([block.lines for block in blocks]),
        np.concatenate([block.offsets for block in blocks]),
        pa.concat_tables([block.cells for block in blocks]),
    )


def find_top(rows: Iterable[Row], path: Path, options: ReadOptions, unit: str = "line") -> Top:
    sample, empty_above, cells_seen = [], [0], 0
    for row in rows:
        if not any(cell.strip() for cell in row[1]):
            empty_above[-1] += bool(row[1])  # a blank line has no cells, and is no record
            continue
        sample.append(row)
        empty_above.append(0)
        cells_seen += len(row[1])
        if len(sample) == SAMPLED_ROWS or (cells_seen > SAMPLED_CELLS and len(sample) >= FEWEST_SAMPLED_ROWS):
            break
    if not sample:
        raise RebalanceError(f"{path} is empty.")
    require_columns(path, max(len(cells) for _, cells in sample), options)
    titles = 0 if options.skip_rows is not None else title_rows(sample)
    (line, cells), facts = sample[titles], []
    if titles:
        named = listed((f"{unit} {number} ('{clean(' '.join(title))[:30]}')" for number, title in sample[:titles]), 3)
        skipped = f"{path.name}: skipped {counted(titles, unit)} above the table"
        facts.append(skipped + Quoting(f": {named}") + ". `skip_rows` overrules that.")
    if lacks_first_name(cells, [written for _, written in sample[titles + 1 :]], f"{path}, {unit} {line}"):
        cells = ["", *cells]
    return Top(path, unit, line, tuple(map(clean, cells)), tuple(facts), empty_above[titles])


def padded(rows: Sequence[Row]) -> dict[int, list[str]]:
    """A workbook's rows by their number, all as wide as the widest."""
    width = max((len(cells) for _, cells in rows), default=0)
    return {number: cells + [""] * (width - len(cells)) for number, cells in rows}


def top_of_sheet(rows: Mapping[int, list[str]], path: Path, options: ReadOptions) -> Top:
    numbers = range((options.skip_rows or 0) + 1, max(rows, default=0) + 1)
    return find_top(((number, rows.get(number, [""])) for number in numbers), path, options, unit="row")


def block_of(rows: Sequence[Row], offsets: Indices, top: Top) -> Block:
    """Rows may differ in width only by blank cells at their end."""
    needed, kept = top.named_width, []
    for line, written in rows:
        cells = list(top.cells) if line == top.line else written
        if len(cells) != top.width and not any(cell.strip() for cell in cells):
            cells = [""] * top.width
        if len(cells) < needed or any(cell.strip() for cell in cells[top.width :]):
            raise RebalanceError(
                f"{top.path}, {top.unit} {line} has {counted(len(cells), 'cell')}, but {top.unit} {top.line} has "
                f"{needed}. Mend or remove it, quote cells that hold the delimiter, or set `delimiter` or `skip_rows`."
            )
        kept.append((line, cells if len(cells) == top.width else (cells + [""] * top.width)[: top.width]))
    columns = list(zip(*(cells for _, cells in kept), strict=True)) or [()] * top.width
    arrays = {str(position): pa.array(column, pa.string()) for position, column in enumerate(columns)}
    return Block(np.array([line for line, _ in kept], np.intp), offsets, pa.table(arrays))


def tables(blocks: Iterable[Block], top: Top, options: ReadOptions) -> Iterator[Table]:
    """A table for each block. The first block starts with the top row."""
    is_named, waiting, repeats = options.header, None, list[int]()
    survey_rows = 0
    for block in (block for block in blocks if len(block.lines)):
        may_have_header = block.lines[0] == top.line and is_named is not False
        if may_have_header and (survey_rows := qualtrics_rows(top.cells, block.cells.slice(1))):
            is_named, block = True, block.where((block.offsets == 0) | (block.offsets > survey_rows))
        block = replace(block, offsets=block.offsets - survey_rows * (block.offsets > 0))
        block = joined([waiting, block]) if waiting else block
        is_filled = ~block.rows_equal_to([""] * top.width)
        if options.keep_empty_rows:  # a case with every value missing, unlike padding below the table
            is_filled = np.logical_or.accumulate(is_filled[::-1])[::-1]
            waiting = None if is_filled.all() else block.where(~is_filled)
        block = block.where(is_filled)
        if is_named is not False and len(block.lines):
            is_other = block.lines != top.line
            is_other[is_other] = ~block.where(is_other).rows_equal_to(top.cells) if is_other.any() else []
            body = block.where(is_other)  # files joined end to end repeat their header
            is_named = is_named or has_header(top.cells, body.cells, options, top.place)
            if is_named:
                if block.lines[0] == top.line:
                    _require_one_header(body, top, options)
                repeats += block.lines[~is_other & (block.lines != top.line)].tolist()
                block = body
        table = _named(block, top, options) if is_named else _numbered(block, top, options)
        if survey_rows and not options.is_later_file:
            fact = f"{top.path.name}: skipped Qualtrics' {counted(survey_rows, 'row')} of notes below the header."
            table = replace(table, facts=(*table.facts, fact))
        if repeats:  # a later file comes in pieces, and gets one sentence for all of them
            where = (
                f"{repeats[0]} and wherever else"
                if options.is_later_file
                else f"{listed(repeats)} ({len(repeats):,} in all)"
            )
            fact = f"{top.path.name}: skipped the header where it is repeated, at {top.unit} {where}."
            table = replace(table, facts=(*table.facts, fact))
        if options.is_later_file:  # a row that is skipped there gets no score
            table = replace(table, warnings=(*table.warnings, *table.facts), facts=())
        yield table


def _require_one_header(body: Block, top: Top, options: ReadOptions) -> None:
    if options.skip_rows is None and not options.is_later_file and is_second_header(body.cells, options):
        raise RebalanceError(
            f"{top.path}, {top.unit} {body.lines[0]} looks like a second header row. To use it as the header, "
            f"set `skip_rows: {body.lines[0] - 1}`. If it holds units or notes, remove it."
        )


def _is_blank(column: pa.ChunkedArray) -> bool:
    return not any(distinct_cells(column.filter(pc.invert(_lacks_text(column))).slice(0, 100))[0])


def _numbered(block: Block, top: Top, options: ReadOptions) -> Table:
    """Without names, columns go by position, so only blank ones at the far end may be dropped."""
    columns = block.cells.columns
    while len(columns) > max(1, len(options.training_columns)) and _is_blank(columns[-1]):
        columns.pop()
    cells = {str(position): column for position, column in enumerate(columns, 1)}
    records = top.empty_above + 1 + block.offsets
    return Table(top.path, block.lines, records, tuple(cells), cells, has_header=False, unit=top.unit, facts=top.facts)


def _named(block: Block, top: Top, options: ReadOptions) -> Table:
    names, columns, facts = list[str](), [], top.facts
    warnings: tuple[str, ...] = ()
    for name, column in zip(top.cells, block.cells.columns, strict=True):
        if name or f"column {len(names) + 1}" in options.training_columns or not _is_blank(column):
            names.append(name or f"column {len(names) + 1}")
            columns.append(column)
    if (
        names[:1] == ["column 1"]
        and "column 1" not in (*top.cells, *options.training_columns)
        and _is_index(columns[0])
    ):
        facts += (f"{top.path.name}: the unnamed first column is a row index, and is not used.",)
        names, columns = names[1:], columns[1:]
    cells = dict(zip(numbered_repeats(names), columns, strict=True))
    if not options.is_later_file:
        warnings += _spill_warning(block, top)
        if unnamed := list(takewhile(lambda name: name not in top.cells, names)):
            warnings += (f"{top.path.name}: {listed(unnamed)} had no name. If that is a row index, `ignore` it.",)
        if options.header is None and names and names[-1] in distinct_cells(columns[-1].slice(0, SAMPLED_ROWS))[0]:
            warnings += (
                f"{top.path.name}, {top.unit} {top.line} is taken as the header, though "
                + Quoting(f"'{names[-1]}'", "its last cell")
                + " recurs below. Set `header` to be sure.",
            )
    table = Table(
        top.path, block.lines, block.offsets, tuple(cells), cells, unit=top.unit, warnings=warnings, facts=facts
    )
    return table.with_repeats(names, top.place)


def _spill_warning(block: Block, top: Top) -> tuple[str, ...]:
    beyond = block.cells.columns[top.named_width :]
    spilled = np.any(
        [np.zeros(len(block.lines), bool), *(~_lacks_text(column).to_numpy() for column in beyond)], axis=0
    )
    if not 0 < 2 * spilled.sum() < len(spilled):
        return ()
    return (
        f"{top.path.name}: cells stand past the last named column in {counted(spilled.sum(), 'row')}: "
        f"{top.unit} {listed(block.lines[spilled])}. They are read as extra columns. Look for a stray delimiter.",
    )


def _is_index(column: pa.ChunkedArray) -> bool:
    cells = distinct_cells(column)[0]
    return len(cells) == len(column) and are_row_names(cells)
