"""A linear model's weights, in the units of the user's own columns."""

from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Mask, dense
from rebalance.data.cells.text import shown
from rebalance.data.dataset import DATE_NUMBERS, POOLED_LEVEL, Field
from rebalance.features.preprocessing import Preprocessor
from rebalance.features.quantiles import QuantileMap
from rebalance.features.words import WordWeights
from rebalance.learners import LEARNERS
from rebalance.learners.models import LinearModel
from rebalance.model.trained_model import TrainedModel

DATE_UNITS = dict(zip(DATE_NUMBERS, ("per year", "per hour of the day"), strict=True))


@dataclass(frozen=True)
class Coefficient:
    column: str
    term: str  # such as "per unit", or a category against the commonest
    coefficient: float  # the change in the score
    odds_ratio: float | None  # exp(coefficient), where the score is log odds


@dataclass(frozen=True)
class Coefficients:
    terms: list[Coefficient]
    # The score at 0 in every number, the commonest category and no word. None if some columns are `nonlinear_columns`.
    intercept: float | None
    nonlinear_columns: list[
        str
    ]  # the columns whose preparation is not linear, so that no one coefficient holds for them


def coefficients(model: TrainedModel) -> Coefficients | None:
    """w_j / spread_j for each prepared column. None unless the machine is linear."""
    preparation, machine, layout = model.preprocessor, model.machine, model.layout
    if preparation is None or not isinstance(machine, LinearModel):
        return None
    width, scaled = layout.matrix_width, machine.weights / preparation.spread
    encoded = np.zeros(width + len(preparation.encoder.gap_columns))
    encoded[preparation.columns] = np.where(_is_bent(preparation), np.nan, scaled)
    pooled_into = preparation.encoder.pooled_into
    weights = encoded[:width] if pooled_into is None else encoded[pooled_into]
    of_gaps = dict(zip(preparation.encoder.gap_columns.tolist(), encoded[width:].tolist(), strict=True))
    typical = dense(model.record.typical)[0] if model.record else np.zeros(width)
    words = model.record.words if model.record else {}

    spans = layout.spans() or [
        (Field(layout.feature_name(c), "numeric"), slice(c, c + 1)) for c in np.flatnonzero(weights).tolist()
    ]
    intercept, terms, nonlinear_columns = machine.bias - float(scaled @ preparation.shift), [], []
    learner = LEARNERS.get(model.setting.get("machine", ""))
    is_log_odds = learner is not None and learner.traits.has_probability
    for field, span in spans:
        values = weights[span]
        if field.kind == "nominal" and typical[span].any():
            intercept += (reference := float(values @ typical[span]))
            against = f" against {_level(field.levels[typical[span].argmax()])}"
            named = {
                _level(level) + against: value - reference for level, value in zip(field.levels, values, strict=True)
            }
        else:
            named = dict(zip(_terms(field, words), values, strict=True))
        if span.start in of_gaps:
            named["missing, against the median"] = sum(
                of_gaps.get(column, 0) for column in range(span.start, span.stop)
            )
        if np.isnan(values).any():
            nonlinear_columns.append(field.name)
        terms += [
            Coefficient(field.name, term, float(value), float(np.exp(min(value, 700))) if is_log_odds else None)
            for term, value in sorted(named.items(), key=lambda pair: -abs(np.nan_to_num(pair[1])))
            if value and np.isfinite(value)
        ]
    return Coefficients(terms, None if nonlinear_columns else intercept, nonlinear_columns)


def _is_bent(preparation: Preprocessor) -> Mask:
    """For each prepared column, whether a step such as ranking keeps its weight from being a slope per unit."""
    is_bent = np.full(len(preparation.columns), preparation.unit_rows)
    if isinstance(preparation.reshaping, QuantileMap):
        is_bent[preparation.reshaping.columns] = True
    if isinstance(preparation.reshaping, WordWeights):
        is_bent |= preparation.reshaping.idf > 0
    return is_bent


def _level(level: str) -> str:
    return {"": "a gap", POOLED_LEVEL: "a rare category"}.get(level, f"'{level}'")


def _terms(field: Field, words: dict[str, str]) -> list[str]:
    if field.kind == "numeric":
        return ["per 100%" if field.form == "percent" else "per unit"]
    if field.kind == "text":
        return [f"has '{words.get(term) or shown(term)}'" for term in field.levels]
    return [DATE_UNITS.get(level, level) if field.kind == "date" else _level(level) for level in field.levels]
