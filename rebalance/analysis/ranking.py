"""Comparing settings across data sets, by ranks."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rebalance.analysis.statistics import friedman, holm, mean_ranks, wilcoxon
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import group_by, key_of, label, varying

MOST_FOR_ALL_PAIRS = 30  # past this many settings, each is tested against the best-ranked only


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    difference: float
    p: float
    p_holm: float


@dataclass(frozen=True)
class RankSummary:
    n_datasets: int
    ranks: dict[str, float]  # best first
    friedman: tuple[float, float] | None
    pairs: list[Pair]


def across_datasets(study: StudyFolder, measure: MeasureColumn) -> RankSummary | None:
    """For the settings that every data set has. None with fewer than two of either."""
    column = measure.name
    parameters = {name for entry in study.manifest.datasets for name in entry.parameters}
    data_axes = [axis for axis in study.axes if axis in ("dataset", "task", *parameters)]
    axes = [axis for axis in study.axes if axis in study.choice_axes]
    conditions = [axis for axis in study.axes if axis not in (*data_axes, *axes)]
    datasets = []
    # Seeds, training shares and imbalances are conditions that settings meet, so each data set averages them.
    for rows in group_by((row for row in study.summary if row[f"{column}_mean"]), data_axes):
        n_conditions = len(group_by(rows, conditions))
        complete = (own for own in group_by(rows, axes) if len(own) == n_conditions)
        datasets.append({key_of(own[0], axes): own for own in complete})
    common = [key for key in (datasets[0] if datasets else ()) if all(key in dataset for dataset in datasets)]
    if len(datasets) < 2 or len(common) < 2:
        return None
    scores = np.array([[np.mean([float(r[f"{column}_mean"]) for r in own[key]]) for key in common] for own in datasets])
    settings = [datasets[0][key][0] for key in common]
    shown = [axis for axis in axes if axis in ("mode", "ratio") or varying(settings, [axis])]
    names, ranks = [label(row, shown) for row in settings], mean_ranks(measure.sign * scores)
    order = np.argsort(ranks, kind="stable").tolist()
    pairs = list(combinations(order, 2)) if len(order) <= MOST_FOR_ALL_PAIRS else [(order[0], i) for i in order[1:]]
    differences = [(scores[:, a] - scores[:, b]).round(6) for a, b in pairs]
    p_values = [wilcoxon(difference) for difference in differences]
    tested = [
        Pair(names[a], names[b], float(difference.mean()), p, adjusted)
        for (a, b), difference, p, adjusted in zip(pairs, differences, p_values, holm(p_values), strict=True)
    ]
    return RankSummary(len(datasets), {names[i]: float(ranks[i]) for i in order}, friedman(scores), tested)
