"""A `Preprocessor` as ONNX nodes. They repeat its arithmetic exactly, since a last digit can cross a tree's cut."""

from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Indices, Mask
from rebalance.features.preprocessing import Preprocessor
from rebalance.features.quantiles import QuantileMap
from rebalance.features.trends import TrendLimits
from rebalance.features.words import WordWeights
from rebalance.model.export.graph import DOUBLE, INTEGER, Graph
from rebalance.model.export.inputs import Encoded
from rebalance.model.export.spellings import UNKNOWN
from rebalance.model.export.trees import search_sorted


@dataclass(frozen=True)
class Prepared:
    """A machine's input."""

    x: str
    is_binary: Mask  # for each column, whether it can only be 0 or 1
    is_dense: bool  # in `predict`


def prepare(graph: Graph, encoded: Encoded, steps: Preprocessor, width: int) -> Prepared:
    x, is_binary = _selected(graph, encoded, steps, width)
    if steps.trend_limits:
        x = _within_limits(graph, x, steps.trend_limits, len(steps.columns))
    if isinstance(steps.reshaping, QuantileMap) and len(columns := steps.reshaping.columns):
        x = _replaced(graph, x, len(steps.columns), columns, _ranked(graph, x, steps.reshaping))
        is_binary[columns] = False
    if isinstance(steps.reshaping, WordWeights) and len(columns := np.flatnonzero(steps.reshaping.idf > 0)):
        weighted = graph("Mul", graph.take(x, columns), steps.reshaping.idf[columns])
        x = _replaced(graph, x, len(steps.columns), columns, _unit_rows(graph, weighted))
        is_binary[columns] = False
    x = _unit_rows(graph, x) if steps.unit_rows else x
    x = graph("Sub", x, steps.shift.astype(float)) if steps.shift.any() else x
    x = graph("Div", x, steps.spread.astype(float)) if (steps.spread != 1).any() else x
    return Prepared(x, is_binary & (steps.shift == 0) & (steps.spread == 1) & (not steps.unit_rows), steps.densify)


def _selected(graph: Graph, encoded: Encoded, steps: Preprocessor, width: int) -> tuple[str, Mask]:
    """The encoder's columns that are used, with their gaps filled; and which of them are indicators."""
    sources, is_mark = steps.sources(width), steps.columns >= width
    place = np.array([encoded.number_at.get(source, -1) for source in sources.tolist()])
    of_numbers, of_marks, of_levels = map(np.flatnonzero, ((place >= 0) & ~is_mark, is_mark, place < 0))
    blocks = []
    if len(of_numbers):
        values = graph.take(str(encoded.numbers), place[of_numbers])
        blocks.append(graph("Where", graph("IsNaN", values), steps.fill[of_numbers].astype(float), values))
    if len(of_marks):
        blocks.append(graph("Cast", graph("IsNaN", graph.take(str(encoded.numbers), place[of_marks])), to=DOUBLE))
    if len(of_levels):
        blocks.append(_indicators(graph, encoded, steps, width, sources[of_levels]))
    order, is_binary = np.concatenate([of_numbers, of_marks, of_levels]), (place < 0) | is_mark
    x = graph.beside(blocks)
    return (x if (np.diff(order) > 0).all() else graph.take(x, np.argsort(order))), is_binary


def _indicators(graph: Graph, encoded: Encoded, steps: Preprocessor, width: int, columns: Indices) -> str:
    encoder, choices, group_of = steps.encoder, str(encoded.choices), np.full(width, -1)
    for group, members in enumerate(encoded.groups):
        group_of[members] = group
    if encoder.pooled_into is not None and (encoder.pooled_into != np.arange(width)).any():
        choices = graph("Gather", np.append(encoder.pooled_into, UNKNOWN), choices)  # index -1 is the last
    if len(encoder.pools):
        shared = np.full(len(encoded.groups), UNKNOWN)
        shared[group_of[encoder.pools[:, 2]]] = encoder.pools[:, 2]
        choices = graph("Where", graph("Equal", choices, UNKNOWN), shared, choices)
    return graph("Cast", graph("Equal", graph.take(choices, group_of[columns]), columns), to=DOUBLE)


def _within_limits(graph: Graph, x: str, limits: TrendLimits, width: int) -> str:
    low, high = np.full(width, -np.inf), np.full(width, np.inf)
    low[limits.columns], high[limits.columns] = limits.earliest, limits.latest
    return graph("Min", graph("Max", x, low), high)


def _ranked(graph: Graph, x: str, quantiles: QuantileMap) -> str:
    """The ranks from below and from above are two interpolations, which are done side by side."""
    values, (count, size) = graph.take(x, quantiles.columns), quantiles.knots.shape
    values = graph.beside([values, graph("Neg", values)])
    knots, rising = np.vstack([quantiles.knots, -quantiles.knots[:, ::-1]]), np.linspace(0, 1, size)
    levels, steps = np.repeat([rising, -rising[::-1]], count, axis=0), np.diff(knots)
    slopes = np.pad(np.diff(levels) / np.where(steps > 0, steps, np.inf), ((0, 0), (1, 1)))
    origins, bases = (np.hstack([table[:, :1], table]) for table in (knots, levels))
    segment = graph("Cast", search_sorted(graph, values, knots), to=INTEGER)
    slope, origin, base = (graph("Gather", table.ravel(), segment) for table in (slopes, origins, bases))
    both = graph("Add", graph("Mul", slope, graph("Sub", values, origin)), base)
    twice = graph("Sub", graph.take(both, np.arange(count)), graph.take(both, count + np.arange(count)))
    return graph("Sub", graph("Div", twice, 2.0), quantiles.ranks_of_zero)


def _replaced(graph: Graph, x: str, width: int, columns: Indices, values: str) -> str:
    order = np.arange(width)
    order[columns] = width + np.arange(len(columns))
    return graph.take(graph.beside([x, values]), order)


def _unit_rows(graph: Graph, x: str) -> str:
    lengths = graph("Sqrt", graph.squared_norms(x))
    return graph("Div", x, graph("Where", graph("Greater", lengths, 0.0), lengths, 1.0))
