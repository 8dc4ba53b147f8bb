"""The output of `predict`: a row for each data row, in the file's order."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from rebalance.data.audit import ID_NAME
from rebalance.data.readers.table import Table, as_text
from rebalance.deploy.model import TrainedModel
from rebalance.deploy.new_rows import NewRows, Piece
from rebalance.deploy.reasons import Explainer
from rebalance.results.columns import escape

OUTPUTS = ("row", "score", "probability", "prediction")
ROWS_THAT_SHOW_AN_ID = 1000


def predictions(rows: NewRows, ids: Sequence[str], reasons: int) -> Iterator[dict[str, list[Any]]]:
    """The output's columns, for one piece after another."""
    model, pieces, first, done = rows.model, iter(rows), list[Piece](), 0
    while sum(len(piece.scores) for piece in first) < ROWS_THAT_SHOW_AN_ID and (piece := next(pieces, None)):
        first.append(piece)
    kept = [first[0].table.require(name, "id") for name in ids] or _id_columns([own.table for own in first], model)
    explainer = Explainer.of(model) if reasons else None
    for piece in chain(first, pieces):
        scores = piece.scores
        numbers = list(range(done + 1, done + len(scores) + 1))
        values = [own.tolist() for own in (scores, model.calibration(scores), (scores > model.threshold).astype(int))]
        outputs = dict(zip(OUTPUTS, [numbers, *values], strict=True))
        if explainer:
            outputs |= explainer.reasons(piece.table, piece.x, rows.options, reasons)
        yield {
            f"input_{name}" if name in outputs else name: as_text(piece.table.column(name)) for name in kept
        } | outputs
        done += len(scores)


def write_predictions(stream: BinaryIO, pieces: Iterator[dict[str, list[Any]]]) -> int:
    """Write CSV in place of whatever the stream holds, and return the number of rows."""
    stream.seek(0)
    stream.truncate()
    count = 0
    for columns in pieces:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        if count == 0:
            writer.writerow(map(escape, columns))
        writer.writerows(
            zip(*(map(escape, own) if isinstance(own[0], str) else own for own in columns.values()), strict=True)
        )
        stream.write(text.getvalue().encode())
        count += len(columns["row"])
    return count


def holds_predictions(path: Path) -> bool:
    with path.open("rb") as stream:
        return ",".join(OUTPUTS).encode() in stream.readline(10_000)


def _id_columns(tables: Sequence[Table], model: TrainedModel) -> list[str]:
    """Columns named like an id, and those that training set aside as a group, or ignored and that start distinct."""
    table = tables[0]
    ignored = {table.find(name) for name in model.options.ignore}

    def starts_distinct(name: str) -> bool:
        cells = [cell for own in tables for cell in as_text(own.column(name)[:ROWS_THAT_SHOW_AN_ID])]
        return len(set(cells[:ROWS_THAT_SHOW_AN_ID])) == len(cells[:ROWS_THAT_SHOW_AN_ID])

    group = table.find(model.options.group or "")
    return [
        name
        for name in table.cells
        if ID_NAME.search(name)
        or name == group
        or table.set_aside.get(name) == "index"
        or (name in ignored and starts_distinct(name))
    ]
