"""A trained model: all that it takes to turn a new file's rows into scores and decisions."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Matrix
from rebalance.data.layout import Layout
from rebalance.data.source import ReadOptions
from rebalance.features.preprocessing import Preprocessor
from rebalance.learners import LEARNERS
from rebalance.learners.models import ScoringModel
from rebalance.learners.sigmoid import Sigmoid
from rebalance.model.amounts import Amount, amount_text
from rebalance.model.bounds import Bound
from rebalance.model.profile import Profile, UsualScores
from rebalance.model.promise import percent
from rebalance.model.sketch import RowSketch
from rebalance.results.traits import kind_of_model
from rebalance.validation.blending import BlendModel

LEAST_SHARE_OF_A_DRIVER = 0.1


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

    labels: LabelRecord
    goal: str  # what the threshold was set for, in words, or empty if that is not known
    warnings: tuple[str, ...]
    profile: Profile
    typical: sparse.csr_matrix  # one row
    words: dict[str, str]  # the usual word behind each stem
    drivers: tuple[Driver, ...]
    target: Bound | None
    members: tuple[str, ...]  # a blend's, in words
    usual_scores: UsualScores
    sketch: RowSketch

    def is_driver(self, name: str) -> bool:
        """Whether that column had much of the influence on the training rows' scores."""
        importances = {driver.name: driver.importance for driver in self.drivers}
        return importances.get(name, 0) > LEAST_SHARE_OF_A_DRIVER * sum(importances.values())


@dataclass(frozen=True)
class Classifier:
    """All that it takes to read rows, score them and decide."""

    setting: dict[str, str]
    simulated: bool
    options: ReadOptions
    layout: Layout
    preprocessor: Preprocessor | None  # None for a blend, whose members each have their own
    machine: ScoringModel
    threshold: float
    calibration: Sigmoid
    amount: Amount | None = field(default=None, kw_only=True)

    @property
    def threshold_probability(self) -> float | None:
        """The probability of a row whose score is at the threshold. With an amount, each row has its own."""
        return None if self.amount else float(self.calibration(np.array([self.threshold]))[0])

    def scores(self, x: Matrix) -> Floats:
        """`x` is sparse, or a single dense row."""
        return self.machine.scores(self.preprocessor.transform(x) if self.preprocessor else x)

    def priorities(self, scores: Floats, amounts: Floats) -> Floats:
        """What the threshold applies to: the scores; or, for a model with an amount, the expected losses."""
        return self.calibration(scores) * amounts if self.amount else scores


@dataclass(frozen=True)
class TrainedModel(Classifier):
    """A classifier with the record of its training, as a model file holds it."""

    record: TrainingRecord

    @property
    def warnings(self) -> list[str]:
        """What its user should hear at every use."""
        return [*self.record.warnings, *(["This model was trained on simulated data."] if self.simulated else [])]

    @property
    def description(self) -> str:
        """The model in plain words. `setting` has the rest."""
        goal = f", set for {self.record.goal}" if self.record.goal else ""
        threshold = f"{self.threshold:.4g} (a probability of {percent(self.threshold_probability or 0)})"
        if self.amount:
            threshold = f"{amount_text(self.threshold)} for the probability times '{self.amount.field.name}'"
        return f"{self.origin} The threshold is {threshold}{goal}."

    @property
    def origin(self) -> str:
        """The data and the kind of model, in a sentence."""
        dataset, task = self.setting.get("dataset"), self.setting.get("task")
        data = f" on {dataset}" * bool(dataset) + f", positive class {task}" * bool(task)
        return f"Trained{data}: {self._kind}."

    @property
    def _kind(self) -> str:
        if isinstance(self.machine, BlendModel):
            return f"a blend of {len(self.machine.members)} models"
        name = self.setting.get("machine", "")
        title = LEARNERS[name].title if name in LEARNERS else ""
        return kind_of_model(title, self.setting) if title else name
