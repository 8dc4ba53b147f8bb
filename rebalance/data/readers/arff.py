"""Weka's ARFF, dense or sparse, and KEEL's dialect of it. No library reads all three."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy import sparse

from rebalance.core.arrays import canonical_csr
from rebalance.core.errors import RebalanceError, counted
from rebalance.data.readers.table import Table, clean, require_distinct
from rebalance.data.readers.text_file import numbered_lines
from rebalance.data.source import ReadOptions

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
CELL = re.compile(rf"(?:^|,)(\s*(?:\d+\s+)?(?:{QUOTED})\s*(?=,|$)|[^,]*)")
KINDS = {"real": "numeric", "numeric": "numeric", "integer": "numeric", "string": "string", "date": "nominal"}
MISSING = ("?", "<null>", "")


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str
    levels: tuple[str, ...] = ()

    @property
    def is_number(self) -> bool:
        """Sparse files declare presence as {0,1}, which is a number that may stay sparse."""
        return self.kind == "numeric" or self.levels == ("0", "1")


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
    return (_table(lines[:start], body, path, options) for body in chain([lines[start + 1 :]], blocks))


def _table(header: list[tuple[int, str]], body: list[tuple[int, str]], path: Path, options: ReadOptions) -> Table:
    attributes = [_attribute(line, f"{path}, line {n}") for n, line in header if line.lower().startswith("@attribute")]
    names = require_distinct([attribute.name for attribute in attributes], str(path))
    outputs = [
        name
        for _, line in header
        if line.lower().startswith("@output")
        for name in _cells("".join(line.split(None, 1)[1:]))
    ]
    is_sparse = any(line.startswith("{") for _, line in body)
    cells, matrix = _read_rows(body, attributes, path, is_sparse)
    return Table(
        path,
        np.array([number for number, _ in body]),
        names,
        cells,
        matrix,
        kinds={a.name: "numeric" if a.is_number else a.kind for a in attributes if a.kind != "string"},
        target=outputs[0] if len(outputs) == 1 else None,
        labels=tuple(outputs) if len(outputs) > 1 else _declared_labels(path, header, names, options),
    )


def _unquoted(cell: str) -> str:
    return re.sub(r"\\(.)", lambda m: " " if m[1] in "nrt" else m[1], clean(cell)) if "\\" in cell else clean(cell)


def _cells(line: str) -> list[str]:
    return [_unquoted(cell) for cell in _split(line)]


def _split(line: str) -> list[str]:
    return CELL.findall(" " + line) if "'" in line or '"' in line else line.split(",")


def _attribute(line: str, place: str) -> Attribute:
    match = ATTRIBUTE.match(line)
    if match and match[2].startswith("{") and "}" in match[2]:
        return Attribute(_unquoted(match[1]), "nominal", tuple(_cells(match[2][1 : match[2].rindex("}")])))
    kind = match and KINDS.get(re.split(r"\W", match[2].lower())[0])
    if not match or not kind:
        raise RebalanceError(f"{place}: expected `@attribute NAME` and numeric, string, date or {{levels}}.")
    return Attribute(_unquoted(match[1]), kind)


def _entries(line: str, width: int, place: str) -> list[tuple[int, str]]:
    """(attribute position, cell) for each value that the line states."""
    if not line.startswith("{"):
        cells = _cells(line) if "," in line else list(map(clean, re.findall(rf"{QUOTED}|\S+", line)))
        if len(cells) != width:
            raise RebalanceError(f"{place} has {counted(len(cells), 'value')} for {width} attributes.")
        return list(enumerate(cells))
    pairs = [cell.split(None, 1) for cell in _split(line[1:-1]) if cell.strip()]
    if not line.endswith("}") or not all(len(p) == 2 and p[0].isdecimal() and int(p[0]) < width for p in pairs):
        raise RebalanceError(f"{place}: expected {{index value, ...}} with indices below {width}.")
    if len({index for index, _ in pairs}) < len(pairs):
        raise RebalanceError(f"{place}: an index is repeated.")
    return [(int(index), _unquoted(cell)) for index, cell in pairs]


def _read_rows(
    body: list[tuple[int, str]], attributes: list[Attribute], path: Path, is_sparse: bool
) -> tuple[dict[str, np.ndarray], sparse.csr_matrix | None]:
    in_matrix = [position for position, a in enumerate(attributes) if is_sparse and a.is_number]
    matrix_column = {position: column for column, position in enumerate(in_matrix)}
    # A sparse row omits zeros, and a nominal attribute's zero is its first level.
    cells = {
        a.name: np.full(len(body), a.levels[0] if a.levels else "", object)
        for position, a in enumerate(attributes)
        if position not in matrix_column
    }
    rows, columns, values = [], [], []
    for row, (number, line) in enumerate(body):
        place = f"{path}, line {number}"
        for position, cell in _entries(line, len(attributes), place):
            attribute = attributes[position]
            if attribute.levels and cell not in attribute.levels and cell not in MISSING:
                raise RebalanceError(f"{place}: '{cell}' is not a declared level of '{attribute.name}'.")
            if position in matrix_column:
                rows.append(row)
                columns.append(matrix_column[position])
                values.append(_number(cell, attribute, place))
            else:
                cells[attribute.name][row] = cell
    if not in_matrix:
        return cells, None
    return cells, canonical_csr(sparse.coo_matrix((values, (rows, columns)), (len(body), len(in_matrix))))


def _number(cell: str, attribute: Attribute, place: str) -> float:
    try:
        if cell in MISSING or np.isfinite(float(cell)):
            return np.nan if cell in MISSING else float(cell)
    except ValueError:
        pass
    raise RebalanceError(f"{place}: '{cell}' in '{attribute.name}' is not a finite number. Write ? if it is missing.")


def _declared_labels(
    path: Path, header: list[tuple[int, str]], names: tuple[str, ...], options: ReadOptions
) -> tuple[str, ...]:
    """A multi-label file's label columns: from Mulan's .xml beside it, or MEKA's -C in the relation."""
    listing = path.with_name(path.name.removesuffix(".gz")).with_suffix(".xml")
    if options.labels:
        return ()
    if listing.exists():
        return mulan_labels(listing)
    count = re.match(r"@relation\s+['\"][^:]*:\s*-C (-?\d+)", header[0][1] if header else "", re.IGNORECASE)
    if count and "weka.filters" in header[0][1]:
        # Filters may have moved the labels since -C was written.
        raise RebalanceError(f"{path} is a multi-label file. Put {listing.name} beside it, or list its `labels`.")
    if not count:
        return ()
    return names[: int(count[1])] if int(count[1]) >= 0 else names[int(count[1]) :]


def mulan_labels(path: Path) -> tuple[str, ...]:
    try:
        elements = ElementTree.parse(path).iter()
        return tuple(clean(e.attrib["name"]) for e in elements if e.tag.endswith("label") and "name" in e.attrib)
    except (OSError, ElementTree.ParseError) as error:
        raise RebalanceError(f"Cannot read the label list {path}: {error}.") from error
