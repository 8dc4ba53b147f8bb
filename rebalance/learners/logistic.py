"""`logistic`: minimise |w|^2 / 2 + sum_i C_i log(1 + exp(-y_i (w.x_i + b)))."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse, special
from scipy.linalg import qr

from rebalance.core.arrays import Floats
from rebalance.core.logistic_fit import logistic_fit
from rebalance.core.training import Sample
from rebalance.learners.models import Fit, LinearModel, from_log_odds
from rebalance.learners.outside import fit_estimator
from rebalance.learners.protocol import COST, Inner, Learner, Traits

C_GRID = (1.0, 0.1, 10.0, 0.01, 100.0, 0.001, 1000.0)
MOST_FACTORISED_COLUMNS = 500  # past this, a Cholesky factor per Newton step costs more than it saves
MOST_SMALL_CELLS = 200_000  # up to this, scikit-learn's checks and set-up take longer than the fit itself
TOLERANCE = 1e-8  # of the gradient of the mean loss


@dataclass(frozen=True)
class Logistic(Learner):
    C: float | str = 1.0

    parameters: ClassVar = {"C": COST}
    version = 2
    libraries = ("scikit-learn",)
    title = "logistic regression"

    @property
    def traits(self) -> Traits:
        return Traits(weighted_parameter="C", linear=True, has_probability=True, reference=True)

    def grid(self, sample: Sample) -> Mapping[str, Sequence[Any]]:
        return {"C": [sample.cost_unit * C for C in C_GRID]}

    def fit(self, sample: Sample, inner: Inner) -> Fit:
        x, basis = sample.x, None
        is_small = not sparse.issparse(x) and max(x.shape) * x.shape[1] <= MOST_SMALL_CELLS
        if is_small and (model := _small_fit(x, sample, float(self.C))):
            return Fit(model, probability=from_log_odds)

        from sklearn.linear_model import LogisticRegression

        if not sparse.issparse(x) and x.shape[1] > max(x.shape[0], MOST_FACTORISED_COLUMNS):
            # The best w lies in the span of the rows, so their coordinates in that span give the same optimum.
            basis, triangle = sample.data.shared("span", lambda: qr(sample.x.T, mode="economic"), sample.identity)
            x = triangle.T
        # Newton's method reaches the optimum on unscaled columns, where the default solver stops short.
        solver = "newton-cholesky" if x.shape[1] <= MOST_FACTORISED_COLUMNS else "newton-cg"
        estimator = LogisticRegression(C=self.C, solver=solver, tol=TOLERANCE, max_iter=500)
        warning = fit_estimator(estimator, x, sample)
        weights = estimator.coef_[0] if basis is None else basis @ estimator.coef_[0]
        return Fit(LinearModel(weights, float(estimator.intercept_[0])), probability=from_log_odds, warning=warning)


def _small_fit(x: Floats, sample: Sample, C: float) -> LinearModel | None:
    """The optimum, or None if its gradient does not confirm it. Centring and shrinking the columns keep it the same."""
    columns, weights = np.ones((x.shape[1] + 1, len(x))), sample.row_weights
    columns[:-1] = x.T
    total, targets = weights.sum(), sample.positive.astype(float)
    weights, start = weights / total, np.zeros(len(columns))
    with np.errstate(all="ignore"):
        centre = columns[:-1] @ weights
        columns[:-1] -= centre[:, None]
        spread = np.sqrt(np.maximum(np.square(columns[:-1]) @ weights, 1))
        columns[:-1] /= spread[:, None]
        ridge, start[-1] = np.append(1 / (C * total * spread**2), 0), special.logit(weights @ targets)
        try:
            found = logistic_fit(columns.T, targets, weights, start, ridge=ridge)
        except np.linalg.LinAlgError:
            return None
        gradient = columns @ (weights * (special.expit(found @ columns) - targets)) + ridge * found
    if not (np.isfinite(spread).all() and np.abs(gradient).max() <= TOLERANCE):
        return None
    slopes = found[:-1] / spread
    return LinearModel(slopes, float(found[-1] - slopes @ centre))
