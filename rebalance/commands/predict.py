"""`predict`: a score, a probability and a decision for each new row."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rebalance.core.errors import listed, require_choice
from rebalance.data.readers.table import Table
from rebalance.model.accepted_ranges import accept_words
from rebalance.model.budget import Budget
from rebalance.model.drift.check import MOST_WARNINGS
from rebalance.model.new_rows import NewRows, with_rows
from rebalance.model.predict import predictions
from rebalance.model.trained_model import TrainedModel
from rebalance.report.notes import Notes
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
    accept: Sequence[str],
    top: str | float | None = None,
) -> Report:
    """`accept` names columns whose values the user knows to be right, so that they are no failure."""
    budget = None if top is None else Budget.parse(top)
    for name in accept if model.layout.fields else ():
        require_choice("accept", name, [field.name for field in model.layout.fields])

    def scored(rows: NewRows) -> tuple[int, NewRows]:
        return write(predictions(rows, ids, reasons)), rows

    (count, rows), warnings = with_rows(model, data, reading, scored, budget)
    drift = rows.drift
    notes.add("fact", rows.cut.words if rows.cut else "")
    notes.add("warning", *warnings)
    failure = ""
    unfit = dict.fromkeys(rows.refusals, "has a value in the wrong form") | drift.broken
    if names := [name for name in unfit if name not in accept]:
        faults = listed(f"column '{name}' {unfit[name]}" for name in names)
        places = "".join(f"{rows.refusals[name]} " for name in names[:MOST_WARNINGS] if name in rows.refusals)
        failure = (
            f"these scores are not fit for use: {faults}. {places}"
            f"Mend the file, or if it is right as it stands, {accept_words(names)}."
        )
    elif fail_on_drift and drift.warnings:
        failure = "the rows have drifted from the training rows."
    closing = [notes.spelt("failure", failure)] if failure else []
    values = {"rows": count, "drift": drift.warnings, "failure": failure}
    return Report(closing, values, notes, status=int(bool(failure)))
