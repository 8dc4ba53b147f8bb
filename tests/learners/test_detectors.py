"""One-class detectors on either class, against their libraries called directly on the same rows."""

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, read_rows, run, split_rows, study, write, write_table
from scipy import sparse
from sklearn.covariance import EllipticEnvelope
from sklearn.datasets import dump_svmlight_file
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import SGDOneClassSVM
from sklearn.neighbors import LocalOutlierFactor
from sklearn.svm import OneClassSVM

from rebalance.results.folder import StudyFolder
from rebalance.verdict.advice_wording import plain_label

X, POSITIVE = blobs(40, 160, shift=2.5)
BASE = {"dataset": "d.csv", "scale": "none", "splits": {"repeats": 1}}
BOTH = ["negatives", "positives"]
PLUGIN = """
import numpy as np
from sklearn.base import BaseEstimator, OutlierMixin

class Untagged:
    "It answers as PyOD does: outliers score high, and are labelled 1."
    def __init__(self, contamination=0.1):
        self.contamination = contamination
    def fit(self, X, y=None):
        self.centre_ = X.mean(axis=0)
        self.decision_scores_ = self.decision_function(X)
        self.threshold_ = np.quantile(self.decision_scores_, 1 - self.contamination)
        return self
    def decision_function(self, X):
        return np.linalg.norm(X - self.centre_, axis=1)
    def predict(self, X):
        return (self.decision_function(X) > self.threshold_).astype(int)
    def predict_proba(self, X):
        raise NotImplementedError

class Tagged(Untagged, OutlierMixin, BaseEstimator):
    pass

class Muddled(Untagged):
    def fit(self, X, y=None):
        del super().fit(X).decision_scores_
        return self
"""


@pytest.fixture(autouse=True)
def data(isolated):
    write_table("d.csv", X, POSITIVE)
    write("mine.py", PLUGIN)


def answers(machine, **spec):
    """For each class that trains: its rows, the test rows, and the study's scores and decisions for those."""
    spec = BASE | spec
    study(str(spec | {"machine": machine | {"trains_on": BOTH}, "scores": "yes"}), "--plugin", "mine.py")
    ((train, test),) = split_rows(**spec)
    kept = pd.read_parquet("results/s/scores.parquet")
    for name, fit in zip(BOTH, read_rows("results/s/runs.csv"), strict=True):
        own, rows = train[POSITIVE[train] == (name == "positives")], kept[kept.trains_on == name]
        assert (int(fit["n_pos"]), int(fit["n_neg"])) == (POSITIVE[own].sum(), (~POSITIVE[own]).sum())
        yield name, own, test, rows.score.to_numpy(), rows.prediction.to_numpy().astype(bool)


@pytest.mark.parametrize(
    ("kind", "params", "implied"),
    [
        (IsolationForest, {"n_estimators": 10, "random_state": 1}, {}),
        (LocalOutlierFactor, {}, {"novelty": True}),
        (OneClassSVM, {"nu": 0.2}, {}),
        (SGDOneClassSVM, {"random_state": 1}, {}),
        (EllipticEnvelope, {"random_state": 1}, {}),
    ],
)
def test_scikit_learns_detectors_give_their_own_answers_with_positives_high(kind, params, implied):
    machine = {"class": f"{kind.__module__}.{kind.__name__}", "params": params}
    for name, own, test, scores, flagged in answers(machine, most_negatives=1000):
        direct, sign = kind(**params, **implied).fit(X[own]), 1 if name == "positives" else -1
        assert scores == pytest.approx(sign * direct.decision_function(X[test]), rel=1e-6)
        assert flagged.tolist() == (direct.predict(X[test]) == sign).tolist()


@pytest.mark.parametrize("kind", ["Tagged", "Untagged"])
def test_pyods_signs_are_the_opposite(kind):
    for name, own, test, scores, flagged in answers({"class": f"mine.{kind}"}):
        distances = np.linalg.norm(X - X[own].mean(axis=0), axis=1)
        is_far = distances[test] > np.quantile(distances[own], 0.9)
        assert scores == pytest.approx(distances[test] * (1 if name == "negatives" else -1), rel=1e-6)
        assert flagged.tolist() == (is_far == (name == "negatives")).tolist()


def test_nusvc_trains_on_either_class():
    for name, own, test, scores, _ in answers({"name": "nusvc", "params": {"nu": 0.2, "gamma": 0.3}}):
        direct = OneClassSVM(nu=0.2, gamma=0.3, tol=1e-6).fit(X[own]).decision_function(X[test])
        assert scores == pytest.approx(direct if name == "positives" else -direct, abs=1e-3)


def test_sparse_rows_give_the_same_answers():
    x = np.random.default_rng(0).poisson(0.05 + 0.3 * POSITIVE[:, None] * (np.arange(300) < 20))
    dump_svmlight_file(sparse.csr_matrix(x), POSITIVE.astype(int), "d.svm")
    for name, own, test, scores, _ in answers({"class": "sklearn.svm.OneClassSVM"}, dataset="d.svm"):
        direct = OneClassSVM().fit(x[own]).decision_function(x[test])
        assert scores == pytest.approx(direct if name == "positives" else -direct, abs=1e-5)


def test_a_detector_is_seeded_ignores_the_balancing_and_is_never_plain():
    forest = {"class": "sklearn.ensemble.IsolationForest", "params": {"n_estimators": 5}, "trains_on": BOTH}
    spec = BASE | {"machine": ["nusvc", forest], "balancing": ["none", "smote", "cost"], "most_negatives": 50}
    assert "`balancing` changes nothing" in study(str(spec)).stderr
    first = pd.read_csv("results/s/runs.csv")
    assert first.trains_on.tolist() == ["negatives", *BOTH]
    assert run(**spec).runs.aroc.tolist() == pytest.approx(first.aroc.tolist(), abs=1e-5)
    rows = StudyFolder(write("results/s/x", "").parent).summary
    assert {(row.is_plain, row.family) for row in rows} == {(False, "bsvc")}
    assert plain_label(rows[2]) == "IsolationForest trained on positives only"


def test_naming_the_negatives_reuses_the_fits_of_nusvc():
    study(str(BASE | {"machine": "nusvc"}))
    assert "trains_on" not in read_rows("results/s/runs.csv")[0]
    assert "1 fit computed, 1 reused" in study(str(BASE | {"machine": {"name": "nusvc", "trains_on": BOTH}})).stderr
    cli("fit", "s.yaml", "--setting", "trains_on=positives", "--out", "m.npz")
    assert min(float(row["aroc"]) for row in read_rows("results/s/runs.csv")) > 0.9


def test_a_detector_is_tuned_and_judged_on_either_class():
    machine = {"class": "sklearn.svm.OneClassSVM", "trains_on": BOTH}
    study(str(BASE | {"machine": machine, "tune": {"gamma": [1000, 0.1]}, "nested": "bcr"}))
    assert [row["gamma_used"] for row in read_rows("results/s/runs.csv")] == ["0.1", "0.1"]
    assert "trains_on" in cli("report", "results/s").stdout


@pytest.mark.parametrize(
    ("kind", "positives", "cause"),
    [("sklearn.neighbors.LocalOutlierFactor", 1, "n_samples"), ("mine.Muddled", 9, "must return -1 for an outlier")],
)
def test_a_fit_that_cannot_work_is_a_counted_failure(kind, positives, cause):
    machines, splits = ["logistic", {"class": kind, "trains_on": "positives"}], {"train_positives": positives}
    study(str(BASE | {"machine": machines, "splits": splits | {"repeats": 1}}), "--plugin", "mine.py", status=1)
    _, fit = read_rows("results/s/runs.csv")
    assert fit["status"] == "failed"
    assert cause in fit["note"]


@pytest.mark.parametrize(
    ("machine", "message"),
    [
        ("{name: hsvm2, trains_on: positives}", "mode: proportion"),
        ("{class: sklearn.svm.SVC, trains_on: negatives}", "SVC is neither"),
        ("{class: sklearn.svm.OneClassSVM, trains_on: both}", "negatives"),
        ("{class: sklearn.svm.OneClassSVM, params: {trains_on: positives}}", "out of `params`"),
        ("{class: sklearn.neighbors.LocalOutlierFactor, params: {novelty: [yes, no]}}", "`novelty: yes`"),
    ],
)
def test_a_mistake_is_named(machine, message):
    assert message in study(f"dataset: d.csv\nmachine: {machine}", status=2).stderr
