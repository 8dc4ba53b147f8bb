"""The homogeneous SVM and the hybrid ensemble as scikit-learn classifiers."""

import warnings
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from rebalance.core.arrays import Floats, Mask, canonical_csr
from rebalance.core.errors import RebalanceError
from rebalance.core.training import TrainingSet
from rebalance.evaluation import feasibility
from rebalance.learners import fit_method
from rebalance.learners.models import Fit, LinearModel
from rebalance.settings import Method
from rebalance.spec.load import validate
from rebalance.study.grid import methods

LOSSES = {"hinge": "hsvm1", "squared_hinge": "hsvm2"}


class _Classifier(ClassifierMixin, BaseEstimator):
    mode: str
    ratio: str | float | None
    pos_label: Any
    random_state: Any

    def _spec(self) -> dict[str, Any]:
        """The spec keys, other than `balancing`, that mean the same as the parameters."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
        if type_of_target(y, input_name="y", raise_unknown=True) != "binary":
            raise ValueError("Only binary classification is supported. Merge the classes into two.")
        self.classes_, counts = np.unique(y, return_counts=True)
        rarer = self.classes_[len(counts) - 1 - np.argmin(counts[::-1])]
        self.pos_label_ = rarer if self.pos_label is None else self.pos_label
        if len(counts) == 2 and self.pos_label_ not in self.classes_:
            raise ValueError(f"pos_label={self.pos_label!r} is not one of the classes {self.classes_}.")
        positive = y == self.pos_label_
        seed = int(check_random_state(self.random_state).randint(2**31))
        data = TrainingSet(canonical_csr(X.copy()) if sparse.issparse(X) else X, positive, None, seed)
        try:
            self.fit_: Fit = fit_method(data, self._method(positive))
        except RebalanceError as error:
            raise ValueError(str(error)) from error
        finally:
            data.release()
        if self.fit_.status == "uncertified":
            warnings.warn(f"The fit is uncertified: {self.fit_.note}.", ConvergenceWarning, stacklevel=2)
        return self

    def _method(self, positive: Mask) -> Method:
        balancing = {"mode": self.mode} | ({} if self.ratio is None else {"ratios": self.ratio})
        method, *others = methods(validate({"dataset": "s1", "balancing": balancing, **self._spec()}))
        if others:
            raise ValueError("Each parameter takes one value. Use GridSearchCV for a list.")
        if len(self.classes_) == 1 and method.balancing.mode != "none":
            raise ValueError(f"y has one class, so mode '{self.mode}' has nothing to balance.")
        feasibility.require_trainable(method, "X", positive, None, nested=False)
        return method

    @property
    def _sign(self) -> int:
        """Machines score positives high, and scikit-learn expects the last class to score high."""
        return 1 if self.pos_label_ == self.classes_[-1] else -1

    def decision_function(self, X: Any) -> Floats:
        """Scores that are high for `classes_[-1]`."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        return self._sign * self.fit_.scores(sparse.csr_matrix(X) if sparse.issparse(X) else X)

    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[np.where(scores > 0, -1, 0)]


class HomogeneousSVC(_Classifier):
    """Minimises |w|^2 + b^2 + sum_i C_i max(0, 1 - y_i (w.phi(x_i) + b))^p to a certified optimum.

    `loss` is "hinge" (p = 1) or "squared_hinge" (p = 2). `kernel`, `degree`, `gamma`, `mode` and `ratio`
    mean what they do in a spec: `mode="mixture", ratio=0` trains on positives only. The positive class is
    `pos_label`, by default the rarer. After `fit`: `objective_`, `gap_`, `status_`, and for the linear
    kernel `coef_` and `intercept_`.
    """

    def __init__(
        self,
        C: float = 100.0,
        *,
        loss: str = "squared_hinge",
        kernel: str = "linear",
        degree: int = 2,
        gamma: float | str = "1/columns",
        mode: str = "none",
        ratio: str | float | None = None,
        pos_label: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.C, self.loss, self.kernel, self.degree, self.gamma = C, loss, kernel, degree, gamma
        self.mode, self.ratio, self.pos_label, self.random_state = mode, ratio, pos_label, random_state

    def _spec(self) -> dict[str, Any]:
        if self.loss not in LOSSES:
            raise ValueError(f"loss must be 'hinge' or 'squared_hinge', not {self.loss!r}.")
        shapes: dict[str, dict[str, Any]] = {"poly": {"degree": self.degree}, "rbf": {"gamma": self.gamma}}
        return {
            "machine": LOSSES[self.loss],
            "C": self.C,
            "kernel": {"name": self.kernel, **shapes.get(self.kernel, {})},
        }

    def fit(self, X: Any, y: Any) -> Self:
        super().fit(X, y)
        self.objective_, self.gap_, self.status_ = self.fit_.objective, self.fit_.gap, self.fit_.status
        return self

    @property
    def _linear(self) -> LinearModel:
        if self.kernel != "linear" or not isinstance(self.fit_.model, LinearModel):
            raise AttributeError("coef_ and intercept_ exist only for the linear kernel.")
        return self.fit_.model

    @property
    def coef_(self) -> Floats:
        return self._sign * self._linear.weights[None, :]

    @property
    def intercept_(self) -> Floats:
        return np.array([self._sign * self._linear.bias])


class HybridEnsembleClassifier(_Classifier):
    """A two-class and a one-class RBF SVM, whose sigmoid posteriors are fused by `rule`.

    `rule` is "avg", "det", "ldc" or "qdc". `C`, `gamma` and `nu` are tuned by inner validation where they
    are "auto"; `C_`, `gamma_` and `nu_` give the values used. `mode` and `ratio` balance the two-class
    machine's rows. The one-class machine trains on the class that is not `pos_label`, by default the larger.
    """

    def __init__(
        self,
        rule: str = "avg",
        *,
        C: float | str = "auto",
        gamma: float | str = "auto",
        nu: float | str = "auto",
        mode: str = "undersample",
        ratio: str | float | None = None,
        pos_label: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.rule, self.C, self.gamma, self.nu = rule, C, gamma, nu
        self.mode, self.ratio, self.pos_label, self.random_state = mode, ratio, pos_label, random_state

    def _spec(self) -> dict[str, Any]:
        kernel = {"name": "rbf", "gamma": self.gamma}
        return {"machine": f"hkme-{self.rule}", "C": self.C, "nu": self.nu, "kernel": kernel}

    def fit(self, X: Any, y: Any) -> Self:
        super().fit(X, y)
        self.C_, self.gamma_, self.nu_ = self.fit_.C_used, self.fit_.gamma_used, self.fit_.nu_used
        return self
