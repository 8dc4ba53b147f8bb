import numpy as np
import pytest
from helpers import all_rows, aroc, blobs, method
from scipy.stats import multivariate_normal

from rebalance.learners import fusion
from rebalance.learners.kernels import Kernel
from rebalance.validation.trainer import train

RBF, TUNED = Kernel("rbf", gamma=0.4), Kernel("rbf", gamma="auto")


# Class means (0.8, 0.6) and (0.2, 0.2). Variances are 0.04 for positives and 0.01 for negatives.
SPREAD = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1], [0, 0]])


POSTERIORS, LABELS = np.vstack([[0.8, 0.6] + 0.2 * SPREAD, [0.2, 0.2] + 0.1 * SPREAD]), np.arange(10) < 5


POSITIVE_VARIANCE, NEGATIVE_VARIANCE = (4 * 0.04 + 3 * 0.025) / 7 + 0.001, (4 * 0.01 + 3 * 0.025) / 7 + 0.001


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        # The point (0.6, 0.5) lies at squared distances 0.05 and 0.25 from the two means.
        ("avg", 0.55 - 0.5),
        ("det", 0.25 - 0.05),
        ("ldc", (0.25 - 0.05) / (2 * 0.026)),
        ("qdc", 0.125 / NEGATIVE_VARIANCE - 0.025 / POSITIVE_VARIANCE + np.log(NEGATIVE_VARIANCE / POSITIVE_VARIANCE)),
    ],
)
def test_fusion_rules_worked_by_hand(rule, expected):
    assert fusion.RULES[rule](POSTERIORS, LABELS)(np.array([[0.6, 0.5]])) == pytest.approx([expected])


def test_unregularised_qdc_is_the_gaussian_log_odds(monkeypatch):
    monkeypatch.setattr(fusion, "RIDGE", 0)
    monkeypatch.setattr(fusion, "PRIOR_ROWS", 0)
    p, positive = blobs(columns=2)
    p = p @ [[1, 0.5], [0, 1]]
    high, low = (multivariate_normal(p[c].mean(axis=0), np.cov(p[c].T)).logpdf(p) for c in (positive, ~positive))
    assert fusion.quadratic_discriminant(p, positive)(p) == pytest.approx(high - low)


def test_the_four_rules_share_one_pair_of_base_fits():
    data = all_rows(*blobs())
    models = [train(data, method(f"hkme-{rule}", "undersample", "auto", TUNED, "auto")).model for rule in fusion.RULES]
    assert len({(id(model.two_class), id(model.one_class)) for model in models}) == 1


def test_the_sigmoids_learn_from_rows_that_the_machines_did_not_see():
    # In sample, this narrow kernel separates the classes perfectly. The labels are noise.
    x, positive = blobs(40, 160, 5, shift=0)
    model = train(all_rows(x, positive), method("hkme-avg", "none", 1000.0, Kernel("rbf", gamma=3.0), 0.5)).model
    assert aroc(model.two_class.scores(x), positive) == 1
    for machine, sigmoid in ((model.two_class, model.two_class_sigmoid), (model.one_class, model.one_class_sigmoid)):
        assert np.median(sigmoid(machine.scores(blobs(seed=1, columns=5, shift=0)[0]))) == pytest.approx(0.5, abs=0.2)
