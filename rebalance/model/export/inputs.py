"""The file's inputs, and their way to the columns of the model's matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Indices
from rebalance.core.errors import RebalanceError
from rebalance.data.columns.date_features import DAYS_PER_YEAR, SECONDS_PER_DAY, THURSDAY
from rebalance.data.columns.encoding import LARGEST_VALUE, gap_codes
from rebalance.data.dataset import DATE_NUMBERS, DATE_PARTS, MONTHS, WEEKDAYS, Field
from rebalance.model.accepted_ranges import AcceptedRange, accepted_ranges, converted_unit
from rebalance.model.export.graph import DOUBLE, INTEGER, STRING, Graph
from rebalance.model.export.spellings import UNKNOWN, level_columns, null_is_a_gap
from rebalance.model.trained_model import Classifier, TrainedModel

NAMELESS_INPUT = "features"


@dataclass(frozen=True)
class Encoded:
    """The model's matrix, without spelling out its indicators."""

    numbers: str | None  # [rows, some], with NaN for a gap
    number_at: dict[int, int]  # for each matrix column that holds a number, its place there
    choices: str | None  # [rows, groups]: the matrix column that is 1 in each group of indicators, or UNKNOWN
    groups: Sequence[Indices]  # the matrix columns of each
    amounts: str | None = None  # [rows, 1]


def needed_fields(model: Classifier) -> list[Field]:
    """The columns that become inputs."""
    fields = {field.name: field for field in model.layout.fields if field.kind != "text"}
    if model.amount and fields.setdefault(model.amount.field.name, model.amount.field).kind != "numeric":
        raise RebalanceError(
            f"Column '{model.amount.field.name}' is the amount, but the model does not take it as a number, and an "
            "ONNX input has one type. Fit again with a copy of that column as the amount."
        )
    return list(fields.values())


def input_names(fields: Sequence[Field], outputs: Sequence[str]) -> dict[str, str]:
    """Each column's input. ONNX has one set of names, so `score` becomes `input_score`, as in `predict`'s output."""
    names, taken = {}, {"", *outputs, *(field.name for field in fields)}
    for field in fields:
        name = field.name
        while name in taken and (name != field.name or name in ("", *outputs)):
            name = f"input_{name}"
        names[field.name] = name
    return names


def input_ranges(model: TrainedModel) -> dict[str, AcceptedRange]:
    """The range of each converted column, by its name."""
    return {model.layout.fields[index].name: accepted for index, accepted in accepted_ranges(model).items()}


def _unit_words(field: Field, accepted: AcceptedRange | None, model: Classifier) -> str:
    """What to pass for that column."""
    if field.kind == "nominal":
        return "a category" + ("" if null_is_a_gap(field, model.options) else ' (None is one, so pass "" for a gap)')
    if field.form == "flag":
        return "1 for yes and 0 for no"
    plain = f"a number in {field.unit}" if field.unit else "a number"
    return accepted.words if accepted else converted_unit(field) or plain


def encode(graph: Graph, model: TrainedModel, names: dict[str, str]) -> Encoded:
    layout = model.layout
    if not layout.fields:
        doc = f"numbers of shape [rows, {layout.width}], starting with {layout.feature_name(0)}"
        x = graph.input(NAMELESS_INPUT, DOUBLE, layout.width, doc=doc)
        is_bad = graph("Not", graph("LessOrEqual", graph("Abs", x), LARGEST_VALUE))
        x = graph.refusing(x, is_bad, ["a feature is NaN or infinite"])
        return Encoded(x, {column: column for column in range(layout.width)}, None, ())

    fields, start = needed_fields(model), {field.name: span.start for field, span in layout.spans()}
    ranges = input_ranges(model)
    inputs = {
        field.name: graph.input(
            names[field.name],
            STRING if field.kind == "nominal" else DOUBLE,
            doc=_unit_words(field, ranges.get(field.name), model),
        )
        for field in fields
    }

    def stacked(chosen: Sequence[Field]) -> str:
        return graph.beside([graph("Unsqueeze", inputs[field.name], [1]) for field in chosen])

    numbers, choices, groups, number_at, amounts = [], [], [], {}, None
    if numeric := [field for field in fields if field.kind == "numeric"]:
        numbers.append(_numbers(graph, stacked(numeric), numeric, model, ranges))
        number_at = {start[field.name]: place for place, field in enumerate(numeric) if field.name in start}
        if model.amount:
            amounts = graph.take(numbers[0], [[field.name for field in numeric].index(model.amount.field.name)])
            amounts = graph("Where", graph("IsNaN", amounts), float(model.amount.median), amounts)
        if any(is_empty := [field.form == "empty" for field in numeric]):
            numbers[0] = graph("Add", numbers[0], np.where(is_empty, np.nan, 0))
    if nominal := [field for field in fields if field.kind == "nominal" and field.width]:
        choices.append(level_columns(graph, stacked(nominal), nominal, [start[f.name] for f in nominal], model.options))
        groups += [start[field.name] + np.arange(field.width) for field in nominal]
    if dates := [field for field in fields if field.kind == "date"]:
        *of_numbers, weekday, month, is_gap = _date_parts(graph, _numbers(graph, stacked(dates), dates, model, ranges))
        # A date that lacks parts lacks the first ones.
        firsts = np.array([start[field.name] + field.width - len(DATE_PARTS) for field in dates])
        numbers += of_numbers
        for part in range(len(DATE_NUMBERS)):
            for place, (field, first) in enumerate(zip(dates, firsts.tolist(), strict=True)):
                if first + part >= start[field.name]:
                    number_at[first + part] = len(numeric) + part * len(dates) + place
        for index, parts in ((weekday, WEEKDAYS), (month, MONTHS)):
            group_starts = firsts + DATE_PARTS.index(parts[0])
            choices.append(graph("Where", is_gap, UNKNOWN, graph("Add", index, group_starts)))
            groups += [first + np.arange(len(parts)) for first in group_starts]
    return Encoded(
        graph.beside(numbers) if numbers else None,
        number_at,
        graph.beside(choices) if choices else None,
        groups,
        amounts,
    )


def _numbers(
    graph: Graph, x: str, fields: Sequence[Field], model: Classifier, ranges: Mapping[str, AcceptedRange]
) -> str:
    """The inputs with NaN for each code of a gap, once all others are within their limits."""
    for code in sorted(set(gap_codes(model.options, is_typed=True))):
        x = graph("Where", graph("Equal", x, code), np.nan, x)
    least, most = np.full(len(fields), -LARGEST_VALUE), np.full(len(fields), LARGEST_VALUE)
    messages = ["a number is infinite" + (", or an amount is negative" if model.amount else "")] * len(fields)
    for place, field in enumerate(fields):
        is_amount = model.amount and field.name == model.amount.field.name
        if accepted := ranges.get(field.name):
            least[place], most[place] = np.clip([accepted.least, accepted.most], -LARGEST_VALUE, LARGEST_VALUE)
            messages[place] = f"column {field.name} must be {accepted.words}" + (
                ", and not negative" if is_amount else ""
            )
        if is_amount:
            least[place] = 0
    return graph.refusing(x, graph("Or", graph("Less", x, least), graph("Greater", x, most)), messages)


def _date_parts(graph: Graph, seconds: str) -> tuple[str, str, str, str, str]:
    """The trend, the hour, the weekday from Monday as 0, the month from January as 0, and whether it is a gap."""
    is_gap, in_days = graph("IsNaN", seconds), graph("Div", seconds, float(SECONDS_PER_DAY))
    whole_days = graph("Floor", in_days)
    hour = graph("Div", graph("Sub", seconds, graph("Mul", whole_days, float(SECONDS_PER_DAY))), 3600.0)
    days = graph("Cast", graph("Where", is_gap, 0.0, whole_days), to=INTEGER)
    weekday = graph("Mod", graph("Add", days, THURSDAY), 7)
    # This is Neri and Schneider's calendar arithmetic, in which years start in March, and days on 1 March of year 0.
    of_century = graph("Div", graph("Mod", graph("Add", graph("Mul", days, 4), 4 * 719_468 + 3), 146_097), 4)
    of_year = graph("Div", graph("Mod", graph("Add", graph("Mul", of_century, 4), 3), 1461), 4)
    month = graph("Gather", ((5 * np.arange(366) + 2) // 153 + 2) % 12, of_year)
    return graph("Div", in_days, DAYS_PER_YEAR), hour, weekday, month, is_gap
