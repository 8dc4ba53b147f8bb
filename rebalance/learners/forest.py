"""`forest`: a random forest. The score is the trees' mean share of positives at the row's leaf, less 1/2."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, cast

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Matrix, column_counts, column_medians, dense, less_row
from rebalance.core.parameters import AUTO, Number
from rebalance.core.seeds import derive_seed
from rebalance.core.training import Sample
from rebalance.learners.models import BLOCK_CELLS, Fit, ScoringModel
from rebalance.learners.protocol import FitCost, Inner, Learner, Traits, Workload

TREES, LEAF_ROWS = 200, 1
STEPS_BETWEEN_LOOKS = 3
LARGEST_EXPONENT = 40  # of 2, for a column's largest training value. Single precision ends at 128.
FAR_FROM_ZERO = 1000  # times a column's spread
LARGEST_SINGLE = 1e30  # which leaves room for the sums that scikit-learn takes to look for infinities


def _score(share: Floats, neg_weight: float) -> Floats:
    """The share of positives, had each training negative been `neg_weight` rows, less 1/2."""
    return (share if neg_weight == 1 else share / (share + neg_weight * (1 - share))) - 0.5


@dataclass(frozen=True)
class SinglePrecision:
    """x -> (x - shift) * factor, as the 32-bit numbers that scikit-learn grows its trees on.

    Those trees treat values within 1e-7 as equal, and keep seven digits. So every column is stretched by a power
    of two, which changes no digit, and a column that lies far from 0, such as a time in seconds, is centred first.
    """

    shift: Floats
    factor: Floats

    @classmethod
    def learn(cls, x: Matrix) -> "SinglePrecision":
        x = sparse.csr_matrix(x)
        filled = np.flatnonzero(2 * column_counts(x) > x.shape[0])
        medians = column_medians(x, filled)
        spreads = np.median(np.abs(dense(x[:, filled]) - medians[filled]), axis=0)
        far, shift = filled[np.abs(medians[filled]) > FAR_FROM_ZERO * spreads], np.zeros(x.shape[1])
        far = far[np.abs(medians[far]) > FAR_FROM_ZERO]  # a column that is mostly 1 has no spread, and needs no shift
        shift[far] = medians[far]
        largest = dense(abs(less_row(x, shift)).max(axis=0)).ravel()
        return cls(shift, np.ldexp(1.0, np.minimum(LARGEST_EXPONENT - np.frexp(largest)[1], 600)))

    def __call__(self, x: Matrix) -> Matrix:
        x = less_row(x, self.shift) if self.shift.any() else x
        if not sparse.issparse(x):
            return (x * self.factor).clip(-LARGEST_SINGLE, LARGEST_SINGLE).astype(np.float32)
        values = (x.data * self.factor[x.indices]).clip(-LARGEST_SINGLE, LARGEST_SINGLE).astype(np.float32)
        return sparse.csr_matrix((values, x.indices.copy(), x.indptr.copy()), x.shape)


@dataclass(frozen=True)
class TreesModel:
    """All trees' nodes in plain arrays. A leaf has no children, which `left` marks by -1."""

    roots: Indices
    left: Indices
    right: Indices
    column: Indices
    threshold: Floats  # a value up to this goes left
    share: Floats  # of positives
    neg_weight: float = 1
    precision: SinglePrecision | None = None  # without it, values are only rounded to single precision

    def __post_init__(self) -> None:
        inner = np.flatnonzero(self.left >= 0)
        if (self.left[inner] <= inner).any() or (self.right[inner] <= inner).any():
            raise ValueError("a node's children must follow it, or a walk down the tree might never end")

    def scores(self, x: Matrix) -> Floats:
        step = max(1, BLOCK_CELLS // max(len(self.roots), x.shape[1]))
        return np.concatenate([self._block_scores(x[start : start + step]) for start in range(0, x.shape[0], step)])

    def values(self, x: Matrix) -> np.ndarray:
        """The rows in the form that the trees were grown on."""
        return self.precision(dense(x)) if self.precision else dense(x).astype(np.float32)

    def _block_scores(self, x: Matrix) -> Floats:
        values = self.values(x)
        if len(values) == 1:  # the running sum adds the trees in the same order as the loop below
            return self.score_of_share(self.share[self._leaves_of_row(values[0])].cumsum()[-1:] / len(self.roots))
        total = np.zeros(len(values))
        for root in self.roots:
            leaves = np.full(len(values), root)
            for rows, _, following in self.walk(values, root):
                leaves[rows] = following
            total += self.share[leaves]
        return self.score_of_share(total / len(self.roots))

    def _leaves_of_row(self, row: np.ndarray) -> Indices:
        """Go down all trees at once. A leaf leads to itself, so the walk ends when no node has changed."""
        at, row = self.roots, row.astype(float)
        while True:
            for _ in range(STEPS_BETWEEN_LOOKS):
                before = at
                at = self._children.take(at + at + (row.take(self._columns.take(at)) > self.threshold.take(at)))
            if not np.count_nonzero(at != before):
                return at

    def walk(self, values: np.ndarray, root: int) -> Iterator[tuple[Indices, Indices, Indices]]:
        """For each step down one tree: the rows that are not at a leaf yet, their nodes, and their next nodes."""
        rows, at, flat = np.arange(len(values)), np.full(len(values), root), values.ravel()
        while len(inner := np.flatnonzero(self.left[at] >= 0)):
            if len(inner) < len(at):
                rows, at = rows[inner], at[inner]
            goes_right = flat[rows * values.shape[1] + self.column[at]] > self.threshold[at]
            following = self._children[2 * at + goes_right]
            yield rows, at, following
            at = following

    @cached_property
    def _children(self) -> Indices:
        children = np.column_stack([self.left, self.right])
        return np.where(self.left[:, None] < 0, np.arange(len(children))[:, None], children).ravel()

    @cached_property
    def _columns(self) -> Indices:
        return np.where(self.left < 0, 0, self.column)

    def score_of_share(self, share: Floats) -> Floats:
        return _score(share, self.neg_weight)


@dataclass(frozen=True)
class _GrownForest:
    """scikit-learn's own trees, which score faster than `TreesModel` but cannot be stored without pickle."""

    trees: Sequence[Any]
    neg_weight: float
    precision: SinglePrecision

    def scores(self, x: Matrix) -> Floats:
        values = self.precision(x)
        total = sum((tree.predict(values)[:, 0] for tree in self.trees), np.zeros(x.shape[0]))
        return _score(total / len(self.trees), self.neg_weight)


def _grow(x: Matrix, sample: Sample, count: int, leaf_rows: int, seed: int) -> Iterator[Any]:
    """The trees of scikit-learn's `RandomForestClassifier` with that seed, without its checks of each tree's input.

    On small tables those checks take longer than the growing. A regression tree needs fewer of them, and is the
    same tree: on labels of 0 and 1, the squared error p (1 - p) is half of Gini's impurity.
    """
    from sklearn.tree import DecisionTreeRegressor

    by_column = x.tocsc() if sparse.issparse(x) else np.asfortranarray(x)
    labels, rows = sample.positive.astype(float), len(sample.rows)
    chances = sample.row_weights / sample.row_weights.sum() if sample.is_weighted else None
    random = np.random.RandomState(seed)
    for tree_seed in random.randint(2**31 - 1, size=count):
        random.seed(tree_seed)
        copies = np.bincount(random.choice(rows, rows, p=chances), minlength=rows)
        random.seed(tree_seed)
        tree = DecisionTreeRegressor(max_features="sqrt", min_samples_leaf=leaf_rows, random_state=random)
        yield tree.fit(by_column, labels, sample_weight=copies.astype(float), check_input=False).tree_


@dataclass(frozen=True)
class Forest(Learner):
    trees: int | None = None
    leaf_rows: int | str | None = None  # the fewest training rows in a leaf

    parameters: ClassVar = {"trees": Number(1, 1e5, whole=True), "leaf_rows": Number(1, 1e6, (AUTO,), whole=True)}
    libraries = ("scikit-learn",)
    title = "random forest"
    version = 3

    @property
    def traits(self) -> Traits:
        return Traits(has_probability=True, steady_scores=True, reference=True)

    def cost(self, workload: Workload) -> FitCost:
        return FitCost((self.trees or TREES) * (6000 + 3 * workload.rows * workload.entries_per_row**0.5))

    def grid(self, sample: Sample) -> Mapping[str, Sequence[Any]]:
        return {"leaf_rows": (1, 3, 10)}

    def fit(self, sample: Sample, inner: Inner) -> Fit:
        from sklearn import config_context

        # Trees draw rows by weight, so heavy negatives would leave each tree hardly any positive.
        plain = sample.without_thinning()
        x, seed = plain.x, derive_seed(sample.data.seed, "learner") % 2**32
        precision = SinglePrecision.learn(x)
        with config_context(skip_parameter_validation=True, assume_finite=True):
            trees = list(_grow(precision(x), plain, self.trees or TREES, int(self.leaf_rows or LEAF_ROWS), seed))
        odds = (sample.neg_weight / sample.pos_weight) / (plain.neg_weight / plain.pos_weight)
        return Fit(_GrownForest(trees, odds, precision), probability=lambda _, scores: scores + 0.5)

    def as_arrays(self, model: ScoringModel) -> ScoringModel:
        grown = cast(_GrownForest, model)
        trees = grown.trees
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])

        def children(side: str) -> Indices:
            of_trees = [(getattr(tree, side), root) for tree, root in zip(trees, roots, strict=True)]
            return np.concatenate([np.where(nodes < 0, -1, nodes + root) for nodes, root in of_trees])

        return TreesModel(
            roots,
            children("children_left"),
            children("children_right"),
            np.concatenate([tree.feature for tree in trees]),
            np.concatenate([tree.threshold for tree in trees]),
            np.concatenate([tree.value[:, 0, 0] for tree in trees]),
            grown.neg_weight,
            grown.precision,
        )
