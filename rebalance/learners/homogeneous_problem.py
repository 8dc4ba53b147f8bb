"""One sample as the homogeneous SVMs' solver sees it: distinct signed rows, or their Gram matrix."""

from abc import ABC, abstractmethod

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Mask, Matrix, distinct_rows, drop_unused_columns
from rebalance.core.seeds import generator
from rebalance.core.training import Sample
from rebalance.learners.kernels import Kernel, gram
from rebalance.learners.landmarks import LandmarkMap, choose_landmarks
from rebalance.learners.models import KernelModel, LinearModel, Model
from rebalance.solvers import starts
from rebalance.solvers.finish import Solution, certify, finish
from rebalance.solvers.newton import Point
from rebalance.solvers.rows import ExplicitRows, GramRows, SignedRows

REUSABLE_GAP = 1e-8  # a warm start that ends above this is solved again from the backend's


def make_problem(sample: Sample, kernel: Kernel, landmarks: int | None) -> "Problem":
    """Merge equal rows: k copies at cost C are one row at cost k C."""
    source = sample.source
    first, position = source.shared("distinct", lambda: distinct_rows(source.x, source.positive))
    copies = np.bincount(position[sample.rows], sample.own_weights)
    rows = first[np.flatnonzero(copies)]
    arguments = (source.x[rows], source.positive[rows], copies[copies > 0])
    if landmarks:
        chosen = rows[choose_landmarks(source.positive[rows], landmarks, generator(sample.data.seed, "landmarks"))]
        return _MappedProblem(*arguments, LandmarkMap.over(kernel, source.x[chosen]))
    return _LinearProblem(*arguments) if kernel.name == "linear" else _KernelProblem(*arguments, kernel)


class Problem(ABC):
    """One sample's distinct rows. Fits on them share factorisations and start from one another."""

    rows: SignedRows

    def __init__(self, positive: Mask, copies: Indices) -> None:
        self.positive, self.copies = positive, copies
        self.signs = np.where(positive, 1.0, -1.0)
        self._latest: dict[int, tuple[Floats, Solution]] = {}

    def solve(self, costs: Floats, power: int) -> Solution:
        earlier_costs, earlier = self._latest.get(power, (costs, None))
        if earlier and np.array_equal(costs, earlier_costs):
            return earlier
        solution = None
        if earlier and power == 1 and (2 * earlier.beta < np.minimum(costs, earlier_costs)).all():
            solution = certify(self.rows, costs, power, earlier)  # no cap binds, so C plays no part
        elif near := self._near_solution(costs):
            solution = finish(self.rows, costs, power, near)
        if solution is None or not solution.gap <= REUSABLE_GAP:
            solution = finish(self.rows, costs, power, self._cold_start(costs, power))
        self._latest[power] = costs, solution
        return solution

    def _near_solution(self, costs: Floats) -> Solution | None:
        """A nearly hard margin hardly moves between large costs. Otherwise the backend's start is better."""
        for _, solution in (self._latest[power] for power in sorted(self._latest, reverse=True)):
            if (solution.beta < 0.2 * costs).all() and self.rows.margins(solution.w).min() > 0.8:
                return solution
        return None

    @abstractmethod
    def _cold_start(self, costs: Floats, power: int) -> Point: ...

    @abstractmethod
    def bias(self, w: Floats) -> float: ...

    @abstractmethod
    def model(self, w: Floats) -> Model: ...


class _LinearProblem(Problem):
    rows: ExplicitRows

    def __init__(self, x: Matrix, positive: Mask, copies: Indices) -> None:
        super().__init__(positive, copies)
        self._width = x.shape[1]
        x, self._columns = drop_unused_columns(x)
        if sparse.issparse(x):
            z = sparse.hstack([x, sparse.csr_matrix(np.ones((len(positive), 1)))], format="csr")
            z.data *= np.repeat(self.signs, np.diff(z.indptr))
        else:
            z = np.column_stack([x, np.ones(len(positive))]) * self.signs[:, None]
        self.rows = ExplicitRows(z)

    def _cold_start(self, costs: Floats, power: int) -> Point:
        return starts.from_liblinear(self.rows, self.positive, costs, power)

    def bias(self, w: Floats) -> float:
        return float(w[-1])

    def model(self, w: Floats) -> Model:
        weights = np.zeros(self._width)
        weights[self._columns] = w[:-1]
        return LinearModel(weights, self.bias(w))


class _MappedProblem(_LinearProblem):
    """A linear problem on the rows' kernel values against some landmarks."""

    def __init__(self, x: Matrix, positive: Mask, copies: Indices, mapping: LandmarkMap) -> None:
        super().__init__(mapping.features(x), positive, copies)
        self._mapping = mapping

    def _cold_start(self, costs: Floats, power: int) -> Point:
        """On these dense rows, Newton's method is quicker than liblinear, from another C's solution or from 0."""
        if power == 1:
            return Point(self.solve(costs, 2).w, np.zeros_like(costs))
        earlier = self._latest.get(power)
        return Point(earlier[1].w if earlier else np.zeros(self.rows.dimension), np.zeros_like(costs))

    def model(self, w: Floats) -> Model:
        return self._mapping.model(w[:-1], self.bias(w))


class _KernelProblem(Problem):
    rows: GramRows

    def __init__(self, x: Matrix, positive: Mask, copies: Indices, kernel: Kernel) -> None:
        super().__init__(positive, copies)
        self._x, self._kernel = x, kernel
        signed = gram(kernel, x, x)
        signed += 1
        signed *= self.signs
        signed *= self.signs[:, None]
        self.rows = GramRows(signed)

    def _cold_start(self, costs: Floats, power: int) -> Point:
        return starts.from_libsvm(self.rows, costs)

    def bias(self, w: Floats) -> float:
        return float(self.signs @ w)

    def model(self, w: Floats) -> Model:
        return KernelModel.over(self._kernel, self._x, self.signs * w, self.bias(w))
