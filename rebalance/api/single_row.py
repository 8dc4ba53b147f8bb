"""Scoring a row that comes as a dictionary. All that does not depend on the row is worked out once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rebalance.api.frames import arrow_column
from rebalance.core.arrays import Floats
from rebalance.core.errors import RebalanceError, require_choice
from rebalance.data.columns.kinds.field import NotPlainError
from rebalance.data.layout import encode_like, matching_columns, options_like
from rebalance.data.readers.parquet import typed_table
from rebalance.data.readers.table import Table
from rebalance.model.accepted_ranges import RangeCheck, accept_words
from rebalance.model.drift.single_row import RowWatch
from rebalance.model.new_rows import options_for
from rebalance.model.predict import copied_columns, names_rows
from rebalance.model.reasons.by_column import Explainer
from rebalance.model.trained_model import TrainedModel

ROW = Path("The dictionary")  # in place of a file's name, in messages
MOST_KEY_SETS = 256


def is_single_row(data: Any) -> bool:
    """A dictionary whose values are all lists holds columns."""
    return isinstance(data, pd.Series) or (
        isinstance(data, Mapping) and not (data and all(map(pd.api.types.is_list_like, data.values())))
    )


@dataclass(frozen=True)
class Keys:
    """Which of a dictionary's keys serve for what."""

    of_fields: list[Any]
    of_amount: Any
    copied: list[Any]


@dataclass(frozen=True)
class ScoredRow:
    values: dict[str, Any]
    warnings: list[str]
    drift: list[str]


class RowScorer:
    """Threads may share one, since a call changes nothing but the table of key sets that were seen."""

    def __init__(self, model: TrainedModel, reading: Mapping[str, Any]) -> None:
        layout, options = model.layout, options_for(model, reading)
        self._model, self._options, self._width, self._watch = model, options, layout.matrix_width, RowWatch(model)
        self._readers = [(field.put, field.row_rules(options, layout.decimal)) for field in layout.fields]
        self._starts, self._ranges = layout.starts[:-1].tolist(), RangeCheck(model)
        amount = model.amount.field if model.amount else None
        self._amount = partial(amount.number, rules=amount.row_rules(options, layout.decimal)) if amount else None
        self._key_sets: dict[tuple[Any, ...], Keys] = {}

    def score(self, row: Mapping[Any, Any], ids: Sequence[str], reasons: int, accept: Sequence[str]) -> ScoredRow:
        model, keys = self._model, self._keys(row, ids)
        for name in accept:
            require_choice("accept", name, [field.name for field in model.layout.fields])
        try:
            x, amount = self._read_plain(row, keys)
        except (NotPlainError, RebalanceError):  # the reader of tables names the place of a fault
            x, amount = self._read_as_table(row, accept)
        warnings = model.warnings
        if model.amount and np.isnan(amount):
            amount, warnings = model.amount.median, [model.amount.gap_warning(1), *warnings]
        scores = model.scores(x[None])
        score, probability = float(scores[0]), float(model.calibration(scores)[0])
        priority = float(model.priorities(scores, np.array(amount))[0])
        values = {"score": score, "probability": probability, "prediction": int(priority > model.threshold)}
        values |= {"expected_loss": priority} if model.amount else {}
        values |= self._reasons(row, reasons, is_flagged=priority > model.threshold) if reasons else {}
        copies = {f"input_{key}" if key in values else key: row[key] for key in keys.copied}
        return ScoredRow(copies | values, warnings, self._watch.warnings(x, score, amount))

    def _keys(self, row: Mapping[Any, Any], ids: Sequence[str]) -> Keys:
        if (keys := self._key_sets.get(asked := (tuple(row), *ids))) is not None:
            return keys
        model, table = self._model, _table(dict.fromkeys(row))
        key_of = dict(zip(table.names, row, strict=True))
        names = matching_columns(table, self._options, model.layout)
        table.require_readable(names, can_ignore=False)
        options = options_like(self._options, model.layout)
        amount = key_of[model.amount.column_in(table, model.layout, options)] if model.amount else None
        copied = [name for name in table.names if names_rows(table, name, model.options)]
        copied = copied_columns([table], model.options, ids) if ids else copied
        keys = Keys([key_of[name] for name in names], amount, [key_of[name] for name in copied])
        if len(self._key_sets) < MOST_KEY_SETS:
            self._key_sets[asked] = keys
        return keys

    def _read_plain(self, row: Mapping[Any, Any], keys: Keys) -> tuple[Floats, float]:
        x = np.zeros(self._width)
        for (put, rules), key, start in zip(self._readers, keys.of_fields, self._starts, strict=True):
            value = row[key]
            put(None if value is pd.NA or value is pd.NaT else value, rules, x, start)
        amount = self._amount(row[keys.of_amount]) if self._amount else 1
        if amount < 0 or self._ranges.doubts(row, keys.of_fields, x):
            raise NotPlainError
        return x, amount

    def _read_as_table(self, row: Mapping[Any, Any], accept: Sequence[str]) -> tuple[Floats, float]:
        model, table = self._model, _table(row)
        matrix = encode_like(table, self._options, model.layout)
        x, refusals = matrix.toarray()[0], self._ranges.refusals(table, matrix, self._options)
        if names := [name for name in refusals if name not in accept]:
            places = " ".join(refusals[name] for name in names)
            raise RebalanceError(f"{places} If the row is right as it stands, {accept_words(names)}.")
        conventions = model.layout.conventions(options_like(self._options, model.layout))
        return x, float(model.amount.read(table, model.layout, conventions)[0]) if model.amount else 1

    def _reasons(self, row: Mapping[Any, Any], count: int, *, is_flagged: bool) -> dict[str, Any]:
        table = _table(row)
        x = encode_like(table, self._options, self._model.layout)
        columns = Explainer.of(self._model).reasons(table, x, self._options, count, flagged=np.array([is_flagged]))
        return {name: np.asarray(column).tolist()[0] for name, column in columns.items()}


def _table(row: Mapping[Any, Any]) -> Table:
    """The row as a data frame of one row would be read."""
    if not row:
        raise RebalanceError(f"{ROW} is empty.")
    columns = [
        arrow_column(pd.Series([value], name=key, dtype=object if isinstance(value, str) else None))
        for key, value in row.items()
    ]
    return typed_table(pa.table(columns, names=list(map(str, row))), ROW)
