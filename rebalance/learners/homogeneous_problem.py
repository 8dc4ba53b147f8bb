"""One sample as the homogeneous SVMs' solver sees it: distinct signed rows, or their Gram matrix."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Mask, Matrix, distinct_rows, drop_unused_columns
from rebalance.core.seeds import generator
from rebalance.core.training import Sample, TrainingSet
from rebalance.learners.kernels import Kernel, gram
from rebalance.learners.landmarks import LandmarkMap, choose_landmarks, neighbourhood_means
from rebalance.learners.models import KernelModel, LinearModel, ScoringModel
from rebalance.solvers import starts
from rebalance.solvers.finish import CERTIFIED_GAP, Solution, certify, finish
from rebalance.solvers.newton import Point
from rebalance.solvers.rows import ExplicitRows, GramRows, SignedRows
from rebalance.solvers.shared_rows import ChosenRows, SharedRows
from rebalance.solvers.uneven import LARGE, Rotation, explicit_rows

REUSABLE_GAP = 1e-8  # a warm start that ends above this is solved again from the backend's
SMALL_SYSTEM = 250  # rows or columns


def merged_rows(sample: Sample) -> tuple[Indices, Indices]:
    """The source's rows that the sample needs, and their copies: k copies at cost C are one row at cost k C."""
    source = sample.source
    first, position = source.shared("distinct", lambda: distinct_rows(source.x, source.positive))
    copies = np.bincount(position[sample.rows], sample.own_weights)
    return first[np.flatnonzero(copies)], copies[copies > 0]


def make_problem(sample: Sample, kernel: Kernel, landmarks: int | None) -> "Problem":
    source, (rows, copies) = sample.source, merged_rows(sample)
    # Sharing all of a large source's rows would not pay for a sample that takes only a few of them.
    is_large = len(rows) > len(source.positive) / 20 or len(source.positive) < 20_000
    if (
        kernel.name == "linear"
        and not landmarks
        and is_large
        and (shared := source.shared("shared rows", lambda: _shared_rows(source)))
    ):
        return _ChosenRowsProblem(*shared, source.x.shape[1], rows, source.positive[rows], copies)
    x, positive = source.x[rows], source.positive[rows]
    if landmarks:
        points = sample.data.shared(
            "landmarks", lambda: _landmarks(sample, rows, landmarks), (sample.identity, landmarks)
        )
        return _MappedProblem(x, positive, copies, LandmarkMap.over(kernel, points))
    return (
        LinearProblem(x, positive, copies) if kernel.name == "linear" else _KernelProblem(x, positive, copies, kernel)
    )


def _landmarks(sample: Sample, rows: Indices, count: int) -> Matrix:
    """Some of those rows of the sample's source, or else the means of the distinct training rows around them."""
    source, data = sample.source, sample.data
    chosen = source.x[rows[choose_landmarks(source.positive[rows], count, generator(data.seed, "landmarks"))]]
    if data.people.fewest == 1:
        return chosen
    distinct, _ = data.shared("distinct", lambda: distinct_rows(data.x, data.positive))
    return neighbourhood_means(chosen, data.x[distinct], data.people.at(distinct))


def _shared_rows(source: TrainingSet) -> tuple[SharedRows, Indices] | None:
    """All the source's rows, for its samples to share, and the columns that those rows use.

    Returns None unless the rows are sparse, fewer than their columns and free of large values. Only then are the Newton
    systems made of inner products between rows, which is what `SharedRows` keeps.
    """
    if not sparse.issparse(source.x) or np.abs(source.x.data).max(initial=0) > LARGE:
        return None
    x, columns = drop_unused_columns(source.x)
    return (
        (SharedRows(signed_rows(x, source.positive, 1.0), source.positive), columns)
        if len(columns) > x.shape[0]
        else None
    )


def signed_rows(x: Matrix, positive: Mask, bias_height: float) -> Matrix:
    """z_i = y_i (x_i, h)."""
    signs, bias = np.where(positive, 1.0, -1.0), np.full((len(positive), 1), bias_height)
    if not sparse.issparse(x):
        return np.hstack([x, bias]) * signs[:, None]
    z = sparse.hstack([x, sparse.csr_matrix(bias)], format="csr")
    z.data *= np.repeat(signs, np.diff(z.indptr))
    return z


def signed_gram(kernel: Kernel, x: Matrix, signs: Floats) -> Floats:
    """z_i . z_j = y_i y_j (k(x_i, x_j) + 1)."""
    signed = gram(kernel, x, x)
    signed += 1
    signed *= signs
    signed *= signs[:, None]
    return signed


def _standing(solution: Solution) -> tuple[float, float]:
    """A key that sorts the best solution first: certified ones by their gaps, then the others by their objectives."""
    return (0, solution.gap) if solution.gap <= CERTIFIED_GAP else (1, solution.objective)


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
        elif near := self._near_solution(costs, power):
            solution = finish(self.rows, costs, power, near)
        if solution is None or not solution.gap <= REUSABLE_GAP:
            for start in self._cold_starts(costs, power):
                found = finish(self.rows, costs, power, start)
                solution = min(found, solution or found, key=_standing)
                if solution.gap <= CERTIFIED_GAP:
                    break
        assert solution is not None
        self._latest[power] = costs, solution
        return solution

    def _near_solution(self, costs: Floats, power: int) -> Solution | None:
        """An earlier solution to start from, or None if liblinear's or libsvm's start would be better.

        A solution with a nearly hard margin serves, because it hardly moves from one large C to another.
        """
        for _, solution in (self._latest[power] for power in sorted(self._latest, reverse=True)):
            if (solution.beta < 0.2 * costs).all() and self.rows.margins(solution.w).min() > 0.8:
                return solution
        return None

    @abstractmethod
    def _cold_starts(self, costs: Floats, power: int) -> Iterator[Point]: ...

    @abstractmethod
    def bias(self, w: Floats) -> float: ...

    @abstractmethod
    def model(self, w: Floats) -> ScoringModel: ...


class LinearProblem(Problem):
    """Any linear problem. A bias column of height h makes the penalty (b / h)^2."""

    rows: ExplicitRows

    def __init__(self, x: Matrix, positive: Mask, copies: Indices, bias_height: float = 1.0) -> None:
        super().__init__(positive, copies)
        self._width, self._bias_height = x.shape[1], bias_height
        x, self._columns = drop_unused_columns(x)
        self._rotation = Rotation.of(x)
        self.rows = explicit_rows(
            signed_rows(self._rotation.applied(x) if self._rotation else x, positive, bias_height)
        )

    def _near_solution(self, costs: Floats, power: int) -> Solution | None:
        """On dense rows with small Newton systems, the squared hinge is solved quickest from any other costs."""
        z = self.rows.z
        if power == 2 and power in self._latest and not sparse.issparse(z) and min(z.shape) <= SMALL_SYSTEM:
            return self._latest[power][1]
        return super()._near_solution(costs, power)

    def _cold_starts(self, costs: Floats, power: int) -> Iterator[Point]:
        return starts.for_explicit_rows(self.rows, self.positive, costs, power)

    def bias(self, w: Floats) -> float:
        return float(w[-1] * self._bias_height)

    def _weights(self, w: Floats) -> Floats:
        return self._rotation.undone(w[:-1]) if self._rotation else w[:-1]

    def model(self, w: Floats) -> ScoringModel:
        weights = np.zeros(self._width)
        weights[self._columns] = self._weights(w)
        return LinearModel(weights, self.bias(w))


class _ChosenRowsProblem(LinearProblem):
    """A linear problem on some of the shared rows."""

    def __init__(
        self, shared: SharedRows, columns: Indices, width: int, chosen: Indices, positive: Mask, copies: Indices
    ) -> None:
        Problem.__init__(self, positive, copies)
        self._width, self._columns, self._bias_height, self._rotation = width, columns, 1.0, None
        self.rows = ChosenRows(shared, chosen)


class _MappedProblem(LinearProblem):
    """A linear problem on the rows' kernel values against some landmarks."""

    def __init__(self, x: Matrix, positive: Mask, copies: Indices, mapping: LandmarkMap) -> None:
        super().__init__(mapping.features(x), positive, copies)
        self._mapping = mapping

    def _cold_starts(self, costs: Floats, power: int) -> Iterator[Point]:
        """On these dense rows, Newton's method is quicker than liblinear, from another C's solution or from 0."""
        earlier = self.solve(costs, 2) if power == 1 else self._latest.get(power, (costs, None))[1]
        yield Point(earlier.w if earlier else np.zeros(self.rows.dimension), np.zeros_like(costs))
        yield from super()._cold_starts(costs, power)

    def model(self, w: Floats) -> ScoringModel:
        return self._mapping.model(self._weights(w), self.bias(w))


class _KernelProblem(Problem):
    rows: GramRows

    def __init__(self, x: Matrix, positive: Mask, copies: Indices, kernel: Kernel) -> None:
        super().__init__(positive, copies)
        self._x, self._kernel = x, kernel
        self.rows = GramRows(signed_gram(kernel, x, self.signs))

    def _cold_starts(self, costs: Floats, power: int) -> Iterator[Point]:
        yield starts.from_libsvm(self.rows, costs)

    def bias(self, w: Floats) -> float:
        return float(self.signs @ w)

    def model(self, w: Floats) -> ScoringModel:
        return KernelModel.over(self._kernel, self._x, self.signs * w, self.bias(w))
