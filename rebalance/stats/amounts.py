"""The amount that flagged rows find: the sum of their positives' amounts, as a share of all positives' amounts."""

from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Floats
from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.periods import Periods
from rebalance.stats.shares import Interval, Share, effective_rows

REVIEWED = np.arange(201) / 200  # shares of the rows


@dataclass(frozen=True)
class AmountFound:
    found: float
    total: float
    share_interval: Interval  # 95%

    @classmethod
    def of(cls, rows: ScoredLabels, amounts: Floats) -> "AmountFound":
        """This is a recall in which each positive counts by its amount a.

        Its interval is a recall's, at Kish's (sum a)^2 / sum a^2 rows, so a few large amounts widen it. A group's
        positives count as one, with their sum.
        """
        at_stake, is_found = amounts[rows.positive], rows.flagged[rows.positive]
        found, total = float(at_stake[is_found].sum()), float(at_stake.sum())
        if total == 0:
            return cls(0.0, 0.0, (0.0, 1.0))
        size = effective_rows(at_stake, None if rows.groups is None else rows.groups[rows.positive])
        periods = (
            None if rows.periods is None else Periods.of_hits(is_found, rows.periods[rows.positive], size, at_stake)
        )
        return cls(found, total, Share(min(found / total, 1), size, periods=periods).interval)

    @property
    def share(self) -> float:
        return self.found / self.total if self.total else 0.0

    def figures(self) -> dict[str, float | list[float]]:
        return {
            "amount_found": self.found,
            "amount_total": self.total,
            "amount_found_interval": [self.total * end for end in self.share_interval],
        }


@dataclass(frozen=True)
class AmountCurves:
    """The share of the positives' amounts within each of REVIEWED, in two orders, and in the rows that are flagged."""

    at_threshold: AmountFound
    by_expected_loss: Floats
    by_probability: Floats
    lost: Floats  # each row's amount if it is positive, and otherwise 0
    expected_losses: Floats

    @classmethod
    def of(cls, rows: ScoredLabels, amounts: Floats, expected_losses: Floats) -> "AmountCurves":
        lost = amounts * rows.positive
        curves = found_within(expected_losses, lost), found_within(rows.scores, lost)
        return cls(AmountFound.of(rows, amounts), *curves, lost, expected_losses)


def found_within(priorities: Floats, lost: Floats, shares: Floats = REVIEWED) -> Floats:
    """The share of `lost` in each top share of the rows. A tie across the cut counts in proportion."""
    level = np.unique(-priorities, return_inverse=True)[1]
    reviewed, found = (np.append(0, np.cumsum(np.bincount(level, weights))) for weights in (None, lost))
    return np.interp(shares * reviewed[-1], reviewed, found) / (found[-1] or 1)
