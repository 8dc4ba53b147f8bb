"""The command that writes a model as an ONNX file."""

from pathlib import Path

import click

from rebalance.cli import options
from rebalance.cli.console import WithoutSpec, finish, printed_notes
from rebalance.commands.outputs import checked_output


@click.command(cls=WithoutSpec)
@click.argument("model", type=options.PATH)
@click.option("--out", "-o", type=options.PATH, metavar="MODEL.onnx", help="[default: the model's name, with .onnx]")
@options.overwrite
def export(model: Path, out: Path | None, overwrite: bool) -> None:
    """Write a model as one ONNX file, for scoring without Python.

    The file leads from raw columns to score, probability and prediction. It is written only if it agrees with
    `predict`. The command lists each input with its unit, and needs the extra `onnx`.

    \b
    Example:
      rebalance export loans.rbm --out loans.onnx
    """
    from rebalance.commands import export as command
    from rebalance.model.model_file import load_model

    trained = load_model(model)
    output = checked_output(out or model.with_suffix(".onnx"), "onnx", [model], overwrite=overwrite)
    finish(command.export(trained, output, printed_notes()))
