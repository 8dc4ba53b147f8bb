"""From an approximate start to the certified optimum of an hSVM.

    P(w)    = |w|^2 + sum_i C_i max(0, 1 - w.z_i)^p
    D(beta) = 2 sum_i beta_i - |sum_i beta_i z_i|^2            with 0 <= beta_i <= C_i / 2 for p = 1
              and less sum_i beta_i^2 / C_i                    with 0 <= beta_i for p = 2

Every such beta has D(beta) <= min P, so (P - D) / P bounds the error whatever produced w.
"""

from dataclasses import dataclass, replace

import numpy as np

from rebalance.core.arrays import Floats, Mask
from rebalance.solvers.newton import ROUND_OFF, Piecewise, Point
from rebalance.solvers.rows import SignedRows
from rebalance.solvers.uneven import UnevenRows

CERTIFIED_GAP = 1e-6
TIE_RESOLUTION = 1e-8  # of the margin
NARROW_SPREAD = 1000  # in resolutions; below it, ties would blur the whole ranking
NEAR_MARGIN = 0.02
MOST_PROXIMAL_STEPS = 60
CG_PATIENCE = 20


@dataclass(frozen=True)
class Solution(Point):
    objective: float
    gap: float


class _Lowest:
    """The point with the lowest P so far."""

    def __init__(self, rows: SignedRows, costs: Floats, power: int) -> None:
        self._rows, self._costs, self._power = rows, costs, power
        self.w, self.objective = np.zeros(rows.dimension), float(costs.sum())

    def __call__(self, w: Floats, margins: Floats) -> None:
        objective = _primal(self._rows, self._costs, self._power, w, margins)
        if objective < self.objective:
            self.w, self.objective = w, objective


def finish(rows: SignedRows, costs: Floats, power: int, start: Point) -> Solution:
    """Minimise P. Only speed depends on `start`; its beta may be all zeros when unknown.

    A solve that breaks down returns the best point that it has seen.
    """
    rows.patience, lowest = CG_PATIENCE, _Lowest(rows, costs, power)
    lowest(start.w, rows.margins(start.w))
    try:
        solution = (_hinge if power == 1 else _squared_hinge)(rows, costs, start, lowest)
    except np.linalg.LinAlgError:
        solution = certify(rows, costs, power, start)
    if isinstance(rows, UnevenRows) and 1e-9 < solution.gap < np.inf:
        beta = solution.beta
        beta = rows.without_heavy_drift(solution.w, beta, np.minimum(beta, costs / 2 - beta) if power == 1 else beta)
        solution = min(
            solution, certify(rows, costs, power, Point(solution.w, beta)), key=lambda certified: certified.gap
        )
    if solution.gap <= CERTIFIED_GAP or solution.objective <= lowest.objective:
        return solution
    return certify(rows, costs, power, Point(lowest.w, np.nan_to_num(solution.beta)))


def _squared_hinge_problem(rows: SignedRows, costs: Floats) -> Piecewise:
    """The piecewise problem itself, with sigma = C and no cap."""
    return Piecewise(rows, costs, np.zeros_like(costs), np.full_like(costs, np.inf))


def _squared_hinge(rows: SignedRows, costs: Floats, start: Point, lowest: _Lowest) -> Solution:
    problem = replace(_squared_hinge_problem(rows, costs), watch=lowest)
    free = _near_margin(rows, start)
    point = problem.pivot(start, free, np.zeros_like(free)) or start
    return certify(rows, costs, 2, problem.descend(point, polish=True))


def _hinge(rows: SignedRows, costs: Floats, start: Point, lowest: _Lowest) -> Solution:
    """Proximal steps on the dual: each maximises D(beta) - |beta - anchor|^2 / sigma, a piecewise problem.

    They converge for any sigma, also where many rows lie on the margin and beta is not unique.
    """
    cap, typical_norm = costs / 2, rows.squared_norms.mean()
    point = Point(start.w, np.clip(start.beta, 0, cap))
    capped = point.beta >= cap * (1 - 1e-9)
    free = _near_margin(rows, point) & ~capped
    sigma, pivoted = np.full_like(cap, 1e7 / typical_norm), None
    if free.sum() <= rows.dimension:
        pivoted = Piecewise(rows, sigma, point.beta, cap).pivot(point, free, capped)
    if pivoted:
        point = pivoted
    else:
        sigma = np.full_like(cap, max(1 / typical_norm, cap.mean()))

    largest_sigma = max(1e9 / typical_norm, 1e4 * cap.max())
    last_error = np.inf if pivoted else 0.0
    for _ in range(MOST_PROXIMAL_STEPS):
        anchor = point.beta
        point = Piecewise(rows, sigma, anchor, cap, lowest).descend(point, polish=False)
        error = np.abs((point.beta - anchor) / sigma).max()  # how far the free rows are off the margin
        noise = rows.noise(point.w)
        if rows.patience <= 0 or error < max(ROUND_OFF / 10, noise) or last_error / 2 < error < 30 * noise:
            break
        if error > last_error / 100:
            sigma = np.minimum(10 * sigma, largest_sigma)
        last_error = error
    point = Piecewise(rows, sigma, point.beta, cap, lowest).descend(point, polish=True)
    return _best_certificate(rows, costs, point)


def _near_margin(rows: SignedRows, start: Point) -> Mask:
    """The guess of the rows that matter. A few too many cost less than a few too few."""
    margins = rows.margins(start.w)
    return (start.beta > 0) | (margins < 1) if start.beta.any() else margins < 1 + NEAR_MARGIN


def _best_certificate(rows: SignedRows, costs: Floats, point: Point) -> Solution:
    """At a large C, margins short of 1 by round-off dominate the gap; stretching w by as much clears them."""
    plain = certify(rows, costs, 1, point)
    if plain.gap < 1e-9:
        return plain
    shortfall = 1 - rows.margins(point.w)
    stretch = 1 + shortfall[shortfall < 1e-9].max(initial=0) + 4 * rows.noise(point.w)
    return min(plain, certify(rows, costs, 1, Point(stretch * point.w, point.beta)), key=lambda s: s.gap)


def _primal(rows: SignedRows, costs: Floats, power: int, w: Floats, margins: Floats) -> float:
    return rows.dot(w, w, margins) + float(costs @ np.maximum(0, 1 - margins) ** power)


def certify(rows: SignedRows, costs: Floats, power: int, point: Point) -> Solution:
    """Evaluate P at w and D at beta, both from scratch."""
    w, beta = point.w, np.clip(point.beta, 0, costs / 2 if power == 1 else None)
    primal = _primal(rows, costs, power, w, rows.margins(w))
    dual = 2 * beta.sum() - rows.squared_length(rows.combine(beta))
    if power == 2:
        dual -= beta @ (beta / costs)
    dual = max(dual, 0.0)  # which beta = 0 reaches
    # Only round-off can put D above P, and its size is then the honest uncertainty.
    return Solution(w, beta, primal, float(abs(primal - dual) / primal) if primal > 0 else np.inf)


def resolution(rows: SignedRows, costs: Floats, power: int, point: Point, spread: float) -> float:
    """The score difference that counts as a tie: 1e-8 of the margin, and less where all scores are tiny.

    `spread` is the most that w, without b, adds to a training score. The squared hinge can make that tiny
    beside b and yet exact, as on one class at a large C, so its ties then shrink to the measured error.
    """
    norms = np.sqrt(rows.squared_norms)
    terms = (point.beta @ norms) * norms.max()  # where these cancel exactly, round-off is left
    noise = 10 * rows.noise(point.w)
    usual = max(TIE_RESOLUTION * min(1.0, np.abs(rows.margins(point.w)).max() + 1e-6 * terms), noise)
    if power == 1 or spread > NARROW_SPREAD * usual:
        return float(usual)
    error = _squared_hinge_problem(rows, costs).remaining_move(point)
    return float(min(usual, max(1e-6 * spread, 20 * error, noise, 1e-15 * terms)))
