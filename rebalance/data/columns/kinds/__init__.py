"""The kinds of column. Each is a subclass of `Field`, and the first in `KINDS` that claims a column gets it."""

from rebalance.data.columns.column import Column
from rebalance.data.columns.kinds.category import Category
from rebalance.data.columns.kinds.date import Date
from rebalance.data.columns.kinds.field import Field
from rebalance.data.columns.kinds.number import Number
from rebalance.data.columns.kinds.text import Options, Text

__all__ = ["KINDS", "Category", "Date", "Field", "Number", "Options", "Text", "kind_of"]

KINDS: tuple[type[Field], ...] = (Date, Number, Options, Text, Category)


def kind_of(column: Column) -> type[Field]:
    """A stated kind leaves only the classes with that key. The last one takes a column that none claims."""
    *claimants, last = [kind for kind in KINDS if kind.kind == column.stated] or KINDS
    return next((kind for kind in claimants if kind.claims(column)), last)
