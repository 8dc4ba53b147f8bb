"""The mean of several fits of one machine, each on its own sample."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rebalance.core.arrays import Floats, Mask, Matrix
from rebalance.core.training import joined
from rebalance.learners.models import Fit, LinearModel, MeanModel


def mean_of(fits: Sequence[Fit]) -> Fit:
    """score(x) = mean_m score_m(x), which for linear machines is one weight vector.

    It has no single objective. Its gap is its members' largest.
    """
    first, models = fits[0], [fit.model for fit in fits]
    if len(fits) == 1:
        return first
    linear = [model for model in models if isinstance(model, LinearModel)]
    statuses = {fit.status for fit in fits}
    status = next(status for status in ("uncertified", "ok", "flat") if status in statuses)
    telling = next(fit for fit in fits if fit.status == status)
    mean = replace(
        telling,
        model=MeanModel(tuple(models)),
        resolution=max(fit.resolution for fit in fits),
        objective=None,
        gap=max((fit.gap for fit in fits if fit.gap is not None), default=None),
        warning=joined(*(fit.warning for fit in fits if fit.status == status)),
    )
    if len(linear) == len(models):
        weights, bias = np.mean([model.weights for model in linear], axis=0), np.mean([model.bias for model in linear])
        return replace(mean, model=LinearModel(weights, float(bias)))
    if first.decide is None:
        return mean

    # An outside class decides, and gives probabilities, in its own way and not from its score.
    def majority(x: Matrix) -> Mask:
        return np.mean([fit.decide(x) for fit in fits if fit.decide], axis=0) > 0.5

    def mean_probability(x: Matrix, scores: Floats) -> Floats:
        return np.mean([fit.probability(x, scores) for fit in fits if fit.probability], axis=0)

    return replace(mean, decide=majority, probability=mean_probability if first.probability else None)
