"""A blend: the model, and the rule that picks its members. Studies and `fit` use both."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from scipy import special

from rebalance.core.arrays import Floats, Matrix
from rebalance.features.preprocessing import Preprocessor
from rebalance.learners.models import ScoringModel
from rebalance.learners.sigmoid import Sigmoid

T = TypeVar("T")


@dataclass(frozen=True)
class BlendMember:
    preprocessor: Preprocessor
    machine: ScoringModel
    sigmoid: Sigmoid


@dataclass(frozen=True)
class BlendModel:
    """The mean of several machines' probabilities, as log odds: above 0 where that mean is above one half."""

    members: tuple[BlendMember, ...]

    def scores(self, x: Matrix) -> Floats:
        return self.combined([member.machine.scores(member.preprocessor.transform(x)) for member in self.members])

    def combined(self, scores: Sequence[Floats]) -> Floats:
        return blended([member.sigmoid for member in self.members], scores)


def blended(sigmoids: Sequence[Sigmoid], scores: Sequence[Floats]) -> Floats:
    """log(sum_m p_m) - log(sum_m (1 - p_m)) for the members' scores, in logarithms so that no extreme is lost."""
    log_odds = np.array([sigmoid.log_odds(of_member) for sigmoid, of_member in zip(sigmoids, scores, strict=True)])
    return np.logaddexp.reduce(special.log_expit(log_odds)) - np.logaddexp.reduce(special.log_expit(-log_odds))


@dataclass(frozen=True)
class BlendCandidate(Generic[T]):
    """A setting that could join a blend."""

    setting: T
    kind: Hashable  # a blend takes one setting of each kind of machine
    quality: float  # its inner score, signed so that higher is better
    rebalances: bool


def choose_members(candidates: Iterable[BlendCandidate[T]], count: int) -> list[T]:
    """The best setting of each of the `count` best kinds, best first. A plain setting wins a tie."""
    best_of_kind: dict[Hashable, T] = {}
    for candidate in sorted(candidates, key=lambda candidate: (-round(candidate.quality, 12), candidate.rebalances)):
        best_of_kind.setdefault(candidate.kind, candidate.setting)
    return list(best_of_kind.values())[:count]
