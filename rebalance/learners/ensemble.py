"""The hybrid kernel machine ensemble: a `bsvc` and a `nusvc`, a sigmoid on each, and a fusion rule.

Sigmoids and rules learn from out-of-fold scores at equal class priors, since in-sample scores of a few
positives look far better than those of new ones.
"""

from dataclasses import dataclass, field, replace
from typing import ClassVar, cast

import numpy as np

from rebalance.core.arrays import Floats, Mask, Matrix
from rebalance.core.parameters import AUTO
from rebalance.core.training import Sample
from rebalance.learners.bsvc import TwoClassSvm
from rebalance.learners.fusion import RULES, Quadratic
from rebalance.learners.kernel_machine import KERNEL_PARAMETERS, KernelMachine
from rebalance.learners.libsvm_input import libsvm_cost
from rebalance.learners.models import Fit, KernelModel, LinearModel
from rebalance.learners.nusvc import NU, OneClassSvm
from rebalance.learners.protocol import COST, FitCost, Inner, Traits, Workload
from rebalance.learners.sigmoid import Sigmoid, fit_sigmoid


@dataclass(frozen=True)
class EnsembleModel:
    two_class: KernelModel | LinearModel
    one_class: KernelModel
    two_class_sigmoid: Sigmoid
    one_class_sigmoid: Sigmoid
    fusion: Quadratic

    def scores(self, x: Matrix) -> Floats:
        first = self.two_class_sigmoid(self.two_class.scores(x))
        return self.fusion(np.column_stack([first, self.one_class_sigmoid(self.one_class.scores(x))]))


@dataclass(frozen=True)
class HybridEnsemble(KernelMachine):
    rule: str = field(kw_only=True)
    nu: float | str = AUTO
    C: float | str = AUTO

    parameters: ClassVar = {**KERNEL_PARAMETERS, "nu": NU, "C": COST}
    libraries = ("libsvm-official",)
    title = "SVM ensemble"

    @property
    def traits(self) -> Traits:
        return Traits(family="bsvc", weighted_parameter="C", cross_validates=True)

    @property
    def automatic(self) -> tuple[str, ...]:
        """None, since each base machine is tuned by itself."""
        return ()

    def is_open(self, name: str) -> bool:
        return self.values.get(name) == AUTO

    def cost(self, workload: Workload) -> FitCost:
        largest = libsvm_cost(max(workload.rows, workload.negatives), self.kernel, (self.kernel_key, self.C))
        return replace(largest, effort=libsvm_cost(workload.rows, self.kernel, None).effort, variant=self.nu)

    def fit(self, sample: Sample, inner: Inner) -> Fit:
        two_class = TwoClassSvm("bsvc", C=self.C).with_values(self.kernel_values)
        one_class = OneClassSvm("nusvc", nu=self.nu).with_values(self.kernel_values)
        fit, posteriors, positive = inner.shared(
            "ensemble", lambda: _averaged(two_class, one_class, sample, inner), (two_class, one_class)
        )
        fusion = RULES[self.rule](posteriors, positive)
        return replace(fit, model=replace(cast(EnsembleModel, fit.model), fusion=fusion))


def _averaged(two_class: TwoClassSvm, one_class: OneClassSvm, sample: Sample, inner: Inner) -> tuple[Fit, Floats, Mask]:
    """The ensemble under the average rule, and the out-of-fold posteriors and labels that other rules learn from."""
    positive = sample.data.positive
    two_fit, one_fit = inner.train(two_class), inner.train(one_class)
    two_class, one_class = two_class.with_values(two_fit.used), one_class.with_values(one_fit.used)

    # A flat machine's out-of-fold scores are solver noise, which a sigmoid would magnify, so they stay 0.
    (two_scores, one_scores), judged = np.zeros((2, len(positive))), np.zeros(len(positive), bool)
    for fold in inner.folds(two_class) if two_fit.status != "flat" else ():
        two_scores[fold.held_rows] = two_class.score_candidates([two_class], fold, inner)[0].scores
    for fold in inner.folds(one_class):
        judged[fold.held_rows] = True  # in order of time, the first period never is
        if one_fit.status != "flat":
            one_scores[fold.held_rows] = _relative(one_class.train(fold.sample.data)).scores(fold.held_x)
    two_scores, one_scores, positive = two_scores[judged], one_scores[judged], positive[judged]

    two_sigmoid = fit_sigmoid(two_scores, positive, equal_priors=True)
    one_sigmoid = fit_sigmoid(one_scores, positive, equal_priors=True)
    posteriors = np.column_stack([two_sigmoid(two_scores), one_sigmoid(one_scores)])
    models = cast(KernelModel | LinearModel, two_fit.model), _relative(cast(KernelModel, one_fit.model))
    model = EnsembleModel(*models, two_sigmoid, one_sigmoid, RULES["avg"](posteriors, positive))
    if two_fit.status == "flat" and one_fit.status != "flat":
        two_fit = replace(two_fit, status="ok", note="its bsvc is flat, so nusvc alone ranks")
    return replace(two_fit, model=model, resolution=0.0, used={**one_fit.used, **two_fit.used}), posteriors, positive


def _relative(model: KernelModel) -> KernelModel:
    """One-class scores grow with nu m. Dividing by it puts the folds and the final fit on one scale."""
    total = np.abs(model.coefficients).sum() or 1.0
    return replace(model, coefficients=model.coefficients / total, bias=float(model.bias / total))
