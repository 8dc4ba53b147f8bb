"""Parquet files and partitioned folders of them, and other typed tables that pyarrow holds.

pyarrow.dataset is not used: it reads the partition `code=007` as 7, and forces the first part's types on all parts.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rebalance.core.errors import RebalanceError
from rebalance.data.cells.numbers import EXACT_INTEGERS
from rebalance.data.paths import parquet_parts
from rebalance.data.readers.limits import BYTES_PER_CELL, require_columns, require_size
from rebalance.data.readers.table import Cells, Table, clean, numbered_repeats
from rebalance.data.readers.text_file import WHOLE
from rebalance.data.source import ReadOptions

UNNAMED_INDEX = ("__index_level_", "__null_dask_index__")
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read(path: Path, options: ReadOptions, size: int) -> Iterator[Table]:
    files, done = parquet_parts(path) if path.is_dir() else [path], 0
    try:
        _require_readable(path, files, options, is_whole=size == WHOLE)
        contents = (_with_partitions(content, file, path) for file in files for content in _contents(file, size))
        for content in [pa.concat_tables(contents, promote_options="permissive")] if size == WHOLE else contents:
            yield typed_table(content, path, done)
            done += content.num_rows
    except (pa.ArrowException, OSError) as error:
        raise RebalanceError(f"{path} is not a readable Parquet file ({error}).") from error


def _require_readable(path: Path, files: list[Path], options: ReadOptions, *, is_whole: bool) -> None:
    size, first_names = 0, None
    for file in files:
        about = pq.read_metadata(file)
        names = {*about.schema.names, *_partitions(file, path)}
        if names != (first_names := first_names or names):
            raise RebalanceError(f"{file} has other columns than {files[0]}, so they are not parts of one table.")
        require_columns(path, about.num_columns, options)
        stored = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        size += max(stored, about.num_rows * about.num_columns * BYTES_PER_CELL)
    require_size(path, size if is_whole else 0, options)


def _contents(file: Path, size: int) -> Iterator[pa.Table]:
    # Spark's old timestamps would be read as nanoseconds, which wrap around outside the years 1677 to 2262.
    with pq.ParquetFile(file, buffer_size=2**16, pre_buffer=False, coerce_int96_timestamp_unit="us") as stored:
        if size == WHOLE:
            yield stored.read()
        else:
            for batch in stored.iter_batches(max(1, size // BYTES_PER_CELL // max(1, len(stored.schema)))):
                yield pa.Table.from_batches([batch])


def _partitions(file: Path, folder: Path) -> dict[str, str]:
    pairs = (part.split("=", 1) for part in file.relative_to(folder).parts[:-1] if "=" in part)
    return {unquote(name): "" if value == NULL_PARTITION else unquote(value) for name, value in pairs}


def _with_partitions(content: pa.Table, file: Path, folder: Path) -> pa.Table:
    """The columns that the folders' names hold come first, since the last is the default target."""
    for name, value in _partitions(file, folder).items():
        if name not in content.column_names:
            content = content.add_column(0, name, pa.repeat(value, content.num_rows))
    return content


def _pandas_metadata(content: pa.Table) -> tuple[list[str], dict[str, Any]]:
    """The names of the index columns, and each column's pandas type in the frame's own order."""
    with suppress(ValueError, KeyError, TypeError):  # unreadable metadata says nothing
        about = content.schema.pandas_metadata
        types = {column.get("field_name", column["name"]): column["pandas_type"] for column in about["columns"]}
        return [name for name in about["index_columns"] if isinstance(name, str)], types
    return [], {}


def typed_table(content: pa.Table, path: Path, rows_before: int = 0) -> Table:
    index, pandas_types = _pandas_metadata(content)
    stored = list(zip(content.column_names, content.columns, strict=True))
    if sorted(pandas_types, key=str) == sorted(content.column_names):
        stored = [(name, content[name]) for name in pandas_types]
    stored = [(name, column) for name, column in stored if not name.startswith(UNNAMED_INDEX)]
    is_categorical = {
        name: pa.types.is_dictionary(column.type) or pandas_types.get(name) == "categorical" for name, column in stored
    }
    names = numbered_repeats([clean(name) for name, _ in stored])
    records = rows_before + np.arange(1, content.num_rows + 1)
    table = Table(
        path,
        records,
        records,
        tuple(names),
        {name: _cells(column) for name, (_, column) in zip(names, stored, strict=True)},
        kinds={clean(name): "nominal" for name in is_categorical if is_categorical[name]},
        unit="row",
        set_aside={clean(name): "index" for name, _ in stored if name in index},
        unreadable={
            clean(name): f"{path}: column '{name}' holds lists or records. Spread it over columns"
            for name, column in stored
            if pa.types.is_nested(column.type)
        },
        typed_decimals=frozenset(clean(name) for name, column in stored if pa.types.is_decimal(column.type)),
    )
    return table.with_repeats([clean(name) for name, _ in stored], str(path))


def _cells(column: pa.ChunkedArray) -> Cells:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        numbers = column.cast(pa.float64(), safe=False).to_numpy()
        if pa.types.is_floating(column.type) or not (np.abs(numbers) >= EXACT_INTEGERS).any():
            return numbers  # long ids stay text, which keeps them distinct
    if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        with suppress(pa.ArrowInvalid):  # Hive and Impala store text as bytes. Other bytes are shown as Python does
            column = column.cast(pa.large_string())
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return column.fill_null("")
    if pa.types.is_nested(column.type):
        return np.full(len(column), "", object)
    try:
        values = column.to_pylist()
    except (OverflowError, ValueError):  # Python's dates end with the year 9999
        return column.cast(pa.string()).fill_null("")
    return np.array(["" if value is None else clean(str(value)) for value in values], object)
