"""Comparing settings across data sets, by ranks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rebalance.core.arrays import Floats
from rebalance.results.columns import LABEL
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import group_by, key_of, label, number, varying
from rebalance.results.traits import SettingRow
from rebalance.stats.paired import ALPHA, critical_difference, friedman, holm, mean_ranks, nemenyi, wilcoxon

MOST_FOR_ALL_PAIRS = 30  # past this many settings, each is tested against the best-ranked only
DECIMALS = 6  # as in the summary, so that a rounding error never breaks a tie
WILCOXON, NEMENYI = "wilcoxon", "nemenyi"
TEST_NAMES = {WILCOXON: "Wilcoxon's test with Holm's correction", NEMENYI: "Nemenyi's test"}


@dataclass(frozen=True)
class ScoreTable:
    """The mean score of each setting that every data set has."""

    datasets: list[str]
    settings: list[str]
    means: Floats  # data sets by settings
    deviations: Floats  # over splits; NaN where a mean is over several conditions
    left_out: int  # the settings that some data set lacks
    merged: int  # the data sets that are another one's rows, split differently
    rows: list[list[list[SettingRow]]]  # of the summary, behind each mean


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    difference: float
    p: float
    p_holm: float | None  # Nemenyi's p allows for all pairs as it is
    wins: int
    losses: int

    @property
    def differs(self) -> bool:
        return (self.p if self.p_holm is None else self.p_holm) < ALPHA


@dataclass(frozen=True)
class RankSummary:
    table: ScoreTable
    ranks: dict[str, float]  # best first
    friedman: tuple[float, float] | None
    pairs: list[Pair]
    test: str = WILCOXON

    @property
    def test_name(self) -> str:
        return TEST_NAMES[self.test]

    @property
    def critical_difference(self) -> float | None:
        """The gap in mean rank past which two settings differ. Wilcoxon's test has none."""
        return critical_difference(len(self.ranks), self.n_datasets) if self.test == NEMENYI else None

    @property
    def n_datasets(self) -> int:
        return len(self.table.datasets)

    def cliques(self) -> list[tuple[int, int]]:
        """The longest runs of settings, as positions in `ranks`, in which no two differ clearly."""
        names = list(self.ranks)
        alike = {(pair.first, pair.second) for pair in self.pairs if not pair.differs}
        runs: list[tuple[int, int]] = []
        for first in range(len(names)):
            last = first
            while last + 1 < len(names) and all(
                (earlier, names[last + 1]) in alike for earlier in names[first : last + 1]
            ):
                last += 1
            if last > max(first, runs[-1][1] if runs else 0):
                runs.append((first, last))
        return runs


def score_table(study: StudyFolder, column: MeasureColumn) -> ScoreTable:
    mean, deviation, axes = f"{column.name}_mean", f"{column.name}_std", study.choice_axes
    datasets, named = _by_dataset(study)
    by_dataset = []
    # Seeds, training shares and imbalances are conditions that settings meet, so each data set averages them.
    for rows in datasets:
        n_conditions = len(group_by(rows, [axis for axis in study.axes if axis not in axes]))
        complete = (
            same_setting
            for same_setting in group_by((row for row in rows if row[mean]), axes)
            if len(same_setting) == n_conditions
        )
        by_dataset.append({key_of(same_setting[0], axes): same_setting for same_setting in complete})
    common = [key for key in by_dataset[0] if all(key in of_dataset for of_dataset in by_dataset)]
    cells = [[of_dataset[key] for key in common] for of_dataset in by_dataset]
    firsts = [rows[0] for rows in cells[0]]
    shown = [axis for axis in axes if axis in (LABEL, "mode", "ratio") or varying(firsts, [axis])]
    described = _dataset_axes(study, [rows[0] for rows in datasets])
    return ScoreTable(
        [
            " = ".join(dict.fromkeys(label(row, described, study.manifest.simulated) for row in rows))
            for rows in datasets
        ],
        [label(row, shown) for row in firsts],
        np.array([[np.mean([float(row[mean]) for row in rows]) for rows in line] for line in cells]),
        np.array([[number(rows[0][deviation]) if len(rows) == 1 else np.nan for rows in line] for line in cells]),
        left_out=len(group_by(study.summary, axes)) - len(common),
        merged=named - len(datasets),
        rows=cells,
    )


def _data_axes(study: StudyFolder) -> list[str]:
    parameters = {name for entry in study.manifest.datasets for name in entry.parameters}
    return [axis for axis in study.axes if axis in ("dataset", "task", *parameters)]


def _dataset_axes(study: StudyFolder, firsts: Sequence[SettingRow]) -> list[str]:
    """The fewest axes that tell the data sets apart. Simulated data always keeps its name."""
    within = {axis for rows in group_by(firsts, ["dataset"]) for axis in varying(rows, _data_axes(study))}
    needs_name = not within or varying(firsts, ["dataset"]) or study.manifest.simulated
    return [axis for axis in _data_axes(study) if axis in within or (axis == "dataset" and needs_name)]


def _by_dataset(study: StudyFolder) -> tuple[list[list[SettingRow]], int]:
    """The summary's rows grouped by data set, and the number of data set names.

    Several names count as one data set if they are folds of the same rows.
    """
    named, merged = group_by(study.summary, _data_axes(study)), dict[object, list[SettingRow]]()
    for position, rows in enumerate(named):
        merged.setdefault(study.dataset_entry(rows[0]).rows_hash or position, []).extend(rows)
    return list(merged.values()), len(named)


def across_datasets(table: ScoreTable, column: MeasureColumn, test: str = WILCOXON) -> RankSummary | None:
    """The settings' ranks and tests over all data sets. None with fewer than two data sets or two settings."""
    if min(table.means.shape) < 2:
        return None
    scores = _scores(table, column)
    ranks = mean_ranks(column.sign * scores)
    order = np.argsort(ranks, kind="stable").tolist()
    pairs = list(combinations(order, 2)) if len(order) <= MOST_FOR_ALL_PAIRS else [(order[0], i) for i in order[1:]]
    tested = compare_over_datasets(table, column, pairs, test)
    return RankSummary(table, {table.settings[i]: float(ranks[i]) for i in order}, friedman(scores), tested, test)


def compare_over_datasets(
    table: ScoreTable, column: MeasureColumn, pairs: Sequence[tuple[int, int]], test: str = WILCOXON
) -> list[Pair]:
    """Test these pairs of the table's columns. With Wilcoxon's test, Holm's correction runs over all of them."""
    scores, names = _scores(table, column), table.settings
    differences = [(scores[:, a] - scores[:, b]).round(DECIMALS) for a, b in pairs]
    corrected: Sequence[float | None]
    if test == NEMENYI:
        ranks = mean_ranks(column.sign * scores)
        gaps = np.array([abs(ranks[b] - ranks[a]) for a, b in pairs])
        p_values, corrected = nemenyi(gaps, len(names), len(scores)).tolist(), [None] * len(pairs)
    else:
        p_values = [wilcoxon(difference) for difference in differences]
        corrected = holm(p_values)
    tested = []
    for (a, b), difference, p, p_holm in zip(pairs, differences, p_values, corrected, strict=True):
        wins, losses = int(sum(column.sign * difference > 0)), int(sum(column.sign * difference < 0))
        tested.append(Pair(names[a], names[b], float(difference.mean()), p, p_holm, wins, losses))
    return tested


def _scores(table: ScoreTable, column: MeasureColumn) -> Floats:
    return column.compared(table.means).round(DECIMALS)
