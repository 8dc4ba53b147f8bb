import doctest

import numpy as np
import pytest
from helpers import blobs
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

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
