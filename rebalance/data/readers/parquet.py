"""Parquet files, and other typed tables that pyarrow holds."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rebalance.core.errors import RebalanceError
from rebalance.data.readers.table import Cells, Table, clean, require_distinct
from rebalance.data.readers.text_file import WHOLE
from rebalance.data.source import ReadOptions

EXACT_INTEGERS = 2**53
BYTES_PER_CELL = 8


def read(path: Path, options: ReadOptions, size: int) -> Iterator[Table]:
    try:
        with pq.ParquetFile(path, buffer_size=2**16, pre_buffer=False) as file:
            if size == WHOLE:
                yield typed_table(file.read(), path, options)
                return
            done = 0
            for batch in file.iter_batches(max(1, size // BYTES_PER_CELL // max(1, len(file.schema)))):
                yield typed_table(pa.Table.from_batches([batch]), path, options, done)
                done += batch.num_rows
    except (pa.ArrowException, OSError) as error:
        raise RebalanceError(f"{path} is not a readable Parquet file ({error}).") from error


def typed_table(content: pa.Table, path: Path, options: ReadOptions, rows_before: int = 0) -> Table:
    # pandas stores a row index as an extra column.
    stored = zip(content.column_names, content.columns, strict=True)
    columns = [(clean(name), column) for name, column in stored if not name.startswith("__index_level_")]
    names = require_distinct([name for name, _ in columns], str(path))
    for name, column in columns:
        if pa.types.is_nested(column.type) and name not in options.ignore and not options.expected:
            raise RebalanceError(
                f"{path}: column '{name}' holds lists or records. Spread it over columns, or `ignore` it."
            )
    cells = {name: _cells(column) for name, column in columns}
    kinds = {name: "nominal" for name, column in columns if pa.types.is_dictionary(column.type)}
    return Table(path, rows_before + np.arange(1, content.num_rows + 1), names, cells, kinds=kinds, unit="row")


def _cells(column: pa.ChunkedArray) -> Cells:
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        numbers = column.cast(pa.float64(), safe=False).to_numpy()
        if pa.types.is_floating(column.type) or not (np.abs(numbers) >= EXACT_INTEGERS).any():
            return numbers  # long ids stay text, which keeps them distinct
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return column.fill_null("")
    return np.array(["" if value is None else clean(str(value)) for value in column.to_pylist()], object)
