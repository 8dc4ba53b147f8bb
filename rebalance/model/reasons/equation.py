"""A linear model as an equation, from a file's own cells to the probability that `predict` writes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Floats, dense
from rebalance.data.columns.date_features import DAYS_PER_YEAR
from rebalance.data.dataset import DATE_NUMBERS, POOLED_LEVEL, Field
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
        if field.kind == "nominal":
            terms += _categories(field, weights[span], shared.get(span.start, 0), weights[span] @ typical[span])
            continue
        for column in (span.start + np.flatnonzero(weights[span])).tolist():
            level = field.levels[column - span.start] if field.kind != "numeric" else ""
            is_number = field.kind == "numeric" or (field.kind == "date" and level in DATE_NUMBERS)
            median = medians[column] if is_number and layout.fields else None
            terms.append(Summand(field.name, _value(field, level), float(weights[column]), median, spans.get(column)))
        if of_gap := sum(weight for column, weight in of_gaps.items() if span.start <= column < span.stop):
            terms.append(Summand(field.name, "is missing", of_gap))
    return Equation(intercept, terms, model.calibration)


def _categories(field: Field, weights: Floats, of_others: float, reference: float) -> Iterator[Summand]:
    if not (weights.any() or of_others):
        return
    for level, weight in zip(field.levels, weights, strict=True):
        if level != POOLED_LEVEL:
            yield Summand(field.name, f"is '{level}'" if level else "is missing", float(weight - reference))
    yield Summand(field.name, "is anything else", float(of_others - reference))


def _value(field: Field, level: str) -> str:
    if field.kind == "text":
        return f"has the term '{level}'"
    if field.kind == "date":
        numbers = {"trend": f"days since 1970-01-01 / {DAYS_PER_YEAR}", "hour": "hours since midnight"}
        return numbers.get(level, f"falls in {level}" if not level.endswith("day") else f"falls on a {level}")
    if field.form == "flag":
        return "1 for yes, 0 for no"
    return "the percentage / 100" if field.unit == "%" else f"the number{f' of {field.unit}' if field.unit else ''}"
