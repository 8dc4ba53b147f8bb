"""`logistic`: minimise |w|^2 / 2 + sum_i C_i log(1 + exp(-y_i (w.x_i + b)))."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from scipy import sparse
from scipy.linalg import qr

from rebalance.core.training import Sample
from rebalance.learners.models import Fit, LinearModel, from_log_odds
from rebalance.learners.outside import fit_estimator
from rebalance.learners.protocol import COST, Inner, Learner, Traits

C_GRID = (1.0, 0.1, 10.0, 0.01, 100.0, 0.001, 1000.0)
MOST_FACTORISED_COLUMNS = 500  # past this, a Cholesky factor per Newton step costs more than it saves


@dataclass(frozen=True)
class Logistic(Learner):
    C: float | str = 1.0

    parameters: ClassVar = {"C": COST}
    libraries = ("scikit-learn",)
    title = "logistic regression"

    @property
    def traits(self) -> Traits:
        return Traits(weighted_parameter="C", linear=True, has_probability=True, reference=True)

    def grid(self, sample: Sample) -> Mapping[str, Sequence[Any]]:
        return {"C": [sample.cost_unit * C for C in C_GRID]}

    def fit(self, sample: Sample, inner: Inner) -> Fit:
        from sklearn.linear_model import LogisticRegression

        x, basis = sample.x, None
        if not sparse.issparse(x) and x.shape[1] > max(x.shape[0], MOST_FACTORISED_COLUMNS):
            # The best w lies in the span of the rows, so their coordinates in that span give the same optimum.
            basis, triangle = sample.data.shared("span", lambda: qr(sample.x.T, mode="economic"), sample.identity)
            x = triangle.T
        # Newton's method reaches the optimum on unscaled columns, where the default solver stops short.
        solver = "newton-cholesky" if x.shape[1] <= MOST_FACTORISED_COLUMNS else "newton-cg"
        estimator = LogisticRegression(C=self.C, solver=solver, tol=1e-8, max_iter=500)
        warning = fit_estimator(estimator, x, sample)
        weights = estimator.coef_[0] if basis is None else basis @ estimator.coef_[0]
        return Fit(LinearModel(weights, float(estimator.intercept_[0])), probability=from_log_odds, warning=warning)
