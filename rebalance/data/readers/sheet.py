"""Finding the table in a sheet of cells: titles, the header, and blank rows and columns."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rebalance.core.errors import RebalanceError, counted
from rebalance.data.numbers import is_missing, looks_numeric
from rebalance.data.readers.table import Table, clean, require_distinct
from rebalance.data.source import ReadOptions

Row = tuple[int, list[str]]  # a line number and its cells
SAMPLED_ROWS = 2000


def table_from_rows(rows: list[Row], path: Path, options: ReadOptions, unit: str = "line") -> Table:
    empty = [row for row in rows if row[1] and not any(cell.strip() for cell in row[1])]
    rows = [row for row in rows if any(cell.strip() for cell in row[1])]
    if not rows:
        raise RebalanceError(f"{path} is empty.")
    notices = []
    titles = 0 if options.skip_rows is not None else _title_rows(rows)
    if titles:
        notices.append(f"{path.name}: skipped {counted(titles, unit)} above the table.")
    rows = rows[titles:]
    if options.keep_empty_rows:  # a case with every value missing, unlike a blank line or padding below the table
        rows = sorted(rows + [r for r in empty if rows[0][0] < r[0] < rows[-1][0] and len(r[1]) == len(rows[0][1])])
    lines, grid = _rectangle(rows, path, unit)
    has_header = options.header
    if has_header is None:
        has_header = _has_header(grid, options, f"{path}, {unit} {lines[0]}")

    # Without names, columns go by position, so only blank ones at the far end may be dropped.
    in_use = (grid != "").any(axis=0)
    grid = grid[:, in_use] if has_header else grid[:, : max(np.flatnonzero(in_use)[-1] + 1, len(options.expected))]
    names = [str(position + 1) for position in range(grid.shape[1])]
    if has_header:
        is_data = ~(grid == grid[0]).all(axis=1)  # files joined end to end repeat their header
        header, place = grid[0], f"{path}, {unit} {lines[0]}"
        grid, lines = grid[is_data], lines[is_data]
        names = [name or f"column {i + 1}" for i, name in enumerate(header)]
        require_distinct(names, place)
        if not header[0] and len(set(grid[:, 0])) == len(grid) and _is_index(grid[:, 0]):
            notices.append(f"{path.name}: the unnamed first column is a row index, and is not used.")
            names, grid = names[1:], grid[:, 1:]
    cells = {name: grid[:, position] for position, name in enumerate(names)}
    return Table(path, lines, tuple(names), cells, has_header=has_header, unit=unit, notices=tuple(notices))


def _is_index(cells: Sequence[str]) -> bool:
    return all(cell.isdecimal() or not looks_numeric(cell) for cell in cells)


def _filled(cells: Sequence[str]) -> list[str]:
    return [clean(cell) for cell in cells if cell.strip()]


def _title_rows(rows: Sequence[Row]) -> int:
    """Leading rows that start with words and fill far less than the table's width."""
    sample = rows[:SAMPLED_ROWS]
    usual = max(Counter(len(cells) for _, cells in sample).items(), key=lambda item: item[::-1])[0]
    width = max(len(_filled(cells)) for _, cells in sample if len(cells) == usual)
    for count, (_, cells) in enumerate(rows[:-1]):
        filled = _filled(cells)
        narrow = len(filled) < width and (len(filled) <= max(1, width // 2) or len(cells) < width - 1)
        # A data row with many gaps also fills little, but its label shows up again below.
        recurs = len(cells) == usual and any(cells[-1].strip() and cells[-1] == r[-1] for _, r in sample[count + 1 :])
        is_comment = filled[0].startswith("#") and len(cells) != usual
        if not is_comment and (not narrow or looks_numeric(filled[0]) or recurs):
            return count
    return 0


def _rectangle(rows: Sequence[Row], path: Path, unit: str) -> tuple[np.ndarray, np.ndarray]:
    """Line numbers and cleaned cells."""
    first_line, first = rows[0]
    width = max(position for position, cell in enumerate(first) if cell.strip()) + 1
    if all(len(cells) == len(first) for _, cells in rows):
        width = len(first)
    for line, cells in rows:
        if len(cells) < width or any(cell.strip() for cell in cells[width:]):
            fix = "Mend or remove it, quote cells that hold the delimiter, or set `delimiter` or `skip_rows`"
            if all(len(other) == width + 1 for _, other in rows[1:]):
                fix = "If the rows start with row names, as R writes them, give that column a name and `ignore` it"
            raise RebalanceError(
                f"{path}, {unit} {line} has {counted(len(cells), 'cell')}, but {unit} {first_line} has {width}. {fix}."
            )
    grid = np.empty((len(rows), width), object)
    for position, (_, cells) in enumerate(rows):
        grid[position] = list(map(clean, cells[:width]))
    return np.array([line for line, _ in rows]), grid


def _has_header(grid: np.ndarray, options: ReadOptions, place: str) -> bool:
    """Whether the first row differs in kind from the rest: words over numbers, or labels seen only once."""
    first, rest = grid[0].tolist(), grid[~(grid == grid[0]).all(axis=1)]
    body = rest[:SAMPLED_ROWS]
    named = [options.target, options.group, options.time, options.fold, *options.ignore, *options.expected]
    named += [*options.nominal, *options.text, *options.date]
    folded = {cell.casefold() for cell in first}
    if any(name and not looks_numeric(name) and name.casefold() in folded for name in named):
        return True
    filled = list(filter(None, first))
    if len(filled) > 2 and filled in ([str(i + start) for i in range(len(filled))] for start in (0, 1)):
        return True  # the column numbers that pandas writes
    over_numbers = numbers = recurring = unseen = 0
    for position, cell in enumerate(first):
        below = [value for value in body[:, position] if not is_missing(value)]
        if is_missing(cell) or cell.lower() in ("nan", "inf", "-inf"):
            continue
        if 2 * sum(map(looks_numeric, below)) > len(below):
            numbers += looks_numeric(cell)
            over_numbers += not looks_numeric(cell)
        elif cell in rest[:, position]:
            recurring += 1
        else:
            unseen += 2 * len(set(below)) <= len(below) or not below
    if over_numbers + unseen and not numbers and not recurring:
        return True
    if not over_numbers and (recurring > unseen or (numbers and not unseen)):
        return False
    if over_numbers + unseen > numbers + recurring:
        return True
    raise RebalanceError(
        f"{place} could be a header or a data row: {', '.join(first[:6])}{', ...' * (len(first) > 6)}. "
        "Set `header: yes` or `header: no`."
    )
