"""What was understood of each column of a file, for a person to check."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.arrays import CELLS_IN_CACHE
from rebalance.core.errors import listed
from rebalance.data.cells.missing import is_missing
from rebalance.data.cells.text import OPTIONS
from rebalance.data.cells.units import PERCENT
from rebalance.data.columns.date_features import day_of
from rebalance.data.dataset import Field
from rebalance.data.readers.table import Table
from rebalance.data.user_file import UserFile

HEADER = ("column", "role", "type", "gaps", "values")
TYPES = {"numeric": "number", "nominal": "category", "text": "free text", "date": "date"}
SHOWN_LEVELS, LONGEST_LEVEL = 5, 24


@dataclass(frozen=True)
class Overview:
    rows: list[tuple[str, ...]]
    left_out: Counter[str]  # the columns that are not shown, by type or role


def overview(file: UserFile, most: int | None) -> Overview:
    """A line for each column. With more than `most`, columns of a rare type or role are shown before the others."""
    fields = {field.name: (field, span.start) for field, span in file.layout.spans()}
    table, x = _each_row_once(file)
    names = table.names
    sorts = [TYPES[fields[name][0].kind] if name in fields else file.role_of(name) for name in names]
    sizes = Counter(sorts)
    by_interest = sorted(range(len(names)), key=lambda position: sizes[sorts[position]])
    shown = [names[position] for position in sorted(by_interest[:most])]
    measured = [n for n in shown if n in fields and (fields[n][0].kind == "numeric" or fields[n][0].has_trend)]
    ranges = _ranges(x, [fields[name][1] for name in measured])
    described = {name: _of_numbers(fields[name][0], *extent) for name, extent in zip(measured, ranges, strict=True)}
    rows: list[tuple[str, ...]] = []
    for name in shown:
        field = fields[name][0] if name in fields else None
        kind = "" if not field else "options" if field.terms == OPTIONS else TYPES[field.kind]
        rows.append((name, file.role_of(name), kind, *(described.get(name) or _of_cells(file, table, name, field))))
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


def _of_numbers(field: Field, gaps: float, least: float, most: float) -> tuple[str, str]:
    ends = [day_of(end) if field.kind == "date" else f"{end:.10g}" for end in (least, most) if not np.isnan(end)]
    unit = "" if field.unit == PERCENT else field.unit  # 45% has become 0.45
    return f"{gaps:,.0f}", f"{' to '.join(ends)} {unit}".strip()


def _of_cells(file: UserFile, table: Table, name: str, field: Field | None) -> tuple[str, str]:
    is_target = name == file.labels.target
    words = file.labels.gaps if is_target else file.table.gap_words(name, file.options)
    counts = table.counts(name)
    gap_words = words.union(field.placeholders if field else ())
    gaps = sum(count for cell, count in counts.items() if is_missing(cell, gap_words))
    if field and field.kind == "text" and field.terms != OPTIONS:
        ngrams = int(field.is_ngram.sum())
        return f"{gaps:,}", f"{field.width - ngrams:,} word stems" + (f" and {ngrams:,} n-grams" if ngrams else "")
    if field and field.kind == "date":
        return f"{gaps:,}", "the hour, weekday and month, where they recur; it also orders the splits"
    if field:
        return f"{gaps:,}", _levels([level[:LONGEST_LEVEL] for level in field.levels if level])
    commonest = [(cell, count) for cell, count in counts.most_common() if not is_missing(cell, words)]
    if is_target:
        return f"{gaps:,}", _levels([f"{cell[:LONGEST_LEVEL]} ({count:,})" for cell, count in commonest])
    return f"{gaps:,}", _levels([cell[:LONGEST_LEVEL] for cell, _ in commonest])


def _levels(levels: Sequence[str]) -> str:
    return f"{len(levels):,}: {listed(levels, SHOWN_LEVELS)}" if levels else ""
