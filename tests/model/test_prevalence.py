import json

import numpy as np
import pandas as pd
import pytest
from helpers import cli, write
from scipy import stats

import rebalance
from rebalance.core.scored_labels import ScoredLabels
from rebalance.model.bounds import Bound
from rebalance.model.training.thresholds import Goal
from rebalance.stats.shares import rate


def people(positives, negatives, seed):
    random = np.random.default_rng(seed)
    ill = random.permutation(positives + negatives) < positives
    x = random.normal(size=(len(ill), 3)) + np.outer(ill, [1.8, 1, 0])
    return pd.DataFrame(x).add_prefix("x").assign(ill=ill)


def fitted(*flags, sample=(600, 1200)):
    people(*sample, 0).to_csv("d.csv", index=False)
    spec = write("s.yaml", "dataset: {path: d.csv, positive: true}\nmachine: logistic")
    return json.loads(cli("fit", spec, "--json", *flags).stdout)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("goal", [[], ["--top", "5%"], ["--min-precision", "50%"], ["--cost-ratio", 10]])
def test_what_fit_says_holds_in_the_population_and_that_is_no_drift(goal):
    promise, cohort = fitted("--prevalence", "4%", *goal), people(2000, 48_000, 1)
    out = rebalance.load_model("model.rbm").predict(cohort)
    assert out.probability.mean() == pytest.approx(0.04, rel=0.15)
    flagged = out.prediction == 1
    found = {"flagged": flagged.mean(), "precision": cohort.ill[flagged].mean(), "recall": flagged[cohort.ill].mean()}
    assert {name: promise[name] for name in found} == pytest.approx(found, rel=0.2)
    if "--cost-ratio" in goal:  # the best threshold is at a probability of 1 / (1 + 10)
        assert promise["threshold_probability"] == pytest.approx(1 / 11, rel=0.5)


def test_a_confident_precision_is_met_only_with_the_prevalence():
    cohort, goal = people(2000, 48_000, 1), ["--min-precision", "40%", "--confidence", "90%"]
    fitted(*goal)
    assert cli(
        "evaluate", "model.rbm", write("c.csv", cohort.to_csv(index=False)), "--fail-under", "precision=40%", status=1
    )
    fitted(*goal, "--prevalence", "4%")
    assert "--prevalence" not in cli("evaluate", "model.rbm", "c.csv", "--fail-under", "precision=40%").output


def test_the_files_own_share_changes_nothing():
    plain, stated = (
        fitted("--top", "10%", sample=(100, 300)),
        fitted("--top", "10%", "--prevalence", "25%", sample=(100, 300)),
    )
    assert all(stated[key] == pytest.approx(plain[key]) for key in ("threshold", "precision", "precision_interval"))


def test_a_weighted_precision_has_the_exact_interval_of_the_rows_behind_it():
    positive = np.arange(200) < 100
    rows = ScoredLabels(np.where(np.arange(200) % 100 < np.where(positive, 30, 4), 1.0, -1), positive).at_prevalence(
        0.1
    )
    precision = rate("precision", rows)
    assert precision.value == pytest.approx(30 / (30 + 9 * 4))
    assert precision.interval == pytest.approx([q / (q + 9 * (1 - q)) for q in stats.binomtest(30, 34).proportion_ci()])


def test_a_confident_threshold_is_the_last_whose_exact_bound_holds():
    table = people(300, 600, 0)
    rows = ScoredLabels(table.x0.to_numpy(), table.ill.to_numpy()).at_prevalence(0.05)
    threshold = Goal(target=Bound("precision", 0.3), confidence=0.9).threshold(rows)

    def bound(least):
        flagged = table.ill[table.x0 > least]
        seen = stats.beta.ppf(0.1, flagged.sum(), (~flagged).sum() + 1)
        return seen / (seen + 9.5 * (1 - seen))

    assert bound(threshold) >= 0.3 > bound(threshold - 0.1)
