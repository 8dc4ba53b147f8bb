"""The commands that use a saved model: to score rows, to check it on labelled ones, and to explain it."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from rebalance.cli import options
from rebalance.cli.console import WithoutSpec, finish, printed_notes, rows_output, say_once_written
from rebalance.cli.headings import under
from rebalance.commands.outputs import checked_output, checked_page
from rebalance.core.errors import counted

of_passing = under("Passing or failing")
budget = click.option(
    "--top",
    metavar="SHARE|N",
    help="Flag this share or number of the file's rows, such as 5% or 200, whatever the model's threshold.",
)


@click.command(cls=WithoutSpec)
@click.argument("model", type=options.PATH)
@click.argument("file", type=options.DATA)
@options.rows_out
@budget
@click.option(
    "--fail-on-drift", is_flag=True, help="Write the output, and then exit 1 if there was a warning of drift."
)
@click.option("--accept", multiple=True, metavar="COLUMN", help="Do not fail if this column looks broken.")
@options.file_format
def predict(
    model: Path,
    file: Path,
    out: Path | None,
    ids: tuple[str, ...],
    reasons: int,
    overwrite: bool,
    fail_on_drift: bool,
    accept: tuple[str, ...],
    top: str | None,
    **keys: Any,
) -> None:
    """Score new rows: score, probability and prediction, in the file's order.

    If a column that moves the scores is stuck, empty or in another unit, it writes its output and exits 1.
    So it does for a value in the wrong form, such as 45 for 45%.

    \b
    Examples:
      rebalance predict loans.rbm applications.csv --id loan_id --reasons 3 --out scores.csv
      rebalance predict loans.rbm applications.csv --top 200 --out scores.csv
    """
    from rebalance.commands import predict as command
    from rebalance.model.model_file import load_model
    from rebalance.model.predict import write_predictions

    output = checked_output(out, "predictions", [model, file], overwrite=overwrite) if out else None
    trained, reading = load_model(model), options.given(keys)
    with rows_output(output) as stream:
        write = partial(write_predictions, stream)
        report = command.predict(
            trained,
            file,
            reading,
            write,
            printed_notes(),
            ids=ids,
            reasons=reasons,
            fail_on_drift=fail_on_drift,
            accept=accept,
            top=top,
        )
    if out:
        say_once_written(f"Scored {counted(report.rows, 'row')} into {out}.")
    finish(report)


@click.command(cls=WithoutSpec)
@click.argument("model", type=options.PATH)
@click.argument("file", type=options.DATA)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--html", type=options.PATH, metavar="PAGE.html", help="Also write one page, with figures.")
@budget
@of_passing("--fail-under", multiple=True, metavar="MEASURE=VALUE", help="Exit 1 below this, as in ap=0.3.")
@of_passing("--fail-over", multiple=True, metavar="MEASURE=VALUE", help="Exit 1 above this, as in flagged=8%.")
@click.option("--against", type=options.PATH, metavar="OLD.rbm", help="Compare with this model, on the same rows.")
@of_passing("--fail-if-worse", is_flag=True, help="Exit 1 unless the rows rule out a large loss against that model.")
@of_passing("--margin", metavar="LOSS", help="The loss of AROC that --fail-if-worse must rule out.  [default: 0.05]")
@click.option("--by", multiple=True, metavar="COLUMN", help="Also measure each category, band or month of this column.")
@options.of_columns("--target", metavar="COLUMN", help="The label column.  [default: as in training]")
@options.of_columns("--positive", multiple=True, metavar="VALUE", help="The positive label.  [default: as in training]")
@options.overwrite
@options.unlabelled
@options.file_format
def evaluate(
    model: Path, file: Path, as_json: bool, html: Path | None, against: Path | None, overwrite: bool, **keys: Any
) -> None:
    """Measure a model on a labelled file that it was not trained on.

    With any limit, it also exits 1 on training rows, unless --fail-over seen=SHARE allows them.

    \b
    Examples:
      rebalance evaluate loans.rbm last-month.csv --by age --html last-month.html
      rebalance evaluate loans.rbm last-month.csv --fail-under ap=0.3 --fail-over flagged=8%
      rebalance evaluate new.rbm last-month.csv --against loans.rbm --fail-if-worse
    """
    from rebalance.commands import evaluate as command
    from rebalance.model.model_file import load_model

    page = checked_page(html, [model, file, *filter(None, [against])], overwrite=overwrite)
    own_keys = ("fail_under", "fail_over", "by", "target", "positive", "fail_if_worse", "margin", "top")
    asked = {key: keys.pop(key) for key in own_keys}
    asked["against"] = against and load_model(against)
    title = f"{model.name} on {file.name}" + (f", against {against.name}" if against else "")
    report = command.evaluate(load_model(model), file, options.given(keys), printed_notes(), title=title, **asked)
    if page:
        page.write(report.html())
        say_once_written(f"Page: {html}")
    finish(report, as_json=as_json)


@click.command(cls=WithoutSpec)
@click.argument("model", type=options.PATH)
@click.argument("file", type=options.DATA, required=False)
@click.option("--top", type=click.IntRange(min=1), default=20, show_default=True, help="The columns to show.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@options.file_format
def explain(model: Path, file: Path | None, top: int, as_json: bool, **keys: Any) -> None:
    """Show what drives a model's scores, on its training rows or on FILE.

    \b
    Example:
      rebalance explain loans.rbm
    """
    from rebalance.commands import explain as command
    from rebalance.model.model_file import load_model

    finish(command.explain(load_model(model), file, options.given(keys), printed_notes(), top=top), as_json=as_json)


COMMANDS = (predict, evaluate, explain)
