"""A trained model: all that it takes to turn a new file's rows into scores and decisions."""

from dataclasses import dataclass

from scipy import sparse

from rebalance.core.arrays import Floats
from rebalance.data.layout import Layout
from rebalance.data.source import ReadOptions
from rebalance.features.preprocessing import Preprocessor
from rebalance.learners.models import ScoringModel
from rebalance.learners.sigmoid import Sigmoid
from rebalance.model.bounds import Bound
from rebalance.model.drift.marginals import Marginals
from rebalance.model.drift.profile import Profile
from rebalance.model.drift.sketch import RowSketch
from rebalance.model.drift.usual_scores import UsualScores
from rebalance.results.columns import RATIO_COLUMNS
from rebalance.validation.blending import BlendModel

NO_RECORD = (
    "This model is from an earlier release. It scores as before, but has no record of its training rows, so it cannot "
    "check for drift in numbers or scores, recognise those rows, or tell whether its fit was certified. "
    "Run `rebalance fit` again to add that."
)
NO_DISTRIBUTIONS = (
    "This model is from an earlier release. It knows each column's range, but cannot check for a shift within that "
    "range or in the share flagged, or recognise its training rows. Run `rebalance fit` again to add that."
)


@dataclass(frozen=True)
class Driver:
    """A column of the user's file, and what it does to the scores."""

    name: str
    importance: float
    effect: str


@dataclass(frozen=True)
class LabelRecord:
    target: str | None
    columns: tuple[str, ...]  # of a multi-label file, those that the task needs
    positive: tuple[str, ...]
    classes: tuple[str, ...]
    is_negated: bool = False  # `positive` then holds the negative labels


@dataclass(frozen=True)
class TrainingRecord:
    """What a model remembers besides how to score."""

    labels: LabelRecord | None  # None for a built-in set
    goal: str  # of the threshold
    cautions: tuple[str, ...]
    profile: Profile
    typical: sparse.csr_matrix  # one row
    words: dict[str, str]  # for stems
    drivers: tuple[Driver, ...]
    target: Bound | None = None
    members: tuple[str, ...] = ()  # a blend's, in words
    # Files of version 2 lack the rest.
    marginals: Marginals | None = None
    usual_scores: UsualScores | None = None
    sketch: RowSketch | None = None


@dataclass(frozen=True)
class TrainedModel:
    setting: dict[str, str]
    simulated: bool
    options: ReadOptions
    layout: Layout
    preprocessor: Preprocessor | None  # None for a blend, whose members each have their own
    machine: ScoringModel
    threshold: float
    calibration: Sigmoid
    record: TrainingRecord | None = None  # old files have none

    @property
    def cautions(self) -> list[str]:
        """What its user should hear at every use."""
        stored_cautions = self.record.cautions if self.record else [NO_RECORD]
        return [*stored_cautions, *(["This model was trained on simulated data."] if self.simulated else [])]

    @property
    def description(self) -> str:
        # A blend has no balancing or preparation. Each of its members has its own.
        shown = (
            ("dataset", "task", "machine")
            if isinstance(self.machine, BlendModel)
            else self.setting.keys() - RATIO_COLUMNS
        )
        setting = ", ".join(f"{axis} {value}" for axis, value in self.setting.items() if axis in shown)
        if self.record and self.record.members:
            setting += f" of: {'; '.join(self.record.members)}"
        goal = f", set for {self.record.goal}" if self.record else ""
        return f"Trained with {setting}. The threshold is {self.threshold:.4g}{goal}."

    def scores(self, x: sparse.csr_matrix) -> Floats:
        return self.machine.scores(self.preprocessor.transform(x) if self.preprocessor else x)
