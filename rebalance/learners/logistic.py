"""`logistic`: minimise |w|^2 / 2 + sum_i C_i log(1 + exp(-y_i (w.x_i + b)))."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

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

        # Newton's method reaches the optimum on unscaled columns, where the default solver stops short.
        solver = "newton-cholesky" if sample.data.x.shape[1] <= MOST_FACTORISED_COLUMNS else "newton-cg"
        estimator = LogisticRegression(C=self.C, solver=solver, tol=1e-8, max_iter=500)
        warning = fit_estimator(estimator, sample.x, sample)
        return Fit(
            LinearModel(estimator.coef_[0], float(estimator.intercept_[0])), probability=from_log_odds, warning=warning
        )
