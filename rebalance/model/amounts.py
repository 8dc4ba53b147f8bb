"""Amounts: what is lost if a row is a missed positive. A model that has them flags by probability times amount."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from rebalance.core.anonymity import People
from rebalance.core.arrays import Floats, Mask
from rebalance.core.errors import RebalanceError, counted
from rebalance.data.columns.column import columns_of
from rebalance.data.columns.conventions import Conventions
from rebalance.data.columns.encoding import encode_later
from rebalance.data.columns.inference import learn_fields
from rebalance.data.columns.kinds import Number
from rebalance.data.layout import Layout, matching_columns
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions
from rebalance.data.user_file import UserFile

KNOWN_IN_ADVANCE = 0.2  # negatives must have an amount at least this often, relative to the positives


@dataclass(frozen=True)
class Amount:
    field: Number
    median: float  # of the training rows. It stands in for a missing amount

    @classmethod
    def learn(cls, file: UserFile, name: str, people: People) -> tuple["Amount", Floats]:
        """The column of that name, and its value in each row of the file's table, with NaN for a gap."""
        table, column = file.table, file.table.require(name, "amount")
        if file.role_of(column) in ("target", "label") or table.nameless:
            raise RebalanceError(f"`amount` names the label, '{column}'. Name a column of money, or of another loss.")
        columns = columns_of(table, [(column, Number.kind)], file.options, file.layout.conventions(file.options))
        field = cast(Number, learn_fields(columns)[0])
        values = _checked(field.numbers(columns[0]), table, column)
        known = people.sorted(values)
        if not known.values.any():
            raise RebalanceError(f"{table.path}: column '{column}' has no amount above 0. Name another with `amount`.")
        return cls(field, known.middle), values

    def column_in(self, table: Table, layout: Layout, options: ReadOptions) -> str:
        # Without a header, the amount goes by position, and so it must be found beside the features.
        others = tuple(field for field in layout.fields if field.name != self.field.name)
        is_feature = len(others) < len(layout.fields)
        fields = layout.fields if is_feature else (*others, self.field)
        names = matching_columns(table, options, replace(layout, fields=fields))
        return names[[field.name for field in fields].index(self.field.name)]

    def read(self, table: Table, layout: Layout, conventions: Conventions) -> Floats:
        """A later file's amounts, with NaN for a gap."""
        name = self.column_in(table, layout, conventions.options)
        x = encode_later(table, [name], [self.field], conventions.options, conventions)
        return _checked(x.toarray().ravel(), table, name)

    def filled(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), self.median, values)

    def gap_warning(self, gaps: int) -> str:
        rule = f"The training median, {amount_text(self.median)}, stands in."
        return f"The amount in column '{self.field.name}' is missing in {counted(gaps, 'row')}. {rule}" if gaps else ""

    def require_known_in_advance(self, values: Floats, positive: Mask) -> None:
        """The loss that occurred is 0 for every negative. Flagging by it would seem perfect, and be of no use."""
        has_amount = values > 0
        if not has_amount[positive].any():
            raise RebalanceError(f"No positive has an amount above 0 in column '{self.field.name}'. Name another.")
        if has_amount[~positive].mean() < KNOWN_IN_ADVANCE * has_amount[positive].mean():
            raise RebalanceError(
                f"Column '{self.field.name}' has an amount for only {has_amount[~positive].mean():.0%} of the "
                "negatives, so it is known only after the outcome. Give `amount` what is at stake in every row."
            )


def _checked(values: Floats, table: Table, name: str) -> Floats:
    if (negative := np.flatnonzero(values < 0)).size:
        distinct, codes = table.distinct(name)
        raise RebalanceError(
            f"{table.locate(name, distinct[codes[negative[0]]])} is negative, as in {counted(len(negative), 'row')}. "
            "An amount is what a missed positive would cost, so write 0 where that is nothing."
        )
    return values


def amount_text(amount: float) -> str:
    return f"{amount:,.0f}" if abs(amount) >= 1000 else f"{amount:.4g}"
