import re

import numpy as np
import pytest
from claims import claims, fitted, predicted
from helpers import cli, write

from rebalance.core.scored_labels import ScoredLabels
from rebalance.model.bounds import Bound
from rebalance.model.training.thresholds import Goal


@pytest.mark.parametrize("setting", ["C: 1", "C: 0.001\nbalancing: cost", "machine: boosting", "kernel: rbf"])
def test_a_budget_of_five_percent_flags_about_that_many_fresh_rows(setting):
    assert "It flags 5.0% of rows" in fitted("--top", "5%", setting=setting).stdout
    assert predicted(claims(8000, 1))[0].prediction.mean() == pytest.approx(0.05, abs=0.012)


def test_the_printed_precision_and_recall_are_those_of_unseen_rows():
    # This machine fits its training rows perfectly, so in-sample figures would both be 100%.
    text = fitted("--min-recall", "0.7", setting="kernel: {name: rbf, gamma: 1}\nC: 1000", rows=2500).stdout
    precision, recall = (float(own) / 100 for own in re.search(r"precision (\S+)% and recall (\S+)%", text).groups())
    fresh = claims(8000, 1)
    flagged, fraud = predicted(fresh)[0].prediction == 1, fresh.fraud == "yes"
    assert 0.7 <= recall < 0.72
    assert (flagged[fraud].mean(), fraud[flagged].mean()) == pytest.approx((recall, precision), abs=0.12)


@pytest.mark.parametrize("seed", range(20))
def test_each_goal_takes_the_best_of_all_thresholds(seed):
    random = np.random.default_rng(seed)
    positive = random.permutation(200) < 30
    scores = (random.normal(size=200) + 2 * positive).round(1)
    every = [scores >= level for level in np.unique(scores)]

    def flagged(**wish):
        return scores > Goal(**wish).threshold(ScoredLabels(scores, positive))

    def cost(own):
        return 7 * (positive & ~own).sum() + (~positive & own).sum()

    assert cost(flagged(cost_ratio=7)) == min(map(cost, every))
    assert flagged(target=Bound("flagged", 0.1)).sum() == max(own.sum() for own in every if own.sum() <= 20)
    assert flagged(target=Bound("recall", 0.8)).sum() == min(own.sum() for own in every if own[positive].sum() >= 24)
    precise = flagged(target=Bound("precision", 0.5))
    assert positive[precise].mean() >= 0.5
    assert precise[positive].sum() == max(own[positive].sum() for own in every if positive[own].mean() >= 0.5)


def test_a_target_out_of_reach_gets_the_best_there_is_and_exit_2():
    claims(1500)[["age", "fraud"]].to_csv("d.csv", index=False)
    result = cli(
        "fit",
        write("s.yaml", "dataset: d.csv\nmachine: logistic"),
        "--min-precision",
        "99%",
        "-o",
        "best.rbm",
        status=2,
    )
    assert re.search(r"No threshold reaches a precision of at least 99%. The best is \d", result.stderr)
    cli("fit", "s.yaml", "--min-precision", "99%", "-o", "best.rbm", "--anyway")
    assert "a precision of at least 99%" in cli("explain", "best.rbm").stdout


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--top 5", "such as 5% or 0.05"),
        ("--top 1", "such as 5% or 0.05"),
        ("--cost-ratio 0", "such as 20"),
        ("--top 5% --min-recall 0.5", "--top and --min-recall each set the threshold"),
    ],
)
def test_a_doubtful_goal_is_refused(flags, words):
    assert words in fitted(*flags.split(), rows=200, status=2).stderr
