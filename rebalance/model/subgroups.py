"""How one model does in each subgroup of some rows, and where it does clearly worse."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rebalance.core import formulas
from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.paired import ALPHA
from rebalance.stats.resamples import resampled_counts
from rebalance.stats.shares import independent_rows, share_interval

FEWEST_POSITIVES = 10  # to judge a subgroup by
RESAMPLES = 300
LEAST_GAP = {"recall": 0.1, "aroc": 0.05}  # so that a large file does not make a trivial gap a finding
Interval = tuple[float, float]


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
    worse: dict[str, float]  # each measure by which it is clearly worse, with that measure on all other rows


def by_subgroup(ranking: ScoredLabels, names: Sequence[str], of_row: Indices) -> list[Subgroup]:
    """Each subgroup is tested against all other rows, with Bonferroni's correction over subgroups and measures."""
    used = np.unique(of_row).tolist()
    risk = ALPHA / (len(LEAST_GAP) * len(used))
    # Pooling subgroups raises AROC wherever their risks differ, so the other rows are ranked within their own.
    within = ScoredLabels(_placements(ranking, of_row), ranking.positive, ranking.flagged, groups=ranking.groups)
    return [_subgroup(names[at], ranking.subset(of_row == at), within.subset(of_row != at), risk) for at in used]


def _placements(ranking: ScoredLabels, of_row: Indices) -> Floats:
    """For each row, the share of its subgroup's negatives that score lower. A tie counts half."""
    placements = np.full(len(of_row), 0.5)
    for at in np.unique(of_row[~ranking.positive]):
        rows = of_row == at
        negatives = np.sort(ranking.scores[rows & ~ranking.positive])
        below, up_to = (np.searchsorted(negatives, ranking.scores[rows], side) for side in ("left", "right"))
        placements[rows] = (below + up_to) / (2 * len(negatives))
    return placements


def _subgroup(name: str, inside: ScoredLabels, outside: ScoredLabels, risk: float) -> Subgroup:
    flagged, positives = inside.subset(inside.flagged), inside.subset(inside.positive)
    recall, recall_interval = _share(positives.flagged, positives.groups)
    precision, precision_interval = _share(flagged.positive, flagged.groups)
    share_flagged, flagged_interval = _share(inside.flagged, inside.groups)
    worse, n_pos = {}, len(positives.scores)
    if _recall_is_lower(positives, other_positives := outside.subset(outside.positive), risk):
        worse["recall"] = float(other_positives.flagged.mean())
    aroc = aroc_interval = None
    if _has_both_classes(inside):
        aroc, resampled = formulas.aroc(inside), _resampled_arocs(inside)
        if min(n_pos, len(inside.scores) - n_pos) >= FEWEST_POSITIVES:  # with fewer, the bootstrap is far too narrow
            low, high = np.quantile(resampled, [ALPHA / 2, 1 - ALPHA / 2]).tolist()
            aroc_interval = low, high
            if _aroc_is_lower(aroc, resampled, outside, risk):
                worse["aroc"] = formulas.aroc(outside)
    intervals = aroc_interval, recall_interval, precision_interval, flagged_interval
    too_few = n_pos < FEWEST_POSITIVES
    return Subgroup(name, len(inside.scores), n_pos, aroc, recall, precision, share_flagged, *intervals, too_few, worse)


def _share(hits: Mask, groups: Indices | None) -> tuple[float | None, Interval | None]:
    return (float(hits.mean()), share_interval(hits, groups)) if len(hits) else (None, None)


def _has_both_classes(ranking: ScoredLabels) -> bool:
    return bool(ranking.positive.any() and not ranking.positive.all())


def _resampled_arocs(ranking: ScoredLabels) -> list[float]:
    return list(map(formulas.aroc, resampled_counts(ranking, RESAMPLES)))


def _recall_is_lower(positives: ScoredLabels, others: ScoredLabels, risk: float) -> bool:
    """Whether recall is clearly below that of the other rows, by Fisher's exact test on independent rows."""
    from scipy.stats import fisher_exact

    if not (len(positives.scores) and len(others.scores)):
        return False
    if others.flagged.mean() - positives.flagged.mean() < LEAST_GAP["recall"]:
        return False
    table = [
        np.round(independent_rows(side.flagged, side.groups) * np.array([side.flagged.mean(), 1 - side.flagged.mean()]))
        for side in (positives, others)
    ]
    return bool(fisher_exact(table, alternative="less").pvalue < risk)


def _aroc_is_lower(aroc: float, resampled: Sequence[float], others: ScoredLabels, risk: float) -> bool:
    """Whether AROC is clearly below that of the other rows, by a normal test on both bootstrap errors."""
    from scipy.special import ndtri

    if others.positive.sum() < FEWEST_POSITIVES or not _has_both_classes(others):
        return False
    gap = formulas.aroc(others) - aroc
    if gap < LEAST_GAP["aroc"]:
        return False
    return bool(gap > -ndtri(risk) * np.hypot(np.std(resampled), np.std(_resampled_arocs(others))))
