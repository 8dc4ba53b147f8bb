"""What a threshold is expected to do on new rows."""

from dataclasses import dataclass

from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.shares import Interval, rates

MAX_INTERVAL_RATIO = 2  # between the share flagged and either end of its interval, before `fit` warns
SMALLEST_SHOWN = 1e-6  # one row in a million
TOO_FEW = "Too few independent rows lie above this threshold to place it well."
CHANGING = "The share of rows above this threshold changed much from one period to the next."


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    flagged: float  # a share of all rows
    precision: float
    recall: float
    intervals: dict[str, Interval]  # 95%, for those three
    is_changing: bool = False  # whether periods of time differ in the share flagged by more than their sampling error

    @classmethod
    def at(cls, held_out: ScoredLabels, threshold: float) -> "OperatingPoint":
        shares = rates(held_out.at(threshold))
        intervals = {name: share.interval for name, share in shares.items()}
        periods = shares["flagged"].periods
        is_changing = periods is not None and periods.variance > periods.count / shares["flagged"].rows
        values = {name: share.value for name, share in shares.items()}
        return cls(threshold, intervals=intervals, is_changing=is_changing, **values)

    def warnings(self) -> list[str]:
        flagged, (low, high) = self.flagged, self.intervals["flagged"]
        if flagged == 0 or (low >= flagged / MAX_INTERVAL_RATIO and high <= flagged * MAX_INTERVAL_RATIO):
            return []
        return [
            f"{CHANGING if self.is_changing else TOO_FEW} It may flag {percent_range(low, high)} "
            "of new rows, or stray further. Check the share on a new file with `rebalance predict`, "
            "or fix it with `rebalance predict --top`."
        ]

    def figures(self) -> dict[str, float | list[float]]:
        values = {name: getattr(self, name) for name in ("threshold", *self.intervals)}
        return values | {f"{name}_interval": list(ends) for name, ends in self.intervals.items()}


def percent(share: float) -> str:
    """A measured share for people: one decimal, or two digits below 1%, and never a power of ten."""
    if 0 < share < SMALLEST_SHOWN:
        return "almost 0%"
    return f"{100 * share:.2g}%" if 0 < share < 0.00995 else f"{share:.1%}"


def percent_range(low: float, high: float) -> str:
    """A lower end that vanishes beside the upper one is left out."""
    return f"up to {percent(high)}" if low < high / 1000 else f"{percent(low)} to {percent(high)}"
