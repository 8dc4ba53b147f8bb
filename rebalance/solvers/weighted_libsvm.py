"""libsvm with a weight for each row. The official build has none, and scikit-learn's build does."""

from typing import Any

import numpy as np

from rebalance.core.arrays import Floats, Mask, Matrix, dense


class WeightedRows:
    """The counterpart of `libsvm.LibsvmRows`. `kernel` holds scikit-learn's kernel parameters."""

    def __init__(self, x: Matrix, weights: Floats, **kernel: Any) -> None:
        self._x, self._weights, self._kernel = x, weights, kernel

    def two_class(
        self, positive: Mask, positive_cost: float, negative_cost: float, tolerance: float
    ) -> tuple[Floats, float]:
        from sklearn.svm import SVC

        costs = self._weights * np.where(positive, positive_cost, negative_cost)
        return self._solution(SVC(C=1, tol=tolerance, **self._kernel).fit(self._x, positive, costs))

    def one_class(self, nu: float, tolerance: float) -> tuple[Floats, float]:
        from sklearn.svm import OneClassSVM

        return self._solution(OneClassSVM(nu=nu, tol=tolerance, **self._kernel).fit(self._x, None, self._weights))

    def _solution(self, fitted: Any) -> tuple[Floats, float]:
        coefficients = np.zeros(len(self._weights))
        coefficients[fitted.support_] = dense(fitted.dual_coef_)[0]
        return coefficients, float(fitted.intercept_[0])
