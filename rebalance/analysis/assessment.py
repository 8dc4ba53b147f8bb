"""How one fixed model does on labelled rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from rebalance.analysis.reliability import SHARES, Reliability, calibration_bins, found_in_top
from rebalance.analysis.statistics import ALPHA
from rebalance.core.arrays import Floats, Indices
from rebalance.core.measures import MEASURES
from rebalance.core.ranking import Counts, Ranking

RESAMPLES = 1000
SHOWN_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2)
Interval = tuple[float, float]


@dataclass(frozen=True)
class Assessment:
    ranking: Ranking  # flagged at the model's threshold
    brier: float  # mean((probability - label)^2)
    mean_probability: float
    intervals: dict[str, Interval]  # 95%
    reliability: Reliability
    by_group: bool

    @property
    def flagged(self) -> float:
        return float(self.ranking.flagged.mean())

    def figures(self) -> dict[str, Any]:
        """Everything as plain values."""
        ranking, found = self.ranking, self.reliability
        true, false, n_pos, n_neg = map(int, ranking.counts)
        lift = zip(SHARES.tolist(), found.found.tolist(), found.lift.tolist(), strict=True)
        bins = zip(found.sizes.tolist(), found.predicted.tolist(), found.observed.tolist(), strict=True)
        return {
            **{"rows": n_pos + n_neg, "positives": n_pos},
            **{name: measure(ranking) for name, measure in MEASURES.items()},
            **{f"{name}_interval": list(interval) for name, interval in self.intervals.items()},
            **{"flagged": self.flagged, "brier": self.brier, "mean_probability": self.mean_probability},
            **{"true_positives": true, "false_positives": false},
            **{"false_negatives": n_pos - true, "true_negatives": n_neg - false},
            "lift": [
                {"top": top, "recall": recall, "precision": times * found.prevalence, "lift": times}
                for top, recall, times in lift
                if top in SHOWN_SHARES
            ],
            "calibration": [{"rows": int(rows), "predicted": p, "observed": o} for rows, p, o in bins],
        }


def assess(ranking: Ranking, probabilities: Floats, groups: Indices | None) -> Assessment:
    labels, (true, false, n_pos, _) = ranking.positive.astype(float), ranking.counts
    found = found_in_top(ranking)
    intervals = {"precision": _wilson(true, int(true + false)), "recall": _wilson(true, n_pos)}
    return Assessment(
        ranking,
        float(np.mean((probabilities - labels) ** 2)),
        float(probabilities.mean()),
        intervals | _bootstrap(ranking, groups),
        Reliability(float(labels.mean()), found, *calibration_bins(probabilities, labels)),
        groups is not None,
    )


def _wilson(successes: int, trials: int) -> Interval:
    from scipy.stats import binomtest

    low, high = binomtest(successes, trials).proportion_ci(1 - ALPHA, "wilson") if trials else (0, 1)
    return float(low), float(high)


class _Resampled(Ranking):
    """A ranking known only by how many rows of each class stand at each level."""

    def __init__(self, positives: Floats, negatives: Floats, flagged_levels: int) -> None:
        true, false = (np.append(0, np.cumsum(own[positives + negatives > 0])) for own in (positives, negatives))
        self._sorted = np.empty(0), Counts(true, false, true[-1], false[-1])
        self.counts = Counts(positives[:flagged_levels].sum(), negatives[:flagged_levels].sum(), true[-1], false[-1])


def _bootstrap(ranking: Ranking, groups: Indices | None) -> dict[str, Interval]:
    """Percentile intervals from resampling rows, or whole groups. Only groups need them for precision and recall.

    Negatives between two neighbouring positives are alike to every measure, so they are drawn as one level.
    """
    edges = np.unique(np.append(ranking.scores[ranking.positive], ranking.scores[ranking.flagged].min(initial=np.inf)))
    sides = np.searchsorted(edges, ranking.scores, "left") + np.searchsorted(edges, ranking.scores, "right")
    level, levels = 2 * len(edges) - sides, 2 * len(edges) + 1
    cell, random = level + levels * ranking.positive, np.random.default_rng(0)
    if groups is None:
        units, sizes = sparse.identity(2 * levels, format="csr"), np.bincount(cell, minlength=2 * levels)
    else:
        units = sparse.csr_matrix((np.ones(len(cell)), (cell, groups)), (2 * levels, groups.max() + 1))
        sizes = np.ones(units.shape[1], int)
    flagged_levels = level[ranking.flagged].max(initial=-1) + 1
    draws = ((units @ random.multinomial(sizes.sum(), sizes / sizes.sum())).reshape(2, -1) for _ in range(RESAMPLES))
    samples = (_Resampled(drawn[1], drawn[0], flagged_levels) for drawn in draws if drawn.any(axis=1).all())
    names = ("aroc", "ap") if groups is None else ("aroc", "ap", "precision", "recall")
    ends = np.quantile(
        [[MEASURES[name](sample) for name in names] for sample in samples], [ALPHA / 2, 1 - ALPHA / 2], axis=0
    )
    return {name: (float(low), float(high)) for name, (low, high) in zip(names, ends.T, strict=True)}
