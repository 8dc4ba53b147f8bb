"""liblinear's and libsvm's own answers, on the rows as they are given, with a bound on their distance from the optimum.

Nothing here merges, reorders or rescales rows, starts from another fit, or improves what the library returns.
"""

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Mask, Matrix
from rebalance.solvers import liblinear, libsvm
from rebalance.solvers.finish import Solution, certify
from rebalance.solvers.newton import Point
from rebalance.solvers.rows import ExplicitRows, GramRows, SignedRows
from rebalance.solvers.weighted_libsvm import WeightedRows

LIBLINEAR_TOLERANCE, LIBSVM_TOLERANCE = 0.1, 0.001  # the libraries' defaults for these solvers
TRACER = 2.0**-200  # its square vanishes from every sum that liblinear forms


def linear(z: Matrix, positive: Mask, costs: Floats, power: int, tolerance: float) -> Solution:
    """A linear hSVM by liblinear's `-s 3` or `-s 1`. The costs must be equal within each class.

    liblinear returns no dual variables, so each row gets a private column of height TRACER. That is too small to
    affect any other weight, and its own weight comes back as TRACER * beta_i.
    """
    if any(np.ptp(costs[positive == of_class]) for of_class in np.unique(positive)):
        raise ValueError("liblinear has no weight for each row. Use the exact solver, or remove the weights")
    everyone, width = np.arange(len(costs)), z.shape[1]
    padded = liblinear.LiblinearRows(z, positive, padded=True)
    padded.set_padding(everyone, np.full(len(costs), TRACER))
    solver = liblinear.DUAL_HINGE if power == 1 else liblinear.DUAL_SQUARED_HINGE
    class_costs = {1 if of_class else -1: costs[positive == of_class][0] for of_class in np.unique(positive)}
    weights = padded.train_at(everyone, class_costs, solver, tolerance)
    return _bounded(ExplicitRows(z), costs, power, Point(weights[:width], weights[width:] / TRACER))


def kernel(gram: Floats, costs: Floats, power: int, tolerance: float) -> Solution:
    """A kernel hSVM by libsvm's C-SVC, given the Gram matrix G of the signed rows z_i.

    C-SVC has a free bias. Training on z_i as positives and -z_i as negatives, at C_i / 4 each, makes 0 its best value.
    The squared hinge is the hard margin on G + diag(1 / C), where no beta_i can reach the sum of all costs.
    """
    size = len(costs)
    block = gram if power == 1 else gram + np.diag(1 / costs)
    caps = np.tile(costs / 4 if power == 1 else np.full(size, costs.sum()), 2)
    mirrored, is_original = np.block([[block, -block], [-block, block]]), np.arange(2 * size) < size
    if np.ptp(caps):
        coefficients, _ = WeightedRows(mirrored, caps, kernel="precomputed").two_class(is_original, 1, 1, tolerance)
    else:
        coefficients, _ = libsvm.LibsvmRows.from_gram(mirrored).two_class(is_original, caps[0], caps[0], tolerance)
    beta = coefficients[:size] - coefficients[size:]
    return _bounded(GramRows(gram), costs, power, Point(beta, beta))


def free_bias(x: Matrix, positive: Mask, costs: Floats, tolerance: float) -> tuple[Floats, float, float, float]:
    """The linear C-SVC by libsvm. Returns w, b, the objective P and the gap (P - D) / P, where

    P = |w|^2 / 2 + sum_i C_i max(0, 1 - y_i (w.x_i + b))   and   D = sum_i alpha_i - |w|^2 / 2
    """
    of_positives, of_negatives = costs[positive], costs[~positive]
    if np.ptp(of_positives) or np.ptp(of_negatives):
        coefficients, bias = WeightedRows(x, costs, kernel="linear").two_class(positive, 1, 1, tolerance)
    else:
        rows = libsvm.LibsvmRows.from_features(sparse.csr_matrix(x), "linear", 1, 1)
        coefficients, bias = rows.two_class(positive, of_positives[0], of_negatives[0], tolerance)
    w = x.T @ coefficients
    primal = float(w @ w / 2 + costs @ np.maximum(0, 1 - np.where(positive, 1, -1) * (x @ w + bias)))
    dual = max(0.0, float(np.abs(coefficients).sum() - w @ w / 2))
    return w, bias, primal, abs(primal - dual) / primal


def _bounded(rows: SignedRows, costs: Floats, power: int, point: Point) -> Solution:
    """P at the library's w, and the best D at hand. Any feasible beta gives a valid bound.

    Where `-s 1` falls back on its primal solver, the squared hinge's own beta_i = C_i slack_i is the better one.
    """
    betas = [point.beta, *([costs * np.maximum(0, 1 - rows.margins(point.w))] if power == 2 else [])]
    return min((certify(rows, costs, power, Point(point.w, beta)) for beta in betas), key=lambda found: found.gap)
