"""A method: all that decides the model, given prepared training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rebalance.core.measures import Measure
from rebalance.learners.protocol import NEGATIVES, POSITIVES, Learner
from rebalance.sampling import NO_BALANCING
from rebalance.sampling.protocol import Quota, Sampler

INNER_FOLDS = 3


@dataclass(frozen=True)
class Tuning:
    """How to settle the parameters that are `auto`. The learner's defaults fill in what is left out."""

    measure: Measure | None = None
    folds: int = INNER_FOLDS
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict, compare=False)
    # A grid may hold values that cannot be hashed, so tunings are compared by this text.
    identity: str = field(init=False)

    def __post_init__(self) -> None:
        grid = sorted((name, list(values)) for name, values in self.grid.items())
        object.__setattr__(self, "identity", repr((self.measure and self.measure.identity, self.folds, grid)))


@dataclass(frozen=True)
class Method:
    learner: Learner
    sampler: Sampler = NO_BALANCING
    tuning: Tuning = field(default_factory=Tuning)

    @classmethod
    def of(cls, learner: Learner, sampler: Sampler, tuning: Tuning) -> "Method":
        """The method without any balancing or tuning that the learner ignores, so that equal models compare equal."""
        sampler = NO_BALANCING if learner.traits.trains_on or learner.traits.blends else sampler
        if not cls(learner, sampler).uses_inner_folds:
            return cls(learner, sampler)
        grid = {name: values for name, values in tuning.grid.items() if learner.is_open(name)}
        return cls(learner, sampler, Tuning(tuning.measure, tuning.folds, grid))

    @property
    def uses_inner_folds(self) -> bool:
        return bool(self.learner.automatic or self.sampler.automatic) or self.learner.traits.cross_validates

    @property
    def tunes_on_outliers(self) -> bool:
        """Whether artificial outliers stand in for the positives, which the learner is not to see."""
        return self.learner.traits.trains_on == NEGATIVES and self.tuning.measure is None

    @property
    def tuned_balancing_columns(self) -> dict[str, str]:
        """For each tuned column of the balancing, the name under which a fit records its value."""
        return {name: f"mode_{name}" if name in self.learner.automatic else name for name in self.sampler.automatic}

    @property
    def rebalances(self) -> bool:
        return self.sampler.rebalances or self.learner.traits.rebalances

    def quota(self, n_pos: int, n_neg: int) -> Quota:
        """The rows that train. Raises ValueError if the sampler cannot work on classes of these sizes."""
        if trains_on := self.learner.traits.trains_on:
            return Quota(n_pos, 0) if trains_on == POSITIVES else Quota(0, n_neg)
        return self.sampler.quota(n_pos, n_neg)

    def can_train_on(self, n_pos: int, n_neg: int) -> bool:
        """Whether classes of these sizes leave the learner the classes that it needs."""
        needed = all if self.learner.traits.needs_both_classes else any
        return needed((n_pos, n_neg))

    def can_balance(self, n_pos: int, n_neg: int) -> bool:
        """Whether the sampler works on classes of these sizes, and leaves the learner the classes that it needs."""
        try:
            quota = self.quota(n_pos, n_neg)
        except ValueError:
            return False
        return self.can_train_on(quota.n_pos, quota.n_neg)

    @property
    def identity(self) -> tuple[str, ...]:
        return self.learner.identity, self.sampler.identity, self.tuning.identity, *self.learner.automatic
