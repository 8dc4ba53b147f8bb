"""Any class with scikit-learn's `fit`, as a learner."""

import inspect
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np

from rebalance.core.arrays import Floats, Mask, Matrix, dense
from rebalance.core.construction import Construction
from rebalance.core.outside import OutsideComponent
from rebalance.core.parameters import AUTO
from rebalance.core.seeds import derive_seed
from rebalance.core.training import Sample
from rebalance.learners.models import Fit
from rebalance.learners.protocol import FitCost, Inner, Learner, Traits, Workload

RESPONSES = ("decision_function", "predict_proba", "predict")  # in the order of scikit-learn's own scorers
WEIGHING = ("class_weight", "is_unbalance", "scale_pos_weight")  # the parameters that weigh the classes
# The class that each of imbalanced-learn's ensembles would be without its sampling.
PLAIN_RELATIVES = {
    "BalancedBaggingClassifier": "BaggingClassifier",
    "BalancedRandomForestClassifier": "RandomForestClassifier",
    "RUSBoostClassifier": "AdaBoostClassifier",
    "EasyEnsembleClassifier": "AdaBoostClassifier",
}


def fit_estimator(estimator: Any, x: Matrix, sample: Sample) -> str:
    """Fit on labels of 0 and 1, with weights if the sample has any. Returns the library's first warning."""
    weights = {"sample_weight": sample.row_weights} if sample.is_weighted else {}
    return first_warning(lambda: estimator.fit(x, sample.positive.astype(int), **weights))


def first_warning(action: Callable[[], object]) -> str:
    """Run the action in silence, and return the first line of its first warning, if it gave one."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        action()
    return f"{caught[0].category.__name__}: {str(caught[0].message).strip().splitlines()[0]}" if caught else ""


@dataclass(frozen=True)
class OutsideModel:
    estimator: Any
    needs_dense: bool

    def _answer(self, response: str, x: Matrix) -> np.ndarray:
        # The copy protects the other fits of the split from an estimator that works in place.
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(getattr(self.estimator, response)(dense(x).copy() if self.needs_dense else x.copy()))

    def scores(self, x: Matrix) -> Floats:
        """The decision function, or else the probability of the positive class, or else the decision."""
        response = next(name for name in RESPONSES if hasattr(self.estimator, name))
        return self._answer(response, x).reshape(x.shape[0], -1)[:, -1].astype(float)

    def probabilities(self, x: Matrix, scores: Floats) -> Floats:
        return self._answer("predict_proba", x).reshape(x.shape[0], -1)[:, -1].astype(float)

    def decisions(self, x: Matrix) -> Mask:
        if hasattr(self.estimator, "predict"):
            return self._answer("predict", x).reshape(x.shape[0]) == 1
        return self.scores(x) > (0 if hasattr(self.estimator, "decision_function") else 0.5)


@dataclass(frozen=True)
class OutsideLearner(OutsideComponent, Learner):
    # Kept apart from the arguments, because `auto` is a value of its own to many classes.
    tuned: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def traits(self) -> Traits:
        return _traits(self.construction)

    def cost(self, workload: Workload) -> FitCost:
        """An outside class's time is unknown. It is taken to be long, so that each fit is saved as soon as it ends."""
        return FitCost(100 * workload.rows * (workload.entries_per_row + 10))

    @property
    def automatic(self) -> tuple[str, ...]:
        return self.tuned

    def tunable(self, name: str) -> bool:
        return self.takes(name)

    def reports(self, name: str) -> bool:
        return False

    def left_to_tuning(self, names: Iterable[str]) -> Self:
        return replace(self, tuned=tuple(names))

    def with_values(self, values: Mapping[str, Any]) -> Self:
        return replace(super().with_values(values), tuned=tuple(name for name in self.tuned if name not in values))

    @property
    def cells(self) -> dict[str, str]:
        return super().cells | dict.fromkeys(self.tuned, AUTO)

    def fit(self, sample: Sample, inner: Inner) -> Fit:
        sample = sample if self.traits.takes_weights else sample.without_thinning()
        if _counts_weights_as_rows(self.construction):
            unit = sample.cost_unit
            sample = replace(sample, pos_weight=unit * sample.pos_weight, neg_weight=unit * sample.neg_weight)
        model = OutsideModel(self.construction.build(derive_seed(sample.data.seed, "learner")), self.traits.needs_dense)
        warning = fit_estimator(model.estimator, dense(sample.x) if model.needs_dense else sample.x, sample)
        probability = model.probabilities if hasattr(model.estimator, "predict_proba") else None
        return Fit(model, decide=model.decisions, probability=probability, warning=warning)


@lru_cache(maxsize=1024)
def _traits(construction: Construction) -> Traits:
    estimator = construction.build()
    tags = _tags(estimator)
    return Traits(
        takes_weights=_takes_weights(estimator),
        needs_dense=not (tags and tags.input_tags.sparse),
        needs_non_negative=bool(tags and tags.input_tags.positive_only),
        storable=False,
        has_probability=hasattr(estimator, "predict_proba"),
        rebalances=_rebalances(estimator),
        rebalancing_parameters=tuple(name for name in construction.arguments if name.rpartition("__")[2] in WEIGHING),
        family=PLAIN_RELATIVES.get(type(estimator).__name__, ""),
    )


def _takes_weights(estimator: Any) -> bool:
    """A voting or stacking ensemble does not name `sample_weight`, but hands it on to all of its members."""
    if "sample_weight" in inspect.signature(estimator.fit).parameters:
        return True
    members = [member for _, member in getattr(estimator, "estimators", ()) if member != "drop"]
    final = getattr(estimator, "final_estimator", None)
    return bool(members) and all(map(_takes_weights, members if final is None else [*members, final]))


@lru_cache(maxsize=1024)
def _counts_weights_as_rows(construction: Construction) -> bool:
    """With a fractional `max_samples`, each tree draws that share of the weights' sum: one row, if they sum to 1."""
    estimator = construction.build()
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return any(name.endswith("max_samples") and isinstance(value, float) for name, value in parameters.items())


def _rebalances(estimator: Any) -> bool:
    """What a plug-in declares; or else whether the class, or any part of it, samples or weighs the classes."""
    if hasattr(estimator, "rebalances"):
        return bool(estimator.rebalances)
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    parts = [estimator, *parameters.values()]
    samples = any(
        hasattr(part, "fit_resample") or type(part).__module__.startswith("imblearn.ensemble")
        for part in parts
        if not hasattr(part, "steps")
    )
    weighs = any(
        name.rpartition("__")[2] in WEIGHING and value not in (None, False, 1) for name, value in parameters.items()
    )
    return samples or weighs or any(getattr(part, "rebalances", False) for part in parts)


def _tags(estimator: Any) -> Any:
    """scikit-learn's description of an estimator, or None for a class that has none."""
    try:
        return estimator.__sklearn_tags__()
    except AttributeError:
        return None


def estimator_type(estimator: Any) -> str | None:
    """What scikit-learn's tags call it, such as "classifier"."""
    return getattr(_tags(estimator), "estimator_type", None)


def outside_classifier(name: str, construction: Construction) -> OutsideLearner:
    """Raises ValueError if the class is not a classifier."""
    estimator, title = construction.validated(), construction.reference.attribute
    if hasattr(estimator, "fit_resample") and not hasattr(estimator, "predict"):
        raise ValueError(f"{title} is a sampler. Put it under `balancing`")
    answers = any(hasattr(estimator, response) or hasattr(type(estimator), response) for response in RESPONSES)
    if (kind := estimator_type(estimator)) and kind != "classifier":
        raise ValueError(f"{title} is not a classifier or an outlier detector, but a {kind.replace('_', ' ')}")
    if not (hasattr(estimator, "fit") and answers):
        raise ValueError(f"{title} is not a classifier. A machine needs `fit`, and one of {', '.join(RESPONSES)}")
    return OutsideLearner(name, construction=construction)
