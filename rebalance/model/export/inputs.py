"""The file's inputs, and their way to the columns of the model's matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

from rebalance.core.arrays import Indices
from rebalance.core.errors import RebalanceError
from rebalance.data.columns.kinds import Field
from rebalance.data.columns.kinds.number import LARGEST_VALUE
from rebalance.model.export.graph import DOUBLE, Graph
from rebalance.model.export.kinds import INPUTS, Assembly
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
    fields = {field.name: field for field in model.layout.fields if type(field) in INPUTS}
    if model.amount and not fields.setdefault(model.amount.field.name, model.amount.field).is_one_number:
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


def encode(graph: Graph, model: TrainedModel, names: dict[str, str]) -> Encoded:
    layout = model.layout
    if not layout.fields:
        doc = f"numbers of shape [rows, {layout.width}], starting with {layout.feature_name(0)}"
        x = graph.input(NAMELESS_INPUT, DOUBLE, layout.width, doc=doc)
        is_bad = graph("Not", graph("LessOrEqual", graph("Abs", x), LARGEST_VALUE))
        x = graph.refusing(x, is_bad, ["a feature is NaN or infinite"])
        return Encoded(x, {column: column for column in range(layout.width)}, None, ())

    fields, parts = needed_fields(model), Assembly(graph)
    entries = {kind: entry(model) for kind, entry in INPUTS.items()}
    for field in fields:
        graph.input(names[field.name], entries[type(field)].element, doc=entries[type(field)].words(field))
    for kind, entry in entries.items():
        if chosen := [field for field in fields if type(field) is kind and field.width]:
            entry.encode(graph.beside([graph("Unsqueeze", names[field.name], [1]) for field in chosen]), chosen, parts)
    return Encoded(
        graph.beside(parts.numbers) if parts.numbers else None,
        {column: place for place, column in enumerate(parts.columns) if column is not None},
        graph.beside(parts.choices) if parts.choices else None,
        parts.groups,
        parts.amounts,
    )
