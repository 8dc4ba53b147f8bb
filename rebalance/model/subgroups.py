"""How one model does in each subgroup of some rows, and where it does clearly worse."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rebalance.core.anonymity import People
from rebalance.core.arrays import Floats, Indices
from rebalance.core.measures import AROC
from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.intervals import bootstrap_intervals, placements
from rebalance.stats.paired import ALPHA
from rebalance.stats.resamples import standard_error
from rebalance.stats.shares import Interval, Share, rate, rates

FEWEST_POSITIVES_TO_JUDGE = 10
RESAMPLES = 300
LEAST_GAP = {"recall": 0.1, "aroc": 0.05}  # so that a large file does not make a trivial gap a finding


@dataclass(frozen=True)
class Subgroup:
    """A measure that its rows do not define is None, as recall is without a positive."""

    value: str
    rows: int
    positives: int
    aroc: float | None
    recall: float | None
    precision: float | None
    flagged: float | None
    aroc_interval: Interval | None
    recall_interval: Interval | None
    precision_interval: Interval | None
    flagged_interval: Interval | None
    too_few_positives: bool
    too_few_people: bool  # to be named on a page
    worse: dict[str, float]  # each measure by which it is clearly worse, with that measure on all other rows


def by_subgroup(scored: ScoredLabels, names: Sequence[str], of_row: Indices, people: People) -> list[Subgroup]:
    """Each subgroup is tested against all other rows, with Bonferroni's correction over subgroups and measures."""
    used = np.unique(of_row).tolist()
    risk = ALPHA / (len(LEAST_GAP) * len(used))
    # Joining subgroups raises AROC wherever their risks differ, so the other rows are ranked within their own.
    within = ScoredLabels(_placements(scored, of_row), scored.positive, scored.flagged, groups=scored.groups)
    masks = ((names[at], of_row == at) for at in used)
    return [
        _subgroup(name, scored.subset(rows), within.subset(~rows), risk, too_few_people=not people.are_enough(rows))
        for name, rows in masks
    ]


def _placements(scored: ScoredLabels, of_row: Indices) -> Floats:
    """For each row, the share of its subgroup's negatives that score lower. A tie counts half."""
    within = np.full(len(of_row), 0.5)
    for at in np.unique(of_row[~scored.positive]):
        rows = of_row == at
        within[rows] = placements(scored.scores[rows], scored.scores[rows & ~scored.positive])
    return within


def _subgroup(name: str, inside: ScoredLabels, outside: ScoredLabels, risk: float, *, too_few_people: bool) -> Subgroup:
    shares, worse, (_, _, n_pos, n_neg) = rates(inside), {}, inside.counts
    other_recall = rate("recall", outside)
    if n_pos >= FEWEST_POSITIVES_TO_JUDGE and _recall_is_lower(shares["recall"], other_recall, risk):
        worse["recall"] = other_recall.value
    aroc, aroc_interval = AROC(inside) if n_pos and n_neg else None, None
    if min(n_pos, n_neg) >= FEWEST_POSITIVES_TO_JUDGE:  # with fewer, the bootstrap is far too narrow
        aroc_interval = bootstrap_intervals([AROC], inside, RESAMPLES)[AROC.name]
        if _aroc_is_lower(inside, outside, risk):
            worse["aroc"] = AROC(outside)
    figures: dict[str, Any] = {"aroc": aroc, "aroc_interval": aroc_interval, "too_few_people": too_few_people}
    for key, share in shares.items():
        figures[key], figures[f"{key}_interval"] = (share.value, share.interval) if share.rows else (None, None)
    return Subgroup(
        name, len(inside.scores), n_pos, too_few_positives=n_pos < FEWEST_POSITIVES_TO_JUDGE, worse=worse, **figures
    )


def _recall_is_lower(recall: Share, others: Share, risk: float) -> bool:
    """Whether recall is clearly below that of the other rows, by Fisher's exact test on independent rows."""
    from scipy.stats import fisher_exact

    if not (recall.rows and others.rows) or others.value - recall.value < LEAST_GAP["recall"]:
        return False
    table = np.round([[side.rows * side.value, side.rows * (1 - side.value)] for side in (recall, others)])
    return bool(fisher_exact(table, alternative="less").pvalue < risk)


def _aroc_is_lower(rows: ScoredLabels, others: ScoredLabels, risk: float) -> bool:
    """Whether AROC is clearly below that of the other rows, by a normal test on both bootstrap errors."""
    from scipy.special import ndtri

    if others.counts.n_pos < FEWEST_POSITIVES_TO_JUDGE or not others.counts.n_neg:
        return False
    gap = AROC(others) - AROC(rows)
    if gap < LEAST_GAP["aroc"]:
        return False
    error = np.hypot(standard_error(AROC, rows, RESAMPLES), standard_error(AROC, others, RESAMPLES))
    return bool(gap > -ndtri(risk) * error)
