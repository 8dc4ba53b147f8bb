"""The measures of probabilities, against scikit-learn and statsmodels, and in each place that takes a measure."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import blobs, cli, figure_texts, read_rows, run, study, write, write_table
from scipy.special import expit, logit
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, log_loss

from rebalance.core.measures import find_measure
from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.intervals import calibration_intervals

NAMES = ["brier", "log_loss", "calibration_slope", "calibration_intercept", "net_benefit@10%"]
PLUGIN = """
def mean_probability(labels, p):
    return p.mean()
mean_probability.needs_probability = True

def observed_over_expected(labels, p):
    return labels.mean() / p.mean()
observed_over_expected.needs_probability, observed_over_expected.best_value = True, 1
"""


def oracle(y, p):
    y, binomial = np.asarray(y, int), sm.families.Binomial()
    return [
        brier_score_loss(y, p),
        log_loss(y, p),
        sm.GLM(y, sm.add_constant(logit(p)), binomial).fit().params[1],
        sm.GLM(y, np.ones(len(y)), binomial, offset=logit(p)).fit().params[0],
        (np.sum((p >= 0.1) & (y == 1)) - np.sum((p >= 0.1) & (y == 0)) / 9) / len(y),
    ]


@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("seed", range(6))
def test_they_equal_the_libraries_also_where_a_negative_stands_for_several(seed, copies):
    random = np.random.default_rng(seed)
    truth = random.normal(-3, 1.5, 800)
    y, p = random.random(800) < expit(truth), expit(random.uniform(0.3, 2) * truth + random.uniform(-2, 3))
    ours = [find_measure(name)(ScoredLabels(p, y, neg_weight=copies, probabilities=p)) for name in NAMES]
    times = np.where(y, 1, copies)
    assert ours == pytest.approx(oracle(y.repeat(times), p.repeat(times)), abs=1e-6)


@pytest.fixture
def table():
    write_table("d.csv", *blobs(60, 600, shift=0.8))


def test_a_studys_columns_follow_from_its_kept_probabilities_and_an_svms_own_are_empty(table):
    machines = "[logistic, boosting, sklearn.naive_bayes.GaussianNB, hsvm2]"
    spec = f"dataset: d.csv\nmachine: {machines}\nmetrics: {NAMES}\nnested: brier\nscores: yes\nsplits: {{repeats: 1}}"
    assert "have no probability of their own" in study(spec).stderr
    runs, scores = pd.read_csv("results/s/runs.csv").set_index("machine"), pd.read_parquet("results/s/scores.parquet")
    for machine, rows in scores.groupby("machine", observed=True):
        tuned = runs.loc[machine, [f"{name}_tuned" for name in NAMES]].tolist()
        assert tuned == pytest.approx(oracle(rows.label, rows.probability.to_numpy()), abs=1e-5)
        if machine != "hsvm2":
            expected = oracle(rows.label, rows.own_probability.to_numpy())
            assert runs.loc[machine, NAMES].tolist() == pytest.approx(expected, abs=1e-5)
    assert runs.loc["hsvm2", NAMES].isna().all()
    cli("plot", "results/s", "--metric", "calibration_slope")
    assert {"Calibration", "Decision curve"} <= set(figure_texts("results/s"))


def test_a_plugin_gets_probabilities_from_every_machine(table):
    machines = ["logistic", "forest", "boosting", "sklearn.naive_bayes.GaussianNB"]
    runs = run(
        [write("mine.py", PLUGIN)],
        dataset="d.csv",
        machine=machines,
        metrics="mine.mean_probability",
        splits={"repeats": 1},
    ).runs
    assert runs["mine.mean_probability"].between(0.04, 0.14).all()  # 9% of the rows are positive


@pytest.mark.parametrize("metric", ["calibration_slope", "mine.observed_over_expected"])
def test_the_value_nearest_to_the_best_wins_and_not_the_highest(table, metric):
    # A tiny C shrinks the log odds, which raises the slope. Less weight on positives raises the plug-in's ratio.
    write("mine.py", PLUGIN)
    grids = "[{C: 1}, {C: 0.001, balancing: {mode: cost, weight: 0.3}}]"
    study(f"dataset: d.csv\nmachine: logistic\nmetrics: {metric}\ngrids: {grids}", "--plugin", "mine.py")
    near, high = (float(row[f"{metric}_mean"]) for row in read_rows("results/s/summary.csv"))
    assert abs(near - 1) < 0.2 < high - 1
    cli("report", "results/s", "--metric", metric)
    assert read_rows(f"results/s/comparisons-{metric}.csv")[0]["verdict"] == "worse"


def test_tuning_by_the_slope_avoids_the_c_that_shrinks_most(table):
    tune = {"metric": "calibration_slope", "C": [0.001, 1]}
    assert set(run(dataset="d.csv", machine="logistic", tune=tune, splits={"repeats": 3}).runs.C_used) == {1}


def measured(name, y, p, neg_weight=1):
    p = np.array(p, float)
    return find_measure(name)(ScoredLabels(p, np.array(y, bool), neg_weight=neg_weight, probabilities=p))


def rare_rows(size):
    random = np.random.default_rng(0)
    p = expit(random.normal(-5, 1, size))
    return random.random(size) < p, p


def test_ece_takes_ten_bins_of_equally_many_rows():
    y, p = rare_rows(20_000)
    observed, predicted = calibration_curve(y, p, n_bins=10, strategy="quantile")
    assert measured("ece", y, p) == pytest.approx(np.abs(observed - predicted).mean())
    # These have the right mean and are all under 0.1, so bins of equal width would find no fault.
    assert measured("ece", y, np.sort(p.clip(max=0.09))[np.argsort(np.argsort(-p))]) > 5 * measured("ece", y, p)
    times = np.where(y, 1, 3)
    assert measured("ece", y, p, 3) == pytest.approx(measured("ece", y.repeat(times), p.repeat(times)))
    assert measured("ece", [1, 0, 0, 0, 1, 1], [0.25] * 4 + [0.7] * 2) == pytest.approx(0.1)


@pytest.mark.parametrize("round_off", [0, 1e-300, 1e-16, 1e-13])
def test_probabilities_of_zero_do_not_decide_the_calibration(round_off):
    y, p = rare_rows(5000)
    p = (3 * p).round(2)
    inside, binomial = p > 0, sm.families.Binomial()
    assert y[~inside].any()
    p = p.clip(round_off)
    regression = sm.GLM(y[inside].astype(int), sm.add_constant(logit(p[inside])), binomial).fit()
    assert measured("calibration_slope", y, p) == pytest.approx(regression.params[1], abs=1e-6)
    shift = measured("calibration_intercept", y, p)
    assert expit(logit(p[inside]) + shift).sum() == pytest.approx(y.sum())
    intervals = calibration_intervals(ScoredLabels(p, y, probabilities=p))
    assert intervals["calibration_slope"] == pytest.approx(regression.conf_int()[1], abs=0.03)
    assert np.mean(intervals["calibration_intercept"]) == pytest.approx(shift)


@pytest.mark.parametrize(
    ("p", "slope", "intercept"),
    [([0, 0, 1, 1], 100, 0), ([0, 1, 0, 1], 0, 0), ([0, 1, 1, 1], 100, -100), ([0, 0, 0, 0], 0, 100)],
)
def test_probabilities_that_are_all_certain(p, slope, intercept):
    assert [measured(f"calibration_{name}", [0, 0, 1, 1], p) for name in ("slope", "intercept")] == [slope, intercept]


@pytest.mark.parametrize("name", ["f0.5", "accuracy", "kappa", "ece"])
def test_a_measure_chooses_tunes_reports_and_limits(table, name):
    keys = f"nested: {name}\ntune: {{metric: {name}, C: [0.01, 1]}}\ntable: {{metric: {name}}}\nmost_negatives: 200"
    study(f"dataset: d.csv\nmachine: logistic\nbalancing: [none, cost]\nsplits: {{folds: 2}}\n{keys}")
    assert all(row[f"{name}_tuned_mean"] for row in read_rows("results/s/summary.csv"))
    assert find_measure(name).title in cli("report", "results/s", "--metric", name).stdout
    assert find_measure(name).title in Path("results/s/table.tex").read_text()
    cli("fit", "s.yaml", "--out", "m.npz", *([] if name == "ece" else ["--metric", name]))
    write_table("new.csv", *blobs(60, 600, shift=0.8, seed=1))
    option, met, missed = ("--fail-over", 0.5, 0.0001) if name == "ece" else ("--fail-under", 0.01, 0.999)
    assert "kappa" in json.loads(cli("evaluate", "m.npz", "new.csv", option, f"{name}={met}", "--json").stdout)
    cli("evaluate", "m.npz", "new.csv", option, f"{name}={missed}", status=1)
