"""What stands above or beside a table without being part of it: titles, totals, and R's row names."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

from rebalance.core.errors import RebalanceError
from rebalance.data import headers
from rebalance.data.cells.numbers import looks_numeric
from rebalance.data.readers.table import Table, clean, distinct_cells
from rebalance.data.source import ReadOptions

Row: TypeAlias = tuple[int, list[str]]  # a line number and its cells
TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
USUAL_SHAPE = 0.2  # a row is data, not a title, if this share of the rows fill the same cells


def title_rows(sample: Sequence[Row]) -> int:
    """Leading rows that start with words, fill far less than the table's width, and are unlike the rows below."""
    usual = max(Counter(len(cells) for _, cells in sample).items(), key=lambda item: item[::-1])[0]
    width = max(len(_shape(cells)) for _, cells in sample if len(cells) == usual)
    for count, (_, cells) in enumerate(sample[:-1]):
        filled = _shape(cells)
        first = clean(cells[filled[0]])
        if first.startswith("#") and len(cells) != usual:
            continue
        is_narrow = len(filled) < width and (len(filled) <= max(1, width // 2) or len(cells) < width - 1)
        if (
            not is_narrow
            or looks_numeric(first)
            or _is_like_rows(cells, [later for _, later in sample[count + 1 :]], usual)
        ):
            return count
    return 0


def _shape(cells: Sequence[str]) -> list[int]:
    return [position for position, cell in enumerate(cells) if cell.strip()]


def _is_like_rows(cells: Sequence[str], below: Sequence[Sequence[str]], usual: int) -> bool:
    """A data row with many gaps also fills little. But its label shows up again, or many rows fill the same cells."""
    shape = _shape(cells)
    if len(cells) == usual and any(cells[-1].strip() and cells[-1] == later[-1] for later in below):
        return True
    if len(cells) == usual and any(sum(later[at : at + 1] == [cells[at]] for later in below) > 1 for at in shape):
        return True
    if len(shape) > 1 and shape == list(range(usual - len(shape), usual)):  # a header beside unnamed index columns
        return True
    alike = sum(_shape(later) == shape for later in below)
    return len(shape) > 1 and alike > 2 and alike >= USUAL_SHAPE * len(below)


def require_no_total(table: Table, options: ReadOptions) -> None:
    """A last row that sums the others would train as a case."""
    name = table.names[0]
    if table.nameless or not table.is_text(name) or table.is_verbatim(name, options):
        return
    (cell,) = distinct_cells(table.cells[name][-1:])[0]
    if TOTAL.fullmatch(cell) and table.counts(name)[cell] == 1:
        raise RebalanceError(
            f"{table.place(len(table.lines) - 1)} looks like a row of totals. Remove it; "
            f"or, if '{cell}' is a real value, set `verbatim: [{name}]`."
        )


def are_row_names(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells) and all(cell.isdecimal() or not looks_numeric(cell) for cell in cells)


def lacks_first_name(header: Sequence[str], below: Sequence[Sequence[str]], place: str) -> bool:
    """R's write.table starts each row with its name, and gives that column none."""
    if (
        not below
        or any(len(later) != len(header) + 1 for later in below)
        or not any(later[-1].strip() for later in below)
    ):
        return False
    if (
        headers.ROW_NAME.fits(clean(header[0]))
        or not are_row_names([clean(later[0]) for later in below])
        or all(map(looks_numeric, header))
    ):
        raise RebalanceError(f"{place} has one cell fewer than the rest. Give every column a name.")
    return True
