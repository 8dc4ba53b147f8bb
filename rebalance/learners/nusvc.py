"""`nusvc`, the nu one-class SVM on the negatives:

    minimise a'Ka / 2  with  0 <= a_i <= 1 and sum_i a_i = nu m

Its outlier score rho - sum_i a_i k(x_i, x) is the positive score.
"""

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Matrix, dense, stack_rows
from rebalance.core.seeds import generator
from rebalance.core.training import TrainingSet
from rebalance.learners import libsvm_input as tuning
from rebalance.learners.models import Fit, KernelModel
from rebalance.settings import AUTO, Kernel, Method

OUTLIERS = 500
MOST_OUTLIER_CELLS = 5_000_000
BOX_MARGIN = 0.1  # of each column's range, on both sides


def fit_nusvc(data: TrainingSet, method: Method) -> Fit:
    return data.shared("nusvc", lambda: _fit(data, method), (method.kernel, method.nu))


def _fit(data: TrainingSet, method: Method) -> Fit:
    kernel, nu = _choose(data, method)
    model = train(data, kernel, nu)
    fit = Fit(model, 0, int((~data.positive).sum()), gamma_used=kernel.gamma_used, nu_used=nu)
    return tuning.unless_flat(fit, model, model.scores(model.support), tuning.FINAL_TOLERANCE)


def train(data: TrainingSet, kernel: Kernel, nu: float) -> KernelModel:
    problem = tuning.KernelInput(data, np.flatnonzero(~data.positive), kernel.name)
    coefficients, bias = problem.rows(kernel).one_class(nu, tuning.FINAL_TOLERANCE)
    return KernelModel.over(kernel, problem.x, -coefficients, -bias)


def _choose(data: TrainingSet, method: Method) -> tuning.Candidate:
    """The spec's parameters. Unset ones maximise the BCR of held-out negatives against artificial outliers."""
    majority = data.subset(np.flatnonzero(~data.positive), "majority")
    kernels = tuning.kernel_grid(method.kernel, majority.x)
    nus = tuning.NU_GRID if method.nu == AUTO else [float(method.nu or 0)]
    if len(kernels) == len(nus) == 1:
        return kernels[0], nus[0]
    outliers = uniform_outliers(majority.x, generator(data.seed, "outliers"))
    quality = {(kernel, nu): 0.0 for kernel in kernels for nu in nus}
    for fold, held in majority.inner_folds:
        probes = stack_rows([majority.x[held], outliers])
        is_outlier = np.arange(probes.shape[0]) >= len(held)
        problem = tuning.KernelInput(fold, np.arange(len(fold.positive)), kernels[0].name, probes)
        for kernel in kernels:
            rows = problem.rows(kernel)
            solutions = [rows.one_class(nu, tuning.SEARCH_TOLERANCE) for nu in nus]
            for nu, inlier_scores in zip(nus, problem.probe_scores(kernel, solutions), strict=True):
                quality[kernel, nu] += tuning.bcr_at_zero(-inlier_scores, is_outlier)
    majority.release()
    return tuning.best_candidate(quality, kernels, nus)


def uniform_outliers(x: Matrix, random: np.random.Generator) -> Matrix:
    """Rows uniform on the data's bounding box, widened on every side."""
    low: Floats = dense(x.min(axis=0)).ravel()
    high: Floats = dense(x.max(axis=0)).ravel()
    margin = BOX_MARGIN * (high - low)
    count = int(np.clip(MOST_OUTLIER_CELLS // len(low), 1, OUTLIERS))
    outliers = random.uniform(low - margin, high + margin, (count, len(low)))
    return sparse.csr_matrix(outliers) if sparse.issparse(x) else outliers
