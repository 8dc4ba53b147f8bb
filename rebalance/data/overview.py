"""What was understood of each column of a file, for a person to check."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.arrays import CELLS_IN_CACHE
from rebalance.data.cells.missing import is_missing
from rebalance.data.columns.column import Column
from rebalance.data.columns.kinds.field import LONGEST_LEVEL, some_of
from rebalance.data.readers.table import Table
from rebalance.data.user_file import UserFile

HEADER = ("column", "role", "type", "gaps", "values")


@dataclass(frozen=True)
class Overview:
    rows: list[tuple[str, ...]]
    left_out: Counter[str]  # the columns that are not shown, by type or role


def overview(file: UserFile, most: int | None) -> Overview:
    """A line for each column. With more than `most`, columns of a rare type or role are shown before the others."""
    fields = {field.name: (field, span.start) for field, span in file.layout.spans()}
    table, x = _each_row_once(file)
    names = table.names
    sorts = [fields[name][0].noun if name in fields else file.role_of(name) for name in names]
    sizes = Counter(sorts)
    by_interest = sorted(range(len(names)), key=lambda position: sizes[sorts[position]])
    shown = [names[position] for position in sorted(by_interest[:most])]
    measured = [n for n in shown if n in fields and (fields[n][0].is_one_number or fields[n][0].has_trend)]
    ranges = _ranges(x, [fields[name][1] for name in measured])
    extents = dict(zip(measured, ranges.tolist(), strict=True))
    rows: list[tuple[str, ...]] = []
    for name in shown:
        field = fields[name][0] if name in fields else None
        if field and name in extents:
            gaps, values = extents[name][0], field.shown_range(*extents[name][1:])
        else:
            gaps, values = field.summary(Column(table, name, file.options)) if field else _of_cells(file, table, name)
        rows.append((name, file.role_of(name), field.noun if field else "", f"{gaps:,.0f}", values))
    if file.table.nameless:
        share = file.x.nnz / np.prod(file.x.shape, dtype=float)
        span = f"{file.x.min():g} to {file.x.max():g}, and {share:.2%} are not 0"
        rows.append((f"{file.x.shape[1]:,} unnamed", "feature", "number", "0", span))
    return Overview(rows, Counter(sorts[position] for position in by_interest[len(shown) :]))


def _each_row_once(file: UserFile) -> tuple[Table, sparse.csr_matrix]:
    """KEEL's partitions repeat every row once per fold. The first fold's two files hold the whole data set."""
    if not file.options.keel_partitions:
        return file.table, file.x
    sizes = [size for _, size in file.table.parts]
    kept = np.repeat(np.arange(len(sizes)) % (len(sizes) // 2) == 0, sizes)
    return file.table.where(kept), file.x[kept]


def _ranges(x: sparse.csr_matrix, columns: list[int]) -> np.ndarray:
    """For each of those columns, its number of gaps and its least and greatest value.

    scikit-learn's min_max_axis agrees, but it is slower, and `check` would have to import that library for it alone.
    """
    ends = np.full((2, x.shape[1]), np.nan)
    sizes, gaps = np.zeros((2, x.shape[1]), int)
    step = max(CELLS_IN_CACHE, x.shape[1])
    for start in range(0, x.nnz if columns else 0, step):
        at, values = x.indices[start : start + step].astype(np.intp), x.data[start : start + step]
        np.fmin.at(ends[0], at, values)
        np.fmax.at(ends[1], at, values)
        sizes += np.bincount(at, minlength=x.shape[1])
        gaps += np.bincount(at[np.isnan(values)], minlength=x.shape[1])
    zero = np.where(sizes < x.shape[0], 0, np.nan)
    return np.column_stack([gaps, np.fmin(ends[0], zero), np.fmax(ends[1], zero)])[columns]


def _of_cells(file: UserFile, table: Table, name: str) -> tuple[int, str]:
    """The gaps and the commonest values of a column that is no feature."""
    is_target = name == file.labels.target
    words = file.labels.gaps if is_target else file.table.gap_words(name, file.options)
    known = [(cell, count) for cell, count in table.counts(name).most_common() if not is_missing(cell, words)]
    shown = [cell[:LONGEST_LEVEL] + (f" ({count:,})" if is_target else "") for cell, count in known]
    return len(table.lines) - sum(count for _, count in known), some_of(shown)
