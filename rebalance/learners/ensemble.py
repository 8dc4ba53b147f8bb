"""The hybrid kernel machine ensemble: a `bsvc` and a `nusvc`, a sigmoid on each, and a fusion rule.

Sigmoids and rules learn from out-of-fold scores at equal class priors, since in-sample scores of a few
positives look far better than those of new ones.
"""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from rebalance.core.arrays import Floats, Matrix
from rebalance.core.training import TrainingSet
from rebalance.learners import bsvc, nusvc
from rebalance.learners.fusion import RULES, Quadratic
from rebalance.learners.models import Fit, KernelModel
from rebalance.learners.sigmoid import Sigmoid, fit_sigmoid
from rebalance.settings import Method


@dataclass(frozen=True)
class EnsembleModel:
    two_class: KernelModel
    one_class: KernelModel
    two_class_sigmoid: Sigmoid
    one_class_sigmoid: Sigmoid
    fusion: Quadratic

    def scores(self, x: Matrix) -> Floats:
        first = self.two_class_sigmoid(self.two_class.scores(x))
        return self.fusion(np.column_stack([first, self.one_class_sigmoid(self.one_class.scores(x))]))


def fit_ensemble(data: TrainingSet, method: Method, rule: str) -> Fit:
    fit, posteriors = data.shared("ensemble", lambda: _averaged(data, method), replace(method, machine=""))
    return replace(fit, model=replace(cast(EnsembleModel, fit.model), fusion=RULES[rule](posteriors, data.positive)))


def _averaged(data: TrainingSet, method: Method) -> tuple[Fit, Floats]:
    """The ensemble under the average rule, and the out-of-fold posteriors that other rules learn from."""
    two_fit, one_fit = bsvc.fit_bsvc(data, method), nusvc.fit_nusvc(data, method)
    two_class, one_class = cast(KernelModel, two_fit.model), cast(KernelModel, one_fit.model)
    C, nu = cast(float, two_fit.C_used), cast(float, one_fit.nu_used)

    two_scores = bsvc.out_of_fold_scores(data, method.balancing, [two_class.kernel], [C])[two_class.kernel, C]
    one_scores = np.zeros(len(data.positive))
    for fold, held in data.inner_folds:
        one_scores[held] = _relative(nusvc.train(fold, one_class.kernel, nu)).scores(data.x[held])
    # A flat machine's out-of-fold scores are solver noise, which a sigmoid would magnify.
    two_scores *= two_fit.status != "flat"
    one_scores *= one_fit.status != "flat"
    two_sigmoid = fit_sigmoid(two_scores, data.positive, equal_priors=True)
    one_sigmoid = fit_sigmoid(one_scores, data.positive, equal_priors=True)
    posteriors = np.column_stack([two_sigmoid(two_scores), one_sigmoid(one_scores)])
    fusion = RULES["avg"](posteriors, data.positive)
    model = EnsembleModel(two_class, _relative(one_class), two_sigmoid, one_sigmoid, fusion)
    if two_fit.status == "flat" and one_fit.status != "flat":
        two_fit = replace(two_fit, status="ok", note="its bsvc is flat, so nusvc alone ranks")
    return replace(two_fit, model=model, nu_used=nu, resolution=0.0), posteriors


def _relative(model: KernelModel) -> KernelModel:
    """One-class scores grow with nu m. Dividing by it puts the folds and the final fit on one scale."""
    total = np.abs(model.coefficients).sum() or 1.0
    return replace(model, coefficients=model.coefficients / total, bias=float(model.bias / total))
