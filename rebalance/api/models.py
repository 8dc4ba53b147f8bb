"""Using a saved model from Python."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from rebalance.api.frames import FRAME, arrow_table, with_own_ids
from rebalance.api.studies import warn_all
from rebalance.core.errors import RebalanceError
from rebalance.core.outputs import Output
from rebalance.data.layout import encode_like
from rebalance.data.readers.parquet import typed_table
from rebalance.model import model_file
from rebalance.model.new_rows import NewRows, options_for, with_rows
from rebalance.model.predict import predictions
from rebalance.model.trained_model import TrainedModel


class Model:
    """A trained model, from `load_model` or `Advice.fit`.

    Attributes
    ----------
    setting : dict
        The data set, machine and balancing that it was trained with.
    threshold : float
        A row is flagged if its score is above this.
    columns : list of str
        The columns that it needs. Empty if the training file's had no names.
    expected : dict or None
        From `Advice.fit`: `flagged`, `precision` and `recall` on new rows, each with its `_interval`.
    """

    def __init__(self, trained: TrainedModel, expected: dict[str, Any] | None = None) -> None:
        self._trained, self.expected = trained, expected
        self.setting, self.threshold = dict(trained.setting), trained.threshold
        self.columns = [field.name for field in trained.layout.fields]

    def __repr__(self) -> str:
        return f"<rebalance.Model: {self._trained.description}>"

    def predict(
        self,
        data: pd.DataFrame | str | os.PathLike[str],
        *,
        reasons: int = 0,
        ids: str | Sequence[str] = (),
        fail_on_drift: bool = False,
        **reading: Any,
    ) -> pd.DataFrame:
        """The columns of `rebalance predict`, with a data frame's own index.

        Parameters
        ----------
        data : DataFrame or path
            Columns are found by name, and others are ignored.
        reasons : int, default=0
            Add each row's largest contributions, this many.
        ids : str or list of str
            Columns to copy through. The default is those that look like ids.
        fail_on_drift : bool, default=False
            Raise `RebalanceError` where there would be a warning of drift.
        **reading
            How to read a file, by a spec's keys, such as `decimal=","`.

        Warns of drift that moves the scores, and raises `RebalanceError` for bad data.
        """
        if reasons < 0:
            raise RebalanceError("`reasons` must be 0 or more.")
        names = [ids] if isinstance(ids, str) else list(ids)

        def scored(rows: NewRows) -> pd.DataFrame:
            result = pd.concat(map(pd.DataFrame, predictions(rows, names, reasons)), ignore_index=True)
            if fail_on_drift:
                drift.extend(rows.drift)
            return result

        drift: list[str] = []

        if isinstance(data, str | os.PathLike):
            result, found = with_rows(self._trained, Path(data), reading, scored)
        elif not self.columns:
            raise RebalanceError("This model's columns have no names. Pass the path of a file like its training file.")
        else:
            frame, options = pd.DataFrame(data), options_for(self._trained, reading)
            table = typed_table(arrow_table(frame), FRAME)
            rows = NewRows(self._trained, options, [(table, encode_like(table, options, self._trained.layout))])
            result, found = with_own_ids(scored(rows), frame), rows.warnings
        if drift:
            raise RebalanceError(f"The rows have drifted from the training rows. {' '.join(drift)}")
        warn_all(found)
        return result

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the model file that the commands and `load_model` read.

        An existing file is replaced only if it is a model that rebalance saved there, or with `overwrite`.
        """
        model_file.save_model(self._trained, Output(Path(path), "model", overwrite))


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a model file from `rebalance fit`. Loading runs none of its author's code."""
    return Model(model_file.load_model(Path(path)))
