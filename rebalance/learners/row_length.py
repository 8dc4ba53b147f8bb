"""`row-length`: a control that learns nothing. The score is |x|, less the training rows' mean |x|."""

from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Floats, Matrix, squared_norms
from rebalance.core.training import Sample
from rebalance.learners.models import Fit
from rebalance.learners.protocol import Inner, Learner, Traits


@dataclass(frozen=True)
class LengthModel:
    usual_length: float

    def scores(self, x: Matrix) -> Floats:
        return np.sqrt(squared_norms(x)) - self.usual_length


class RowLength(Learner):
    @property
    def traits(self) -> Traits:
        return Traits(needs_both_classes=False, steady_scores=True)

    def fit(self, sample: Sample, inner: Inner) -> Fit:
        # Rows of unit length differ by round-off alone, which must not rank them.
        return Fit(LengthModel(float(np.sqrt(squared_norms(sample.x)).mean())), resolution=1e-12)
