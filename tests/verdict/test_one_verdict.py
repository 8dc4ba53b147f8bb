"""There is one verdict, and every sentence and key that `advise` gives follows it."""

import json

import numpy as np
import pytest
from helpers import blobs, cli, study, write_table

from rebalance.advisor.verdict import verdict_object
from rebalance.results.folder import find_study
from rebalance.verdict.findings import examine

LOGISTIC = "dataset: d.csv\nsplits: {folds: 4}\nscores: yes\nmachine: logistic\nbalancing: [none, undersample]\n"


def findings(tmp_path):
    return examine(find_study(tmp_path / "results/s"))


def test_the_advice_follows_tuned_thresholds_and_not_the_machines_own(tmp_path):
    write_table("d.csv", *blobs(120, 3000, shift=0.8))
    study(LOGISTIC + "nested: bcr\n")
    found = verdict_object(findings(tmp_path))
    own, tuned = found["effects"]["decisions_own"], found["effects"]["decisions_tuned"]
    assert own["evidence"] == "helps"  # only because the threshold has moved
    assert (found["evidence"], found["difference"]) == (tuned["evidence"], tuned["difference"])
    assert found["evidence"] != "helps"
    assert "helps" not in found["summary"]


def test_the_margin_of_the_brier_score_shrinks_with_the_share_of_positives(tmp_path):
    write_table("d.csv", *blobs(60, 2940, shift=0.8))
    study(LOGISTIC + "nested: aroc\n")
    effects = findings(tmp_path).by_context[0].effects
    assert effects.ranking.margin == 0.01
    assert effects.probabilities.margin == pytest.approx(0.01 * 60 / 3000)


@pytest.mark.parametrize(("metric", "part"), [("f1", "decisions_tuned"), ("aroc", "ranking")])
def test_one_test_file_gives_one_tested_verdict(metric, part):
    for name, seed in (("d.csv", 0), ("t.csv", 1)):
        write_table(name, *blobs(40, 600, 2, shift=1.2, seed=seed))
    options = ("--test", "t.csv", "--metric", metric, "--effort", "quick", "--svm-only", "--json", "-j", 1)
    found = json.loads(cli("advise", "d.csv", *options).stdout)
    effect = found["effects"][part]
    assert found["evidence"] == effect["evidence"] != "untested"
    assert np.allclose([found["difference"], *found["interval"]], [effect["difference"], *effect["interval"]])
    helps = found["evidence"] == "helps"
    assert ("helps" in found["summary"]) == (found["verdict"] == "Re-balancing helps.") == helps
