"""Trained models as plain arrays, and the record of a fit. Every score is high for positives."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from rebalance.core.arrays import Floats, Matrix
from rebalance.core.ranking import tie
from rebalance.learners.kernels import gram
from rebalance.settings import Kernel

STATUSES = ("ok", "flat", "uncertified", "failed")
FLAT_NOTE = "the optimum is w = 0, so every row gets the same score"
BLOCK_CELLS = 4_000_000  # kernel values held at once while scoring


class Model(Protocol):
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
                scores[block] += gram(self.kernel, x[block], self.support) @ self.coefficients
        return scores


@dataclass(frozen=True)
class Fit:
    model: Model
    n_pos: int
    n_neg: int
    status: str = "ok"
    note: str = ""
    resolution: float = 0.0  # scores closer than this are ties
    objective: float | None = None
    gap: float | None = None
    C_used: float | None = None
    gamma_used: float | None = None
    nu_used: float | None = None

    def scores(self, x: Matrix) -> Floats:
        return tie(self.model.scores(x), self.resolution)


def joined(*notes: str) -> str:
    return "; ".join(dict.fromkeys(note for note in notes if note))
