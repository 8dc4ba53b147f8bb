"""Using a saved model from Python."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import pandas as pd

from rebalance.api.calling import texts, warning_notes
from rebalance.api.frames import FRAME, CollectedRows, Data, arrow_table, with_own_ids
from rebalance.api.single_row import RowScorer, is_single_row
from rebalance.commands.evaluate import evaluate
from rebalance.commands.explain import explain
from rebalance.commands.export import export
from rebalance.commands.predict import predict
from rebalance.core.errors import RebalanceError
from rebalance.core.outputs import Output
from rebalance.core.staging import all_or_nothing
from rebalance.data.readers.parquet import typed_table
from rebalance.data.readers.table import Table
from rebalance.model import model_file
from rebalance.model.trained_model import TrainedModel
from rebalance.report.notes import Notes
from rebalance.report.report import Report


class Model:
    """A trained model, from `load_model`, `fit` or `Advice.fit`.

    Attributes
    ----------
    setting : dict
        The data set, machine and balancing that it was trained with.
    threshold : float
        A row is flagged if its score is above this; or its expected loss, if the model was fitted with an `amount`.
    columns : list of str
        The columns that it needs. Empty if the training file's had no names.
    expected : Report or None
        The report of `fit`, with `flagged`, `precision` and `recall` on new rows, each with its `_interval`.
        None for a loaded model.
    """

    def __init__(self, trained: TrainedModel, expected: Report | None = None) -> None:
        self._trained, self.expected = trained, expected
        self.setting, self.threshold = dict(trained.setting), trained.threshold
        needed = [*trained.layout.fields, *([trained.amount.field] if trained.amount else [])]
        self.columns = list(dict.fromkeys(field.name for field in needed))
        self._row_scorers: dict[str, RowScorer] = {}  # for each way of reading cells

    def __repr__(self) -> str:
        return f"<rebalance.Model: {self._trained.description}>"

    def predict(
        self,
        data: Data | Mapping[Any, Any],
        *,
        top: str | float | None = None,
        reasons: int = 0,
        ids: str | Sequence[str] = (),
        fail_on_drift: bool = False,
        accept: str | Sequence[str] = (),
        **reading: Any,
    ) -> pd.DataFrame | dict[str, Any]:
        """The columns of `rebalance predict`, with a data frame's own index; or a dictionary, for a dictionary.

        Parameters
        ----------
        data : DataFrame, path or dict
            Columns are found by name, and others are ignored. A dictionary is one row, and is scored far faster than
            a frame of one row. Several threads may call this at once.
        top : str, float or int, optional
            Flag this share of the rows, such as "5%" or 0.05, or this number of them, whatever the model's threshold.
        reasons : int, default=0
            Add each row's largest contributions, this many. A flagged row gets only those that raise its score.
        ids : str or list of str
            Columns to copy through. The default is those that look like ids.
        fail_on_drift : bool, default=False
            Raise `RebalanceError` where there would be a warning of drift.
        accept : str or list of str
            Columns whose values are right although they look broken, such as the branch in one branch's rows.
        **reading
            How to read a file, by a spec's keys, such as `decimal=","`.

        Warns of drift that moves the scores. Raises `RebalanceError` for bad data, for a value in the wrong form such
        as 45 for 45%, and if a column that moves the scores is stuck, empty or in another unit.
        """
        if reasons < 0:
            raise RebalanceError("`reasons` must be 0 or more.")
        if is_single_row(data):
            if top is not None:
                raise RebalanceError(
                    "`top` chooses among many rows, and this is one row. Pass all of them as a data frame, "
                    "or leave `top` out to use the model's threshold."
                )
            row = data.to_dict() if isinstance(data, pd.Series) else cast(Mapping[Any, Any], data)
            one = self._row_scorer(reading).score(row, texts(ids), reasons, texts(accept))
            if fail_on_drift and one.drift:
                raise RebalanceError(" ".join(["The row has drifted from the training rows.", *one.drift]))
            if one.warnings or one.drift:
                warning_notes().add("warning", *one.warnings, *one.drift)
            return one.values
        # Drift that raises an error should not be a warning as well.
        scored, rows = CollectedRows(), self._rows(data)
        report = predict(
            self._trained,
            rows,
            reading,
            scored.write,
            Notes(),
            ids=texts(ids),
            reasons=reasons,
            fail_on_drift=fail_on_drift,
            accept=texts(accept),
            top=top,
        )
        if report.status:
            raise RebalanceError(" ".join([report.failure[0].upper() + report.failure[1:], *report.drift]))
        warning_notes().add("warning", *report.warnings)
        return scored.frame if isinstance(rows, Path) else with_own_ids(scored.frame, pd.DataFrame(data))

    def evaluate(
        self,
        data: Data,
        target: str | None = None,
        *,
        positive: Any = None,
        top: str | float | None = None,
        by: str | Sequence[str] = (),
        fail_under: Any = None,
        fail_over: Any = None,
        against: "Model | str | os.PathLike[str] | None" = None,
        fail_if_worse: bool = False,
        margin: float | str | None = None,
        **reading: Any,
    ) -> Report:
        """Measure the model on labelled rows that it was not trained on, as `rebalance evaluate` does.

        `top` flags a share or a number of the rows, as in `predict`, in place of the model's threshold.
        `by` names columns of subgroups. The limits are like {"ap": 0.3}, and `passed` says whether all are met.
        `against` is an older model, or its path, to compare with on the same rows. With `fail_if_worse`, `passed` is
        true only if the rows rule out a loss of AROC beyond `margin` (0.05 by default), no measure is clearly worse,
        and neither model was trained on them. `gate["outcome"]` says why it failed.
        """
        old = against if against is None or isinstance(against, Model) else load_model(against)
        rows = self._rows(data)
        return evaluate(
            self._trained,
            rows,
            reading,
            warning_notes(),
            title=f"The model on {rows.name if isinstance(rows, Path) else 'a data frame'}",
            fail_under=texts(fail_under),
            fail_over=texts(fail_over),
            by=texts(by),
            target=target,
            positive=texts(positive),
            against=old._trained if old else None,
            fail_if_worse=fail_if_worse,
            margin=margin,
            top=top,
        )

    def explain(self, data: Data | None = None, *, top: int = 20, **reading: Any) -> Report:
        """The `top` columns that drive the scores, on the training rows or on `data`, as `rebalance explain` shows."""
        if top < 1:
            raise RebalanceError("`top` must be 1 or more.")
        return explain(self._trained, None if data is None else self._rows(data), reading, warning_notes(), top=top)

    def export(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> Report:
        """Write one ONNX file, as `rebalance export` does. The report has its `inputs`, `units` and `outputs`.

        It needs the extra `onnx`. Raises `RebalanceError`, and writes nothing, if the file would not agree with
        `predict`. An existing file is replaced only if it is an export that rebalance wrote, or with `overwrite`.
        """
        output = Output(Path(path), "onnx", overwrite)
        output.require_replaceable()
        with all_or_nothing():
            return export(self._trained, output, warning_notes())

    def _rows(self, data: Data) -> Path | Table:
        if isinstance(data, str | os.PathLike):
            return Path(data)
        self._require_names()
        try:
            frame = pd.DataFrame(data)
        except (TypeError, ValueError) as error:
            raise RebalanceError(
                f"The rows must be a data frame or a file's path, and these are not ({error})."
            ) from None
        return typed_table(arrow_table(frame), FRAME)

    def _row_scorer(self, reading: Mapping[str, Any]) -> RowScorer:
        if (key := repr(reading)) not in self._row_scorers:
            self._require_names()
            self._row_scorers[key] = RowScorer(self._trained, reading)
        return self._row_scorers[key]

    def _require_names(self) -> None:
        if not self.columns:
            raise RebalanceError("This model's columns have no names. Pass the path of a file like its training file.")

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the model file that the commands and `load_model` read.

        An existing file is replaced only if it is a model that rebalance saved there, or with `overwrite`.
        """
        model_file.save_model(self._trained, Output(Path(path), "model", overwrite))


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a model file from `rebalance fit`. Loading runs none of its author's code."""
    return Model(model_file.load_model(Path(path)))
