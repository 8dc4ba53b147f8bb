"""The output of `predict`: a row for each data row, in the file's order."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from rebalance.data import headers
from rebalance.data.readers.table import Table, as_text
from rebalance.data.source import ReadOptions
from rebalance.model.new_rows import NewRows
from rebalance.model.pieces import Piece
from rebalance.model.reasons.by_column import Explainer
from rebalance.results.columns import escape

OUTPUTS = ("row", "score", "probability", "prediction")
ROWS_THAT_SHOW_AN_ID = 1000
NEEDS_QUOTES = re.compile(r'[",\r\n]')


def predictions(rows: NewRows, ids: Sequence[str], reasons: int) -> Iterator[dict[str, Any]]:
    """The output's columns, for one piece after another."""
    model, pieces, first = rows.model, iter(rows), list[Piece]()
    while sum(len(piece.scores) for piece in first) < ROWS_THAT_SHOW_AN_ID and (piece := next(pieces, None)):
        first.append(piece)
    kept = copied_columns([piece.table for piece in first], model.options, ids)
    explainer = Explainer.of(model) if reasons else None
    for piece in chain(first, pieces):
        values = [piece.scores, model.calibration(piece.scores), piece.flagged.astype(int)]
        outputs: dict[str, Any] = dict(zip(OUTPUTS, [piece.table.records, *values], strict=True))
        if model.amount:
            outputs["expected_loss"] = model.priorities(piece.scores, piece.amounts)
        if explainer:
            outputs |= explainer.reasons(piece.table, piece.x, rows.options, reasons, flagged=piece.flagged)
        yield with_copies(outputs, piece.table, kept)


def with_copies(outputs: dict[str, Any], table: Table, names: Sequence[str]) -> dict[str, Any]:
    return {f"input_{name}" if name in outputs else name: as_text(table.column(name)) for name in names} | outputs


def write_predictions(stream: BinaryIO, pieces: Iterator[dict[str, Any]]) -> int:
    """Write CSV in place of whatever the stream holds, and return the number of rows."""
    stream.seek(0)
    stream.truncate()
    count = 0
    for columns in pieces:
        if count == 0:
            stream.write((",".join(map(_quoted, columns)) + "\n").encode())
        lines = pc.binary_join_element_wise(*map(_as_cells, columns.values()), ",", null_handling="replace")
        stream.write(("\n".join(lines.to_pylist()) + "\n").encode())
        count += len(lines)
    return count


def _as_cells(column: Any) -> pa.Array:
    """pyarrow writes numbers several times faster than Python, but its own CSV writer would quote all text."""
    return pa.array(list(map(_quoted, column)) if isinstance(column[0], str) else column).cast(pa.string())


def _quoted(text: str) -> str:
    text = escape(text)
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text


def copied_columns(tables: Sequence[Table], trained_with: ReadOptions, ids: Sequence[str]) -> list[str]:
    """The columns to copy into the predictions, so that a user can tell the rows apart.

    Unless `ids` names them, they are the training file's ids and group, the columns named like an id, and any ignored
    column whose first rows all differ.
    """
    table = tables[0]
    if ids:
        named = [table.require(name, "id") for name in ids]
        table.require_readable(named, can_ignore=False)
        return named
    ignored = {table.find(name) for name in trained_with.ignore}

    def starts_distinct(name: str) -> bool:
        cells = [cell for piece in tables for cell in as_text(piece.column(name)[:ROWS_THAT_SHOW_AN_ID])]
        return len(set(cells[:ROWS_THAT_SHOW_AN_ID])) == len(cells[:ROWS_THAT_SHOW_AN_ID])

    return [
        name
        for name in table.cells
        if name not in table.unreadable
        and (names_rows(table, name, trained_with) or (name in ignored and starts_distinct(name)))
    ]


def names_rows(table: Table, name: str, trained_with: ReadOptions) -> bool:
    naming = {table.find(name) for name in (*trained_with.ids, trained_with.group or "")}
    return headers.ROW_NAME.fits(name) or name in naming or table.set_aside.get(name) == "index"
