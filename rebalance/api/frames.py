"""Data frames as input. A frame is read as the Parquet file that holds it would be."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from rebalance.core.errors import RebalanceError
from rebalance.core.files import atomic
from rebalance.data.readers.table import require_distinct

FRAME = Path("The data frame")  # in place of a file's name, in messages


def arrow_table(frame: pd.DataFrame) -> pa.Table:
    """Without the index, which names rows and does not describe them."""
    if frame.empty:
        raise RebalanceError(f"{FRAME} is empty.")
    names = require_distinct([str(name) for name in frame.columns], str(FRAME))
    return pa.table([_arrow_column(column) for _, column in frame.items()], names=list(names))


def _arrow_column(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    if isinstance(column.dtype, pd.CategoricalDtype):  # Parquet keeps categories only as text
        return pa.array(column.astype("string"), from_pandas=True).dictionary_encode()
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # mixed types are read as text, as in a CSV file
        return pa.array(column.astype("string"), from_pandas=True)


def saved(value: Any, folder: Path) -> Any:
    """The value, with each data frame in it saved below `folder` and replaced by its file's path."""
    if isinstance(value, Mapping):
        return {key: saved(own, folder) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return [saved(own, folder) for own in value]
    if not isinstance(value, pd.DataFrame):
        return value
    content = pa.BufferOutputStream()
    pq.write_table(arrow_table(value), content)
    data = content.getvalue()
    # Named by content, so that a later frame never replaces the data of an earlier study.
    path = folder.absolute() / "frames" / hashlib.sha256(data).hexdigest()[:12] / "data.parquet"
    with atomic(path) as stream:
        stream.write(data)
    return str(path)
