"""How a training file's columns map to the matrix, and reading later files to match."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Indices
from rebalance.core.errors import RebalanceError, listed
from rebalance.data.columns.conventions import Conventions
from rebalance.data.columns.encoding import encode_later
from rebalance.data.columns.kinds import Field
from rebalance.data.readers import read_pieces
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions

# Hashed features can number in billions. Past this, unused columns are dropped, so memory follows the non-zeros.
MOST_UNUSED_COLUMNS = 1_000_000


@dataclass(frozen=True)
class Layout:
    fields: tuple[Field, ...] = ()
    names: tuple[str, ...] = ()  # all of the file's columns
    has_header: bool = True
    delimiter: str | None = None
    decimal: str | None = None
    # The rest describes nameless columns: `width` of them from `first_column` on, or else just `kept`.
    is_libsvm: bool = False
    first_column: int = 0
    width: int = 0
    kept: Indices | None = None

    @property
    def matrix_width(self) -> int:
        return len(self.kept) if self.kept is not None else self.width or sum(field.width for field in self.fields)

    @cached_property
    def starts(self) -> Indices:
        """Each field's first matrix column, and then the end of the last."""
        return np.cumsum([0, *(field.width for field in self.fields)])

    def spans(self) -> list[tuple[Field, slice]]:
        """Each field that has matrix columns, with the slice that those columns take."""
        ends = zip(self.fields, self.starts[:-1].tolist(), self.starts[1:].tolist(), strict=True)
        return [(field, slice(start, end)) for field, start, end in ends if end > start]

    def conventions(self, options: ReadOptions, pieces: Callable[[], Iterable[Table]] | None = None) -> Conventions:
        """A later file's conventions, which fall back on the training file's decimal mark."""
        return Conventions(options, (self.delimiter, self.decimal), pieces)

    def feature_name(self, column: int) -> str:
        """A nameless column by its number: as a LIBSVM file writes it, and otherwise from 1."""
        number = self.first_column + column if self.kept is None else self.kept[column]
        return f"feature {number + (not self.is_libsvm)}"


def matrix_layout(table: Table) -> Layout:
    used = np.unique(table.matrix.indices).astype(np.intp)
    if len(used) == 0:
        raise RebalanceError(f"{table.path} has labels but no feature values.")
    is_libsvm = table.unit == "line"
    first = int(is_libsvm and used[0] > 0)  # most LIBSVM files count from 1
    width = int(table.matrix.shape[1]) - first
    kept = used if width - len(used) > MOST_UNUSED_COLUMNS else None
    return Layout(is_libsvm=is_libsvm, first_column=first, width=width, kept=kept)


def options_like(options: ReadOptions, layout: Layout) -> ReadOptions:
    """The options for a later file. The training file settles whether its first row is a header."""
    header = False if options.header is None and not layout.has_header else options.header
    return replace(options, training_columns=layout.names, header=header)


def read_like(path: Path, options: ReadOptions, layout: Layout, size: int) -> Iterator[tuple[Table, sparse.csr_matrix]]:
    """A later file in pieces of about `size` bytes, each with its matrix."""
    options = options_like(options, layout)
    pieces = partial(read_pieces, path, options, size)
    conventions = layout.conventions(options, pieces)
    return (_with_matrix(table, layout, conventions) for table in pieces())


def whole_like(table: Table, options: ReadOptions, layout: Layout) -> tuple[Table, sparse.csr_matrix]:
    """A later file that has been read in one piece, with its matrix."""
    return _with_matrix(table, layout, layout.conventions(options_like(options, layout)))


def _with_matrix(table: Table, layout: Layout, conventions: Conventions) -> tuple[Table, sparse.csr_matrix]:
    if table.nameless and layout.first_column and (table.matrix.indices == 0).any():
        warning = (
            f"{table.path.name} has feature 0, which the training file lacks, and it is left out. If one file counts "
            "from 0 and the other from 1, every column is off by one: save both the same way."
        )
        table = replace(table, warnings=(*table.warnings, warning))
    return table, encode_like(table, conventions.options, layout, conventions)


def encode_like(
    table: Table, options: ReadOptions, layout: Layout, conventions: Conventions | None = None
) -> sparse.csr_matrix:
    if table.nameless == bool(layout.fields):
        kind = "named columns" if layout.fields else "LIBSVM or .npz form"
        raise RebalanceError(f"{table.path} must have the {kind} of the training file.")
    if table.nameless:
        return _matching_matrix(table, layout)
    names = matching_columns(table, options, layout)

    def encode(rows: Table) -> sparse.csr_matrix:
        return encode_later(rows, names, layout.fields, options, conventions)

    try:
        return encode(table)
    except RebalanceError as error:
        if table.has_header or table.lines[0] != 1:
            raise
        try:
            encode(table.where(table.lines > 1))
        except RebalanceError:
            raise error from None
        # Only the first row is at fault.
        raise RebalanceError(f"{error} If that row is a header, set `header: yes`.") from error


def _matching_matrix(table: Table, layout: Layout) -> sparse.csr_matrix:
    """A LIBSVM file ends at its last used column. Columns that training never had carry no weight."""
    x = table.matrix
    if layout.is_libsvm != (table.unit == "line") or (not layout.is_libsvm and x.shape[1] != layout.width):
        raise RebalanceError(f"{table.path} must have the training file's format and its {layout.width:,} columns.")
    if layout.kept is None:
        if (layout.first_column, layout.width) != (0, x.shape[1]):
            x = x[:, min(layout.first_column, x.shape[1]) : layout.first_column + layout.width]
            x.resize(x.shape[0], layout.width)
        return x
    columns = np.searchsorted(layout.kept, x.indices).clip(max=len(layout.kept) - 1)
    x = sparse.csr_matrix(
        (x.data * (layout.kept[columns] == x.indices), columns, x.indptr.copy()), (x.shape[0], len(layout.kept))
    )
    x.eliminate_zeros()
    return x


def matching_columns(table: Table, options: ReadOptions, layout: Layout) -> list[str]:
    """The table's column for each field."""
    wanted = [field.name for field in layout.fields]
    if not layout.has_header or options.header is False:
        if len(table.names) == len(layout.names):
            return [table.names[layout.names.index(name)] for name in wanted]
        if len(table.names) == len(wanted):
            return list(table.names)
        raise RebalanceError(
            f"{table.path} has {len(table.names)} columns. Without a header, they go by position: "
            f"expected the training file's {len(layout.names)} columns, or its {len(wanted)} features alone."
        )
    absent = [name for name in wanted if table.find(name) is None]
    if absent:
        header = (
            ""
            if table.has_header
            else " It needs a header row; or, to match the columns by position, set `header: no`."
        )
        raise RebalanceError(f"{table.path} lacks the training file's columns {listed(absent)}.{header}")
    return [table.require(name, "columns") for name in wanted]
