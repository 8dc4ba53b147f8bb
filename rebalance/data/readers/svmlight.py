"""LIBSVM files. Column numbers are kept as written, so two files can never shift against each other."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rebalance.core.arrays import Indices, canonical_csr
from rebalance.core.errors import RebalanceError
from rebalance.data.readers.table import Table, numbered_through
from rebalance.data.readers.text_file import numbered_lines
from rebalance.data.source import ReadOptions

LABEL, QUERY = "label", "qid"
QUERY_ID = re.compile(r"qid:(\S*)\s*")


def read(path: Path, options: ReadOptions, size: int) -> Iterator[Table]:
    return numbered_through(_table(block, path) for block in numbered_lines(path, options.encoding, size))


def _table(block: list[tuple[int, str]], path: Path) -> Table:
    from sklearn.datasets import load_svmlight_file

    lines, labels, queries, entries = [], [], [], []
    for number, line in block:
        words = line.partition("#")[0].split(None, 1)
        if words:
            label = "" if ":" in words[0] else words.pop(0)  # a multi-label row may have none
            lines.append(number)
            labels.append(label)
            query = QUERY_ID.match(row := " ".join(words))
            queries.append(query[1] if query else "")
            entries.append(row[query.end() :] if query else row)
    # Labels are read here, since scikit-learn accepts only numbers.
    stream = io.BytesIO("".join(f"0 {row}\n" for row in entries).encode())
    try:
        x = load_svmlight_file(stream, zero_based=True)[0]
    except (ValueError, OverflowError) as error:
        for number, row in zip(lines, entries, strict=True):
            if fault := _fault(row):
                raise RebalanceError(f"{path}, line {number}: {fault}.") from error
        raise RebalanceError(f"{path} is not a LIBSVM file ({error}).") from error
    table = matrix_table(path, np.array(lines), canonical_csr(x), np.array(labels, object))
    if not any(queries):
        return table
    cells = {**table.cells, QUERY: np.array(queries, object)}
    return replace(table, names=tuple(cells), cells=cells, set_aside={QUERY: "not an input"})


def _fault(row: str) -> str | None:
    previous = -1
    for entry in row.split():
        index, _, value = entry.partition(":")
        try:
            float(value)
            column = int(index)
        except ValueError:
            return f"'{entry}' is not index:value. If this is not a LIBSVM file, set `format`"
        if not 0 <= column < 2**31:
            return f"the feature index {index} does not fit in 32 bits. Renumber the features from 1"
        if column <= previous:
            return f"the feature index {index} is repeated or out of order. Indices must rise along a line"
        previous = column
    return None


def matrix_table(
    path: Path, lines: Indices, x: sparse.csr_matrix, labels: NDArray[Any] | None, unit: str = "line"
) -> Table:
    """A table of nameless numeric columns. These formats have no missing values, so NaN is a fault."""
    bad = np.flatnonzero(~np.isfinite(x.data))
    if len(bad):
        place = f"{path}, {unit} {lines[np.searchsorted(x.indptr, bad[0], side='right') - 1]}"
        index, value = x.indices[bad[0]], x.data[bad[0]]
        kind = "NaN" if np.isnan(value) else "infinite"
        raise RebalanceError(f"{place}: feature {index} is {kind}. Replace it with a finite number.")
    cells = {} if labels is None else {LABEL: labels}
    return Table(path, lines, np.arange(1, len(lines) + 1), tuple(cells), cells, x, nameless=True, unit=unit)
