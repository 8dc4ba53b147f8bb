"""The commands that write, check, run and draw studies."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rebalance.cli import options
from rebalance.cli.console import progress_bar, say, show, show_table, warn
from rebalance.core.errors import RebalanceError, counted

if TYPE_CHECKING:
    from rebalance.study.plan import Plan
    from rebalance.study.runner import Outcome, RunOptions

MOST_PRINTED_ROWS = 300


@click.command()
@click.argument("specs", metavar="SPEC...", nargs=-1, required=True, type=options.PATH)
@options.running
@click.option("--no-plot", is_flag=True, help="Write the tables only.")
def run(
    specs: tuple[Path, ...], out: Path, jobs: int | None, scheduler: str | None, overwrite: bool, no_plot: bool
) -> None:
    """Run studies into OUT/<name>/, resuming earlier work.

    \b
    Examples:
      rebalance run configs/synthetic_s1.yaml
      rebalance run a.yaml b.yaml --out results --jobs 4 --no-plot
      rebalance run study.yaml --scheduler tcp://127.0.0.1:8786
    """
    from rebalance.spec.load import load_spec
    from rebalance.study.plan import make_plan
    from rebalance.study.runner import RunOptions

    loaded = [load_spec(path) for path in dict.fromkeys(specs)]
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
    from rebalance.study.runner import run_study

    warn(plan.warnings)
    with progress_bar(plan.loaded.name) as progress:
        outcome = run_study(plan, folder, run_options, progress)
    kept = f" Kept {counted(outcome.outside_grid, 'earlier fit')} from outside this grid." * bool(outcome.outside_grid)
    work = f"{counted(outcome.computed, 'fit')} computed, {outcome.reused:,} reused"
    say(f"{plan.loaded.name}: {work}, in {folder}.{kept}")
    warn(filter(None, [outcome.trouble]))
    return outcome


def _show_summary(folder: Path) -> None:
    from rebalance.results.folder import StudyFolder
    from rebalance.results.naming import label, varying

    study = StudyFolder(folder)
    rows, simulated = study.summary, study.manifest.simulated
    axes = varying(rows, study.axes) or ["machine"]
    show(f"{study.manifest.name}: {label(rows[0], [a for a in study.axes if a not in axes], simulated)}".rstrip(": "))

    def cells(row: dict[str, str]) -> list[str]:
        named = [label(row, [axis], simulated) if axis == "dataset" else row[axis] for axis in axes]
        figures = [
            " ± ".join(f"{float(v):.3f}" for v in (row[f"{m}_mean"], row[f"{m}_std"]) if v)
            for m in ("aroc", "ap", "bcr")
        ]
        statuses = [f"{row[f'n_{s}']} {s}" for s in ("ok", "flat", "uncertified", "failed") if row[f"n_{s}"] != "0"]
        return [*named, *figures, ", ".join(statuses)]

    show_table([*axes, "AROC", "AP", "BCR", "fits"], map(cells, rows[:MOST_PRINTED_ROWS]))
    if len(rows) > MOST_PRINTED_ROWS:
        show(f"... and {len(rows) - MOST_PRINTED_ROWS:,} more settings in {folder / 'summary.csv'}")


@click.command()
@click.argument("spec", type=options.PATH)
def check(spec: Path) -> None:
    """Validate a spec and its data, and count its fits.

    \b
    Example:
      rebalance check configs/synthetic_s1.yaml
    """
    from rebalance.evaluation.feasibility import planned_quota, workers_that_fit
    from rebalance.results.naming import label
    from rebalance.spec.load import load_spec
    from rebalance.study.plan import make_plan

    plan = make_plan(load_spec(spec))
    workers_that_fit(plan.largest_gram, 1)
    warn(plan.warnings)
    for source, dataset in plan.datasets.items():
        name = ", ".join(
            [dataset.name + " (simulated)" * dataset.simulated, *(f"{k} {v:g}" for k, v in source.parameters)]
        )
        rows, columns = dataset.x.shape
        show(f"{name}, task {dataset.task}: {rows:,} rows, {columns:,} columns, {dataset.positive.sum():,} positives")
        counts = {}
        for setting, cells in zip(plan.settings, plan.cells, strict=True):
            if setting.source == source:
                quota = planned_quota(setting.method, plan.shapes(setting)[0])
                balancing = "nusvc" if setting.method.machine == "nusvc" else str(setting.method.balancing)
                counts[f"  {balancing}  {label(cells, ['train', 'imbalance'])}", str(quota.n_pos), str(quota.n_neg)] = (
                    True
                )
        show_table(["  training rows", "positives", "negatives"], counts)
    show(f"{plan.loaded.name}: {counted(len(plan.settings), 'setting')}, {plan.n_fits} fits")


@click.command()
@click.argument("name", default="study")
def init(name: str) -> None:
    """Write a shipped spec, or else a commented template, to NAME.yaml here.

    \b
    Examples:
      rebalance init synthetic_s1     (a shipped spec; `rebalance init` lists them)
      rebalance init loans            (a template)
    """
    from rebalance.core.files import write_text
    from rebalance.spec.shipped import TEMPLATE, shipped_specs

    name, shipped = name.removesuffix(".yaml"), shipped_specs()
    path = Path(f"{name}.yaml")
    if path.exists():
        raise RebalanceError(f"{path} already exists. Remove it, or choose another name.")
    write_text(path, shipped.get(name, TEMPLATE).read_text("utf-8"))
    show(f"Wrote {path}. Run it with: rebalance run {path}")
    if name not in shipped:
        say(f"That is the template. The shipped specs are: {', '.join(shipped)}.")


@click.command()
@click.argument("path", type=options.PATH)
@click.option("--format", "kind", type=click.Choice(["png", "pdf", "svg"]), default="png", show_default=True)
def plot(path: Path, kind: str) -> None:
    """Redraw the figures of a study, or of every study in a folder.

    \b
    Examples:
      rebalance plot results/
      rebalance plot results/synthetic_s1 --format svg
    """
    from rebalance.render.figures import draw_study
    from rebalance.results.folder import find_studies

    for study in find_studies(path):
        for written in draw_study(study.path, [kind]):
            show(str(written))


@click.command()
@click.argument("path", type=options.PATH)
@click.option("--metric", type=click.Choice(["aroc", "ap", "bcr"]), default="aroc", show_default=True)
@click.option("--across", metavar="AXIS", help="The axis that heads the columns.  [default: imbalance, ratio or C]")
@click.option("--format", "kind", type=click.Choice(["md", "csv", "tex"]), default="md", show_default=True)
def table(path: Path, metric: str, across: str | None, kind: str) -> None:
    """Print a study as a mean ± deviation table.

    \b
    Example:
      rebalance table results/hybrid_table1 --metric bcr --format tex > table.tex
    """
    from rebalance.render.tables import FORMATS, pivot
    from rebalance.results.folder import find_study

    show(FORMATS[kind](pivot(find_study(path), metric, across)).rstrip("\n"))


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


COMMANDS = (run, check, init, plot, table, schema)
