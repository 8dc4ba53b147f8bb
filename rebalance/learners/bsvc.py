"""`bsvc`, the usual two-class SVM: minimise |w|^2 / 2 + sum_i C_i max(0, 1 - y_i (w.phi(x_i) + b))."""

from collections.abc import Iterator, Sequence

import numpy as np

from rebalance.core.arrays import Floats
from rebalance.core.training import TrainingSet
from rebalance.learners import libsvm_input as tuning
from rebalance.learners.models import Fit, KernelModel, joined
from rebalance.sampling.modes import Sample, draw
from rebalance.settings import AUTO, Balancing, Kernel, Method
from rebalance.solvers import libsvm


def fit_bsvc(data: TrainingSet, method: Method) -> Fit:
    key = (method.kernel, method.balancing, method.C)
    return data.shared("bsvc", lambda: _fit(data, method), key)


def _fit(data: TrainingSet, method: Method) -> Fit:
    sample = draw(data, method.balancing)
    kernel, C = _choose(data, method, sample)
    problem = tuning.KernelInput(sample.source, sample.rows, kernel.name)
    # libsvm's tolerance is absolute, and at a tiny C it would exceed the scores' whole range.
    reach = sample.costs(C, sample.positive).max() * tuning.largest_kernel_value(kernel, problem.x)
    tolerance = max(1e-13, tuning.FINAL_TOLERANCE * min(1, reach))
    coefficients, bias = _train(problem.rows(kernel), sample, C, tolerance)
    model = KernelModel.over(kernel, problem.x, coefficients, bias)
    scores = model.scores(problem.x)
    violation = _violation(sample, C, coefficients, scores)
    converged = violation <= tuning.LARGEST_VIOLATION
    note = "" if converged else f"libsvm stopped {violation:.2g} off the margin; scale the features or lower C"
    fit = Fit(
        model,
        sample.quota.n_pos,
        sample.quota.n_neg,
        "ok" if converged else "uncertified",
        joined(note, sample.note),
        C_used=C,
        gamma_used=kernel.gamma_used,
    )
    return tuning.unless_flat(fit, model, scores, tolerance) if converged else fit


def _train(rows: libsvm.Rows, sample: Sample, C: float, tolerance: float) -> tuple[Floats, float]:
    return rows.two_class(sample.positive, C * sample.quota.pos_weight, C * sample.quota.neg_weight, tolerance)


def _violation(sample: Sample, C: float, coefficients: Floats, scores: Floats) -> float:
    """The largest breach of optimality: rows below their cap need margin >= 1, support vectors <= 1."""
    excess = np.where(sample.positive, scores, -scores) - 1
    below_cap = np.abs(coefficients) < sample.costs(C, sample.positive) * (1 - 1e-9)
    return float(max(-excess[below_cap].min(initial=0), excess[coefficients != 0].max(initial=0)))


def _choose(data: TrainingSet, method: Method, sample: Sample) -> tuning.Candidate:
    """The spec's parameters, with the unset ones chosen by cross-validated BCR."""
    kernels = tuning.kernel_grid(method.kernel, data.x)
    # Mode weight divides C by the class sizes, which the grid must make up for.
    unit = len(data.positive) if method.balancing.mode == "weight" else 1
    costs = [unit * C for C in tuning.C_GRID] if method.C == AUTO else [float(method.C or 1)]
    if len(kernels) == len(costs) == 1:
        return kernels[0], costs[0]
    scores = out_of_fold_scores(data, method.balancing, kernels, costs)
    quality = {candidate: tuning.bcr_at_zero(s, data.positive) for candidate, s in scores.items()}
    return tuning.best_candidate(quality, kernels, costs)


def out_of_fold_scores(
    data: TrainingSet, balancing: Balancing, kernels: Sequence[Kernel], costs: Sequence[float]
) -> dict[tuning.Candidate, Floats]:
    """Each row's score from the fold that left it out. Resampling happens inside each fold."""
    scores = {(kernel, C): np.zeros(len(data.positive)) for kernel in kernels for C in costs}
    for fold, held in data.inner_folds:
        if fold.positive.all() or not fold.positive.any():
            continue
        sample = draw(fold, balancing)
        if not (sample.quota.n_pos and sample.quota.n_neg):
            continue  # a share that rounds to no row in this fold; its rows keep the score 0
        problem = tuning.KernelInput(sample.source, sample.rows, kernels[0].name, data.x[held])
        for kernel in kernels:
            solutions = list(_along_costs(problem.rows(kernel), sample, sorted(costs)))
            for C, held_scores in zip(sorted(costs), problem.probe_scores(kernel, solutions), strict=True):
                scores[kernel, C][held] = held_scores
    return scores


def _along_costs(rows: libsvm.Rows, sample: Sample, rising: Sequence[float]) -> Iterator[tuple[Floats, float]]:
    """A solution per C. Once no coefficient is at its cap, larger C have the same one."""
    caps, settled = sample.costs(1 - 1e-9, sample.positive), False
    for C in rising:
        if not settled:
            solution = _train(rows, sample, C, tuning.SEARCH_TOLERANCE)
            settled = bool((np.abs(solution[0]) < C * caps).all())
        yield solution
