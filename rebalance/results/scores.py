"""scores.parquet: every test row's score in every fit, written a few fits at a time."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.core.outputs import Output
from rebalance.core.scored_labels import Scored
from rebalance.results.columns import LABEL
from rebalance.results.frames import typed_frame
from rebalance.results.traits import SettingRow

ROWS_HELD = 200_000  # in memory, and so in each of the file's row groups
OWN_COLUMNS = {
    "split": pa.int64(),
    "row": pa.int64(),
    "label": pa.int8(),
    "score": pa.float64(),
    "prediction": pa.int8(),
    "probability": pa.float32(),
    "summary_row": pa.int32(),
    "own_probability": pa.float64(),
    "block": pa.int8(),
    "true_probability": pa.float64(),
    "row_length": pa.int32(),
    "period": pa.int8(),
}


class FitScores(NamedTuple):
    setting: int  # its position in the summary
    split: int
    rows: Indices
    positive: Mask
    answer: Scored
    probabilities: Floats  # NaN without inner folds to calibrate on
    blocks: Indices | None
    truth: Floats | None
    lengths: Indices
    periods: Indices | None


def write_scores(
    output: Output, settings: Sequence[SettingRow], columns: Sequence[str], fits: Iterable[FitScores]
) -> None:
    described = pa.Table.from_pandas(typed_frame(settings, columns), preserve_index=False)
    # In this file, `label` is the row's class.
    described = described.rename_columns(["method_label" if name == LABEL else name for name in columns])
    schema = pa.schema([*described.schema, *OWN_COLUMNS.items()])
    with output.open() as stream, pq.ParquetWriter(stream, schema, compression="zstd") as writer:
        for batch in _batches(fits):
            sizes = [len(fit.rows) for fit in batch]
            arrays = (
                np.repeat([fit.split for fit in batch], sizes),
                np.concatenate([fit.rows for fit in batch]),
                np.concatenate([fit.positive for fit in batch]).astype(np.int8),
                np.concatenate([fit.answer.scores for fit in batch]),
                np.concatenate([fit.answer.flagged for fit in batch]).astype(np.int8),
                np.concatenate([fit.probabilities for fit in batch]).astype(np.float32),
                np.repeat([fit.setting + 1 for fit in batch], sizes).astype(np.int32),
                pa.concat_arrays([_optional(fit.answer.probabilities, fit, pa.float64()) for fit in batch]),
                pa.concat_arrays([_optional(fit.blocks, fit, pa.int8()) for fit in batch]),
                pa.concat_arrays([_optional(fit.truth, fit, pa.float64()) for fit in batch]),
                np.concatenate([fit.lengths for fit in batch]).astype(np.int32),
                pa.concat_arrays([_optional(fit.periods, fit, pa.int8()) for fit in batch]),
            )
            repeated = described.take(np.repeat([fit.setting for fit in batch], sizes))
            writer.write_table(pa.table([*repeated.columns, *arrays], schema=schema))


def _optional(values: np.ndarray | None, fit: FitScores, kind: pa.DataType) -> pa.Array:
    return pa.nulls(len(fit.rows), kind) if values is None else pa.array(values, kind)


def _batches(fits: Iterable[FitScores]) -> Iterator[list[FitScores]]:
    batch: list[FitScores] = []
    rows = 0
    for fit in fits:
        batch.append(fit)
        rows += len(fit.rows)
        if rows >= ROWS_HELD:
            yield batch
            batch, rows = [], 0
    if batch:
        yield batch
