import json

import numpy as np
import pandas as pd
import pytest
from helpers import cli, write
from scipy.special import expit
from scipy.stats import binomtest

import rebalance
from rebalance.core.scored_labels import ScoredLabels
from rebalance.model.assessment import assess
from rebalance.model.comparison import compare
from rebalance.model.gate import Gate
from rebalance.stats.differences import amount_difference


def labels(positives, negatives=200):
    return np.arange(positives + negatives) < positives


def gate(new, old, positive, groups=None, margin=0.05):
    sides = (assess(ScoredLabels(scores, positive, groups=groups), expit(scores)) for scores in (new, old))
    return Gate(compare(*sides), margin)


def scores(random, positive, shift=1.5):
    return shift * positive + random.normal(size=len(positive))


def unseen_loss(positives):
    """Half the exact one-sided bound on a share of which no row was seen."""
    return binomtest(0, positives, alternative="less").proportion_ci().high / 2


@pytest.mark.parametrize("positives", [0, 1, 2, 5, 10, 20])
def test_no_model_without_skill_passes_on_few_positives(positives):
    random, positive = np.random.default_rng(0), labels(positives)
    for _ in range(10):
        old = scores(random, positive)
        for new in (scores(random, positive, 0), np.zeros(len(old))):
            assert gate(new, old, positive).outcome in ("loss", "too_few_positives")


@pytest.mark.parametrize("shift", [0, 100])
@pytest.mark.parametrize("positives", [1, 2, 5, 6, 28, 29, 100])
def test_equal_scores_pass_only_once_a_rare_kind_of_positive_would_have_shown(positives, shift):
    positive = labels(positives)
    found = gate(shift * positive * 1.0, shift * positive * 1.0, positive)
    reach = unseen_loss(positives) if positives > 5 else 1
    assert found.comparison.differences["aroc"].interval == pytest.approx((-reach, reach))
    assert found.outcome == ("passed" if positives >= 29 else "too_few_positives")


def test_the_scarcer_class_is_named():
    for positive in (labels(50, 0), labels(50, 3), labels(200, 10)):
        assert gate(positive * 1.0, positive * 1.0, positive).outcome == "too_few_negatives"


def test_the_evidence_is_counted_in_groups_and_by_their_weight():
    positive = labels(100)
    same, rows = positive * 1.0, np.arange(300)
    assert gate(same, same, positive, rows // 2).outcome == "passed"
    in_tens = gate(same, same, positive, rows // 10)
    assert in_tens.comparison.differences["aroc"].interval[0] == pytest.approx(-unseen_loss(10))
    assert 290 <= in_tens.positives_needed <= 310
    assert gate(same, same, positive, np.maximum(rows, 50)).outcome == "too_few_positives"


def test_a_few_large_amounts_are_little_evidence():
    order, lost = -np.arange(300.0), labels(100) * 1.0
    assert amount_difference(order, order, lost, 0.1, None).interval[0] == pytest.approx(-unseen_loss(100))
    lost[:2] = 1e9
    assert amount_difference(order, order, lost, 0.1, None).interval[0] == pytest.approx(-unseen_loss(2))


def test_a_clear_loss_fails_even_within_the_margin():
    random, positive = np.random.default_rng(0), labels(2000, 2000)
    old = scores(random, positive)
    found = gate(old - 0.1 * positive, old, positive)
    assert found.comparison.differences["aroc"].interval[0] > -0.05
    assert (found.outcome, found.positives_needed) == ("loss", None)


def test_the_positives_said_to_be_needed_usually_pass_an_equal_model():
    random = np.random.default_rng(0)

    def of_equals(positives):
        positive = labels(positives, 4 * positives)
        common = scores(random, positive)
        return gate(*(common + 0.6 * random.normal(size=len(common)) for _ in range(2)), positive)

    needed = int(np.median([count for _ in range(20) if (count := of_equals(25).positives_needed)]))
    assert 0.65 < np.mean([of_equals(needed).outcome == "passed" for _ in range(60)]) < 0.95


def table(seed, positives):
    random, positive = np.random.default_rng(seed), labels(positives, 400)
    return pd.DataFrame({"a": scores(random, positive), "b": scores(random, positive, 0.5), "y": positive.astype(int)})


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_command_and_python_say_why_the_gate_failed_and_take_a_margin():
    for name, seed in (("old", 0), ("new", 1)):
        table(seed, 100).to_csv(f"{name}.csv", index=False)
        cli("fit", write(f"{name}.yaml", f"dataset: {name}.csv\nmachine: logistic\nC: 1"), "-o", f"{name}.rbm")
    for positives in (0, 2, 15, 80):
        table(2, positives).to_csv(f"{positives}.csv", index=False)

    def gated(file, *options, status):
        return cli("evaluate", "new.rbm", file, "--against", "old.rbm", "--fail-if-worse", *options, status=status)

    for file in ("0.csv", "2.csv"):
        found = json.loads(gated(file, "--json", status=1).stdout)
        assert found["gate"] == {"outcome": "too_few_positives", "margin": 0.05, "positives_needed": None}
    needed = json.loads(gated("15.csv", "--json", status=1).stdout)["gate"]["positives_needed"]
    said = gated("15.csv", status=1).stderr
    assert "too few positives" in said
    assert f"about {needed} positives" in said
    assert "a loss of over 0.05 in AROC is ruled out" in gated("80.csv", status=0).output
    gated("80.csv", "--margin", "0", status=1)
    for margin in ("0.2", "20%", "0,2"):
        assert json.loads(gated("15.csv", "--json", "--margin", margin, status=0).stdout)["gate"]["margin"] == 0.2
    for margin in ("-0.1", "0.5", "5", "nan", "wide", ""):
        assert "--margin is the loss" in gated("15.csv", "--margin", margin, status=2).stderr
    assert "--fail-if-worse" in cli("evaluate", "new.rbm", "15.csv", "--margin", "0", status=2).stderr

    new = rebalance.load_model("new.rbm")
    assert new.evaluate("15.csv", against="old.rbm", fail_if_worse=True).gate["outcome"] == "too_few_positives"
    assert new.evaluate("15.csv", against="old.rbm", fail_if_worse=True, margin=0.2).passed
    with pytest.raises(rebalance.RebalanceError, match="fail_if_worse"):
        new.evaluate("15.csv", against="old.rbm", margin=0)


@pytest.mark.parametrize("machine", ["boosting", "bsvc\nkernel: rbf"])
def test_the_very_same_model_needs_no_more_positives(machine):
    spec = write("s.yaml", f"dataset: d.csv\nmachine: {machine}")
    for name, seed in (("live", 0), ("again", 0), ("other", 1)):
        table(seed, 40)[:120].to_csv("d.csv", index=False)
        cli("fit", spec, "-o", f"{name}.rbm")
    table(2, 2).to_csv("new.csv", index=False)
    for name, status in (("again", 0), ("other", 1)):
        cli("evaluate", f"{name}.rbm", "new.csv", "--against", "live.rbm", "--fail-if-worse", status=status)
