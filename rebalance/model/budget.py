"""A fixed budget: flagging a share or a number of one file's rows, in place of those above the model's threshold."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from rebalance.core.arrays import Floats, Mask
from rebalance.core.errors import RebalanceError, counted
from rebalance.model.bounds import parse_share

COUNT = re.compile(r"([0-9]{1,18}) ?(rows?)?")
THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([.,][0-9]{3})+")  # as a share, 1.000 would flag every row


@dataclass(frozen=True)
class Budget:
    share: float | None = None
    count: int = 0  # of rows, if there is no share

    @classmethod
    def parse(cls, written: str | float) -> "Budget":
        text = str(written).strip()
        if text == "1":
            raise RebalanceError("`top` is '1', which is ambiguous. Write 1% or 100% for a share, or 1row for one row.")
        if (number := COUNT.fullmatch(text)) and int(number[1]):
            return cls(count=int(number[1]))
        if parse_share(text) > 0 and not THOUSANDS.fullmatch(text):
            return cls(parse_share(text))
        raise RebalanceError(
            f"`top` is '{text}'. Give a share above 0 and up to 100%, such as 5% or 0.05, "
            "or a number of rows in plain digits, such as 1000."
        )

    def of(self, rows: int) -> int:
        """The rows that it flags among that many. A share is rounded down, in decimals since 0.29 * 100 < 29."""
        if self.share is None:
            return min(self.count, rows)
        return math.floor(Fraction(f"{self.share:.14g}") * rows)

    def __str__(self) -> str:
        return counted(self.count, "row") if self.share is None else f"{100 * self.share:g}%"


@dataclass(frozen=True)
class Cut:
    """Where a budget ends among the priorities of some rows."""

    budget: Budget
    rows: int
    level: float  # the lowest priority that is flagged, or infinity if none is
    tied: int  # the rows at that level
    tied_flagged: int

    @classmethod
    def of(cls, budget: Budget, priorities: Floats) -> "Cut":
        """This reorders `priorities`, since a copy would double the memory that a long file takes."""
        rows = len(priorities)
        count = budget.of(rows)
        if count == 0:
            return cls(budget, rows, math.inf, 0, 0)
        priorities.partition(rows - count)
        level = float(priorities[rows - count])
        above, tied = int(np.count_nonzero(priorities > level)), int(np.count_nonzero(priorities == level))
        return cls(budget, rows, level, tied, count - above)

    @property
    def flagged(self) -> int:
        return self.budget.of(self.rows)

    def flags(self, priorities: Floats, tied_before: int = 0) -> Mask:
        """Which of some consecutive rows are flagged, if `tied_before` of the rows before them were at the level.

        The places that are left for the tied rows are spread evenly over them. To take the first ones would flatter a
        model on a file that is sorted by its label.
        """
        flagged, at_level = priorities > self.level, np.flatnonzero(priorities == self.level)
        if self.tied:
            seen = tied_before + np.arange(len(at_level) + 1, dtype=np.int64)
            flagged[at_level] = np.diff((seen * self.tied_flagged + self.tied // 2) // self.tied) > 0
        return flagged

    def flags_of_sample(self, priorities: Floats) -> Mask:
        """Flag the same share of a sample of the rows."""
        count = round(len(priorities) * self.flagged / self.rows)
        return Cut.of(Budget(count=count), priorities.copy()).flags(priorities)

    @property
    def words(self) -> str:
        sentence = f"The budget of {self.budget} flags {self.flagged:,} of the file's {counted(self.rows, 'row')}."
        if self.tied == self.tied_flagged:
            return sentence
        return (
            f"{sentence} It ends in a tie of {self.tied:,} rows, and takes {self.tied_flagged:,} of them, "
            "evenly spaced through the file."
        )

    @property
    def warnings(self) -> list[str]:
        if self.flagged == 0:
            return [
                f"{self.budget} of {counted(self.rows, 'row')} is less than one row, so none is flagged. "
                "Give `top` a larger share, or a number of rows."
            ]
        if self.budget.count > self.rows:
            return [f"The budget of {self.budget} is more than the file has, so every row is flagged."]
        return []

    def figures(self) -> dict[str, float | None]:
        counts = {"rows": self.rows, "flagged": self.flagged, "tied": self.tied, "tied_flagged": self.tied_flagged}
        return {**counts, "lowest": self.level if self.flagged else None}
