"""How one fixed model does on labelled rows."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from rebalance.core.arrays import Floats
from rebalance.core.errors import RebalanceError
from rebalance.core.measures import AROC, AVERAGE_PRECISION, MEASURES, find_measure
from rebalance.core.scored_labels import ScoredLabels
from rebalance.model.bounds import NOT_MEASURES, Bound, Check
from rebalance.model.budget import Cut
from rebalance.model.subgroups import Subgroup
from rebalance.stats.amounts import AmountCurves
from rebalance.stats.intervals import bootstrap_intervals, calibration_intervals
from rebalance.stats.shares import RATES, Interval, Share, independent_rows, rate
from rebalance.verdict.curves import ProbabilityCurves
from rebalance.verdict.reliability import SHARES, Reliability, calibration_bins, found_in_top

RESAMPLES = 1000
SHOWN_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2)
WITH_INTERVALS = (*RATES, AROC.name, AVERAGE_PRECISION.name, "calibration_slope", "calibration_intercept")
FAR_ODDS_RATIO = 4 / 3  # between the mean probability and the share of positives
FALSE_ALARM_RISK = 0.005  # on each side, of calling those two apart
# The measures that one class alone defines.
FOR_EITHER_CLASS = ("precision", "accuracy", "brier", "ece", "log_loss", "net_benefit")


@dataclass(frozen=True)
class Assessment:
    scored: ScoredLabels  # flagged at the model's threshold or at `cut`, and with its probabilities
    mean_probability: float
    reliability: Reliability | None  # None unless the rows hold both classes
    by_group: bool
    curves: ProbabilityCurves
    seen: float | None = None  # the share of rows that the model was trained on, if it can tell
    seen_positives: float | None = None  # the same among the positives, where any row was seen
    is_on_training_rows: bool = False  # enough of them to flatter the figures
    subgroups: dict[str, list[Subgroup]] = field(default_factory=dict)  # by column
    amounts: AmountCurves | None = None  # for a model with an amount
    cut: Cut | None = None  # under a budget

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        """The 95% intervals. They wait until asked for, since a comparison needs none of the old model's."""
        rows = self.scored
        # A budget fixes the share flagged.
        intervals = {name: rate(name, rows).interval for name in RATES if not (self.cut and name == "flagged")}
        if self.reliability:
            return (
                intervals
                | bootstrap_intervals([AROC, AVERAGE_PRECISION], rows, RESAMPLES)
                | calibration_intervals(rows)
            )
        del intervals["specificity" if rows.positive.any() else "recall"]
        return intervals

    @property
    def flagged(self) -> float:
        return rate("flagged", self.scored).value

    @property
    def is_off_level(self) -> bool:
        """Whether the mean probability is far from the share of positives, and further than chance explains."""
        rows, mean = self.scored, self.mean_probability
        share, size = float(rows.positive.mean()), independent_rows(rows.positive, rows.groups)
        low, high = Share(share, size).bounds(FALSE_ALARM_RISK)
        smaller, larger = sorted([mean * (1 - share), share * (1 - mean)])
        return larger > FAR_ODDS_RATIO * smaller and not low <= mean <= high

    def value(self, name: str) -> float | None:
        """A measure or share by its name, or None if it needs a class that these rows lack."""
        if name in NOT_MEASURES:
            return self.seen if name == "seen" else rate(name, self.scored).value
        defined = (*FOR_EITHER_CLASS, "recall" if self.scored.positive.any() else "specificity")
        return find_measure(name)(self.scored) if self.reliability or name.partition("@")[0] in defined else None

    def check(self, bound: Bound) -> Check:
        name = bound.name
        if name == "seen" and self.seen is None:
            raise RebalanceError("This model cannot recognise its training rows. Fit it again to limit `seen`.")
        return Check(bound, self.value(name), self.intervals.get(name))

    def figures(self) -> dict[str, Any]:
        """All results as plain numbers, lists and dictionaries, ready for JSON."""
        scored, found = self.scored, self.reliability
        true, false, n_pos, n_neg = map(int, scored.counts)
        lift = np.column_stack([SHARES, found.found, found.lift]).tolist() if found else []
        bins = np.column_stack([found.sizes, found.predicted, found.observed]).tolist() if found else []
        return {
            **{"rows": n_pos + n_neg, "positives": n_pos},
            **{name: self.value(name) for name in MEASURES},
            **{f"{name}_interval": list(self.intervals.get(name, ())) or None for name in WITH_INTERVALS},
            **{"flagged": self.flagged, "npv": self.value("npv"), "mean_probability": self.mean_probability},
            **{"true_positives": true, "false_positives": false},
            **{"false_negatives": n_pos - true, "true_negatives": n_neg - false},
            "lift": [
                {"top": top, "recall": recall, "precision": times * scored.positive.mean().item(), "lift": times}
                for top, recall, times in lift
                if top in SHOWN_SHARES
            ],
            "calibration": [{"rows": int(rows), "predicted": p, "observed": o} for rows, p, o in bins],
            "decision_curve": [
                {"risk": risk, "net_benefit": benefit, "acting_on_all": on_all}
                for risk, benefit, on_all in np.column_stack(
                    [self.curves.risks, self.curves.net_benefits, self.curves.acting_on_all]
                ).tolist()
            ],
            **(self.amounts.at_threshold.figures() if self.amounts else {}),
            "budget": self.cut and self.cut.figures(),
            "seen": self.seen,
            "by": {column: list(map(asdict, groups)) for column, groups in self.subgroups.items()},
        }


def assess(scored: ScoredLabels, probabilities: Floats) -> Assessment:
    labels = scored.positive.astype(float)
    scored = scored.with_probabilities(probabilities)
    reliability = None
    if 0 < labels.mean() < 1:
        reliability = Reliability(float(labels.mean()), found_in_top(scored), *calibration_bins(probabilities, labels))
    return Assessment(
        scored,
        float(probabilities.mean()),
        reliability,
        scored.groups is not None,
        ProbabilityCurves.of(probabilities, scored.positive),
    )
