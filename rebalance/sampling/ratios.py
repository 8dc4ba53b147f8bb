"""The three modes that sweep from one class alone to the other, by a ratio."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from rebalance.core.arrays import share_of
from rebalance.core.parameters import AUTO, number_text
from rebalance.sampling.protocol import Quota, Sampler


@dataclass(frozen=True)
class RatioSampler(Sampler):
    numbers: tuple[float, ...] = ()
    ratio: str = field(default="", compare=False)  # as the spec wrote it

    columns: ClassVar[tuple[str, ...]]  # the table columns that hold the numbers

    @abstractmethod
    def _numbers(self, ratio: str) -> tuple[float, ...]: ...

    def with_ratio(self, ratio: str) -> Self:
        """Raises ValueError for a ratio that is out of range."""
        return type(self)(self.name, self._numbers(ratio), ratio)

    def takes(self, name: str) -> bool:
        return name == "ratio"

    def parse(self, name: str, value: Any) -> Any:
        if not self.takes(name):
            return super().parse(name, value)
        ratio = str(value).replace(" ", "")
        return AUTO if ratio.lower() == AUTO else self.with_ratio(ratio).ratio

    def with_values(self, values: Mapping[str, Any]) -> Self:
        return self.with_ratio(values["ratio"]) if values else self

    @property
    def values(self) -> dict[str, Any]:
        return dict(zip(self.columns, self.numbers, strict=True))

    @property
    def cells(self) -> dict[str, str]:
        return {"ratio": self.ratio} | {column: number_text(value) for column, value in self.values.items()}

    def __str__(self) -> str:
        return f"{self.name} {self.ratio}"


class Proportion(RatioSampler):
    """For the ratio a:b, round(a m-) negatives and round(b m+) positives."""

    words = "a share of each class"

    columns = ("neg_share", "pos_share")
    usual_grid: ClassVar = {"ratio": ("1:1", "0.2:1", "0.05:1", "0.01:1", "0:1")}

    def _numbers(self, ratio: str) -> tuple[float, ...]:
        shares = tuple(_number(part) for part in ratio.split(":"))
        if len(shares) != 2 or not all(0 <= share <= 1 for share in shares):
            raise ValueError(
                f"proportion ratio '{ratio}' is out of range. Write share of negatives : share of positives, "
                "each from 0 to 1, such as 0.2:1. For negatives per positive, use mode mixture"
            )
        if not any(shares):
            raise ValueError(f"proportion ratio '{ratio}' leaves no rows to train on. Use 0:1 or 1:0 for one class")
        return shares

    def quota(self, n_pos: int, n_neg: int) -> Quota:
        neg_share, pos_share = self.numbers
        return Quota(share_of(n_pos, pos_share), share_of(n_neg, neg_share))

    @property
    def rebalances(self) -> bool:
        return self.numbers != (1, 1)


class Mixture(RatioSampler):
    """For the ratio r, all m+ positives and min(m-, round(r m+)) negatives."""

    words = "fewer negatives"

    columns = ("mixture",)
    usual_grid: ClassVar = {"ratio": ("1", "3", "10", "all", "0")}

    def _numbers(self, ratio: str) -> tuple[float, ...]:
        number = math.inf if ratio.lower() == "all" else _number(ratio)
        if not number >= 0:
            raise ValueError(
                f"mixture ratio '{ratio}' is out of range. Write negatives per positive: 0 or more, or 'all'"
            )
        return (number,)

    def quota(self, n_pos: int, n_neg: int) -> Quota:
        return Quota(n_pos, min(n_neg, share_of(n_pos, self.numbers[0])) if self.rebalances else n_neg)

    @property
    def rebalances(self) -> bool:
        return math.isfinite(self.numbers[0])


class Weight(RatioSampler):
    """For the balance B, C+ = (1 + B) C / (2 m+) and C- = (1 - B) C / (2 m-). A class of weight 0 is dropped."""

    words = "weighted classes"

    columns = ("balance",)
    usual_grid: ClassVar = {"ratio": ("0", "0.5", "-0.5", "0.9", "1")}

    def _numbers(self, ratio: str) -> tuple[float, ...]:
        if not -1 <= _number(ratio) <= 1:
            raise ValueError(f"weight ratio '{ratio}' is out of range. The balance factor runs from -1 to 1")
        return (_number(ratio),)

    def quota(self, n_pos: int, n_neg: int) -> Quota:
        self.require_both_classes(n_pos, n_neg)
        (balance,) = self.numbers
        pos_weight, neg_weight = (1 + balance) / (2 * n_pos), (1 - balance) / (2 * n_neg)
        return Quota(n_pos if pos_weight else 0, n_neg if neg_weight else 0, pos_weight, neg_weight)

    @property
    def divides_weights(self) -> bool:
        return True


def _number(text: str) -> float:
    try:
        return float(text) + 0.0  # adding 0 turns -0 into 0
    except ValueError:
        return math.nan
