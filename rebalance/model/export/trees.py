"""Forests, LightGBM's trees and binary searches in one form, which a single ONNX node evaluates."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from rebalance.core.arrays import Floats, Indices
from rebalance.core.errors import RebalanceError
from rebalance.learners.boosting import BoostedModel
from rebalance.learners.forest import TreesModel
from rebalance.model.export.graph import Graph

LIGHTGBM_ZERO = float(np.float32(1e-35))  # in a dense row, LightGBM takes values up to this size for 0
CATEGORICAL_OR_ZERO_AS_GAP = 0b101  # bits of LightGBM's decision type
AT_MOST, BELOW = 0, 1  # ONNX's modes of comparison
BYTES_PER_SPLIT = 30  # of the attributes that are no tensors


@dataclass(frozen=True)
class Trees:
    """Splits and leaves are numbered apart. As a root or a child, leaf i is written ~i."""

    roots: Indices
    column: Indices
    cut: Floats
    left: Indices
    right: Indices
    value: Floats  # of each leaf

    def sums(self, graph: Graph, x: str, target: Indices | None = None, mode: int = AT_MOST) -> str:
        """The sum of the leaves' values; or, if each leaf has a `target`, a column of sums for each target."""
        # ONNX has no tree without a split, so such a tree gets one that leads to its leaf either way.
        is_leaf, roots = self.roots < 0, self.roots.copy()
        leaves = roots[is_leaf]
        roots[is_leaf] = len(self.cut) + np.arange(len(leaves))
        left, right, cut = (
            np.append(self.left, leaves),
            np.append(self.right, leaves),
            np.append(self.cut, 0.0 * leaves),
        )
        target = np.zeros(len(self.value), np.intp) if target is None else target
        graph.require_room(BYTES_PER_SPLIT * len(cut))
        return graph(
            "TreeEnsemble",
            x,
            n_targets=int(target.max()) + 1,
            tree_roots=roots.tolist(),
            nodes_featureids=np.append(self.column, 0 * leaves).tolist(),
            nodes_splits=cut,
            nodes_modes=np.full(len(cut), mode, np.uint8),
            nodes_truenodeids=np.maximum(left, ~left).tolist(),
            nodes_trueleafs=(left < 0).astype(int).tolist(),
            nodes_falsenodeids=np.maximum(right, ~right).tolist(),
            nodes_falseleafs=(right < 0).astype(int).tolist(),
            leaf_targetids=target.tolist(),
            leaf_weights=self.value.astype(float),
        )


def forest_trees(model: TreesModel) -> Trees:
    """For rows in double precision, less the forest's shift. Each cut is the largest double that goes left."""
    is_split = model.left >= 0
    number = np.where(is_split, np.cumsum(is_split) - 1, ~(np.cumsum(~is_split, dtype=np.intp) - 1))
    column, threshold = model.column[is_split], model.threshold[is_split]
    last = threshold.astype(np.float32)
    last = np.where(last > threshold, np.nextafter(last, np.float32(-np.inf)), last)
    halfway = (last.astype(float) + np.nextafter(last, np.float32(np.inf))) / 2
    cut = np.where(halfway.astype(np.float32) == last, halfway, np.nextafter(halfway, -np.inf))
    if model.precision:
        cut = cut / model.precision.factor[column]
    left, right = number[model.left[is_split]], number[model.right[is_split]]
    return Trees(number[model.roots], column, cut, left, right, model.share[~is_split])


def boosted_trees(model: BoostedModel, *, is_dense: bool) -> Trees:
    def per_tree(key: str, kind: type) -> list[Any]:
        return [np.array(line.split(), kind) for line in re.findall(rf"^{key}=(.*)$", model.text, re.MULTILINE)]

    if (np.concatenate(per_tree("decision_type", int)) & CATEGORICAL_OR_ZERO_AS_GAP).any():
        raise RebalanceError("The model's trees have splits that `fit` never makes. Fit it again, and export that.")
    cuts, values = per_tree("threshold", float), per_tree("leaf_value", float)
    first_splits, first_leaves = (np.cumsum([0, *map(len, arrays)])[:-1] for arrays in (cuts, values))

    def children(key: str) -> Indices:
        of_trees = zip(per_tree(key, int), first_splits, first_leaves, strict=True)
        return np.concatenate([np.where(nodes < 0, nodes - leaf, nodes + split) for nodes, split, leaf in of_trees])

    cut = np.concatenate(cuts)
    if is_dense:
        beside_zero = np.where(cut < 0, np.nextafter(-LIGHTGBM_ZERO, -1), LIGHTGBM_ZERO)
        cut = np.where(np.abs(cut) <= LIGHTGBM_ZERO, beside_zero, cut)
    roots = np.where([len(of_tree) > 0 for of_tree in cuts], first_splits, ~first_leaves)
    column = np.concatenate(per_tree("split_feature", int))
    return Trees(roots, column, cut, children("left_child"), children("right_child"), np.concatenate(values))


def search_sorted(graph: Graph, x: str, knots: Floats) -> str:
    """For column c of x, c (k + 1) plus the number of its k sorted `knots` that are at most the value."""
    splits: list[tuple[int, float, int, int]] = []
    leaves: list[int] = []

    def grow(column: int, distinct: Floats, counts: Indices) -> int:
        if len(distinct) == 0:
            leaves.append(column * (knots.shape[1] + 1) + counts[0])
            return -len(leaves)
        middle, node = len(distinct) // 2, len(splits)
        splits.append((0, 0, 0, 0))
        left = grow(column, distinct[:middle], counts[: middle + 1])
        splits[node] = column, distinct[middle], left, grow(column, distinct[middle + 1 :], counts[middle + 1 :])
        return node

    roots = []
    for index, of_column in enumerate(knots):
        distinct, copies = np.unique(of_column, return_counts=True)
        roots.append(grow(index, distinct, np.append(0, np.cumsum(copies))))
    column, cut, left, right = map(np.array, zip(*splits, strict=True))
    trees = Trees(np.array(roots), column, cut, left, right, np.array(leaves, float))
    return trees.sums(graph, x, np.array(leaves) // (knots.shape[1] + 1), BELOW)
