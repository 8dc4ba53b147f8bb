"""The mean of several machines' probabilities, as log odds: above 0 where that mean is above one half."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from rebalance.core.arrays import Floats
from rebalance.core.ranking import Ranking
from rebalance.learners.sigmoid import Sigmoid


def blended_scores(scores: Sequence[Floats], sigmoids: Sequence[Sigmoid]) -> Floats:
    """log(sum_m p_m) - log(sum_m (1 - p_m)), in logarithms throughout so that no extreme score is lost."""
    logits = np.array([sigmoid.slope * own + sigmoid.offset for own, sigmoid in zip(scores, sigmoids, strict=True)])
    return np.logaddexp.reduce(special.log_expit(logits)) - np.logaddexp.reduce(special.log_expit(-logits))


def blended(rankings: Sequence[Ranking], sigmoids: Sequence[Sigmoid]) -> Ranking:
    """For rankings of the same rows."""
    first = rankings[0]
    scores = blended_scores([ranking.scores for ranking in rankings], sigmoids)
    return Ranking(scores, first.positive, neg_weight=first.neg_weight, part=first.part)
