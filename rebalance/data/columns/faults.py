"""Going through a table's columns so that one error names every one that cannot be read."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from rebalance.core.errors import RebalanceError, listed
from rebalance.data.columns.column import Column

T = TypeVar("T")
MOST_FAULTS_IN_FULL = 10


def read_all(columns: Sequence[Column], steps: Iterable[Callable[[Column], T]], marked: Sequence[Column]) -> list[T]:
    """The result of each column's step. Then the columns `marked` settle the decimal mark for all."""
    results, faults = [], {}
    for column, step in zip(columns, steps, strict=True):
        try:
            results.append(step(column))
        except RebalanceError as error:
            faults[column.name] = str(error)
    try:
        _settle_decimal(columns, marked)
    except RebalanceError as error:
        faults["the decimal mark"] = str(error)
    if faults:
        more = list(faults)[MOST_FAULTS_IN_FULL:]
        rest = [f"There are faults in these too: {listed(more, 50)}."] if more else []
        raise RebalanceError("\n".join([*list(faults.values())[:MOST_FAULTS_IN_FULL], *rest]))
    return results


def _settle_decimal(columns: Sequence[Column], marked: Sequence[Column]) -> None:
    if columns:
        decimal = columns[0].conventions.decimal(columns[0].table, [column.name for column in marked])
        for column in columns:
            column.decimal = decimal
