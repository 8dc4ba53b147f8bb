"""A linear model as an equation, from a file's own cells to the probability that `predict` writes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Floats, dense
from rebalance.data.columns.categories import POOLED_LEVEL
from rebalance.data.columns.kinds import Field
from rebalance.learners.models import LinearModel
from rebalance.learners.sigmoid import Sigmoid
from rebalance.model.reasons.by_column import named_spans
from rebalance.model.reasons.coefficients import raw_weights
from rebalance.model.trained_model import TrainedModel


@dataclass(frozen=True)
class Summand:
    """The score gains coefficient * value. A condition's value is 1 where it holds, and otherwise 0."""

    column: str
    value: str  # in words
    coefficient: float
    if_missing: float | None = None  # a number's value in a gap: its training median
    held_within: tuple[float, float] | None = None


@dataclass(frozen=True)
class Equation:
    intercept: float
    terms: list[Summand]
    calibration: Sigmoid


def equation(model: TrainedModel, intercept: float) -> Equation:
    """For a model with coefficients in every column. `intercept` is theirs, at each commonest category."""
    preparation, layout = model.preprocessor, model.layout
    assert preparation is not None
    assert isinstance(model.machine, LinearModel)
    weights, of_gaps = raw_weights(preparation, model.machine, layout.matrix_width)
    medians = dict(zip(preparation.columns.tolist(), preparation.fill.tolist(), strict=True))
    shared = {start: weights[column] for start, _, column in preparation.encoder.pools.tolist()}
    typical, spans, terms = dense(model.record.typical)[0], {}, list[Summand]()
    if limits := preparation.trend_limits:
        ends = zip(limits.earliest.tolist(), limits.latest.tolist(), strict=True)
        spans = dict(zip(preparation.columns[limits.columns].tolist(), ends, strict=True))
    for field, span in named_spans(layout, np.flatnonzero(weights)):
        if field.categories:
            terms += _categories(field, weights[span], shared.get(span.start, 0), weights[span] @ typical[span])
            continue
        for column in (span.start + np.flatnonzero(weights[span])).tolist():
            position = column - span.start
            median = medians[column] if position < field.measurements and layout.fields else None
            value = field.formula(position)
            terms.append(Summand(field.name, value, float(weights[column]), median, spans.get(column)))
        if of_gap := sum(weight for column, weight in of_gaps.items() if span.start <= column < span.stop):
            terms.append(Summand(field.name, "is missing", of_gap))
    return Equation(intercept, terms, model.calibration)


def _categories(field: Field, weights: Floats, of_others: float, reference: float) -> Iterator[Summand]:
    if not (weights.any() or of_others):
        return
    for position, level in enumerate(field.levels):
        if level != POOLED_LEVEL:
            yield Summand(field.name, field.formula(position), float(weights[position] - reference))
    yield Summand(field.name, "is anything else", float(of_others - reference))
