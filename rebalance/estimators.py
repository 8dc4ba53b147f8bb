"""The homogeneous SVM and the hybrid ensemble as scikit-learn classifiers."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from rebalance.core.arrays import Floats, canonical_csr
from rebalance.core.errors import RebalanceError
from rebalance.core.parameters import Choice
from rebalance.data.dataset import Dataset
from rebalance.learners import LEARNERS
from rebalance.learners.fusion import RULES
from rebalance.learners.models import Fit, LinearModel
from rebalance.learners.protocol import Learner
from rebalance.learners.solver_choice import STOCK
from rebalance.sampling import NO_BALANCING, SAMPLERS, named_sampler
from rebalance.solvers.threads import one_libsvm_thread
from rebalance.validation.feasibility import require_trainable
from rebalance.validation.fold import Fold
from rebalance.validation.method import Method
from rebalance.validation.trainer import train

LOSSES = {"hinge": "hsvm1", "squared_hinge": "hsvm2"}


class _Classifier(ClassifierMixin, BaseEstimator):
    mode: str
    ratio: str | float | None
    pos_label: Any
    random_state: Any

    def _learner(self) -> Learner:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on the rows of X.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
            Labels of at most two classes.
        sample_weight : array-like of shape (n_samples,), default=None
            Multiplies each row's cost, and 0 leaves the row out. The modes "cost" and "weight" even out the
            classes' total weights. Sampling, tuning and an ensemble's fusion count each row once. A mode that
            makes or edits rows by their neighbours, such as "smote", takes no weights.

        Returns
        -------
        self
        """
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
        if type_of_target(y, input_name="y", raise_unknown=True) != "binary":
            raise ValueError("Only binary classification is supported. Merge the classes into two.")
        self.classes_, counts = np.unique(y, return_counts=True)
        rarer = self.classes_[len(counts) - 1 - np.argmin(counts[::-1])]
        self.pos_label_ = rarer if self.pos_label is None else self.pos_label
        if len(counts) == 2 and self.pos_label_ not in self.classes_:
            raise ValueError(f"pos_label={self.pos_label!r} is not one of the classes {self.classes_}.")
        dataset = Dataset("X", "", canonical_csr(X.copy()) if sparse.issparse(X) else X, y == self.pos_label_)
        weights, seed = _checked_weights(sample_weight, y), int(check_random_state(self.random_state).randint(2**31))
        rows = np.flatnonzero(weights)
        dataset = dataset if (weights[rows] == 1).all() else replace(dataset, weights=weights)
        fold, method = Fold(dataset, rows, rows[:0], None, seed), self._method(len(np.unique(y[rows])))
        try:
            require_trainable(method, fold, dataset.name)
            with one_libsvm_thread():
                self.fit_: Fit = train(fold, method)
        except RebalanceError as error:
            raise ValueError(str(error)) from error
        finally:
            fold.release()
        self._set_attributes(self.fit_)
        if self.fit_.status == "uncertified":
            warnings.warn(f"The fit is uncertified: {self.fit_.note}.", ConvergenceWarning, stacklevel=2)
        return self

    def _set_attributes(self, fit: Fit) -> None:
        self.C_, self.gamma_ = fit.used["C"], fit.used.get("gamma")

    def _method(self, classes: int) -> Method:
        ratio = "" if self.ratio is None else str(self.ratio).replace(" ", "")
        sampler = named_sampler(Choice(SAMPLERS).parse(self.mode), ratio)
        if classes == 1 and sampler != NO_BALANCING:
            raise ValueError(f"y has one class, so mode '{self.mode}' has nothing to balance.")
        return Method(self._learner(), sampler)

    @property
    def _sign(self) -> int:
        """Machines score positives high, and scikit-learn expects the last class to score high."""
        return 1 if self.pos_label_ == self.classes_[-1] else -1

    def decision_function(self, X: Any) -> Floats:
        """Score the rows of X.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        scores : ndarray of shape (n_samples,)
            High for `classes_[-1]`, whichever class is positive.
        """
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        return self._sign * self.fit_.scores(sparse.csr_matrix(X) if sparse.issparse(X) else X)

    def predict(self, X: Any) -> np.ndarray:
        """Label the rows of X, at the machine's own threshold.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            `classes_[-1]` where the score is above 0, and otherwise `classes_[0]`.
        """
        scores = self.decision_function(X)
        return self.classes_[np.where(scores > 0, -1, 0)]


def _checked_weights(sample_weight: Any, y: np.ndarray) -> Floats:
    if sample_weight is None:
        return np.ones(len(y))
    weights: Floats = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, ensure_non_negative=True, input_name="sample_weight"
    )
    if weights.shape != y.shape:
        raise ValueError(f"sample_weight has the shape {weights.shape}, and y has {y.shape}.")
    if not weights.any():
        raise ValueError("Every sample weight is zero, so no row is left to train on.")
    return weights


def _configured(learner: Learner, **values: Any) -> Learner:
    return learner.with_values({name: learner.parse(name, value) for name, value in values.items()})


class HomogeneousSVC(_Classifier):
    """An SVM with a penalised bias, which can train on one class, solved to a certified optimum.

    It minimises |w|^2 + b^2 + sum_i C_i max(0, 1 - y_i (w.phi(x_i) + b))^p.

    Parameters
    ----------
    C : float or "auto", default=100
        The cost of a margin error; twice what `LinearSVC` calls C. "auto" tunes it for AROC in three folds.
    loss : {"squared_hinge", "hinge"}, default="squared_hinge"
        p = 2 or p = 1.
    kernel : {"linear", "poly", "rbf", "laplacian"}, default="linear"
    degree : int from 1 to 4, default=2
        For the polynomial kernel (x.x')^degree.
    gamma : float, "1/columns", "scale" or "auto", default="1/columns"
        For the RBF and Laplacian kernels. "scale" follows the columns' spread, and "auto" is tuned.
    mode : str, default="none"
        A spec's balancing mode, such as "cost", "smote" or "mixture".
    ratio : float or str, default=None
        For the modes that need one. With mode "mixture", 0 trains on the positives alone.
    pos_label : label, default=None
        The positive class. The default is the rarer one.
    random_state : int, RandomState or None, default=0
        Seeds the sampling and the inner folds.
    landmarks : int, default=None
        Approximate the kernel from this many training rows, which works at any size.
    solver : {"exact", "stock"}, default="exact"
        "stock" is liblinear's or libsvm's own answer, which may be far from the optimum.
    tolerance : float, default=None
        For the stock solver. The default is the library's own.

    Attributes
    ----------
    classes_, pos_label_
        The labels, and the one taken as positive.
    C_, gamma_ : float
        The values fitted with. `gamma_` is None unless the kernel has one.
    objective_, gap_, status_
        The objective's value, the relative duality gap, and "ok", "flat", "uncertified" or "stock".
    coef_, intercept_ : ndarray
        For the linear kernel only.

    Examples
    --------
    >>> X, y = [[0.0], [1.0], [2.0], [9.0]], ["no", "no", "no", "yes"]
    >>> HomogeneousSVC(mode="cost").fit(X, y).predict([[8.0]]).tolist()
    ['yes']
    """

    def __init__(
        self,
        C: float | str = 100.0,
        *,
        loss: str = "squared_hinge",
        kernel: str = "linear",
        degree: int = 2,
        gamma: float | str = "1/columns",
        mode: str = "none",
        ratio: str | float | None = None,
        pos_label: Any = None,
        random_state: Any = 0,
        landmarks: int | None = None,
        solver: str = "exact",
        tolerance: float | None = None,
    ) -> None:
        self.landmarks, self.solver, self.tolerance = landmarks, solver, tolerance
        self.C, self.loss, self.kernel, self.degree, self.gamma = C, loss, kernel, degree, gamma
        self.mode, self.ratio, self.pos_label, self.random_state = mode, ratio, pos_label, random_state

    def _learner(self) -> Learner:
        if self.loss not in LOSSES:
            raise ValueError(f"loss must be 'hinge' or 'squared_hinge', not {self.loss!r}.")
        learner = _configured(LEARNERS[LOSSES[self.loss]], kernel=self.kernel, C=self.C, solver=self.solver)
        shape = {"degree": self.degree, "gamma": self.gamma}
        learner = _configured(learner, **{name: value for name, value in shape.items() if name in learner.values})
        if self.tolerance is not None and learner.traits.solver != STOCK:
            raise ValueError("tolerance applies only to the stock solver. Pass solver='stock', or remove it.")
        optional = {"landmarks": self.landmarks, "tolerance": self.tolerance}
        learner = _configured(learner, **{name: value for name, value in optional.items() if value is not None})
        learner.require_compatible()
        return learner

    def _set_attributes(self, fit: Fit) -> None:
        super()._set_attributes(fit)
        self.objective_, self.gap_, self.status_ = fit.objective, fit.gap, fit.status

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
    """A two-class and a one-class RBF SVM, whose sigmoid posteriors are fused by a rule.

    The one-class machine trains on the class that is not positive.

    Parameters
    ----------
    rule : {"avg", "det", "ldc", "qdc"}, default="avg"
        The average, the decision template, or a linear or quadratic discriminant.
    C, gamma, nu : float or "auto", default="auto"
        The two-class machine's cost, both machines' kernel width, and the one-class machine's share of
        outliers. "auto" tunes each by inner validation.
    mode : str, default="undersample"
        A spec's balancing mode, for the two-class machine's rows.
    ratio : float or str, default=None
        For the modes that need one.
    pos_label : label, default=None
        The positive class. The default is the rarer one.
    random_state : int, RandomState or None, default=0
        Seeds the sampling and the inner folds.

    Attributes
    ----------
    classes_, pos_label_
        The labels, and the one taken as positive.
    C_, gamma_, nu_ : float
        The values fitted with. `gamma_` is the two-class machine's.

    Examples
    --------
    >>> X, y = [[i / 10] for i in range(30)] + [[9.0], [9.5], [10.0]], [0] * 30 + [1] * 3
    >>> HybridEnsembleClassifier().fit(X, y).predict([[1.0], [9.2]]).tolist()
    [0, 1]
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

    def _learner(self) -> Learner:
        return _configured(LEARNERS[f"hkme-{Choice(RULES).parse(self.rule)}"], C=self.C, gamma=self.gamma, nu=self.nu)

    def _set_attributes(self, fit: Fit) -> None:
        super()._set_attributes(fit)
        self.nu_ = fit.used["nu"]
