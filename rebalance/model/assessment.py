"""How one fixed model does on labelled rows."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from rebalance.core import formulas
from rebalance.core.arrays import Floats
from rebalance.core.measures import MEASURES
from rebalance.core.scored_labels import ScoredLabels
from rebalance.model.subgroups import Subgroup
from rebalance.stats.paired import ALPHA
from rebalance.stats.resamples import resampled_counts
from rebalance.verdict.curves import ProbabilityCurves
from rebalance.verdict.reliability import SHARES, Reliability, calibration_bins, found_in_top

RESAMPLES = 1000
SHOWN_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2)
Interval = tuple[float, float]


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
        return float(self.ranking.flagged.mean())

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
    labels, (true, false, n_pos, _) = ranking.positive.astype(float), ranking.counts
    found = found_in_top(ranking)
    intervals = {"precision": _wilson(true, int(true + false)), "recall": _wilson(true, n_pos)}
    intervals["flagged"] = _wilson(int(true + false), len(labels))
    return Assessment(
        ranking.with_probabilities(probabilities),
        float(probabilities.mean()),
        intervals | _bootstrap(ranking),
        Reliability(float(labels.mean()), found, *calibration_bins(probabilities, labels)),
        ranking.groups is not None,
        ProbabilityCurves.of(probabilities, ranking.positive),
    )


def _wilson(successes: int, trials: int) -> Interval:
    from scipy.stats import binomtest

    low, high = binomtest(successes, trials).proportion_ci(1 - ALPHA, "wilson") if trials else (0, 1)
    return float(low), float(high)


def _bootstrap(ranking: ScoredLabels) -> dict[str, Interval]:
    """Percentile intervals. Those for precision, recall and the share flagged are needed only with groups."""
    names = ("aroc", "ap") if ranking.groups is None else ("aroc", "ap", "precision", "recall", "flagged")
    figures: dict[str, Any] = {**MEASURES, "flagged": lambda sample: formulas.share_flagged(sample.counts)}
    values = [[figures[name](sample) for name in names] for sample in resampled_counts(ranking, RESAMPLES)]
    ends = np.quantile(values, [ALPHA / 2, 1 - ALPHA / 2], axis=0)
    return {name: (float(low), float(high)) for name, (low, high) in zip(names, ends.T, strict=True)}
