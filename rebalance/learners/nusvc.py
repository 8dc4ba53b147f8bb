"""`nusvc`, the nu one-class SVM on the negatives:

    minimise a'Ka / 2  with  0 <= a_i <= 1 and sum_i a_i = nu m

Its outlier score rho - sum_i a_i k(x_i, x) is the positive score.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, ClassVar, Self

import numpy as np

from rebalance.core.arrays import Floats, Matrix
from rebalance.core.measures import BCR
from rebalance.core.parameters import AUTO, Number
from rebalance.core.scored_labels import Scored
from rebalance.core.training import Sample, TrainingSet
from rebalance.learners import libsvm_input
from rebalance.learners.kernel_machine import KERNEL_PARAMETERS, KernelMachine
from rebalance.learners.libsvm_input import KernelInput
from rebalance.learners.models import Fit, KernelModel
from rebalance.learners.protocol import FitCost, Inner, InnerFold, Traits, Workload

NU = Number(1e-6, 0.999, (AUTO,))
SMALL_TOTAL = 0.1
NU_GRID = (0.05, 0.1, 0.02, 0.2, 0.01)


@dataclass(frozen=True)
class OneClassSvm(KernelMachine):
    nu: float | str = AUTO

    parameters: ClassVar = {**KERNEL_PARAMETERS, "nu": NU}
    libraries = ("libsvm-official",)
    title = "one-class SVM"
    tuned_for = BCR

    @property
    def traits(self) -> Traits:
        return Traits(family="bsvc", needs_both_classes=False, negatives_only=True, linear=self.is_linear)

    def cost(self, workload: Workload) -> FitCost:
        return libsvm_input.libsvm_cost(workload.negatives, self.kernel, (self.kernel_key, None))

    def _gamma_rows(self, sample: Sample) -> Matrix:
        return sample.data.x[~sample.data.positive]

    def grid(self, sample: Sample) -> Mapping[str, Sequence[Any]]:
        return {**super().grid(sample), "nu": NU_GRID}

    def fit(self, sample: Sample, inner: Inner) -> Fit:
        model = self.train(sample.data)
        tolerance = self._tolerance(libsvm_input.FINAL_TOLERANCE, int((~sample.data.positive).sum()))
        return libsvm_input.unless_flat(Fit(model), model, model.scores(model.support), tolerance)

    def _tolerance(self, usual: float, rows: int) -> float:
        """libsvm's tolerance is absolute, while the coefficients sum to nu m and the scores shrink with them."""
        return usual * min(1, float(self.nu) * rows / SMALL_TOTAL)

    def train(self, data: TrainingSet) -> KernelModel:
        problem = KernelInput(data, np.flatnonzero(~data.positive), self.kernel)
        tolerance = self._tolerance(libsvm_input.FINAL_TOLERANCE, problem.x.shape[0])
        coefficients, bias = problem.rows(self.kernel_function).one_class(float(self.nu), tolerance)
        return KernelModel.over(self.kernel_function, problem.x, -coefficients, -bias)

    def score_candidates(self, candidates: Sequence[Self], fold: InnerFold, inner: Inner) -> list[Scored]:
        """Distances are computed once, and each kernel's matrix once for all its nu."""
        data, inlier_scores = fold.sample.data, list[Floats]()
        problem = KernelInput(data, np.flatnonzero(~data.positive), self.kernel, fold.held_x)
        for kernel, group in groupby(candidates, key=lambda candidate: candidate.kernel_function):
            rows = problem.rows(kernel)
            solutions = [
                rows.one_class(float(member.nu), member._tolerance(libsvm_input.SEARCH_TOLERANCE, problem.x.shape[0]))
                for member in group
            ]
            inlier_scores += problem.probe_scores(kernel, solutions)
        return [Scored(-scores, scores < 0) for scores in inlier_scores]
