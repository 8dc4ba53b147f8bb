"""The modes that only weigh rows, drop them or repeat them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rebalance.core.arrays import share_of
from rebalance.core.parameters import AUTO, Number
from rebalance.sampling.protocol import Quota, Sampler

AMOUNT = Number(1e-4, 100, (AUTO,))  # positives per negative afterwards
WEIGHT = Number(1e-6, 1e9, (AUTO,))
MEMBERS, USUAL_MEMBERS = Number(1, 1000, (AUTO,), whole=True), 20
AMOUNTS: Sequence[float] = (1.0, 0.5, 0.25, 0.1)


class AllRows(Sampler):
    """All rows, at equal weight."""

    words = "no re-balancing"

    def quota(self, n_pos: int, n_neg: int) -> Quota:
        return Quota(n_pos, n_neg)

    @property
    def rebalances(self) -> bool:
        return False


@dataclass(frozen=True)
class Cost(Sampler):
    """C+ = weight C, where the weight is m- / m+ unless it is set."""

    words = "more weight on the positives"

    weight: float | None = None

    parameters: ClassVar = {"weight": WEIGHT}
    usual_grid: ClassVar = {"weight": (10.0, 3.0, 30.0, 1.0, 100.0)}

    def quota(self, n_pos: int, n_neg: int) -> Quota:
        self.require_both_classes(n_pos, n_neg)
        return Quota(n_pos, n_neg, pos_weight=self.weight or n_neg / n_pos)

    @property
    def rebalances(self) -> bool:
        return self.weight != 1


@dataclass(frozen=True)
class Undersample(Sampler):
    """The larger class is cut until m+ / m- = amount, which is 1 unless it is set."""

    words = "fewer negatives"

    amount: float | None = None

    parameters: ClassVar = {"amount": AMOUNT}
    usual_grid: ClassVar = {"amount": AMOUNTS}

    def quota(self, n_pos: int, n_neg: int) -> Quota:
        self.require_both_classes(n_pos, n_neg)
        amount = self.amount or 1
        if n_pos > n_neg:
            return Quota(min(n_pos, share_of(n_neg, amount)), n_neg)
        return Quota(n_pos, min(n_neg, int(n_pos / amount + 0.5)))


@dataclass(frozen=True)
class Bagging(Undersample):
    """score(x) = mean_m score_m(x), over `members` machines that each train on another undersample."""

    words = "many samples of fewer negatives"

    members: int | None = None

    parameters: ClassVar = {"members": MEMBERS, "amount": AMOUNT}
    usual_grid: ClassVar = {"members": (USUAL_MEMBERS, 5, 50), "amount": AMOUNTS}

    @property
    def bags(self) -> int:
        return self.members or USUAL_MEMBERS


@dataclass(frozen=True)
class Oversample(Sampler):
    """The smaller class's rows are repeated evenly until m+ / m- = amount, which is 1 unless it is set."""

    words = "repeated positives"

    amount: float | None = None

    parameters: ClassVar = {"amount": AMOUNT}
    usual_grid: ClassVar = {"amount": AMOUNTS}

    def quota(self, n_pos: int, n_neg: int) -> Quota:
        self.require_both_classes(n_pos, n_neg)
        amount = self.amount or 1
        if n_pos > n_neg:
            return Quota(n_pos, max(n_neg, int(n_pos / amount + 0.5)))
        return Quota(max(n_pos, share_of(n_neg, amount)), n_neg)
