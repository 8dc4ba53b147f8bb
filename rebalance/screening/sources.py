"""Several exports as one table, whose records are numbered on through the files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from rebalance.core.arrays import Mask
from rebalance.core.errors import RebalanceError, listed
from rebalance.data.columns.references import reference_fields
from rebalance.data.readers.reference_fields import HEADERS, named_fields
from rebalance.data.readers.table import Table, numbered_repeats


@dataclass(frozen=True)
class SourceFile:
    name: str  # as reports call it
    table: Table  # as it was read
    rows_before: int

    def holds(self, rows: np.ndarray) -> Mask:
        """Which of those rows of the review are this file's."""
        return (rows > self.rows_before) & (rows <= self.rows_before + self.table.records[-1])


def source_files(tables: Sequence[Table]) -> list[SourceFile]:
    paths = [table.path for table in tables]
    for at, path in enumerate(paths):
        if any(path.samefile(earlier) for earlier in paths[:at]):
            raise RebalanceError(f"{path} is given twice, so its records would count twice. Name it once.")
    are_distinct = len({path.name for path in paths}) == len(paths)
    names = numbered_repeats([path.name if are_distinct else Path(*path.parts[-2:]).as_posix() for path in paths])
    starts = np.cumsum([0, *(table.records[-1] for table in tables[:-1])]).tolist()
    return [SourceFile(*each) for each in zip(names, tables, starts, strict=True)]


def joined(sources: Sequence[SourceFile]) -> Table:
    """Each field of a reference is one column, whatever the vendors call it. Other columns go by their names."""
    tables = [source.table for source in sources]
    are_references = any(map(reference_fields, tables))
    _require_alike(tables, are_references=are_references)
    columns = [_columns(table, are_references=are_references) for table in tables]
    names: dict[str, str] = {}
    for name in (name for of_file in columns for name in of_file):
        names.setdefault(name.casefold(), name)
    folded = [{name.casefold(): cells for name, cells in of_file.items()} for of_file in columns]
    files = list(zip(folded, tables, strict=True))
    return Table(
        Path(" + ".join(table.path.name for table in tables)),
        np.concatenate([table.lines for table in tables]),
        np.concatenate([source.rows_before + source.table.records for source in sources]),
        tuple(names.values()),
        {
            name: pa.chunked_array([cells.get(key, [""] * len(table.lines)) for cells, table in files], pa.string())
            for key, name in names.items()
        },
        has_header=tables[0].has_header,
        delimiter=tables[0].delimiter,
        warnings=tuple(warning for table in tables for warning in table.warnings),
        facts=tuple(fact for table in tables for fact in table.facts),
        parts=tuple((table.path, len(table.lines)) for table in tables),
    )


def _require_alike(tables: Sequence[Table], *, are_references: bool) -> None:
    for table in tables:
        if table.matrix is not None:
            raise RebalanceError(f"{table.path} holds sparse rows, which are screened from one file. Join the files.")
        if are_references and "title" not in named_fields(table.names):
            raise RebalanceError(
                f"{table.path} has no column of titles, as the other files have. Its columns are "
                f"{listed(table.names)}. Name the right one 'title', or export the file as RIS."
            )
        if not are_references and set(map(str.casefold, table.names)) != set(map(str.casefold, tables[0].names)):
            raise RebalanceError(
                f"{table.path} and {tables[0].path} are no lists of references, and their columns differ. "
                "Give them the same headers, such as title and abstract."
            )


def _columns(table: Table, *, are_references: bool) -> dict[str, list[str]]:
    rest, columns = {name: table.as_written(name) for name in table.names}, {}
    for field, names in named_fields(table.names).items() if are_references else ():
        taken = [rest.pop(name) for name in (names if field == "keywords" else names[:1]) if name in rest]
        if taken:
            heading = field if field in named_fields([field]) else HEADERS[field][0]
            columns[heading] = ["; ".join(filter(None, cells)) for cells in zip(*taken, strict=True)]
    for name, cells in rest.items():
        columns[f"{name} (2)" if name.casefold() in map(str.casefold, columns) else name] = cells
    return columns
