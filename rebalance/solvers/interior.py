"""Mehrotra's interior-point method for the hinge's dual, as a start for the finish.

    minimise |Z^T beta|^2 / 2 - sum_i beta_i   with 0 <= beta_i <= cap_i

On noisy data about as many rows lie on the margin as there are columns. Coordinate descent and pivoting need
thousands of steps to find them, and this method about twenty, whatever the columns' scales.
"""

from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Floats, Matrix
from rebalance.solvers.drifting import DriftingSystem
from rebalance.solvers.newton import Point

MOST_STEPS = 100
FINAL_GAP = 1e-9
TO_THE_BOUNDARY = 0.995


@dataclass(frozen=True)
class _State:
    """`room` is cap - beta. At the optimum, beta * excess and room * shortfall are 0."""

    w: Floats
    beta: Floats
    room: Floats
    excess: Floats  # of the margin over 1
    shortfall: Floats

    @property
    def gap(self) -> float:
        return float(self.beta @ self.excess + self.room @ self.shortfall)

    def moved(self, step: "_State", caution: float) -> "_State":
        """The state after the longest part of the step that keeps every variable but w positive."""
        pairs = list(zip(vars(self).values(), vars(step).values(), strict=True))
        length = caution / max(caution, *(-(change / value).min() for value, change in pairs[1:]))
        return _State(*(value + length * change for value, change in pairs))


def interior_point(z: Matrix, cap: Floats) -> Point:
    system, ones = DriftingSystem(z), np.ones_like(cap)
    state = _State(np.zeros(z.shape[1]), cap / 10, cap - cap / 10, ones, ones)
    for _ in range(MOST_STEPS):
        if state.gap < FINAL_GAP * state.beta.sum():
            break
        try:
            state = _next(z, system, state)
        except np.linalg.LinAlgError:  # round-off has the last word, and the finish takes over
            break
    beta = np.where(state.beta / cap < state.excess, 0, state.beta)
    return Point(state.w, np.where(state.room / cap < state.shortfall, cap, beta))


def _next(z: Matrix, system: DriftingSystem, state: _State) -> _State:
    """A step straight for the optimum shows how far the products can fall, and the real step aims there."""
    w, beta, room, excess, shortfall = vars(state).values()
    sigma, drift, below_margin = 1 / (excess / beta + shortfall / room), z.T @ beta - w, 1 - z @ w

    def step(lower_product: Floats | float, upper_product: Floats | float, accuracy: float) -> _State:
        lower, upper = lower_product / beta, upper_product / room
        slack = below_margin + lower - upper
        dw = system.solve(sigma, drift + z.T @ (sigma * slack), accuracy)
        dbeta = sigma * (slack - z @ dw)
        return _State(dw, dbeta, -dbeta, lower - excess * (1 + dbeta / beta), upper - shortfall * (1 - dbeta / room))

    bold = step(0, 0, 3e-2)
    target = (state.moved(bold, 1).gap / state.gap) ** 3 * state.gap / (2 * len(beta))
    corrected = step(target - bold.beta * bold.excess, target - bold.room * bold.shortfall, 1e-3)
    return state.moved(corrected, TO_THE_BOUNDARY)
