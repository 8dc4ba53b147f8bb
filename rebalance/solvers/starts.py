"""Start points for the finish, from liblinear for explicit rows and from libsvm for a Gram matrix."""

from collections.abc import Iterator

import numpy as np

from rebalance.core.arrays import Floats, Mask
from rebalance.solvers import liblinear, libsvm
from rebalance.solvers.finish import certify
from rebalance.solvers.interior import interior_point
from rebalance.solvers.newton import Point
from rebalance.solvers.rows import FEW_COLUMNS, NEVER_FACTORISE, ExplicitRows, GramRows
from rebalance.solvers.shared_rows import ChosenRows
from rebalance.solvers.uneven import UnevenRows

DUAL_TOLERANCE, PRIMAL_TOLERANCE = 0.07, 0.1
FAR_GAP = 0.05
SMALLEST_RIDGE = 1e-3  # of the mean squared norm; below it SMO is slower than the finish it should help


def _suits_primal(rows: ExplicitRows, power: int) -> bool:
    """Whether the rows far outnumber the columns. Dual coordinate descent is slow there, and Newton steps are cheap."""
    tallness = rows.z.shape[0] / rows.dimension
    return tallness > 2 if rows.dimension <= FEW_COLUMNS else tallness > 10 and power == 2


def from_liblinear(rows: ExplicitRows, positive: Mask, costs: Floats, power: int) -> Point:
    """A short liblinear solve.

    liblinear keeps its dual variables to itself, so each row gets a private column of height s_i, whose
    weight comes back as s_i beta_i. With s_i^2 = 1 / C_i and no cap, the hinge dual is exactly the squared
    hinge's; that also avoids liblinear's silent switch from its squared-hinge dual to a slow primal solver.
    """
    if isinstance(rows, UnevenRows):
        start = from_liblinear(rows.even, positive, costs, power)
        return Point(start.w * rows.evening, start.beta)
    if _suits_primal(rows, power):
        w = liblinear.train(rows.z, positive, costs, liblinear.PRIMAL_SQUARED_HINGE, PRIMAL_TOLERANCE)
        return Point(w, np.zeros_like(costs))
    heights = 1 / np.sqrt(costs) if power == 2 else np.full_like(costs, 1e-9)
    caps = costs if power == 1 else np.full_like(costs, 1e30)
    if isinstance(rows, ChosenRows):
        padded, chosen = rows.shared.padded, rows.chosen
    else:
        padded, chosen = liblinear.LiblinearRows(rows.z, positive, padded=True), np.arange(len(costs))
    padded.set_padding(chosen, heights)
    weights = padded.train(chosen, caps, liblinear.DUAL_HINGE, DUAL_TOLERANCE)
    beta = weights[rows.dimension + chosen] / heights
    beta[beta < 1e-9 * beta.max()] = 0  # left over from rows that entered and left again
    return Point(weights[: rows.dimension], beta)


def for_explicit_rows(rows: ExplicitRows, positive: Mask, costs: Floats, power: int) -> Iterator[Point]:
    """The likeliest start first. The next is asked for only if the finish fails from the last."""
    has_interior = power == 1 and rows.dimension <= NEVER_FACTORISE
    is_tall = rows.z.shape[0] > 1.5 * rows.dimension
    if has_interior and is_tall and (rows.dimension <= FEW_COLUMNS or isinstance(rows, UnevenRows)):
        yield interior_point(rows.z, costs / 2)
        yield from_liblinear(rows, positive, costs, power)
        return
    start = from_liblinear(rows, positive, costs, power)
    is_far = has_interior and is_tall and certify(rows, costs, power, start).gap > FAR_GAP
    if not is_far:
        yield start
    if has_interior:
        yield interior_point(rows.z, costs / 2)
    if is_far:
        yield start


def from_libsvm(rows: GramRows, costs: Floats) -> Point:
    """The squared-hinge solution at a moderate C, through libsvm's one-class machine.

    With nu = 1 / n that machine finds the shortest vector in the convex hull of the rows. On
    G + diag(1 / C) this is the hard-margin hSVM, up to the factor rho, and needs no mirrored rows.
    """
    ridge = np.maximum(1 / costs, SMALLEST_RIDGE * rows.squared_norms.mean())
    unit = np.median(rows.squared_norms + ridge)
    if len(costs) == 1:
        return Point(np.array([1 / unit]), np.array([1 / unit]))
    problem = libsvm.LibsvmRows.from_gram(rows.gram, ridge=ridge, unit=unit)
    hull, minus_rho = problem.one_class(1 / len(costs), tolerance=0.1 / np.sum(unit / ridge))
    beta = hull / (-minus_rho * unit) if minus_rho < 0 else np.zeros_like(hull)
    return Point(beta, beta)
