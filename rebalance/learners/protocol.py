"""What a learner is: a machine with its parameters set, which knows its traits and what a fit will cost."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self, TypeVar

from rebalance.core.arrays import Indices, Matrix
from rebalance.core.measures import AROC, Measure
from rebalance.core.parameters import AUTO, Choice, Component, Number
from rebalance.core.scored_labels import Scored
from rebalance.core.training import Sample
from rebalance.learners.models import Fit, MeanModel, ScoringModel

T = TypeVar("T")
COST = Number(1e-12, 1e12, (AUTO,))
NEGATIVES, POSITIVES = "negatives", "positives"
TRAINS_ON = Choice((NEGATIVES, POSITIVES))


@dataclass(frozen=True)
class Traits:
    """What other layers may know of a learner. They never test its name."""

    # The machine to compare with when this one re-balances by itself, such as `bsvc` for an ensemble.
    family: str = ""
    needs_both_classes: bool = True
    trains_on: str = ""  # NEGATIVES or POSITIVES, if it trains on all of that class alone, whatever the balancing
    takes_weights: bool = True
    weighted_parameter: str = ""  # the parameter that a row's weight multiplies
    needs_dense: bool = False
    needs_non_negative: bool = False
    cross_validates: bool = False  # it needs inner folds even with every parameter set
    certified: bool = False  # each fit has an objective and a duality gap
    solver: str = ""  # "exact" or "stock", if it has that choice
    linear: bool = False  # its score is a weighted sum of the columns
    has_probability: bool = False  # it gives probabilities of its own, before any calibration
    rebalances: bool = False  # it samples or weighs the classes by itself, whatever the mode
    rebalancing_parameters: tuple[str, ...] = ()  # those that steer its re-balancing, such as class_weight
    steady_scores: bool = False  # the scale of its scores does not depend on the number of training rows
    reference: bool = False  # it is there to show what an SVM has to beat
    blends: int = 0  # the number of other machines whose results it combines, after a race
    storable: bool = True  # a model file can hold it


@dataclass(frozen=True)
class Workload:
    """The size of one fit."""

    rows: int  # of the sample
    distinct_rows: int  # of the sample, at most
    negatives: int  # before balancing
    entries_per_row: float


@dataclass(frozen=True)
class FitCost:
    effort: float  # in non-zeros of a linear fit; six million take about a second
    group: str = ""  # fits of one group on one sample share work, so they run together
    variant: object = None  # within a group, the fits of one variant run in a row
    position: float = 0.0  # within a group, each fit starts best from the one before
    inseparable: bool = False  # after the group's first fit the others are nearly free, so they stay in one unit
    gram_rows: int = 0  # the side of the full kernel matrix that the fit holds
    refusal: str = ""  # why a fit of this size is not attempted, as the end of a sentence


@dataclass(frozen=True)
class InnerFold:
    """A sample of some training rows, and the other training rows as that sample's preparation sees them."""

    sample: Sample
    held_x: Matrix
    held_rows: Indices  # positions among all training rows


class Inner(Protocol):
    """The training rows' cross-validation, for a learner that is built from others."""

    def train(self, learner: "Learner") -> Fit:
        """Tune and fit another learner on the same rows, under the same balancing."""

    def folds(self, learner: "Learner") -> Iterator[InnerFold]:
        """The folds on which that learner can train. Each is prepared and balanced by itself."""

    def shared(self, slot: Hashable, build: Callable[[], T], key: Hashable) -> T:
        """A value that fits on the same rows, balancing and tuning can share."""


@dataclass(frozen=True)
class Learner(Component, ABC):
    title: ClassVar[str] = ""  # in plain words, if its name is not
    tuned_for: ClassVar[Measure] = AROC  # unless the spec names a measure

    @property
    def traits(self) -> Traits:
        return Traits()

    @abstractmethod
    def fit(self, sample: Sample, inner: Inner) -> Fit:
        """Train with every parameter settled."""

    def require_libraries(self) -> None:
        """Raises RebalanceError if a library that the fits need cannot load, so that a study stops before any fit."""

    def require_compatible(self) -> None:
        """Raises ValueError, with the fix, if its parameters cannot go together."""

    def cost(self, workload: Workload) -> FitCost:
        return FitCost(workload.rows * (workload.entries_per_row + 10))

    @property
    def automatic(self) -> tuple[str, ...]:
        """The parameters that the tuner must settle."""
        return tuple(name for name, value in self.values.items() if value == AUTO)

    def is_open(self, name: str) -> bool:
        """Whether that parameter is tuned, by the tuner or by the learner's own parts."""
        return name in self.automatic

    def tunable(self, name: str) -> bool:
        parameter = self.parameters.get(name)
        return isinstance(parameter, Number) and AUTO in parameter.words

    def reports(self, name: str) -> bool:
        """Whether each fit records the value that it used for that parameter, even one that was not tuned."""
        return self.tunable(name)

    def left_to_tuning(self, names: Iterable[str]) -> Self:
        return self.with_values(dict.fromkeys(names, AUTO))

    def grid(self, sample: Sample) -> Mapping[str, Sequence[Any]]:
        """The values to try where the spec gives none. The customary one comes first, since it wins a tie."""
        return {}

    def settled(self, sample: Sample) -> Self:
        """The learner with a number in place of any rule that depends on the training rows, such as `gamma: scale`."""
        return self

    def score_candidates(self, candidates: Sequence[Self], fold: InnerFold, inner: Inner) -> list[Scored]:
        """Each candidate's answer for the fold's held-out rows. A learner may share work between them."""
        return [candidate.fit(fold.sample, inner).answer(fold.held_x) for candidate in candidates]

    def stored(self, model: ScoringModel) -> ScoringModel:
        """The model in a form that a model file can hold."""
        if isinstance(model, MeanModel):
            return MeanModel(tuple(map(self.stored, model.members)))
        return self.as_arrays(model)

    def as_arrays(self, model: ScoringModel) -> ScoringModel:
        """The model as plain arrays. Only a learner whose fitted model is a library's object needs to override this."""
        return model
