"""The commands that use a saved model: to score rows, to check it on labelled ones, and to explain it."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rebalance.cli import options
from rebalance.cli.console import WithoutSpec, as_options, say, show, show_table, warn
from rebalance.cli.output import checked_output, rows_output
from rebalance.core.errors import RebalanceError, counted, listed
from rebalance.core.quoting import without_cells

if TYPE_CHECKING:
    from rebalance.model.reasons.coefficients import Coefficient, Coefficients

MOST_TERMS = 8


@click.command(cls=WithoutSpec)
@click.argument("model", type=options.PATH)
@click.argument("file", type=options.DATA)
@options.rows_out
@click.option(
    "--fail-on-drift", is_flag=True, help="Write the output, and then exit 1 if there was a warning of drift."
)
@options.file_format
def predict(
    model: Path,
    file: Path,
    out: Path | None,
    ids: tuple[str, ...],
    reasons: int,
    overwrite: bool,
    fail_on_drift: bool,
    **keys: Any,
) -> None:
    """Score new rows: score, probability and prediction, in the file's order.

    \b
    Example:
      rebalance predict loans.rbm applications.csv --id loan_id --reasons 3 --out scores.csv
    """
    from rebalance.model.model_file import load_model
    from rebalance.model.new_rows import NewRows, with_rows
    from rebalance.model.predict import predictions, write_predictions
    from rebalance.model.reasons.attribution import method_words

    output = checked_output(out, "predictions", [model, file], overwrite=overwrite) if out else None
    trained = load_model(model)
    with rows_output(output) as stream:

        def write(rows: NewRows) -> tuple[int, list[str]]:
            return write_predictions(stream, predictions(rows, ids, reasons)), rows.drift

        (count, drift), warnings = with_rows(trained, file, options.given(keys), write)
        warn(warnings)
    if reasons:
        say(f"Contributions are by {method_words(trained.machine)}.")
    if out:
        say(f"Scored {counted(count, 'row')} into {out}.")
    if fail_on_drift and drift:
        say("Failed: the rows have drifted from the training rows.")
        sys.exit(1)


@click.command(cls=WithoutSpec)
@click.argument("model", type=options.PATH)
@click.argument("file", type=options.DATA)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--html", type=options.PATH, metavar="PAGE.html", help="Also write one page, with figures.")
@click.option("--fail-under", multiple=True, metavar="MEASURE=VALUE", help="Exit 1 below this, as in ap=0.3.")
@click.option("--fail-over", multiple=True, metavar="MEASURE=VALUE", help="Exit 1 above this, as in flagged=8%.")
@click.option("--by", multiple=True, metavar="COLUMN", help="Also measure each category, band or month of this column.")
@click.option("--target", metavar="COLUMN", help="The label column.  [default: as in training]")
@click.option("--positive", multiple=True, metavar="VALUE", help="The positive label.  [default: as in training]")
@options.overwrite
@options.unlabelled
@options.file_format
def evaluate(
    model: Path,
    file: Path,
    as_json: bool,
    html: Path | None,
    fail_under: tuple[str, ...],
    fail_over: tuple[str, ...],
    by: tuple[str, ...],
    target: str | None,
    positive: tuple[str, ...],
    overwrite: bool,
    **keys: Any,
) -> None:
    """Measure a model on a labelled file that it was not trained on.

    \b
    Examples:
      rebalance evaluate loans.rbm last-month.csv --by age --html last-month.html
      rebalance evaluate loans.rbm last-month.csv --fail-under ap=0.3 --fail-over flagged=8%
    """
    import json

    from rebalance.cli import assessment
    from rebalance.model import evaluate as evaluation
    from rebalance.model.bounds import Bound
    from rebalance.model.model_file import load_model
    from rebalance.model.new_rows import with_rows

    if html and html.suffix.lower() not in (".html", ".htm"):
        raise RebalanceError(f"--html names the page to write. Use a name such as {html.with_suffix('.html')}.")
    page = checked_output(html, "page", [model, file], overwrite=overwrite) if html else None
    limits = [Bound.parse(text, is_floor=True) for text in fail_under]
    limits += [Bound.parse(text, is_floor=False) for text in fail_over]
    trained = load_model(model)
    found, warnings = with_rows(
        trained, file, options.given(keys), lambda rows: evaluation.evaluate(rows, target, positive, by)
    )
    checked = evaluation.check_target(trained, found)
    if checked and not checked.met:
        warnings.insert(0, str(checked))
    warnings += assessment.worse_subgroups(found)
    misses = [miss for limit in limits if (miss := found.check(limit).miss)]
    warn(warnings)
    gate = [f"Failed: {miss}" for miss in misses]
    if limits and not misses:
        is_seen = (found.seen or 0) >= evaluation.NOTABLE_SEEN
        gate = [
            "Every limit is met, but on training rows, which proves little."
            if is_seen
            else "Passed: every limit is met."
        ]
    title = f"{model.name} on {file.name}" + (" (trained on simulated data)" if trained.simulated else "")
    if page:
        shared = [as_options(without_cells(warning)) for warning in warnings]
        page.write(assessment.page(found, title, model=trained.description, gate=gate, warnings=shared))
        say(f"Page: {html}")
    if as_json:
        outcome = {"threshold": trained.threshold, "passed": not misses, "misses": misses}
        outcome["warnings"] = list(map(as_options, warnings))
        show(json.dumps(found.figures() | outcome | {"target": checked and checked.figures()}, indent=1))
    else:
        show("\n".join([title, *assessment.summary(found), *([str(checked)] if checked and checked.met else [])]))
        for section in assessment.sections(found):
            show(f"\n{section.title}")
            show_table(section.header, section.rows, indent="  ")
    for line in gate:
        say(line)
    sys.exit(int(bool(misses)))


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
    import json
    from dataclasses import asdict

    from rebalance.model.model_file import load_model
    from rebalance.model.new_rows import with_rows
    from rebalance.model.reasons import explain as explanation
    from rebalance.model.reasons.coefficients import coefficients

    trained = load_model(model)
    if file:
        found, warnings = with_rows(trained, file, options.given(keys), explanation.on_rows)
    else:
        found, warnings = explanation.as_trained(trained), trained.cautions
    warn(warnings)
    shown, linear = found.drivers[:top], coefficients(trained)
    if as_json:
        about: dict[str, Any] = {"setting": trained.setting, "method": found.method, "importance": found.importance}
        if linear:
            about |= {"coefficients": list(map(asdict, linear.terms)), "intercept": linear.intercept}
        show(json.dumps(about | {"columns": list(map(asdict, shown)), "warnings": warnings}, indent=1))
        return
    show(f"{trained.description}\nContributions are by {found.method}.\nImportance is {found.importance}.\n")
    show_table(["column", "importance", "effect"], ([d.name, f"{d.importance:.3g}", d.effect] for d in shown))
    if linear:
        _show_coefficients(linear, [driver.name for driver in shown])
    if len(found.drivers) > top:
        say(f"There are more columns. To see them, use --top {len(found.drivers)}.")


def _show_coefficients(linear: "Coefficients", columns: list[str]) -> None:
    by_column: dict[str, list[Coefficient]] = {name: [] for name in columns}
    for term in linear.terms:
        by_column.get(term.column, []).append(term)
    terms = [term for of_column in by_column.values() for term in of_column[:MOST_TERMS]]
    if terms:
        has_odds = terms[0].odds_ratio is not None
        show(
            f"\nThe change in the {'log odds' if has_odds else 'score'}, in each column's own units. "
            "C shrinks these towards 0.\n"
        )
        rows = ([t.column, t.term, f"{t.coefficient:+.4g}", f"{t.odds_ratio:.5g}" if has_odds else ""] for t in terms)
        show_table(["column", "term", "coefficient", "odds ratio" if has_odds else ""], rows)
    if len(terms) < sum(map(len, by_column.values())):
        say(f"A column shows its {MOST_TERMS} largest terms. --json gives all, and the intercept.")
    if linear.nonlinear_columns:
        say(
            f"No one coefficient holds for {listed(linear.nonlinear_columns)}, since the model's `scale` is not "
            "linear. For coefficients, fit with --setting machine=logistic."
        )


COMMANDS = (predict, evaluate, explain)
