"""Splitting a score into a base and a contribution from each matrix column. The parts always add up to the score.

A linear machine's contributions are w_j (x_j - t_j), for a typical row t. Where a score is a curved function f
of a sum u, each term of the sum is multiplied by (f(u) - f(u0)) / (u - u0), which is DeepLIFT's rescale rule.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Matrix, canonical_csr, dense, less_row, squared_norms
from rebalance.features.preprocessing import Preprocessor
from rebalance.learners.boosting import BoostedModel
from rebalance.learners.ensemble import EnsembleModel
from rebalance.learners.forest import TreesModel
from rebalance.learners.kernels import from_pairwise, pairwise
from rebalance.learners.models import BLOCK_CELLS, KernelModel, LinearModel, MeanModel, ScoringModel
from rebalance.learners.row_length import LengthModel
from rebalance.model.trained_model import Classifier
from rebalance.validation.blending import BlendModel

SMALLEST_STEP = 1e-7  # over which a slope is taken
# One column's term in the distance or inner product between a row and a support vector.
KERNEL_TERMS = {"rbf": lambda x, s: (x - s) ** 2, "laplacian": lambda x, s: np.abs(x - s)}


@dataclass(frozen=True)
class Attribution:
    base: float
    parts: sparse.csr_matrix  # rows by columns

    @property
    def totals(self) -> Floats:
        return self.base + np.asarray(self.parts.sum(axis=1)).ravel()

    def times(self, factors: Floats) -> sparse.csr_matrix:
        return sparse.diags(factors, format="csr") @ self.parts

    def through(self, function: Callable[[Any], Any]) -> "Attribution":
        """The attribution of a function of this score."""
        base = np.array([self.base])
        return Attribution(float(function(base)[0]), self.times(_slope(function, self.totals, base)))


def attribute(model: Classifier, x: sparse.csr_matrix, typical: sparse.csr_matrix) -> Attribution:
    if not isinstance(model.machine, BlendModel):
        assert model.preprocessor is not None
        return _prepared(model.preprocessor, model.machine, x, typical)
    members = model.machine.members
    of_members = [_prepared(member.preprocessor, member.machine, x, typical) for member in members]
    mean = _average([part.through(member.sigmoid) for part, member in zip(of_members, members, strict=True)])
    # The last step, to log odds, uses the members' scores, since a probability near 1 has lost its digits.
    base = float(model.machine.combined([np.array([part.base]) for part in of_members])[0])
    rise, run = model.machine.combined([part.totals for part in of_members]) - base, np.ravel(mean.parts.sum(axis=1))
    is_level = np.abs(rise) < SMALLEST_STEP
    slopes = np.where(is_level, 2 + 2 * np.cosh(min(abs(base), 700)), rise / np.where(run == 0, 1, run))
    return Attribution(base, mean.times(slopes))


def method_words(machine: ScoringModel) -> str:
    if isinstance(machine, BlendModel):
        methods = dict.fromkeys(method_words(member.machine) for member in machine.members)
        return f"DeepLIFT's rescale rule over the blend's members, which use {'; '.join(methods)}"
    if isinstance(machine, MeanModel):
        return f"{method_words(machine.members[-1])}, averaged over {len(machine.members)} machines"
    return METHODS[type(machine)][1]


def _prepared(preprocessor: Preprocessor, machine: ScoringModel, x: Matrix, typical: Matrix) -> Attribution:
    prepared = _of_machine(machine, preprocessor.transform(x), preprocessor.transform(typical))
    # A number and the mark of its gap come from one column, where their contributions add up.
    parts, sources = prepared.parts, preprocessor.sources(x.shape[1])
    return replace(
        prepared, parts=canonical_csr(sparse.csr_matrix((parts.data, sources[parts.indices], parts.indptr), x.shape))
    )


def _of_machine(machine: ScoringModel, x: Matrix, typical: Matrix) -> Attribution:
    return METHODS[type(machine)][0](machine, x, typical)


def _average(members: list[Attribution]) -> Attribution:
    return Attribution(float(np.mean([m.base for m in members])), sum(m.parts for m in members) / len(members))


def _slope(function: Callable[[Any], Any], values: Floats, start: Floats) -> Floats:
    step = np.where(np.abs(values - start) < SMALLEST_STEP, SMALLEST_STEP, values - start)
    return (function(start + step) - function(start)) / step


def _less(x: Matrix, typical: Matrix) -> sparse.csr_matrix:
    return canonical_csr(less_row(x, dense(typical)[0]))


def _linear(model: LinearModel, x: Matrix, typical: Matrix) -> Attribution:
    """Column j contributes w_j (x_j - t_j), for the typical row t."""
    return Attribution(float(model.scores(typical)[0]), _less(x, typical) @ sparse.diags(model.weights, format="csr"))


def _kernel(model: KernelModel, x: Matrix, typical: Matrix) -> Attribution:
    """DeepLIFT's rescale rule (Shrikumar and others, 2017) for a score sum_i c_i f(u_i(x)) + b.

    Here u_i(x) = sum_j g(x_j, s_ij) is the distance to support vector s_i, or the inner product with it. Against the
    typical row t, column j contributes sum_i c_i m_i (g(x_j, s_ij) - g(t_j, s_ij)), where m_i = (f(u_i(x)) - f(u_i(t)))
    / (u_i(x) - u_i(t)).
    """
    parts, start, name = _less(x, typical), dense(typical)[0], model.kernel.name
    base = float(model.scores(typical)[0])
    if len(model.coefficients) == 0:
        return Attribution(base, parts * 0)
    at_typical = pairwise(name, typical, model.support)
    slopes = _slope(partial(from_pairwise, model.kernel), pairwise(name, x, model.support), at_typical)
    weights, term = slopes * model.coefficients, KERNEL_TERMS.get(name, np.multiply)
    by_column = model.support.T.tocsr() if sparse.issparse(model.support) else model.support.T
    rows, step = np.repeat(np.arange(x.shape[0]), np.diff(parts.indptr)), max(1, BLOCK_CELLS // 4 // weights.shape[1])
    for block in (slice(first, first + step) for first in range(0, parts.nnz, step)):
        before, support = start[parts.indices[block], None], dense(by_column[parts.indices[block]])
        change = term(before + parts.data[block, None], support) - term(before, support)
        parts.data[block] = np.einsum("ij,ij->i", change, weights[rows[block]])
    return Attribution(base, parts)


def _ensemble(model: EnsembleModel, x: Matrix, typical: Matrix) -> Attribution:
    """A quadratic's change is exactly its gradient at the midpoint times the step."""
    first = _of_machine(model.two_class, x, typical).through(model.two_class_sigmoid)
    second = _kernel(model.one_class, x, typical).through(model.one_class_sigmoid)
    start, fusion = np.array([[first.base, second.base]]), model.fusion
    middle = (np.column_stack([first.totals, second.totals]) + start) / 2
    slopes = middle @ (fusion.square + fusion.square.T) + fusion.linear
    return Attribution(float(fusion(start)[0]), first.times(slopes[:, 0]) + second.times(slopes[:, 1]))


def _mean(model: MeanModel, x: Matrix, typical: Matrix) -> Attribution:
    return _average([_of_machine(member, x, typical) for member in model.members])


def _boosted(model: BoostedModel, x: Matrix, typical: Matrix) -> Attribution:
    """TreeSHAP (Lundberg and others, 2020), as LightGBM computes it. Its last column is the base."""
    values = sparse.csr_matrix(model.booster.predict(x, pred_contrib=True, num_threads=1))
    return Attribution(float(values[0, -1]), values[:, :-1])


def _trees(model: TreesModel, x: Matrix, typical: Matrix) -> Attribution:
    """Each split's column gets the change in the share of positives on the way to the row's leaf."""
    values, parts = model.values(x), np.zeros(x.shape)
    for rows, at, following in (step for root in model.roots for step in model.walk(values, root)):
        parts[rows, model.column[at]] += model.share[following] - model.share[at]
    shares = Attribution(float(model.share[model.roots].mean()), sparse.csr_matrix(parts / len(model.roots)))
    return shares.through(model.score_of_share)


def _length(model: LengthModel, x: Matrix, typical: Matrix) -> Attribution:
    squares = [sparse.csr_matrix(rows).power(2) for rows in (x, typical)]
    squared = Attribution(float(squared_norms(typical)[0]), _less(*squares))
    return squared.through(lambda total: np.sqrt(np.maximum(total, 0)) - model.usual_length)


RESCALE = "DeepLIFT's rescale rule, against a typical row"
METHODS: dict[type, tuple[Callable[[Any, Matrix, Matrix], Attribution], str]] = {
    LinearModel: (_linear, "exact weights times the difference from a typical row"),
    KernelModel: (_kernel, RESCALE),
    EnsembleModel: (_ensemble, RESCALE),
    MeanModel: (_mean, ""),
    LengthModel: (_length, RESCALE),
    BoostedModel: (_boosted, "TreeSHAP"),
    TreesModel: (_trees, "decision paths (Saabas's method)"),
}
