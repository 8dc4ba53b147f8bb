"""Shares, such as a recall, with their sample sizes and bounds, from rows that may come in groups.

The bounds are Clopper and Pearson's, at the number of independent rows that would be as informative (Korn and
Graubard).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from rebalance.core import formulas
from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.paired import ALPHA
from rebalance.stats.periods import Periods

Interval = tuple[float, float]

# For each rate: its formula, the rows of which it is a share, and which rows count as hits.
RATES = {
    "flagged": (formulas.share_flagged, lambda rows: slice(None), lambda rows: rows.flagged),
    "precision": (formulas.precision, lambda rows: rows.flagged, lambda rows: rows.positive),
    "recall": (formulas.recall, lambda rows: rows.positive, lambda rows: rows.flagged),
    "specificity": (formulas.specificity, lambda rows: ~rows.positive, lambda rows: ~rows.flagged),
    "npv": (formulas.negative_predictive_value, lambda rows: ~rows.flagged, lambda rows: ~rows.positive),
}
MAIN_RATES = ("flagged", "precision", "recall")


@dataclass(frozen=True)
class Share:
    value: float
    rows: float  # the sample size, in independent rows
    miss_weight: float = 1  # the rows of the population that a miss stands for, if a hit stands for one
    periods: Periods | None = None  # that the rows come from, if the bounds are for a later one

    def worth(self, risk: float) -> float:
        """The independent rows behind a bound. For a later period, n such that z / sqrt(n) is the periods' reach."""
        if self.periods is None:
            return self.rows
        risk = min(risk, 0.499)  # at one half, both quantiles are 0
        return float(special.ndtri(risk) / self.periods.reach(1 / self.rows, risk)) ** 2

    def lower_bound(self, risk: float) -> float:
        """The `risk` quantile of Beta(k, n - k + 1), for k hits in n rows.

        It exceeds the true share with a chance of at most `risk`. Weighted misses only divide the odds, so the bound is
        taken among the rows that were seen, and its odds are divided in the same way.
        """
        seen, rows = _with_odds_times(self.value, self.miss_weight), self.worth(risk)
        hits, misses = seen * rows, (1 - seen) * rows
        bound = float(special.betaincinv(hits, misses + 1, risk)) if hits > 0 else 0.0
        return _with_odds_times(bound, 1 / self.miss_weight)

    def bounds(self, risk: float) -> Interval:
        """The interval that misses the true share with a chance of at most `risk` on each side."""
        of_misses = replace(self, value=1 - self.value, miss_weight=1 / self.miss_weight)
        return self.lower_bound(risk), 1 - of_misses.lower_bound(risk)

    @property
    def interval(self) -> Interval:
        """The 95% interval. Without any row, it runs from 0 to 1."""
        return self.bounds(ALPHA / 2)


def _with_odds_times(share: float, factor: float) -> float:
    return share if factor == 1 else factor * share / (factor * share + 1 - share)


def rate(name: str, rows: ScoredLabels) -> Share:
    """One of the RATES of these rows. A share of no rows is 0."""
    formula, among, is_hit = RATES[name]
    hits = is_hit(rows)[among(rows)]
    if len(hits) == 0:
        return Share(0.0, 0)
    groups = None if rows.groups is None else rows.groups[among(rows)]
    value, size, positive = float(formula(rows.counts)), independent_rows(hits, groups), rows.positive[among(rows)]
    periods = None if rows.periods is None else Periods.of_hits(hits, rows.periods[among(rows)], size)
    if rows.neg_weight == 1:
        return Share(value, size, periods=periods)
    if name == "precision":
        return Share(value, size, rows.neg_weight, periods)
    # Kish's effective sample size, (sum w)^2 / sum w^2.
    weights = np.where(positive, 1, rows.neg_weight)
    return Share(value, size * float(weights.mean() ** 2 / np.mean(weights**2)), periods=periods)


def rates(rows: ScoredLabels) -> dict[str, Share]:
    return {name: rate(name, rows) for name in MAIN_RATES}


def independent_rows(values: Mask | Floats, groups: Indices | None) -> float:
    """n / d, for the design effect d = (sum_g (sum_{i in g} e_i)^2 + m) / (sum_i e_i^2 + 1), which is at least 1.

    Here e_i is row i's value, from 0 to 1, less the mean, and m is the mean size of a row's group. The terms m and 1
    make each group count as one row where all rows agree, since nothing then shows that they are independent.
    """
    if groups is None or len(values) == 0:
        return len(values)
    errors, sizes = values - values.mean(), np.bincount(groups)
    effect = (np.sum(np.bincount(groups, errors) ** 2) + sizes @ sizes / len(values)) / (errors @ errors + 1)
    return len(values) / max(1.0, float(effect))


def effective_rows(weights: Floats, groups: Indices | None) -> float:
    """Kish's (sum w)^2 / sum w^2. A group's rows count as one, with the sum of their weights."""
    units = weights if groups is None else np.bincount(groups, weights)
    return float(units.sum() ** 2 / (units @ units))
