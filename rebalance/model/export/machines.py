"""Each kind of machine as ONNX nodes. Scores have the shape [rows, 1]."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Floats, dense
from rebalance.core.errors import RebalanceError
from rebalance.features.preprocessing import Preprocessor
from rebalance.learners.boosting import BoostedModel
from rebalance.learners.ensemble import EnsembleModel
from rebalance.learners.forest import TreesModel
from rebalance.learners.kernels import LEAST_EXPONENT, OF_DISTANCE
from rebalance.learners.models import KernelModel, LinearModel, MeanModel, ScoringModel
from rebalance.learners.row_length import LengthModel
from rebalance.learners.sigmoid import Sigmoid
from rebalance.model.export.graph import Graph
from rebalance.model.export.inputs import Encoded
from rebalance.model.export.preparation import Prepared, prepare
from rebalance.model.export.trees import boosted_trees, forest_trees
from rebalance.model.trained_model import Classifier
from rebalance.validation.blending import BlendModel

BLOCK_DIFFERENCES = 500_000  # held at once for Manhattan distances


@dataclass(frozen=True)
class Member:
    preprocessor: Preprocessor
    machine: ScoringModel
    sigmoid: Sigmoid | None = None  # only in a blend


def members_of(model: Classifier) -> list[Member]:
    """A blend's members, or the one machine. Nothing else in this package looks into a blend."""
    if isinstance(model.machine, BlendModel):
        return [Member(member.preprocessor, member.machine, member.sigmoid) for member in model.machine.members]
    assert model.preprocessor
    return [Member(model.preprocessor, model.machine)]


def model_scores(graph: Graph, encoded: Encoded, members: Sequence[Member], width: int) -> str:
    """For a blend, log(sum_m p_m) - log(sum_m (1 - p_m))."""
    columns = []
    for member in members:
        scores = _scores(graph, member.machine, prepare(graph, encoded, member.preprocessor, width))
        if member.sigmoid is None:
            return scores
        columns.append(_log_odds(graph, member.sigmoid, scores))
    log_odds = graph.beside(columns)
    log_total = graph("Log", graph("Add", graph("Exp", graph("Neg", graph("Abs", log_odds))), 1.0))
    for_it, against = (graph("Sub", graph("Min", z, 0.0), log_total) for z in (log_odds, graph("Neg", log_odds)))
    return graph("Sub", graph("ReduceLogSumExp", for_it, [1]), graph("ReduceLogSumExp", against, [1]))


def probabilities(graph: Graph, sigmoid: Sigmoid, scores: str) -> str:
    return graph("Reciprocal", graph("Add", graph("Exp", graph("Neg", _log_odds(graph, sigmoid, scores))), 1.0))


def _log_odds(graph: Graph, sigmoid: Sigmoid, scores: str) -> str:
    if sigmoid.limits is not None:
        low, high = map(float, sigmoid.limits)
        inside, reach = graph("Clip", scores, low, high), (high - low) / 4
        excess = graph("Sub", scores, inside)
        drawn_in = graph("Mul", graph("Div", excess, graph("Add", graph("Abs", excess), reach)), reach)
        scores = graph("Add", inside, drawn_in)
    return graph.affine(scores, [sigmoid.slope], sigmoid.offset)


def _scores(graph: Graph, machine: ScoringModel, rows: Prepared) -> str:
    match machine:
        case LinearModel():
            return graph.affine(rows.x, machine.weights, machine.bias)
        case KernelModel():
            return _kernel_scores(graph, machine, rows)
        case MeanModel():
            each = [_scores(graph, member, rows) for member in machine.members]
            return graph("Div", graph("Sum", *each), float(len(each)))
        case EnsembleModel():
            parts = (machine.two_class, machine.two_class_sigmoid), (machine.one_class, machine.one_class_sigmoid)
            p = graph.beside([probabilities(graph, sigmoid, _scores(graph, part, rows)) for part, sigmoid in parts])
            terms = graph("Mul", graph.affine(p, machine.fusion.square, machine.fusion.linear), p)
            return graph.affine(terms, [1, 1], machine.fusion.constant)
        case LengthModel():
            return graph("Sub", graph("Sqrt", graph.squared_norms(rows.x)), float(machine.usual_length))
        case TreesModel():
            return _forest_scores(graph, machine, rows.x)
        case BoostedModel():
            return boosted_trees(machine, is_dense=rows.is_dense).sums(graph, rows.x)
    raise RebalanceError(f"A {type(machine).__name__} can't be exported. Score with `rebalance predict`.")


def _forest_scores(graph: Graph, forest: TreesModel, x: str) -> str:
    if forest.precision and forest.precision.shift.any():
        x = graph("Sub", x, forest.precision.shift)
    share = graph("Div", forest_trees(forest).sums(graph, x), float(len(forest.roots)))
    if forest.neg_weight != 1:
        negatives = graph("Mul", graph("Sub", 1.0, share), float(forest.neg_weight))
        share = graph("Div", share, graph("Add", share, negatives))
    return graph("Sub", share, 0.5)


def _kernel_scores(graph: Graph, machine: KernelModel, rows: Prepared) -> str:
    kernel, gamma = machine.kernel, float(machine.kernel.gamma or 0)
    if not len(machine.coefficients) or (kernel.name not in OF_DISTANCE and (kernel.degree or 1) == 1):
        return graph.affine(rows.x, machine.support.T @ machine.coefficients, machine.bias)
    graph.require_room(8 * machine.support.shape[0] * machine.support.shape[1])
    support = dense(machine.support).astype(float)

    def from_exponents(exponents: str) -> str:
        values = graph("Exp", graph("Clip", exponents, LEAST_EXPONENT, 0.0))
        return graph.affine(values, machine.coefficients, machine.bias)

    if kernel.name == "laplacian":
        size = max(1, BLOCK_DIFFERENCES // (len(support) * max(1, int((~rows.is_binary).sum()))))
        return graph.in_blocks(
            rows.x, size, lambda x: from_exponents(graph("Mul", _manhattan(graph, x, support, rows), -gamma))
        )
    if kernel.name == "rbf":
        # Far from the origin, |a|^2 + |b|^2 - 2 a.b would cancel all its digits.
        x, support = graph("Sub", rows.x, support.mean(axis=0)), support - support.mean(axis=0)
        partial = graph.affine(x, 2 * gamma * support.T, -gamma * np.square(support).sum(axis=1))
        return from_exponents(graph("Sub", partial, graph("Mul", graph.squared_norms(x), gamma)))
    powers = graph("Pow", graph.affine(rows.x, support.T, 0), float(kernel.degree or 1))
    return graph.affine(powers, machine.coefficients, machine.bias)


def _manhattan(graph: Graph, x: str, support: Floats, rows: Prepared) -> str:
    """Where x is 0 or 1, |x - s| = |s| + x (|1 - s| - |s|), and a product of matrices is far faster."""
    terms = []
    if len(binary := np.flatnonzero(rows.is_binary)):
        at_zero, at_one = np.abs(support[:, binary]), np.abs(1 - support[:, binary])
        terms.append(graph.affine(graph.take(x, binary), (at_one - at_zero).T, at_zero.sum(axis=1)))
    if len(others := np.flatnonzero(~rows.is_binary)):
        differences = graph("Sub", graph.take(x, others[:, None]), support[:, others].T)
        terms.append(graph("ReduceSum", graph("Abs", differences), [1], keepdims=0))
    return graph("Sum", *terms)
