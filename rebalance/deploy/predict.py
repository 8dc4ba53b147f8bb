"""Scoring a new file with a trained model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from rebalance.core.errors import counted
from rebalance.data.audit import ID_NAME
from rebalance.data.columns import as_text
from rebalance.data.layout import encode_like, read_like
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions
from rebalance.deploy.model import TrainedModel

OUTPUTS = ("row", "score", "probability", "prediction")


@dataclass(frozen=True)
class Predictions:
    columns: dict[str, list[Any]]
    notices: list[str]


def predict(model: TrainedModel, path: Path, ids: Sequence[str], reading: Mapping[str, Any]) -> Predictions:
    """A row of output per data row, in the file's order. `reading` holds the new file's own format keys."""
    options = replace(
        ReadOptions(missing=model.options.missing, target=model.options.target, keep_empty_rows=True), **reading
    )
    table = read_like(path, options, model.layout)
    x = encode_like(table, options, model.layout)
    scores = model.scores(x)
    outputs = [range(1, len(scores) + 1), scores, model.calibration(scores), (scores > model.threshold).astype(int)]
    kept = [table.require(name, "--id") for name in ids] or _id_columns(table, model)
    columns: dict[str, list[Any]] = {f"input_{n}" if n in OUTPUTS else n: as_text(table.column(n)) for n in kept}
    columns |= {name: np.asarray(values).tolist() for name, values in zip(OUTPUTS, outputs, strict=True)}
    notices = [*table.notices, *_unseen_notices(x, model)]
    return Predictions(columns, notices + ["This model was trained on simulated data."] * model.simulated)


def holds_predictions(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.readline(10_000).rstrip().endswith(",".join(OUTPUTS).encode())


def _id_columns(table: Table, model: TrainedModel) -> list[str]:
    """Columns named like an id, and those that training set aside as a group or ignored as distinct."""
    ignored = {table.find(name) for name in model.options.ignore}
    return [
        name
        for name, cells in table.cells.items()
        if ID_NAME.search(name)
        or name == table.find(model.options.group or "")
        or (name in ignored and len(set(cells)) == len(cells))
    ]


def _unseen_notices(x: sparse.csr_matrix, model: TrainedModel) -> list[str]:
    notices, start = [], 0
    for field in model.layout.fields:
        if field.kind == "nominal" and (unseen := x.shape[0] - x[:, start : start + field.width].nnz):
            notices.append(
                f"Column '{field.name}' has a category unseen in training in {counted(unseen, 'row')}; "
                "it counts as none of the known ones."
            )
        start += field.width
    return notices
