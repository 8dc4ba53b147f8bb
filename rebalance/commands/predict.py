"""`predict`: a score, a probability and a decision for each new row."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rebalance.data.readers.table import Table
from rebalance.model.new_rows import NewRows, with_rows
from rebalance.model.predict import predictions
from rebalance.model.reasons.attribution import method_words
from rebalance.model.trained_model import TrainedModel
from rebalance.report.notes import Note, Notes
from rebalance.report.report import Report

# It takes the columns of one piece after another, in place of any that it took before, and returns the number of rows.
WriteRows = Callable[[Iterator[dict[str, Any]]], int]


def predict(
    model: TrainedModel,
    data: Path | Table,
    reading: Mapping[str, Any],
    write: WriteRows,
    notes: Notes,
    *,
    ids: Sequence[str],
    reasons: int,
    fail_on_drift: bool,
) -> Report:
    def scored(rows: NewRows) -> tuple[int, list[str]]:
        return write(predictions(rows, ids, reasons)), rows.drift

    (count, drift), warnings = with_rows(model, data, reading, scored)
    notes.add("warning", *warnings)
    closing = [Note("remark", f"Contributions are by {method_words(model.machine)}.")] if reasons else []
    has_failed = fail_on_drift and bool(drift)
    if has_failed:
        closing.append(Note("failure", "the rows have drifted from the training rows."))
    return Report(closing, {"rows": count, "drift": drift}, notes, status=int(has_failed))
