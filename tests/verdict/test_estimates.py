"""The interval of a study's estimate, on classes that lie so far apart that every split scores perfectly."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import study
from scipy.stats import norm

from rebalance.results.folder import StudyFolder
from rebalance.results.measures import choose_column
from rebalance.verdict.evidence import contexts
from rebalance.verdict.selection import advise

METRICS = "[gmean, f1, mcc, precision, recall, specificity, recall@20%, precision@2, brier, calibration_slope]"


def exact(rows):
    """The exact lower bound of a share, after this many hits and no miss."""
    return 0.025 ** (1 / rows)


def intervals(splits, copies=1):
    positive = np.arange(120) < 12
    table = pd.DataFrame({"a": np.random.default_rng(0).normal(20 * positive), "y": positive})
    pd.concat([table.assign(person=range(120)) if copies > 1 else table] * copies).to_csv("d.csv", index=False)
    dataset = "{path: d.csv, group: person, target: y}" if copies > 1 else "d.csv"
    study(f"dataset: {dataset}\nmachine: logistic\nnested: aroc\nscores: yes\nmetrics: {METRICS}\nsplits: {splits}")
    folder = StudyFolder(Path("results/s"))
    context, measures = contexts(folder)[0], folder.manifest.measures
    columns = {measure.name: choose_column(measures, measure.name, prefer_tuned=True) for measure in measures}
    return {name: advise(context, column).best.interval for name, column in columns.items()}


@pytest.mark.parametrize(
    ("splits", "positives", "top_rows"), [("{folds: 3}", 12, 6), ("{repeats: 1, train: 0.5}", 6, 2)]
)
def test_a_perfect_score_is_as_uncertain_as_a_share_of_the_rows_behind_it(splits, positives, top_rows):
    found = intervals(splits)
    for name in ("aroc", "ap", "bcr", "gmean", "f1", "precision", "recall", "recall@20%"):
        assert found[name] == pytest.approx((exact(positives), 1))
    assert found["specificity"] == pytest.approx((exact(9 * positives), 1))
    assert found["precision@2"] == pytest.approx((exact(top_rows), 1))
    assert found["mcc"] == pytest.approx((2 * exact(positives) - 1, 1))
    assert found["brier"][1] >= 0.1 * (1 - exact(positives))
    assert found["calibration_slope"] is None


def test_copies_in_a_group_do_not_narrow_it():
    assert intervals("{folds: 3}", copies=4)["aroc"] == pytest.approx((exact(12), 1))


@pytest.mark.parametrize("step", [1, 9])
def test_a_dated_table_gets_a_forecast_for_another_period_under_random_splits(step):
    random, year = np.random.default_rng(0), np.arange(3000) // 600
    positive, strength = random.random(3000) < 0.15, np.array([0.5, 1.6, 0.8, 1.9, 1.1])
    table = pd.DataFrame({"year": 1980 + step * year, "x": random.normal(strength[year] * positive), "y": positive})
    true_arocs, found = norm.cdf(strength / np.sqrt(2)), []
    for columns in (["year", "x", "y"], ["x", "y"]):
        table[columns].to_csv("d.csv", index=False)
        study("dataset: d.csv\nmachine: logistic\nsplits: {folds: 3}\nnested: aroc\nscores: yes", "--overwrite")
        folder = StudyFolder(Path("results/s"))
        low, high = advise(contexts(folder)[0], folder.main_column()).recommended.interval
        found.append(int(np.sum((low < true_arocs) & (true_arocs < high))))
    assert found == [5, 1]
