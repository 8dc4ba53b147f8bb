"""Parquet files."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from rebalance.core.errors import RebalanceError
from rebalance.data.readers.table import Table, clean, require_distinct
from rebalance.data.source import ReadOptions

EXACT_INTEGERS = 2**53


def read(path: Path, options: ReadOptions) -> Table:
    try:
        content = pq.ParquetFile(path).read()
    except (pa.ArrowException, OSError) as error:
        raise RebalanceError(f"{path} is not a readable Parquet file ({error}).") from error
    # pandas stores a row index as an extra column.
    stored = [name for name in content.column_names if not name.startswith("__index_level_")]
    names = require_distinct([clean(name) for name in stored], str(path))
    for name in stored:
        if pa.types.is_nested(content[name].type) and name not in options.ignore and not options.expected:
            raise RebalanceError(
                f"{path}: column '{name}' holds lists or records. Spread it over columns, or `ignore` it."
            )
    cells = {name: _cells(content[own]) for name, own in zip(names, stored, strict=True)}
    kinds = {
        name: "nominal" for name, own in zip(names, stored, strict=True) if pa.types.is_dictionary(content[own].type)
    }
    return Table(path, np.arange(1, content.num_rows + 1), names, cells, kinds=kinds, unit="row")


def _cells(column: pa.ChunkedArray) -> NDArray[Any]:
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        numbers = column.cast(pa.float64(), safe=False).to_numpy()
        if pa.types.is_floating(column.type) or not (np.abs(numbers) >= EXACT_INTEGERS).any():
            return numbers  # long ids stay text, which keeps them distinct
    return np.array(["" if value is None else clean(str(value)) for value in column.to_pylist()], object)
