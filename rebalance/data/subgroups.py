"""Sorting a file's rows into subgroups by one column: its categories, bands of its numbers, or months."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices
from rebalance.data.columns.column import columns_of
from rebalance.data.columns.conventions import Conventions
from rebalance.data.columns.date_features import DATE_PARTS, day_of
from rebalance.data.columns.encoding import encode, encode_later
from rebalance.data.columns.inference import learn_fields
from rebalance.data.columns.kinds import Category, Date, Field
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions

BANDS, MOST_SINGLE_NUMBERS, MOST_CATEGORIES, MOST_MONTHS = 5, 12, 50, 120
EDGE_TOLERANCE = 0.03  # the share of rows that may change their band when an edge is rounded
MISSING, OTHERS = "(missing)", "(all others)"


def subgroups(
    table: Table, name: str, options: ReadOptions, conventions: Conventions, known: Field | None
) -> tuple[list[str], Indices]:
    """The subgroups' names in order, and each row's position among them. `known` is the column as a model has it."""

    def learnt(kind: str | None) -> tuple[Field, sparse.csr_matrix]:
        columns = columns_of(table, [(name, kind)], options, conventions)
        (field,) = learn_fields(columns)
        return learnt(Category.kind) if field.terms else (field, encode(columns, [field]))

    if isinstance(known, Date):  # all that the model knows of reading it holds here too
        field: Field = replace(known, levels=DATE_PARTS)
        x = encode_later(table, [name], [field], options, conventions)
    else:
        field, x = learnt(known.kind if known and not known.is_empty else None)
    if field.categories:
        return _by_category([level or MISSING for level in field.levels], x.indices.astype(np.intp))
    values = x[:, 0].toarray().ravel()
    is_known = ~np.isnan(values)
    names, positions = (_by_month if field.has_trend else _by_band)(values[is_known])
    of_row = np.full(len(values), len(names))
    of_row[is_known] = positions
    return [*names, MISSING], of_row


def _by_category(names: list[str], of_row: Indices) -> tuple[list[str], Indices]:
    """A subgroup for each category, the largest first."""
    largest = np.argsort(-np.bincount(of_row), kind="stable")[:MOST_CATEGORIES]
    position = np.full(len(names), len(largest))
    position[largest] = np.arange(len(largest))
    return [*(names[level] for level in largest), OTHERS], position[of_row]


def _by_month(trends: Floats) -> tuple[list[str], Indices]:
    """A subgroup for each month, or for each year where there would be too many months."""
    distinct, of_row = np.unique(trends, return_inverse=True)
    months = np.array([day_of(trend)[:-3] for trend in distinct], str)
    if len(set(months)) > MOST_MONTHS:
        months = np.array([month[:-3] for month in months])
    names, position = np.unique(months, return_inverse=True)
    return names.tolist(), position[of_row]


def _by_band(values: Floats) -> tuple[list[str], Indices]:
    """Bands of about equal size, with round edges. A few distinct numbers each stand alone."""
    distinct, of_row = np.unique(values, return_inverse=True)
    if len(distinct) <= MOST_SINGLE_NUMBERS:
        return [f"{value:.15g}" for value in distinct], of_row
    ordered = np.sort(values)
    quantiles = np.quantile(ordered, np.arange(1, BANDS) / BANDS, method="higher")
    # Where many rows share the lowest value, such as 0, they get a band of their own.
    edges = np.unique([_rounded(max(quantile, distinct[1]), ordered) for quantile in quantiles])
    texts = [f"{edge:.15g}" for edge in edges]
    between = [f"{low} to under {high}" for low, high in pairwise(texts)]
    return [f"under {texts[0]}", *between, f"{texts[-1]} or more"], np.searchsorted(edges, values, "right")


def _rounded(edge: float, ordered: Floats) -> float:
    candidates = (float(f"{edge:.{digits}g}") for digits in range(1, 16))
    for rounded in candidates:
        first, second = np.searchsorted(ordered, [rounded, edge])
        if abs(first - second) <= EDGE_TOLERANCE * len(ordered):
            return rounded
    return edge
