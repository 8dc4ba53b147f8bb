"""Putting the whole file together, and refusing a model that it can't hold exactly."""

import shlex
from dataclasses import dataclass

import numpy as np

from rebalance._version import __version__
from rebalance.core.errors import RebalanceError, listed
from rebalance.data.columns.kinds import Options
from rebalance.model.export.check import require_agreement
from rebalance.model.export.graph import DOUBLE, INTEGER, Graph
from rebalance.model.export.inputs import encode, input_names, needed_fields
from rebalance.model.export.kinds import INPUTS
from rebalance.model.export.machines import members_of, model_scores, probabilities
from rebalance.model.trained_model import TrainedModel


@dataclass(frozen=True)
class OnnxFile:
    content: bytes
    inputs: dict[str, str]  # each column's input. Empty if the columns have no names
    units: dict[str, str]  # for each input, what to pass
    outputs: tuple[str, ...]
    rows_checked: int
    largest_difference: float  # from `predict`, in probability


def onnx_file(model: TrainedModel) -> OnnxFile:
    """The file, once it has agreed with `predict`."""
    _require_exportable(model)
    outputs = ("score", "probability", "prediction", *(["expected_loss"] if model.amount else []))
    names = input_names(needed_fields(model), outputs)
    graph = Graph(names.values())
    encoded = encode(graph, model, names)
    scores = model_scores(graph, encoded, members_of(model), model.layout.matrix_width)
    probability = probabilities(graph, model.calibration, scores)
    priority = graph("Mul", probability, encoded.amounts) if encoded.amounts else scores
    flagged = graph("Cast", graph("Greater", priority, float(model.threshold)), to=INTEGER)
    for name, column in zip(outputs, (scores, probability, flagged, priority), strict=False):
        graph.output(name, INTEGER if column == flagged else DOUBLE, column)
    about = model.description + " This model was trained on simulated data." * model.simulated
    content = graph.finished(producer_name="rebalance", producer_version=__version__, doc_string=about)
    written = content.SerializeToString()
    return OnnxFile(written, names, graph.input_docs, outputs, *require_agreement(written, model, names))


def _require_exportable(model: TrainedModel) -> None:
    layout = model.layout
    if layout.kept is not None:
        raise RebalanceError(
            f"This model's rows have {layout.width:,} columns, nearly all of them empty, and ONNX takes only dense "
            "rows. Number the features without holes and fit again, or score with `rebalance predict`."
        )
    is_used = np.zeros(layout.matrix_width, bool)
    for member in members_of(model):
        is_used[member.preprocessor.sources(layout.matrix_width)] = True
    if texts := [field for field, span in layout.spans() if type(field) not in INPUTS and is_used[span].any()]:
        kinds = (f"'{f.name}' holds {f.contents}" for f in texts)
        ignoring = " ".join(f"--ignore {shlex.quote(field.name)}" for field in texts)
        spread = " A list of options can also become one column of 0 and 1 for each option."
        raise RebalanceError(
            f"Column {listed(kinds, len(texts))}, which ONNX can't cut up exactly as `rebalance predict` does. "
            f"Score with that; or run `rebalance advise` with {ignoring}, fit again, and export that model."
            + spread
            * any(isinstance(field, Options) for field in texts)
        )
