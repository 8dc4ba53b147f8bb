"""A family of KEEL's partition files as one table, and its folds as rows of that table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rebalance.core.arrays import row_hashes, stack_rows
from rebalance.core.errors import RebalanceError
from rebalance.data.columns.roles import Partition
from rebalance.data.dataset import Dataset
from rebalance.data.paths import keel_pairs
from rebalance.data.readers import read_table
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions


def read_family(member: Path, options: ReadOptions) -> Table:
    """All test files and then all training files, joined end to end."""
    training, test = zip(*keel_pairs(member), strict=True)
    tables = [read_table(path, options) for path in (*test, *training)]
    first = tables[0]
    for table in tables:
        if table.nameless or (table.names, list(table.cells)) != (first.names, list(first.cells)):
            raise RebalanceError(f"{table.path} must have named columns, and the same ones as {first.path.name}.")
    sizes = [len(table.lines) for table in tables]
    return replace(
        first,
        lines=np.concatenate([table.lines for table in tables]),
        records=np.concatenate([table.records for table in tables]),
        cells={name: np.concatenate([table.column(name) for table in tables]) for name in first.cells},
        matrix=None if first.matrix is None else stack_rows([table.matrix for table in tables]),
        parts=tuple(zip((table.path for table in tables), sizes, strict=True)),
    )


def partitioned(joined: Dataset, sizes: Sequence[int]) -> Dataset:
    """The test files' rows are the data set. A training file adds rows only if it is not just the other test files."""
    files = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    count, hashes = len(files) // 2, row_hashes(joined.x) + joined.positive
    kept, partitions = np.concatenate(files[:count]), []
    # In a repeated scheme such as 5x2, the first few test files already hold every row.
    whole = sizes[0] + sizes[count]
    repeats = whole in np.cumsum(sizes[:count]) and np.isin(hashes[kept[whole:]], hashes[:whole]).all()
    own_rows = whole if repeats else len(kept)
    for fold, (test, training) in enumerate(zip(files[:count], files[count:], strict=True), 1):
        train = np.setdiff1d(np.arange(own_rows), test)
        if not np.array_equal(np.sort(hashes[train]), np.sort(hashes[training])):
            train = len(kept) + np.arange(len(training))
            kept = np.append(kept, training)
        partitions.append(Partition(str(fold), train, test))
    return replace(
        joined,
        x=joined.x[kept],
        positive=joined.positive[kept],
        groups=None if joined.groups is None else joined.groups[kept],
        repeated_ids=None if joined.repeated_ids is None else joined.repeated_ids[kept],
        partitions=tuple(partitions),
        own_rows=own_rows,
        row_numbers=None if joined.row_numbers is None else joined.row_numbers[kept],
    )
