"""A linear model's weights, in the units of the user's own columns."""

from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Floats, Mask, dense
from rebalance.features.preprocessing import Preprocessor
from rebalance.features.quantiles import QuantileMap
from rebalance.features.words import WordWeights
from rebalance.learners import LEARNERS
from rebalance.learners.models import LinearModel
from rebalance.model.reasons.by_column import named_spans
from rebalance.model.trained_model import TrainedModel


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
    # The columns whose preparation is not linear, so that no one coefficient holds for them.
    nonlinear_columns: list[str]


def coefficients(model: TrainedModel) -> Coefficients | None:
    """w_j / spread_j for each prepared column. None unless the machine is linear."""
    preparation, machine, layout = model.preprocessor, model.machine, model.layout
    if preparation is None or not isinstance(machine, LinearModel):
        return None
    weights, of_gaps = raw_weights(preparation, machine, layout.matrix_width)
    scaled = machine.weights / preparation.spread
    typical, words = dense(model.record.typical)[0], model.record.words

    intercept, terms, nonlinear_columns = machine.bias - float(scaled @ preparation.shift), [], []
    learner = LEARNERS.get(model.setting.get("machine", ""))
    is_log_odds = learner is not None and learner.traits.has_probability
    for field, span in named_spans(layout, np.flatnonzero(weights)):
        values, names = weights[span], field.coefficient_names(words)
        if field.categories and typical[span].any():
            reference, commonest = float(values @ typical[span]), names[typical[span].argmax()]
            values, names = values - reference, [f"{name} against {commonest}" for name in names]
            intercept += reference
        named = dict(zip(names, values, strict=True))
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


def raw_weights(preparation: Preprocessor, machine: LinearModel, width: int) -> tuple[Floats, dict[int, float]]:
    """The weight of each matrix column, which is NaN where none holds, and that of each column's mark of a gap."""
    encoded = np.zeros(width + len(preparation.encoder.gap_columns))
    encoded[preparation.columns] = np.where(_is_nonlinear(preparation), np.nan, machine.weights / preparation.spread)
    pooled_into = preparation.encoder.pooled_into
    weights = encoded[:width] if pooled_into is None else encoded[pooled_into]
    return weights, dict(zip(preparation.encoder.gap_columns.tolist(), encoded[width:].tolist(), strict=True))


def _is_nonlinear(preparation: Preprocessor) -> Mask:
    """For each prepared column, whether a step such as ranking keeps its weight from being a slope per unit."""
    is_nonlinear = np.full(len(preparation.columns), preparation.unit_rows)
    if isinstance(preparation.reshaping, QuantileMap):
        is_nonlinear[preparation.reshaping.columns] = True
    if isinstance(preparation.reshaping, WordWeights):
        is_nonlinear |= preparation.reshaping.idf > 0
    return is_nonlinear
