"""Every way to train a model passes the same checks, and a refused model replaces nothing. The rows are simulated."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, write
from scipy.stats import mannwhitneyu

import rebalance
from rebalance.core.scored_labels import ScoredLabels
from rebalance.model.training.skill import lack_of_skill

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SPEC = "dataset: {path: %s}\nmachine: logistic"


def table(seed=0):
    x, positive = blobs(40, 360, seed=seed)
    return pd.DataFrame(x).add_prefix("x").assign(y=np.where(positive, "yes", "no"))


FAULTY = {
    "leak": (table(1).assign(x2=lambda rows: rows.y == "yes"), 2, "read the label off x2"),
    "three positives": (table(1).assign(y=["yes"] * 3 + ["no"] * 397), 2, "too few positives"),
    "labels one row off": (table(1).assign(y=lambda rows: np.roll(rows.y, 1)), 1, "no better than guessing"),
}


@pytest.fixture(scope="module")
def advice(tmp_path_factory):
    return rebalance.advise(table(), "y", effort="quick", svm_only=True, jobs=1, out=tmp_path_factory.mktemp("advice"))


@pytest.mark.parametrize("fault", FAULTY)
def test_no_way_leads_to_a_model_of_faulty_rows(advice, fault):
    (rows, status, words), folder = FAULTY[fault], Path(advice.spec).parent
    rows.to_csv("new.csv", index=False)
    cli("fit", folder)
    live, spec = Path("model.rbm").read_bytes(), write("s.yaml", SPEC % "new.csv")
    for arguments in ([folder, "--data", "new.csv"], [spec]):
        assert words in cli("fit", *arguments, status=status).stderr
        assert Path("model.rbm").read_bytes() == live
    for way in (lambda: advice.fit(data=rows), lambda: rebalance.fit(folder, data=rows), lambda: rebalance.fit(spec)):
        with pytest.raises(rebalance.RebalanceError, match=words):
            way()


def test_anyway_saves_a_model_without_skill_which_then_says_so_at_every_use():
    FAULTY["labels one row off"][0].to_csv("d.csv", index=False)
    spec = write("s.yaml", SPEC % "d.csv")
    assert json.loads(cli("fit", spec, "--json", status=1).stdout)["model"] is None
    assert not Path("model.rbm").exists()
    cli("fit", spec, "--anyway")
    assert "no better than guessing" in cli("predict", "model.rbm", "d.csv").stderr
    assert rebalance.fit(spec, anyway=True).columns == ["x0", "x1", "x2"]


def test_anyway_does_not_pass_a_leak_but_the_fixes_that_are_named_do():
    table().to_csv("d.csv", index=False)
    FAULTY["leak"][0].to_csv("new.csv", index=False)
    cli("run", write("s.yaml", SPEC % "d.csv"), "--no-plot", "-j", 1)
    assert "`ignore: x2`" in cli("fit", "s.yaml", "--data", "new.csv", "--anyway", status=2).stderr
    for key, columns in (("ignore", ["x0", "x1"]), ("keep", ["x0", "x1", "x2"])):
        assert rebalance.fit(write("s.yaml", SPEC % f"d.csv, {key}: x2"), data="new.csv").columns == columns


def test_a_missed_target_replaces_nothing_unless_the_user_insists():
    x, positive = blobs(40, 360, shift=0.6)
    pd.DataFrame(x).add_prefix("x").assign(y=positive).to_csv("d.csv", index=False)
    cli("fit", write("s.yaml", SPEC % "d.csv"), "--top", "5%")
    live = Path("model.rbm").read_bytes()
    assert "--anyway" in cli("fit", "s.yaml", "--min-precision", "95%", status=2).stderr
    assert Path("model.rbm").read_bytes() == live
    assert "No threshold reaches" in cli("fit", "s.yaml", "--min-precision", "95%", "--anyway").stderr
    assert Path("model.rbm").read_bytes() != live


def test_skill_is_judged_as_by_the_mann_whitney_test():
    random, positive = np.random.default_rng(0), np.arange(500) < 15
    for _ in range(200):
        scores = (random.normal(size=500) + 0.5 * positive).round()
        p = mannwhitneyu(scores[positive], scores[~positive], use_continuity=False, alternative="greater").pvalue
        assert abs(p - 0.025) < 0.001 or bool(lack_of_skill(ScoredLabels(scores, positive))) == (p > 0.025)


def test_the_many_rows_of_a_few_people_are_no_evidence_of_skill():
    random, groups = np.random.default_rng(0), np.arange(100).repeat(10)
    chance = [ScoredLabels(random.normal(size=100)[groups], groups < 8, groups=groups) for _ in range(300)]
    assert np.mean([not lack_of_skill(rows) for rows in chance]) < 0.05
