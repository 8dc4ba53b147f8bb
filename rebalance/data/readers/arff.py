"""Weka's ARFF, dense or sparse, and KEEL's dialect of it. No library reads all three."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from scipy import sparse

from rebalance.core.arrays import canonical_csr
from rebalance.core.errors import RebalanceError, counted
from rebalance.data.cells.missing import NEVER_VALUES
from rebalance.data.readers.arff_header import (
    Attribute,
    Header,
    Line,
    read_header,
    split,
    uncommented,
    unquoted,
    unweighted,
    values,
)
from rebalance.data.readers.limits import BYTES_PER_CELL, require_columns, require_size
from rebalance.data.readers.table import Table, numbered_through
from rebalance.data.readers.text_file import numbered_lines
from rebalance.data.source import ReadOptions


def read(path: Path, options: ReadOptions, size: int) -> Iterator[Table]:
    blocks = (
        [(number, text) for number, line in block if (text := line.strip()) and not text.startswith("%")]
        for block in numbered_lines(path, options.encoding, size)
    )
    lines = []
    for block in blocks:
        lines += block
        if any(line.lower().startswith("@data") for _, line in block):
            break
    else:
        raise RebalanceError(f"{path} has no @data line. If it is not ARFF or KEEL, set `format`.")
    start = next(position for position, (_, line) in enumerate(lines) if line.lower().startswith("@data"))
    for number, line in lines[:start]:
        if "," in line and line[0].isdecimal():
            raise RebalanceError(f"{path}, line {number} looks like a data row, but is above @data. Move or remove it.")
    header = read_header(lines[:start], path, options)
    require_columns(path, len(header.attributes), options)
    return numbered_through(_table(header, body, path, options) for body in chain([lines[start + 1 :]], blocks))


def _table(header: Header, body: list[Line], path: Path, options: ReadOptions) -> Table:
    attributes, is_sparse = header.attributes, any(line.startswith("{") for _, line in body)
    if is_sparse:
        require_size(path, len(body) * sum(not a.is_number for a in attributes) * BYTES_PER_CELL, options)
    cells, matrix = _read_rows(body, attributes, path, is_sparse)
    return Table(
        path,
        np.array([number for number, _ in body]),
        np.arange(1, len(body) + 1),
        tuple(attribute.name for attribute in attributes),
        cells,
        matrix,
        kinds={a.name: "numeric" if a.is_number else a.kind for a in attributes},
        target=header.target,
        labels=header.labels,
        warnings=header.warnings,
        levels={a.name: a.levels for a in attributes if a.levels},
        set_aside=dict.fromkeys(header.not_inputs, "not an input"),
    )


def _entries(line: str, width: int, place: str) -> list[tuple[int, str]]:
    """(attribute position, cell) for each value that the line states."""
    line = unweighted(uncommented(line), "instance", place)
    if not line.startswith("{"):
        cells = values(line)
        if len(cells) != width:
            raise RebalanceError(f"{place} has {counted(len(cells), 'value')} for {width} attributes.")
        return list(enumerate(cells))
    pairs = [cell.split(None, 1) for cell in split(line[1:-1]) if cell.strip()]
    if not line.endswith("}") or not all(len(p) == 2 and p[0].isdecimal() and int(p[0]) < width for p in pairs):
        raise RebalanceError(f"{place}: expected {{index value, ...}} with indices below {width}.")
    if len({index for index, _ in pairs}) < len(pairs):
        raise RebalanceError(f"{place}: an index is repeated.")
    return [(int(index), unquoted(cell)) for index, cell in pairs]


def _read_rows(
    body: list[Line], attributes: list[Attribute], path: Path, is_sparse: bool
) -> tuple[dict[str, np.ndarray], sparse.csr_matrix | None]:
    in_matrix = [position for position, a in enumerate(attributes) if is_sparse and a.is_number]
    matrix_column = {position: column for column, position in enumerate(in_matrix)}
    # A sparse row omits zeros, and a nominal attribute's zero is its first level.
    cells = {
        a.name: np.full(len(body), a.levels[0] if a.levels else "", object)
        for position, a in enumerate(attributes)
        if position not in matrix_column
    }
    rows, columns, numbers = [], [], []
    for row, (number, line) in enumerate(body):
        place = f"{path}, line {number}"
        for position, cell in _entries(line, len(attributes), place):
            attribute = attributes[position]
            if attribute.levels and cell not in attribute.levels and cell not in NEVER_VALUES:
                raise RebalanceError(f"{place}: '{cell}' is not a declared level of '{attribute.name}'.")
            if position in matrix_column:
                rows.append(row)
                columns.append(matrix_column[position])
                numbers.append(_number(cell, attribute, place))
            else:
                cells[attribute.name][row] = cell
    if not in_matrix:
        return cells, None
    return cells, canonical_csr(sparse.coo_matrix((numbers, (rows, columns)), (len(body), len(in_matrix))))


def _number(cell: str, attribute: Attribute, place: str) -> float:
    try:
        if cell in NEVER_VALUES or not np.isinf(float(cell)):
            return np.nan if cell in NEVER_VALUES else float(cell)
    except ValueError:
        pass
    raise RebalanceError(f"{place}: '{cell}' in '{attribute.name}' is not a finite number. Write ? if it is missing.")
