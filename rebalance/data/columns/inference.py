"""Deciding what each column of a training file is."""

from collections.abc import Sequence

from rebalance.data.columns.column import Column
from rebalance.data.columns.faults import read_all
from rebalance.data.columns.kinds import Field, kind_of


def learn_fields(columns: Sequence[Column]) -> list[Field]:
    """After this, the columns are ready for `encode`."""
    kinds = list(map(kind_of, columns))
    marked = [column for column, kind in zip(columns, kinds, strict=True) if kind.shows_decimal_mark(column)]
    return read_all(columns, (kind.learn for kind in kinds), marked)
