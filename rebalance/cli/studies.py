"""The commands that write, check, run and draw studies."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rebalance.cli import options
from rebalance.cli.console import inform, say, show, show_table, warn
from rebalance.cli.output import checked_output
from rebalance.cli.progress import progress_of
from rebalance.core.errors import RebalanceError, counted

if TYPE_CHECKING:
    from rebalance.study.plan.plan import Plan
    from rebalance.study.run.runner import Outcome, RunOptions

MOST_PRINTED_ROWS = 300


@click.command()
@click.argument("specs", metavar="SPEC...", nargs=-1, required=True, type=options.PATH)
@options.running
@options.plugins
@click.option("--no-plot", is_flag=True, help="Write the tables only.")
def run(
    specs: tuple[Path, ...],
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    overwrite: bool,
    plugins: tuple[str, ...],
    no_plot: bool,
) -> None:
    """Run studies into OUT/<name>/, resuming earlier work.

    \b
    Examples:
      rebalance run configs/synthetic_s1.yaml
      rebalance run a.yaml b.yaml --out results --jobs 4 --no-plot
      rebalance run study.yaml --plugin my_sampler.py
      rebalance run study.yaml --scheduler tcp://127.0.0.1:8786
    """
    from rebalance.core.plugins import load_plugins
    from rebalance.spec.load import load_spec
    from rebalance.study.plan.planner import make_plan
    from rebalance.study.run.runner import RunOptions

    loaded_plugins = load_plugins(plugins)
    loaded = [load_spec(path, loaded_plugins) for path in dict.fromkeys(specs)]
    names = [spec.name for spec in loaded]
    for name in names:
        if names.count(name) > 1:
            raise RebalanceError(f"Two specs are named {name}, and would share a folder. Give one another `name`.")
    plans = [make_plan(spec) for spec in loaded]
    trouble = False
    for plan in plans:
        outcome = run_with_progress(plan, out / plan.loaded.name, RunOptions(jobs, overwrite, scheduler, not no_plot))
        _show_summary(outcome.folder)
        trouble |= bool(outcome.trouble)
    sys.exit(int(trouble))


def run_with_progress(plan: "Plan", folder: Path, run_options: "RunOptions") -> "Outcome":
    from rebalance.study.run.runner import run_study

    inform(plan.facts)
    warn(plan.warnings)
    with progress_of(plan.loaded.name) as progress:
        outcome = run_study(plan, folder, replace(run_options, on_notice=lambda text: warn([text])), progress)
    kept = (
        f" Kept {counted(outcome.outside_grid, 'earlier fit')} from outside this grid." if outcome.outside_grid else ""
    )
    work = f"{counted(outcome.computed, 'fit')} computed, {outcome.reused:,} reused"
    say(f"{plan.loaded.name}: {work}, in {folder}.{kept}")
    warn(outcome.warnings)
    return outcome


def _show_summary(folder: Path) -> None:
    from rebalance.results.columns import LABEL, STATUSES
    from rebalance.results.folder import StudyFolder
    from rebalance.results.measures import MeasureColumn
    from rebalance.results.naming import label, varying
    from rebalance.results.traits import SettingRow

    study = StudyFolder(folder)
    rows, simulated = study.summary, study.manifest.simulated
    rows = [row for row in rows if row.get("n_dropped") != row["n_splits"]]  # a race never tested those
    measures = [measure for measure in study.manifest.measures if measure.own]
    shown_digits = [MeasureColumn(measure, tuned=False).digits for measure in measures]
    axes = varying(rows, study.axes) or ["machine"]
    show(f"{study.manifest.name}: {label(rows[0], [a for a in study.axes if a not in axes], simulated)}".rstrip(": "))
    if LABEL in axes:
        labelled = set.intersection(*(set(row.labelled_axes) for row in rows))
        axes = [axis for axis in axes if axis not in labelled]

    def cells(row: SettingRow) -> list[str]:
        named = [label(row, [axis], simulated) if axis == "dataset" else row[axis] for axis in axes]
        statistics = [(row[f"{measure.name}_mean"], row[f"{measure.name}_std"]) for measure in measures]
        figures = [
            " ± ".join(f"{float(value):z.{digits}f}" for value in pair if value)
            for pair, digits in zip(statistics, shown_digits, strict=True)
        ]
        statuses = [
            f"{row[f'n_{status}']} {status}" for status in (*STATUSES, "dropped") if row.get(f"n_{status}", "0") != "0"
        ]
        return [*named, *figures, ", ".join(statuses)]

    headings = [measure.name.upper() if measure.name.isalnum() else measure.name for measure in measures]
    show_table([*axes, *headings, "fits"], map(cells, rows[:MOST_PRINTED_ROWS]))
    at_threshold = [heading for heading, measure in zip(headings, measures, strict=True) if measure.needs_threshold]
    say(f"{', '.join(at_threshold)}: at each machine's own threshold.")
    if len(rows) > MOST_PRINTED_ROWS:
        show(f"... and {len(rows) - MOST_PRINTED_ROWS:,} more settings in {folder / 'summary.csv'}")


@click.command()
@click.argument("name", default="study")
@options.overwrite
def init(name: str, overwrite: bool) -> None:
    """Write a shipped spec, or else a commented template, to NAME.yaml here.

    \b
    Examples:
      rebalance init synthetic_s1     (a shipped spec; `rebalance init` lists them)
      rebalance init loans            (a template)
    """
    from rebalance.spec.shipped import TEMPLATE, shipped_specs

    name, shipped = name.removesuffix(".yaml"), shipped_specs()
    path = Path(f"{name}.yaml")
    checked_output(path, "spec", [], overwrite=overwrite).write(shipped.get(name, TEMPLATE).read_text("utf-8"))
    show(f"Wrote {path}. Run it with: rebalance run {path}")
    if name not in shipped:
        say(f"That is the template. The shipped specs are: {', '.join(shipped)}.")


@click.command()
@click.argument("path", type=options.PATH)
@click.option("--format", "kind", type=click.Choice(["png", "pdf", "svg"]), default="png", show_default=True)
@options.measure("the spec's")
@click.option("--width", type=click.Choice(["column", "page"]), help="Draw at this printed size, for two columns.")
@click.option("--title/--no-title", default=None, help="Draw each figure's heading.  [default: the spec's]")
@options.overwrite
def plot(
    path: Path,
    kind: str,
    metric: str | None,
    threshold: str | None,
    width: str | None,
    title: bool | None,
    overwrite: bool,
) -> None:
    """Redraw the figures of a study, or of every study in a folder.

    \b
    Examples:
      rebalance plot results/
      rebalance plot results/synthetic_s1 --format svg
      rebalance plot results/synthetic_s1 --metric ap
      rebalance plot results/synthetic_s1 --format pdf --width column --no-title
    """
    from rebalance.report.figures import draw_study
    from rebalance.report.figures.printing import Request
    from rebalance.results.folder import find_studies
    from rebalance.results.measures import choose_column

    if threshold and not metric:
        raise click.UsageError("--threshold goes with --metric.")
    for study in find_studies(path, overwrite=overwrite):
        measure = choose_column(study.manifest.measures, metric, threshold) if metric else None
        for written in draw_study(study, [kind], measure, Request(width, title)):
            show(str(written))


@click.command()
@click.argument("path", type=options.PATH)
@options.measure("the spec's")
@click.option("--across", metavar="AXIS", help="The axis that heads the columns.  [default: imbalance, ratio or C]")
@click.option(
    "--rows", type=click.Choice(["dataset", "setting"]), help="`dataset` gives a column per method, and mean ranks."
)
@click.option("--digits", type=click.IntRange(0, 6), metavar="N", help="Digits after the decimal point.")
@click.option("--percent/--no-percent", default=None, help="Show a measure from 0 to 1 in percent.  [default: yes]")
@click.option("--deviation/--no-deviation", default=None, help="Show the deviation over splits.  [default: yes]")
@click.option("--mean/--no-mean", default=None, help="Add the mean over the data sets and tasks.")
@click.option("--baseline", multiple=True, metavar="LABEL|AXIS=VALUE", help="Count wins, ties and losses against this.")
@click.option("--marks/--no-marks", default=None, help="Mark the scores that clearly differ from the baseline's.")
@click.option("--width", type=click.Choice(["column", "page"]), help="What a LaTeX table must fit.  [default: column]")
@click.option("--caption", metavar="TEXT", help="The LaTeX caption.")
@click.option("--label", metavar="KEY", help="The LaTeX label.  [default: tab: and the study's name]")
@click.option("--format", "kind", type=click.Choice(["md", "csv", "tex"]), default="md", show_default=True)
def table(path: Path, kind: str, **keys: Any) -> None:
    """Print a study as a mean ± deviation table. The spec's `table` section gives the defaults.

    \b
    Examples:
      rebalance table results/benchmark_rebalancing --rows dataset --mean --baseline none
      rebalance table results/hybrid_table1 --metric bcr --format tex > table.tex
    """
    from pydantic import ValidationError

    from rebalance.report.latex_text import engine_note
    from rebalance.report.table_formats import FORMATS
    from rebalance.report.tables import study_table, with_spec_defaults
    from rebalance.results.folder import find_study

    if keys["across"] and (keys["rows"] == "dataset" or keys["baseline"] or keys["marks"]):
        raise click.UsageError("With --rows, --baseline or --marks, the methods head the columns. Remove --across.")
    study = find_study(path)
    try:
        layout = with_spec_defaults(study, {key: value for key, value in keys.items() if value not in (None, ())})
    except ValidationError as error:
        raise click.UsageError(f"{error.errors()[0]['msg'].removeprefix('Value error, ')}.") from error
    text = FORMATS[kind](study_table(study, layout))
    show(text.rstrip("\n"))
    if kind == "tex" and (needed := engine_note(text)):
        warn([needed])
    if note := study.column_of(layout).threshold_note:
        say(note)


@click.command()
def schema() -> None:
    """Print the spec's JSON Schema, for editors.

    \b
    Example:
      rebalance schema > spec.schema.json
    """
    import json

    from rebalance.spec.schema import Spec

    show(json.dumps(Spec.model_json_schema(), indent=1))


COMMANDS = (run, init, plot, table, schema)
