"""Data frames as input. A frame is read as the Parquet file that holds it would be."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from rebalance.api.calling import texts
from rebalance.core.errors import RebalanceError
from rebalance.core.outputs import Output
from rebalance.core.staging import all_or_nothing

Data: TypeAlias = pd.DataFrame | str | os.PathLike[str]
FRAME = Path("The data frame")  # in place of a file's name, in messages


class CollectedRows:
    """Takes the rows that a command would write as CSV."""

    frame: pd.DataFrame

    def write(self, pieces: Iterator[dict[str, Any]]) -> int:
        self.frame = pd.concat(map(pd.DataFrame, pieces), ignore_index=True)
        return len(self.frame)


def arrow_table(frame: pd.DataFrame) -> pa.Table:
    """The frame as a pyarrow table. Its index is left out, since it names rows and does not describe them."""
    if frame.empty:
        raise RebalanceError(f"{FRAME} is empty.")
    return pa.table([arrow_column(column) for _, column in frame.items()], names=list(map(str, frame.columns)))


def arrow_column(column: pd.Series) -> pa.Array:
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
    except UnicodeError as error:
        raise RebalanceError(
            f"Column '{column.name}' holds text that is not valid Unicode ({error.args[-1]})."
        ) from None


def saved(value: Any, folder: Path) -> Any:
    """The value, with each data frame in it saved below `folder` and replaced by its file's path."""
    if isinstance(value, Mapping):
        return {key: saved(entry, folder) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [saved(entry, folder) for entry in value]
    if not isinstance(value, pd.DataFrame):
        return value
    content = pa.BufferOutputStream()
    pq.write_table(arrow_table(value), content)
    data = content.getvalue()
    # Named by content, so that a later frame never replaces the data of an earlier study.
    path = folder.absolute() / "frames" / hashlib.sha256(data).hexdigest()[:12] / "data.parquet"
    # It is the input of the command under way, so it cannot wait for that command to end.
    with all_or_nothing(), Output(path, "data").open() as stream:
        stream.write(data)
    return str(path)


def require_data(function: str, *arguments: Any) -> None:
    if not all(data is None or isinstance(data, pd.DataFrame | str | os.PathLike) for data in arguments):
        raise RebalanceError(f"`{function}` takes a pandas data frame or a file's path. Put an array in a frame first.")


def label_keys(target: Any, positive: Any, negative: Any) -> dict[str, Any]:
    """The spec's `dataset` keys for those arguments that are given."""
    keys: dict[str, Any] = {} if target is None else {"target": str(target)}
    if positive is not None:
        keys["positive"] = {"any": texts(positive)}
    if negative is not None:
        keys["negative"] = texts(negative)
    return keys


def with_own_ids(result: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """The result for these rows with their index, and with ids of their own type, so that the two can be joined."""
    copied = result.columns[: result.columns.get_loc("row")]
    return result.set_axis(rows.index).assign(**{name: rows[name].array for name in copied if name in rows})
