"""Newton's method for the piecewise quadratic problem behind both hSVMs.

    minimise |w|^2 / 2 + sum_i h_i(1 - w.z_i),   h_i'(r) = beta_i = clip(anchor_i + sigma_i r, 0, cap_i)

At the minimum w = sum_i beta_i z_i. A row is idle (beta = 0), capped (beta = cap) or free, and once
that partition is known the minimum solves one linear system.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Floats, Mask
from rebalance.solvers.rows import SignedRows

ROUND_OFF = 1e-12  # of the margin
MOST_PIVOTS, PIVOT_PATIENCE = 40, 3
MOST_STEPS = 500


@dataclass(frozen=True)
class Point:
    w: Floats
    beta: Floats


@dataclass(frozen=True)
class Piecewise:
    rows: SignedRows
    sigma: Floats
    anchor: Floats
    cap: Floats
    watch: Callable[[Floats, Floats], None] = lambda w, margins: None  # sees each point that a descent reaches

    def pivot(self, start: Point, free: Mask, capped: Mask) -> Point | None:
        """Swap all misplaced rows at once until none is left. Fast from a good guess; None if it stalls."""
        w, beta = start.w, start.beta
        margins = self.rows.margins(w)
        fewest, patience = len(beta) + 1, PIVOT_PATIENCE
        for _ in range(MOST_PIVOTS):
            dw, beta = self._step(Point(w, beta), margins, free, capped)
            w = w + dw
            margins = self.rows.margins(w)
            pull = 1 - margins + (self.anchor - beta) / self.sigma
            leaving = free & ((beta < 0) | (beta > self.cap))
            joining = ~free & np.where(capped, pull < -ROUND_OFF, pull > ROUND_OFF)
            misplaced = int(np.count_nonzero(leaving | joining))
            if misplaced == 0:
                return Point(w, beta)
            patience -= misplaced >= fewest
            if patience == 0 or misplaced > 3 * fewest + 100:
                break
            fewest = min(fewest, misplaced)
            capped = (capped & ~joining) | (leaving & (beta > 0))
            free = (free & ~leaving) | joining
            beta = np.clip(beta, 0, self.cap)
        return None

    def descend(self, start: Point, *, polish: bool) -> Point:
        """Newton steps with an exact line search, which converge from anywhere.

        They stop when a full step keeps the partition. With `polish` they go on, as iterative
        refinement, until the margins stop moving.
        """
        w, beta = start.w, start.beta
        margins = self.rows.margins(w)
        solved_partition, last_move, idle_steps = None, np.inf, 0
        idle = False
        for steps in range(MOST_STEPS):
            unclipped, free, capped = self._partition(margins)
            partition = free + 2 * capped
            refining = solved_partition is not None and np.array_equal(partition, solved_partition)
            if self.rows.patience <= 0 or (refining and (idle or not polish)):
                break
            dw, beta = self._step(Point(w, beta), margins, free, capped)
            change = self.rows.margins(dw)
            move = np.abs(change).max()
            floor = ROUND_OFF * min(1, np.abs(margins).max())
            if steps > 1:  # most calls end sooner, and need not pay for the estimate
                floor = max(floor, 2 * self.rows.noise(w))
            length = 1.0 if refining or move <= floor else self._line_search(w, dw, unclipped, change)
            w = w + length * dw
            margins = self.rows.margins(w)
            self.watch(w, margins)
            solved_partition = partition
            if abs(length - 1) > 1e-6:
                beta, solved_partition = self.anchor + self.sigma * (1 - margins), None
            beta = np.clip(beta, 0, self.cap)
            # Rows exactly on the margin change sides by round-off for ever, so count idle steps too.
            idle = move * length <= floor
            idle_steps += idle
            if idle_steps == 2 or (refining and (move <= floor or move > last_move / 2)):
                break
            last_move = move if refining else np.inf
        return Point(w, beta)

    def remaining_move(self, point: Point) -> float:
        """How far one more step would move the margins, which measures their error."""
        margins = self.rows.margins(point.w)
        _, free, capped = self._partition(margins)
        return float(np.abs(self.rows.margins(self._step(point, margins, free, capped)[0])).max())

    def _partition(self, margins: Floats) -> tuple[Floats, Mask, Mask]:
        """Each row's beta before clipping, the free rows and the capped rows."""
        unclipped = self.anchor + self.sigma * (1 - margins)
        return unclipped, (unclipped > 0) & (unclipped < self.cap), unclipped >= self.cap

    def _step(self, point: Point, margins: Floats, free: Mask, capped: Mask) -> tuple[Floats, Floats]:
        """The change of w, and the new beta, that reach the minimum for this partition.

        Solving for the change rather than the point makes a repeated step refine the last one.
        """
        beta = np.where(free, point.beta, np.where(capped, self.cap, 0))
        rows = np.flatnonzero(free)
        slack = 1 - margins[rows] - (beta[rows] - self.anchor[rows]) / self.sigma[rows]
        dw, dbeta = self.rows.solve(rows, self.sigma, self.rows.combine(beta) - point.w, slack)
        beta[rows] += dbeta
        return dw, beta

    def _line_search(self, w: Floats, dw: Floats, unclipped: Floats, change: Floats) -> float:
        """The root of the piecewise linear slope along dw, by Newton steps inside a bracket."""
        linear, curvature = self.rows.dot(w, dw, change), self.rows.dot(dw, dw, change)
        rate = self.sigma * change
        low, high, length = 0.0, 1e6, 1.0
        for _ in range(80):
            moved = unclipped - length * rate
            beta = np.clip(moved, 0, self.cap)
            slope = linear + length * curvature - beta @ change
            low, high = (low, length) if slope > 0 else (length, high)
            bend = curvature + (rate * (beta == moved)) @ change
            guess = length - slope / bend if bend > 0 else length
            if abs(guess - length) <= 1e-10 * length or high < 1e-18:
                break
            length = guess if low < guess < high else (low + high) / 2
        return length
