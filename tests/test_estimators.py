import doctest

import numpy as np
import pytest
from helpers import blobs
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info, threadpool_limits

from rebalance import HomogeneousSVC, HybridEnsembleClassifier, estimators


@parametrize_with_checks(
    [
        HomogeneousSVC(),
        HomogeneousSVC(loss="hinge", kernel="rbf"),
        HybridEnsembleClassifier(C=1, gamma="scale", nu=0.1),
    ],
    # The ensemble cuts random folds, which fall otherwise when rows are repeated.
    expected_failed_checks=lambda estimator: (
        {f"check_sample_weight_equivalence_on_{kind}_data": "random folds" for kind in ("dense", "sparse")}
        if isinstance(estimator, HybridEnsembleClassifier)
        else {}
    ),
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("rare", ["a", "z"])
def test_estimators_work_in_a_grid_search_whichever_label_is_rare(rare):
    x, positive = blobs(30, 150, shift=2)
    y = np.where(positive, rare, "m")
    grid = {"homogeneoussvc__ratio": [0, np.float64(1), "all"], "homogeneoussvc__C": np.logspace(-1, 1, 2)}
    search = GridSearchCV(make_pipeline(StandardScaler(), HomogeneousSVC(mode="mixture")), grid, scoring="roc_auc")
    assert search.fit(x, y).cv_results_["mean_test_score"].min() > 0.95
    assert search.best_estimator_[-1].pos_label_ == rare
    search = GridSearchCV(HybridEnsembleClassifier(C=1), {"rule": ["avg", "ldc"]}, scoring="balanced_accuracy", cv=2)
    assert search.fit(x, y).best_score_ > 0.88


def test_estimator_weights_match_linear_svc():
    x, positive = blobs()
    ours, peer = HomogeneousSVC(C=6).fit(x, positive), LinearSVC(C=3, tol=1e-12).fit(x, positive)
    assert ours.coef_ == pytest.approx(peer.coef_, abs=1e-6)
    assert ours.intercept_ == pytest.approx(peer.intercept_, abs=1e-6)


def test_the_docstrings_examples_run():
    assert doctest.testmod(estimators) == (0, 4)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("mode", ["none", "cost"])
def test_a_whole_sample_weight_is_that_many_copies(kernel, mode):
    x, y = blobs()
    weights = np.random.default_rng(0).integers(4, size=len(y))
    weighted = HomogeneousSVC(1, kernel=kernel, mode=mode).fit(x, y, weights)
    copied = HomogeneousSVC(1, kernel=kernel, mode=mode).fit(x.repeat(weights, axis=0), y.repeat(weights))
    assert weighted.decision_function(x) == pytest.approx(copied.decision_function(x), abs=1e-7)


def test_sample_weights_reach_the_ensembles_machine_as_they_reach_svc():
    x, y = blobs()
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y))
    ours = HybridEnsembleClassifier(C=1, gamma=0.5, nu=0.1, mode="none").fit(x, y, weights)
    peer = SVC(C=1, gamma=0.5).fit(x, y, weights)
    assert ours.fit_.model.two_class.scores(x) == pytest.approx(peer.decision_function(x), abs=0.01)


def test_libsvm_gets_one_thread_during_a_fit(monkeypatch):
    seen, train = [], estimators.train

    def watched(*arguments):
        seen.extend(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "openmp")
        return train(*arguments)

    monkeypatch.setattr(estimators, "train", watched)
    with threadpool_limits(2):
        HomogeneousSVC(kernel="rbf").fit(*blobs())
    assert set(seen) == {1}
