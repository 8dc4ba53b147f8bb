"""An outside one-class detector, as a learner.

For its outlier score o(x), the positive score is o(x) after training on the negatives, which is novelty detection,
and -o(x) after training on the positives, which is similarity detection.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from rebalance.core.arrays import Floats, Mask, Matrix, dense
from rebalance.core.construction import Construction
from rebalance.core.measures import BCR
from rebalance.core.seeds import derive_seed
from rebalance.core.training import Sample
from rebalance.learners.models import Fit
from rebalance.learners.outside import OutsideLearner, OutsideModel, estimator_type, first_warning
from rebalance.learners.protocol import NEGATIVES, POSITIVES, Inner, Traits


@dataclass(frozen=True)
class Convention:
    """How a library's detectors answer."""

    library: str
    outlier_sign: int  # times `decision_function`, it is high for outliers
    outlier: int  # what `predict` returns
    inlier: int


SCIKIT_LEARN = Convention("scikit-learn", outlier_sign=-1, outlier=-1, inlier=1)
PYOD = Convention("PyOD", outlier_sign=1, outlier=1, inlier=0)


@dataclass(frozen=True)
class DetectorModel(OutsideModel):
    outliers_are_positive: bool

    @property
    def _convention(self) -> Convention:
        """PyOD's detectors carry scikit-learn's tag but the opposite sign. Only they have `decision_scores_`."""
        return PYOD if hasattr(_last_step(self.estimator), "decision_scores_") else SCIKIT_LEARN

    def scores(self, x: Matrix) -> Floats:
        sign = self._convention.outlier_sign * (1 if self.outliers_are_positive else -1)
        return sign * super().scores(x)

    def decisions(self, x: Matrix) -> Mask:
        known, labels = self._convention, self._answer("predict", x).reshape(x.shape[0])
        if not np.isin(labels, (known.outlier, known.inlier)).all():
            raise ValueError(
                f"`predict` must return {known.outlier} for an outlier and {known.inlier} for an inlier, as in "
                f"{known.library}. A detector has PyOD's signs if its `fit` sets `decision_scores_`"
            )
        return (labels == known.outlier) == self.outliers_are_positive


@dataclass(frozen=True)
class OutsideDetector(OutsideLearner):
    trains_on: str = field(default=NEGATIVES, kw_only=True)

    tuned_for = BCR

    @property
    def traits(self) -> Traits:
        return replace(
            super().traits,
            family="bsvc",
            needs_both_classes=False,
            trains_on=self.trains_on,
            has_probability=False,  # PyOD's `predict_proba` only rescales the scores
            rebalances=False,
        )

    def with_values(self, values: Mapping[str, Any]) -> Self:
        arguments = {name: value for name, value in values.items() if name != "trains_on"}
        return replace(super().with_values(arguments), trains_on=values.get("trains_on", self.trains_on))

    @property
    def cells(self) -> dict[str, str]:
        # `novelty` is always on, so it tells no settings apart.
        return {"trains_on": self.trains_on} | {name: text for name, text in super().cells.items() if name != "novelty"}

    @property
    def identity(self) -> str:
        return f"{super().identity} {self.trains_on}"

    def fit(self, sample: Sample, inner: Inner) -> Fit:
        """All rows of one class weigh the same, so the detector gets no weights."""
        estimator = self.construction.build(derive_seed(sample.data.seed, "learner"))
        model = DetectorModel(estimator, self.traits.needs_dense, self.trains_on == NEGATIVES)
        x = sample.data.x[sample.data.positive == (self.trains_on == POSITIVES)]
        warning = first_warning(lambda: estimator.fit(dense(x) if model.needs_dense else x))
        return Fit(model, decide=model.decisions, warning=warning)


def _last_step(estimator: Any) -> Any:
    return _last_step(estimator.steps[-1][1]) if hasattr(estimator, "steps") else estimator


def is_detector(estimator: Any) -> bool:
    """By scikit-learn's tag; or else by `contamination`, since older releases of PyOD set no tag."""
    last = _last_step(estimator)
    kind = estimator_type(last)
    return kind == "outlier_detector" or (kind is None and hasattr(last, "contamination"))


def outside_detector(name: str, construction: Construction) -> OutsideDetector:
    """Raises ValueError if the detector cannot score new rows."""
    if "novelty" in construction.parameter_names and "novelty" not in construction.arguments:
        construction = construction.with_arguments({"novelty": True})
    estimator, title = construction.validated(), construction.reference.attribute
    if not getattr(_last_step(estimator), "novelty", True):
        raise ValueError(f"{title} scores new rows only with `novelty: yes`. Set that in its `params`")
    if missing := [method for method in ("fit", "decision_function", "predict") if not hasattr(estimator, method)]:
        raise ValueError(f"{title} has no `{missing[0]}`. A detector needs `fit`, `decision_function` and `predict`")
    return OutsideDetector(name, construction=construction)
