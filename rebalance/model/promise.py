"""What a threshold is expected to do on new rows."""

from dataclasses import dataclass

from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.shares import Interval, rate, rates

MAX_INTERVAL_RATIO = 2  # between the share flagged and either end of its interval, before `fit` warns
TOO_FEW = "Too few independent rows lie above this threshold to place it well."
CHANGING = "The share of rows above this threshold changed much from one period to the next."


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    flagged: float  # a share of all rows
    precision: float
    recall: float
    intervals: dict[str, Interval]  # 95%, for those three
    is_changing: bool = False  # whether the share flagged differs between periods of time

    @classmethod
    def at(cls, held_out: ScoredLabels, threshold: float) -> "OperatingPoint":
        shares = rates(held_out.at(threshold))
        intervals = {name: share.interval for name, share in shares.items()}
        is_changing = shares["flagged"].rows < rate("flagged", held_out.at(threshold).with_periods(None)).rows
        values = {name: share.value for name, share in shares.items()}
        return cls(threshold, intervals=intervals, is_changing=is_changing, **values)

    def warnings(self) -> list[str]:
        flagged, (low, high) = self.flagged, self.intervals["flagged"]
        if flagged == 0 or (low >= flagged / MAX_INTERVAL_RATIO and high <= flagged * MAX_INTERVAL_RATIO):
            return []
        return [
            f"{CHANGING if self.is_changing else TOO_FEW} It may flag {percent(low)} to "
            f"{percent(high)} of new rows, or stray further. Check the share on a new file with `rebalance predict`."
        ]

    def figures(self) -> dict[str, float | list[float]]:
        values = {name: getattr(self, name) for name in ("threshold", *self.intervals)}
        return values | {f"{name}_interval": list(ends) for name, ends in self.intervals.items()}


def percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.01 or share == 0 else f"{100 * share:.2g}%"
