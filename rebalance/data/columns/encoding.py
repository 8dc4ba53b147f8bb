"""Turning columns into a matrix, once their fields are known."""

from collections.abc import Sequence

from scipy import sparse

from rebalance.core.arrays import canonical_csr, csr_of_columns
from rebalance.data.columns.column import Column, columns_of
from rebalance.data.columns.conventions import Conventions
from rebalance.data.columns.faults import read_all
from rebalance.data.columns.kinds import Field, Number
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions


def encode(columns: Sequence[Column], fields: Sequence[Field]) -> sparse.csr_matrix:
    """The columns laid out as `fields`. A level that the fields lack sets no matrix column."""
    blocks, run = [], []  # neighbouring numbers form a run, which is converted in one step
    for column, field in zip(columns, fields, strict=True):
        if isinstance(field, Number):
            run.append((column, field))
            continue
        blocks += [*_of_numbers(run), field.matrix(column)]
        run = []
    blocks += _of_numbers(run)
    return canonical_csr(blocks[0] if len(blocks) == 1 else sparse.hstack(blocks, format="csr"))


def encode_later(
    table: Table, names: Sequence[str], fields: Sequence[Field], options: ReadOptions, conventions: Conventions | None
) -> sparse.csr_matrix:
    """The columns `names` of another table than the one that the fields were learnt from."""
    columns = columns_of(table, zip(names, (field.kind for field in fields), strict=True), options, conventions)
    marked = [c for c, field in zip(columns, fields, strict=True) if not field.is_empty and field.shows_decimal_mark(c)]
    read_all(columns, (field.check for field in fields), marked)
    return encode(columns, fields)


def _of_numbers(run: Sequence[tuple[Column, Number]]) -> list[sparse.csr_matrix]:
    if not run:
        return []
    table = run[0][0].table
    if all(column.name in table.matrix_positions for column, _ in run):
        return [table.matrix[:, [table.matrix_positions[column.name] for column, _ in run]]]
    return [csr_of_columns([field.numbers(column) for column, field in run])]
