"""What a threshold is expected to do on new rows."""

from dataclasses import dataclass

from rebalance.core import formulas
from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.shares import share_interval

MAX_INTERVAL_RATIO = 2  # times the share flagged, or as much less


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    flagged: float  # a share of all rows
    precision: float
    recall: float

    @classmethod
    def at(cls, ranking: ScoredLabels, threshold: float) -> "OperatingPoint":
        counts = ranking.at(threshold).counts
        shares = (formulas.share_flagged, formulas.precision, formulas.recall)
        return cls(threshold, *(float(formula(counts)) for formula in shares))


@dataclass(frozen=True)
class Promise:
    point: OperatingPoint
    intervals: dict[str, tuple[float, float]]  # 95%, for flagged, precision and recall

    @classmethod
    def at(cls, held_out: ScoredLabels, threshold: float) -> "Promise":
        rows = held_out.at(threshold)
        flagged, positives = rows.subset(rows.flagged), rows.subset(rows.positive)
        intervals = {
            "flagged": share_interval(rows.flagged, rows.groups),
            "precision": share_interval(flagged.positive, flagged.groups),
            "recall": share_interval(positives.flagged, positives.groups),
        }
        return cls(OperatingPoint.at(held_out, threshold), intervals)

    def doubts(self) -> list[str]:
        flagged, (low, high) = self.point.flagged, self.intervals["flagged"]
        if flagged == 0 or (low >= flagged / MAX_INTERVAL_RATIO and high <= flagged * MAX_INTERVAL_RATIO):
            return []
        return [
            f"Too few independent rows lie above this threshold to place it well. It may flag {percent(low)} to "
            f"{percent(high)} of new rows, or stray further. Check the share on a new file with `rebalance predict`."
        ]

    def figures(self) -> dict[str, float | list[float]]:
        return vars(self.point) | {f"{name}_interval": list(ends) for name, ends in self.intervals.items()}


def percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.01 or share == 0 else f"{100 * share:.2g}%"
