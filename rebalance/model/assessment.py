"""How one fixed model does on labelled rows."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from rebalance.core.arrays import Floats
from rebalance.core.errors import RebalanceError
from rebalance.core.measures import AROC, AVERAGE_PRECISION, MEASURES, find_measure
from rebalance.core.scored_labels import ScoredLabels
from rebalance.model.bounds import NOT_MEASURES, Bound, Check
from rebalance.model.subgroups import Subgroup
from rebalance.stats.intervals import bootstrap_intervals
from rebalance.stats.shares import Interval, rate, rates
from rebalance.verdict.curves import ProbabilityCurves
from rebalance.verdict.reliability import SHARES, Reliability, calibration_bins, found_in_top

RESAMPLES = 1000
SHOWN_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2)


@dataclass(frozen=True)
class Assessment:
    ranking: ScoredLabels  # flagged at the model's threshold, and with its probabilities
    mean_probability: float
    intervals: dict[str, Interval]  # 95%
    reliability: Reliability
    by_group: bool
    curves: ProbabilityCurves
    seen: float | None = None  # the share of rows that the model was trained on, if it can tell
    subgroups: dict[str, list[Subgroup]] = field(default_factory=dict)  # by column

    @property
    def flagged(self) -> float:
        return rate("flagged", self.ranking).value

    def check(self, bound: Bound) -> Check:
        name = bound.name
        if name == "seen" and self.seen is None:
            raise RebalanceError("This model cannot recognise its training rows. Fit it again to limit `seen`.")
        value = getattr(self, name) if name in NOT_MEASURES else find_measure(name)(self.ranking)
        return Check(bound, float(value), self.intervals.get(name))

    def figures(self) -> dict[str, Any]:
        """All results as plain numbers, lists and dictionaries, ready for JSON."""
        ranking, found = self.ranking, self.reliability
        true, false, n_pos, n_neg = map(int, ranking.counts)
        lift = zip(SHARES.tolist(), found.found.tolist(), found.lift.tolist(), strict=True)
        bins = zip(found.sizes.tolist(), found.predicted.tolist(), found.observed.tolist(), strict=True)
        return {
            **{"rows": n_pos + n_neg, "positives": n_pos},
            **{name: measure(ranking) for name, measure in MEASURES.items()},
            **{f"{name}_interval": list(interval) for name, interval in self.intervals.items()},
            **{"flagged": self.flagged, "mean_probability": self.mean_probability},
            **{"true_positives": true, "false_positives": false},
            **{"false_negatives": n_pos - true, "true_negatives": n_neg - false},
            "lift": [
                {"top": top, "recall": recall, "precision": times * found.prevalence, "lift": times}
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
            "seen": self.seen,
            "by": {column: list(map(asdict, groups)) for column, groups in self.subgroups.items()},
        }


def assess(ranking: ScoredLabels, probabilities: Floats) -> Assessment:
    labels = ranking.positive.astype(float)
    intervals = {name: share.interval for name, share in rates(ranking).items()}
    return Assessment(
        ranking.with_probabilities(probabilities),
        float(probabilities.mean()),
        intervals | bootstrap_intervals([AROC, AVERAGE_PRECISION], ranking, RESAMPLES),
        Reliability(float(labels.mean()), found_in_top(ranking), *calibration_bins(probabilities, labels)),
        ranking.groups is not None,
        ProbabilityCurves.of(probabilities, ranking.positive),
    )
