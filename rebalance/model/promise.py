"""What a threshold is expected to do on new rows."""

from dataclasses import dataclass

from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.shares import Interval, rates

MAX_INTERVAL_RATIO = 2  # between the share flagged and either end of its interval, before `fit` warns


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    flagged: float  # a share of all rows
    precision: float
    recall: float
    intervals: dict[str, Interval]  # 95%, for those three

    @classmethod
    def at(cls, held_out: ScoredLabels, threshold: float) -> "OperatingPoint":
        shares = rates(held_out.at(threshold))
        intervals = {name: share.interval for name, share in shares.items()}
        return cls(threshold, intervals=intervals, **{name: share.value for name, share in shares.items()})

    def warnings(self) -> list[str]:
        flagged, (low, high) = self.flagged, self.intervals["flagged"]
        if flagged == 0 or (low >= flagged / MAX_INTERVAL_RATIO and high <= flagged * MAX_INTERVAL_RATIO):
            return []
        return [
            f"Too few independent rows lie above this threshold to place it well. It may flag {percent(low)} to "
            f"{percent(high)} of new rows, or stray further. Check the share on a new file with `rebalance predict`."
        ]

    def figures(self) -> dict[str, float | list[float]]:
        values = {name: getattr(self, name) for name in ("threshold", *self.intervals)}
        return values | {f"{name}_interval": list(ends) for name, ends in self.intervals.items()}


def percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.01 or share == 0 else f"{100 * share:.2g}%"
