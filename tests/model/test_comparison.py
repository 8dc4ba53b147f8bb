import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import cli, write
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

import rebalance
from rebalance.core.measures import AROC
from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.differences import paired_difference
from rebalance.stats.intervals import calibration_intervals


def rows(seed, size=600, level=-2):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"a": random.normal(size=size), "b": random.normal(size=size)})
    return table.assign(y=(random.random(size) < expit(2 * table.a + level)).astype(int))


def fit(name, table):
    table.to_csv(f"{name}.csv", index=False)
    cli("fit", write(f"{name}.yaml", f"dataset: {name}.csv\nmachine: logistic\nC: 1"), "-o", f"{name}.rbm", "--anyway")


def test_the_gate_fails_for_a_worse_model_for_training_rows_and_for_other_labels():
    fit("good", rows(0))
    fit("poor", rows(1)[["b", "y"]])
    fit("other", rows(1).rename(columns={"y": "z"}))
    (new := rows(2)).to_csv("new.csv", index=False)
    gate = ("--fail-if-worse", "--against")
    found = json.loads(cli("evaluate", "poor.rbm", "new.csv", "--json", *gate, "good.rbm", status=1).stdout)
    good, poor = (roc_auc_score(new.y, rebalance.load_model(f"{n}.rbm").predict(new).score) for n in ("good", "poor"))
    assert found["against"]["aroc"]["difference"] == pytest.approx(poor - good)
    assert found["npv"] == pytest.approx(found["true_negatives"] / (found["true_negatives"] + found["false_negatives"]))
    assert "clearly better" in cli("evaluate", "good.rbm", "new.csv", *gate, "poor.rbm").stdout
    assert "no clear difference" in cli("evaluate", "good.rbm", "new.csv", *gate, "good.rbm").stdout
    assert "unfair" in cli("evaluate", "good.rbm", "good.csv", *gate, "poor.rbm", status=1).stderr
    assert "different labels" in cli("evaluate", "good.rbm", "new.csv", *gate, "other.rbm", status=2).stderr
    assert "--against" in cli("evaluate", "good.rbm", "new.csv", "--fail-if-worse", status=2).stderr


def test_copies_of_a_row_in_one_group_do_not_narrow_the_interval():
    table = rows(3)

    def interval(copies):
        a, b, y, groups = (np.repeat(np.array(c), copies) for c in (table.a, table.b, table.y == 1, table.index))
        return paired_difference(AROC, ScoredLabels(a, y), ScoredLabels(b, y), groups).interval

    assert interval(5) == pytest.approx(interval(1))


def test_the_slope_has_the_clustered_interval_of_statsmodels():
    table = rows(4).loc[np.repeat(np.arange(600), 3)]
    p, groups = expit(table.a.to_numpy()), table.index.to_numpy()
    ours = calibration_intervals(ScoredLabels(p, table.y.to_numpy() == 1, groups=groups, probabilities=p))
    theirs = sm.Logit(table.y.to_numpy(), sm.add_constant(logit(p))).fit(
        disp=0, cov_type="cluster", cov_kwds={"groups": groups}
    )
    assert ours["calibration_slope"] == pytest.approx(theirs.conf_int()[1], rel=2e-3)


def test_probabilities_at_the_wrong_level_are_the_first_thing_said():
    fit("model", rows(0))
    (rare := rows(5, level=-4)).to_csv("rare.csv", index=False)
    rows(6).to_csv("alike.csv", index=False)
    assert f"--prevalence {rare.y.mean():.1%}" in cli("evaluate", "model.rbm", "rare.csv").stdout.splitlines()[0]
    assert "--prevalence" not in cli("evaluate", "model.rbm", "alike.csv").output


def test_the_gate_fails_for_a_model_that_ranks_as_well_but_finds_less_money():
    def claims(seed, size):
        return rows(seed, size).assign(claimed=np.random.default_rng(seed + 9).lognormal(7, 1.2, size).round())

    claims(0, 1500).to_csv("d.csv", index=False)
    spec = write("s.yaml", "dataset: {path: d.csv, target: y}\nmachine: logistic")
    cli("fit", spec, "--top", "5%", "-o", "plain.rbm")
    cli("fit", spec, "--top", "5%", "--amount", "claimed", "-o", "live.rbm")
    (new := claims(1, 3000)).to_csv("new.csv", index=False)
    gate = ("new.csv", "--json", "--fail-if-worse", "--against")
    found = json.loads(cli("evaluate", "plain.rbm", *gate, "live.rbm", status=1).stdout)
    live, lost = rebalance.load_model("live.rbm").predict(new), new.claimed * new.y
    plain_share, live_share = (
        lost[order.nlargest(live.prediction.sum()).index].sum() / lost.sum()
        for order in (live.score, live.expected_loss)
    )
    assert found["against"]["amount_share"]["difference"] == pytest.approx(plain_share - live_share)
    assert found["misses"] == ["the new model is clearly worse than the old one in the amount found."]
    cli("evaluate", "live.rbm", *gate, "plain.rbm")
    cli("evaluate", "live.rbm", *gate, "live.rbm")
