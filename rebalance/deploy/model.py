"""A trained model: all that it takes to turn a new file's rows into scores and decisions."""

from dataclasses import dataclass

from scipy import sparse

from rebalance.core.arrays import Floats
from rebalance.data.layout import Layout
from rebalance.data.source import ReadOptions
from rebalance.evaluation.blending import blended_scores
from rebalance.features.preprocessing import Preprocessor
from rebalance.learners.models import Model
from rebalance.learners.sigmoid import Sigmoid


@dataclass(frozen=True)
class BlendMember:
    preprocessor: Preprocessor
    machine: Model
    sigmoid: Sigmoid


@dataclass(frozen=True)
class BlendModel:
    members: tuple[BlendMember, ...]

    def scores(self, x: sparse.csr_matrix) -> Floats:
        scores = [member.machine.scores(member.preprocessor.transform(x)) for member in self.members]
        return blended_scores(scores, [member.sigmoid for member in self.members])


@dataclass(frozen=True)
class TrainedModel:
    setting: dict[str, str]
    simulated: bool
    options: ReadOptions
    layout: Layout
    preprocessor: Preprocessor | None  # None for a blend, whose members each have their own
    machine: Model
    threshold: float
    calibration: Sigmoid

    def scores(self, x: sparse.csr_matrix) -> Floats:
        return self.machine.scores(self.preprocessor.transform(x) if self.preprocessor else x)
