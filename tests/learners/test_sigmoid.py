import numpy as np
import pytest
from helpers import blobs
from sklearn.linear_model import LogisticRegression

from rebalance.learners.sigmoid import fit_sigmoid


def test_sigmoid_is_logistic_regression_on_platts_targets():
    x, positive = blobs(columns=1)
    targets = np.where(positive, 21 / 22, 1 / 102)
    peer = LogisticRegression(C=1e12, tol=1e-12).fit(
        np.vstack([x, x]), np.arange(240) < 120, np.append(targets, 1 - targets)
    )
    assert fit_sigmoid(x[:, 0], positive, equal_priors=False)(x[:, 0]) == pytest.approx(
        peer.predict_proba(x)[:, 1], abs=1e-5
    )


def test_equal_priors_put_one_half_midway_and_never_reverse_the_ranking():
    scores, positive = np.array([1.0] * 3 + [-1.0] * 300), np.arange(303) < 3
    assert fit_sigmoid(scores, positive, equal_priors=True)(np.array([0.0, 1.0])) == pytest.approx([0.5, 0.8])
    assert fit_sigmoid(-scores, positive, equal_priors=True)(np.array([-1.0, 1.0])) == pytest.approx([0.5, 0.5])
