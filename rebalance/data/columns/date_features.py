"""A column of dates as features: the trend, the hour, and an indicator for each weekday and each month."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats
from rebalance.core.errors import RebalanceError
from rebalance.data.cells import dates
from rebalance.data.cells.missing import is_missing
from rebalance.data.dataset import DATE_PARTS, MONTHS, WEEKDAYS, Field
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions

SECONDS_PER_DAY, DAYS_PER_YEAR = 86_400, 365.25
SAMPLED_CELLS, MOST_WORDS_IN_A_DATE = 200, 8
THURSDAY = 3  # 1 January 1970, counted from Monday


def date_matrix(cells: Sequence[str], order: str | None, locate: Callable[[str], str]) -> sparse.csr_matrix:
    """The columns of DATE_PARTS. An empty cell is a gap in the trend and the hour, and sets no indicator."""
    distinct, position = np.unique(cells, return_inverse=True)
    known = np.flatnonzero(distinct != "")
    values = np.zeros((len(distinct), len(DATE_PARTS)))
    values[:, :2] = np.nan
    if len(known):
        seconds = dates.to_seconds(distinct[known].tolist(), order, locate, local=True)
        days = (seconds // SECONDS_PER_DAY).astype(int)
        values[known, :2] = np.column_stack(
            [seconds / SECONDS_PER_DAY / DAYS_PER_YEAR, seconds % SECONDS_PER_DAY / 3600]
        )
        values[known, DATE_PARTS.index("Monday") + (days + THURSDAY) % 7] = 1
        values[known, DATE_PARTS.index("January") + days.astype("M8[D]").astype("M8[M]").astype(int) % 12] = 1
    return sparse.csr_matrix(values)[position]


def parts_that_recur(times: Floats) -> set[str]:
    """The parts of a date whose cycle these moments go through twice, and show in steps of at most half of it."""
    steps = np.diff(np.unique(times)) / SECONDS_PER_DAY
    if len(steps) == 0:
        return set()
    cycles = {1: ("hour",), 7: WEEKDAYS, 365: MONTHS}
    usable = [days for days in cycles if steps.sum() >= 2 * days and np.median(steps) <= days / 2]
    return {part for days in usable for part in cycles[days]}


def day_of(trend: float) -> str:
    return str(np.datetime64(int(trend * DAYS_PER_YEAR + 1e-6), "D"))


def date_columns(table: Table, fields: Sequence[Field], options: ReadOptions) -> list[str]:
    """The columns that were taken for categories or text, but whose every value is a date with one reading."""
    stated = {table.require(name, key) for key in ("nominal", "text") for name in getattr(options, key)}
    found = []
    for name in (field.name for field in fields if field.kind in ("nominal", "text") and field.name not in stated):
        gaps, distinct = table.gap_words(name, options), table.distinct(name)[0]
        if not all(is_missing(cell, gaps) or _is_only_a_date(cell) for cell in distinct[:SAMPLED_CELLS]):
            continue
        cells = [cell for cell in distinct if not is_missing(cell, gaps)]
        with suppress(RebalanceError):
            if len(cells) > 1:
                dates.to_seconds(cells, dates.settle_order(cells, options.dates, str), str, local=True)
                found.append(name)
    return found


def _is_only_a_date(cell: str) -> bool:
    """A sentence that mentions a date is no date. The longest ones have a weekday, a clock and a zone."""
    return dates.looks_like_date(cell) and len(cell.split()) <= MOST_WORDS_IN_A_DATE


def is_dated(field: Field) -> bool:
    cells = [level for level in field.levels[:SAMPLED_CELLS] if level]
    return field.kind == "date" or (
        field.kind == "nominal" and len(cells) > 1 and all(map(dates.looks_like_date, cells))
    )
