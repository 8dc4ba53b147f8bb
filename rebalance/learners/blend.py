"""`blend`: the mean of the best few machines' probabilities.

It extends the hybrid ensemble's average rule from two fixed SVMs to whichever kinds of machine do best.
This is only its name in a spec. The model, and the rule that picks its members, are in `validation/blending.py`.
"""

from dataclasses import dataclass
from typing import ClassVar

from rebalance.core.parameters import Number
from rebalance.core.training import Sample
from rebalance.learners.models import Fit
from rebalance.learners.protocol import FitCost, Inner, Learner, Traits, Workload


@dataclass(frozen=True)
class Blend(Learner):
    members: int = 3  # each is the best of another kind of machine

    parameters: ClassVar = {"members": Number(2, 20, whole=True)}
    title = "blend"

    @property
    def traits(self) -> Traits:
        return Traits(has_probability=True, blends=self.members)

    def cost(self, workload: Workload) -> FitCost:
        return FitCost(0)

    def fit(self, sample: Sample, inner: Inner) -> Fit:
        raise ValueError("a blend has no members outside a race")
