"""The linear `bsvc`, by the hSVMs' solver. libsvm can take minutes where few columns leave many rows on the margin.

|w|^2 / 2 + sum_i C_i hinge_i   is half of   |w|^2 + (b / h)^2 + sum_i 2 C_i hinge_i   as h grows
"""

import numpy as np

from rebalance.core.arrays import Floats, less_row, squared_norms
from rebalance.core.training import Sample
from rebalance.learners.homogeneous_problem import LinearProblem, merged_rows
from rebalance.learners.models import FLAT_NOTE, Fit, LinearModel
from rebalance.solvers.finish import CERTIFIED_GAP, TIE_RESOLUTION
from rebalance.solvers.uneven import LARGE, column_sizes

# The bias is the weight of a large constant column, so that it is in effect unpenalised. That constant is this many
# typical row lengths, up to a cap past which its round-off would spoil the certificate.
BIAS_HEIGHT, MOST_HEIGHT = 1e6, 1e9


def _problem(sample: Sample) -> LinearProblem:
    """A free bias takes up any shift, so columns with a large offset are centred."""
    rows, copies = merged_rows(sample)
    x = sample.source.x[rows]
    means = np.ravel(x.mean(axis=0))
    shift = np.where((np.abs(means) > LARGE) & (2 * np.abs(means) > column_sizes(x)), means, 0)
    x = less_row(x, shift) if shift.any() else x
    height = np.clip(BIAS_HEIGHT * squared_norms(x).mean() ** 0.5, BIAS_HEIGHT, MOST_HEIGHT)
    return LinearProblem(x, sample.source.positive[rows], copies, height)


def fit_linear(sample: Sample, C: float) -> Fit:
    x, problem = sample.source.x, sample.data.shared("free bias", lambda: _problem(sample), sample.identity)
    costs = 2 * C * sample.weights(problem.positive) * problem.copies
    solution = problem.solve(costs, 1)
    model = problem.model(solution.w)
    assert isinstance(model, LinearModel)
    unbiased = (x @ model.weights)[sample.rows]
    bias, spread = _middle_bias(unbiased, sample), float(np.ptp(unbiased))
    # A tiny C gives tiny weights, which are real unless they are all that round-off left of terms that cancel.
    norms = np.sqrt(problem.rows.squared_norms)
    resolution = max(TIE_RESOLUTION * min(1.0, float(solution.beta @ norms) * norms.max()), 1e-15 * max(1, abs(bias)))
    if not solution.gap <= CERTIFIED_GAP:
        note = f"the gap stopped at {solution.gap:.1e}; scale the features or lower C"
        return Fit(LinearModel(model.weights, bias), "uncertified", note)
    if spread <= resolution:
        constant = LinearModel(np.zeros_like(model.weights), _middle_bias(np.zeros_like(unbiased), sample))
        return Fit(constant, "flat", FLAT_NOTE, resolution)
    return Fit(LinearModel(model.weights, bias), resolution=resolution)


def _middle_bias(unbiased: Floats, sample: Sample) -> float:
    """The b with the least loss for these w.x; where a whole range has it, its middle, as libsvm chooses.

    The loss falls by the positives' total weight at first, and each row's kink adds its weight to that slope.
    """
    kinks, weights = np.where(sample.positive, 1, -1) - unbiased, sample.row_weights
    order = np.argsort(kinks)
    slopes, slack = np.cumsum(weights[order]) - weights[sample.positive].sum(), 1e-12 * weights.sum()
    ends = np.searchsorted(slopes, [-slack, slack]).clip(max=len(order) - 1)
    return float(kinks[order[ends]].mean())
