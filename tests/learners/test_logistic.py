"""Small logistic fits reach the optimum that scikit-learn finds."""

import numpy as np
import pytest
from helpers import all_rows, blobs, method
from sklearn.linear_model import LogisticRegression

from rebalance.learners import logistic
from rebalance.validation.trainer import train


@pytest.mark.parametrize("seed", range(12))
def test_awkward_columns_and_weights_give_the_optimum(seed):
    random = np.random.default_rng(seed)
    x, positive = blobs(8, 70, 3, shift=random.choice([0, 1, 9]), seed=seed)
    x = np.column_stack([x * 10 ** random.uniform(-3, 3, 3) + [0, 50, 0], x[:, 0] > 0, x[:, 0] <= 0, np.full(78, 3)])
    C, balancing = 10 ** random.uniform(-3, 3), random.choice(["none", "cost"])
    weights = np.where(positive, 70 / 8 if balancing == "cost" else 1, 1)
    model = train(all_rows(x, positive), method("logistic", balancing, C)).model
    peer = LogisticRegression(C=C, solver="newton-cholesky", tol=1e-12, max_iter=999).fit(x, positive, weights)
    assert model.scores(x) == pytest.approx(peer.decision_function(x), abs=1e-5)


def test_an_answer_that_is_not_the_optimum_is_not_used(monkeypatch):
    x, positive = blobs()
    expected = train(all_rows(x, positive), method("logistic")).model.scores(x)
    monkeypatch.setattr(logistic, "logistic_fit", lambda design, *_, **__: np.ones(design.shape[1]))
    assert train(all_rows(x, positive), method("logistic")).model.scores(x) == pytest.approx(expected, abs=1e-6)
