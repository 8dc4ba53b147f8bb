"""Outside classes and measures that misbehave, or that take their arguments in an unusual way."""

import pytest
from helpers import read_rows, run, study, write

from rebalance.core.construction import Construction
from rebalance.core.plugins import load_plugins

SMALL = {"dataset": {"name": "s3", "rows": 1500}, "splits": {"repeats": 2}}
SPEC = "dataset: {name: s3, rows: 600}\nsplits: {repeats: 2}\n"
PLUGIN = """
import sys

class Exits:
    def fit(self, X, y):
        sys.exit(0)

    def predict(self, X):
        return X[:, 0] > 0

class Reverses:
    def fit_resample(self, X, y):
        return X[::-1], y[::-1]

def nothing(labels, scores):
    return float("nan")
"""


def with_plugin(keys, status):
    return study(SPEC + keys, "--plugin", write("faulty.py", PLUGIN), status=status).stderr


@pytest.mark.parametrize("keys", ["", "nested: aroc", "nested: aroc\nrace: yes"])
def test_a_class_that_exits_fails_its_own_fits_only(keys):
    assert "SystemExit" in with_plugin("machine: [logistic, {class: faulty.Exits}]\n" + keys, 1)
    assert [row["status"] for row in read_rows("results/s/runs.csv")] == ["ok", "ok", "failed", "failed"]


def test_a_measure_without_a_value_is_named_in_a_race():
    said = with_plugin("machine: logistic\nC: [1, 2]\nnested: faulty.nothing\nrace: yes", 1)
    assert "the measure faulty.nothing returned nan" in said


def test_a_sampler_that_changes_nothing_is_counted():
    said = with_plugin("balancing: [none, smote, {class: faulty.Reverses}]", 0)
    assert said.count("unchanged") == 1
    assert "In 2 fits of mode Reverses: the sampler returned the training rows unchanged" in said


def test_a_voting_ensemble_hands_weights_to_its_members():
    member = {"class": "sklearn.linear_model.LogisticRegression"}
    voting = {
        "class": "sklearn.ensemble.VotingClassifier",
        "params": {"voting": "soft", "estimators": [[["a", member]]]},
    }
    alone, voted = run(**SMALL, machine=[member, voting], balancing="cost").summary.bcr_mean
    assert voted == alone > 0.7


def test_weights_that_sum_to_one_do_not_starve_trees_that_draw_by_weight():
    forest = {"class": "sklearn.ensemble.RandomForestClassifier", "params": {"n_estimators": 20, "max_samples": 0.5}}
    found = run(**SMALL, machine=forest, balancing=["cost", {"mode": "weight", "ratios": 0}])
    assert found.summary.aroc_mean[1] == pytest.approx(found.summary.aroc_mean[0], abs=0.03)
    assert found.summary.aroc_mean[1] > 0.7


def test_lightgbm_takes_one_core_unless_the_spec_says_otherwise():
    lightgbm = Construction.of("lightgbm.LGBMClassifier", load_plugins(["lightgbm"]))
    assert (lightgbm.build().n_jobs, lightgbm.with_arguments({"n_jobs": 2}).build().n_jobs) == (1, 2)
    assert Construction.of("sklearn.linear_model.LogisticRegression", ()).build().n_jobs is None
