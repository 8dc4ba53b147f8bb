"""`export`: a model as one ONNX file, which scores rows without this package."""

import os
from importlib import import_module

from rebalance.core.errors import RebalanceError, listed
from rebalance.core.outputs import Output
from rebalance.model.trained_model import TrainedModel
from rebalance.report.blocks import TableBlock
from rebalance.report.notes import Note, Notes
from rebalance.report.report import Report


def export(model: TrainedModel, output: Output, notes: Notes) -> Report:
    if output.path.suffix.lower() == ".rbm":
        raise RebalanceError(f"The export is an ONNX file. Name it {output.path.with_suffix('.onnx')}.")
    _require_extra()
    from rebalance.model.export.onnx_file import onnx_file

    file = onnx_file(model)
    with output.open() as stream:
        stream.write(file.content)
    renamed = (
        f"Column '{column}' has the name of an output, so its input is '{name}'."
        for column, name in file.inputs.items()
        if name != column
    )
    # The model's own warnings come now, since the exported file can't give them.
    notes.add("warning", *renamed, *model.warnings)
    remarks = [
        f"Wrote {output.path}. Outputs: {listed(file.outputs)}.",
        f"On {file.rows_checked:,} made-up rows, ONNX Runtime gave the decisions of `rebalance predict`, and its "
        f"probabilities to within {max(file.largest_difference, 1e-15):.0e}.",
        "Drift checks and reasons stay with `rebalance predict`.",
    ]
    values = {
        "inputs": list(file.units),
        "units": file.units,
        "outputs": list(file.outputs),
        "largest_difference": file.largest_difference,
    }
    inputs = TableBlock.of(["input", "what to pass"], file.units.items())
    return Report([inputs, *(Note("remark", remark) for remark in remarks)], values, notes)


def _require_extra() -> None:
    # ONNX Runtime would report its use to Microsoft. A release that knows this setting reads it as it starts.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    for library in ("onnx", "onnxruntime"):
        try:
            import_module(library)
        except ImportError as error:
            raise RebalanceError(
                f"Exporting needs the extra onnx, and {library} can't be imported ({error}). "
                'Install it: pip install ".[onnx]" in the folder that you installed rebalance from, '
                "or pip install onnx onnxruntime."
            ) from error
