"""`nusvc`, the nu one-class SVM:

    minimise a'Ka / 2  with  0 <= a_i <= 1 and sum_i a_i = nu m

Trained on the negatives, its outlier score rho - sum_i a_i k(x_i, x) is the positive score. Trained on the positives,
the sign is reversed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, ClassVar, Self

import numpy as np

from rebalance.core.arrays import Floats, Indices, Matrix
from rebalance.core.measures import BCR
from rebalance.core.parameters import AUTO, Number
from rebalance.core.scored_labels import Scored
from rebalance.core.training import Sample, TrainingSet
from rebalance.learners import libsvm_input
from rebalance.learners.kernel_machine import KERNEL_PARAMETERS, KernelMachine
from rebalance.learners.libsvm_input import KernelInput
from rebalance.learners.models import Fit, KernelModel
from rebalance.learners.protocol import NEGATIVES, POSITIVES, TRAINS_ON, FitCost, Inner, InnerFold, Traits, Workload

NU = Number(1e-6, 0.999, (AUTO,))
SMALL_TOTAL = 0.1
NU_GRID = (0.05, 0.1, 0.02, 0.2, 0.01)


@dataclass(frozen=True)
class OneClassSvm(KernelMachine):
    nu: float | str = AUTO
    trains_on: str = NEGATIVES

    parameters: ClassVar = {**KERNEL_PARAMETERS, "nu": NU, "trains_on": TRAINS_ON}
    libraries = ("libsvm-official",)
    title = "one-class SVM"
    tuned_for = BCR

    @property
    def values(self) -> dict[str, Any]:
        """The usual class goes unsaid, so a study that trains on no other has no column for it."""
        return {name: value for name, value in super().values.items() if (name, value) != ("trains_on", NEGATIVES)}

    @property
    def traits(self) -> Traits:
        return Traits(family="bsvc", needs_both_classes=False, trains_on=self.trains_on, linear=self.is_linear)

    def cost(self, workload: Workload) -> FitCost:
        rows = workload.rows if self.trains_on == POSITIVES else workload.negatives
        return libsvm_input.libsvm_cost(rows, self.kernel, (self.kernel_key, None))

    def _rows(self, data: TrainingSet) -> Indices:
        return np.flatnonzero(data.positive == (self.trains_on == POSITIVES))

    @property
    def _inlier_sign(self) -> int:
        return 1 if self.trains_on == POSITIVES else -1

    def _gamma_rows(self, sample: Sample) -> Matrix:
        return sample.data.x[self._rows(sample.data)]

    def grid(self, sample: Sample) -> Mapping[str, Sequence[Any]]:
        return {**super().grid(sample), "nu": NU_GRID}

    def fit(self, sample: Sample, inner: Inner) -> Fit:
        model = self.train(sample.data)
        tolerance = self._tolerance(libsvm_input.FINAL_TOLERANCE, len(self._rows(sample.data)))
        return libsvm_input.unless_flat(Fit(model), model, model.scores(model.support), tolerance)

    def _tolerance(self, usual: float, rows: int) -> float:
        """libsvm's tolerance is absolute, while the coefficients sum to nu m and the scores shrink with them."""
        return usual * min(1, float(self.nu) * rows / SMALL_TOTAL)

    def train(self, data: TrainingSet) -> KernelModel:
        problem = KernelInput(data, self._rows(data), self.kernel)
        tolerance = self._tolerance(libsvm_input.FINAL_TOLERANCE, problem.x.shape[0])
        coefficients, bias = problem.rows(self.kernel_function).one_class(float(self.nu), tolerance)
        return KernelModel.over(
            self.kernel_function, problem.x, self._inlier_sign * coefficients, self._inlier_sign * bias
        )

    def score_candidates(self, candidates: Sequence[Self], fold: InnerFold, inner: Inner) -> list[Scored]:
        """Distances are computed once, and each kernel's matrix once for all its nu."""
        data, inlier_scores = fold.sample.data, list[Floats]()
        problem = KernelInput(data, self._rows(data), self.kernel, fold.held_x)
        for kernel, group in groupby(candidates, key=lambda candidate: candidate.kernel_function):
            rows = problem.rows(kernel)
            solutions = [
                rows.one_class(float(member.nu), member._tolerance(libsvm_input.SEARCH_TOLERANCE, problem.x.shape[0]))
                for member in group
            ]
            inlier_scores += problem.probe_scores(kernel, solutions)
        return [Scored(self._inlier_sign * scores, self._inlier_sign * scores > 0) for scores in inlier_scores]
