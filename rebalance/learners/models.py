"""Trained models as plain arrays, and the record of a fit. Every score is high for positives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from rebalance.core.arrays import Floats, Mask, Matrix
from rebalance.core.logistic_fit import probability_of
from rebalance.core.scored_labels import Scored, tie
from rebalance.learners.kernels import Anchors, Kernel, from_pairwise

FLAT_NOTE = "the optimum is w = 0, so every row gets the same score"
BLOCK_CELLS = 4_000_000  # kernel values held at once while scoring


class ScoringModel(Protocol):
    def scores(self, x: Matrix) -> Floats: ...


@dataclass(frozen=True)
class LinearModel:
    weights: Floats
    bias: float

    def scores(self, x: Matrix) -> Floats:
        """w.x + b."""
        return x @ self.weights + self.bias


@dataclass(frozen=True)
class KernelModel:
    kernel: Kernel
    support: Matrix
    coefficients: Floats
    bias: float

    @classmethod
    def over(cls, kernel: Kernel, x: Matrix, coefficients: Floats, bias: float) -> "KernelModel":
        """Keep only the rows with a coefficient."""
        used = np.flatnonzero(coefficients)
        return cls(kernel, x[used], coefficients[used], float(bias))

    def scores(self, x: Matrix) -> Floats:
        """sum_i c_i k(x_i, x) + b."""
        scores = np.full(x.shape[0], self.bias)
        if len(self.coefficients):
            step = max(1, BLOCK_CELLS // len(self.coefficients))
            for start in range(0, len(scores), step):
                block = slice(start, start + step)
                scores[block] += from_pairwise(self.kernel, self._anchors.pairwise(x[block])) @ self.coefficients
        return scores

    @cached_property
    def _anchors(self) -> Anchors:
        return Anchors(self.kernel.name, self.support)


@dataclass(frozen=True)
class MeanModel:
    members: tuple[ScoringModel, ...]

    def scores(self, x: Matrix) -> Floats:
        """mean_m score_m(x)."""
        return sum((member.scores(x) for member in self.members), np.zeros(x.shape[0])) / len(self.members)


def from_log_odds(x: Matrix, scores: Floats) -> Floats:
    """The probabilities of a machine whose scores are log odds."""
    return probability_of(scores)


@dataclass(frozen=True)
class Fit:
    model: ScoringModel
    status: str = "ok"
    note: str = ""
    resolution: float = 0.0  # scores closer than this are ties
    objective: float | None = None
    gap: float | None = None
    decide: Callable[[Matrix], Mask] | None = None  # for a model whose own threshold is not a score of 0
    probability: Callable[[Matrix, Floats], Floats] | None = None  # of rows and their scores, if it has its own
    warning: str = ""  # from the library that trained it
    # The caller of a learner fills in the rest.
    n_pos: int = 0
    n_neg: int = 0
    used: Mapping[str, Any] = field(default_factory=dict)  # the values of the parameters that can be tuned

    def scores(self, x: Matrix) -> Floats:
        return tie(self.model.scores(x), self.resolution)

    def answer(self, x: Matrix) -> Scored:
        scores = self.scores(x)
        flagged = self.decide(x) if self.decide else scores > 0
        return Scored(scores, flagged, self.probability(x, scores) if self.probability else None)
