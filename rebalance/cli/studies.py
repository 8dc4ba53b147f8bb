"""The commands that write, run, judge and draw studies."""

import sys
from pathlib import Path
from typing import Any

import click

from rebalance.cli import options
from rebalance.cli.console import finish, printed_notes, say, show
from rebalance.cli.progress import progress_of
from rebalance.core.errors import RebalanceError
from rebalance.core.staging import all_or_nothing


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
    from rebalance.commands import run as command
    from rebalance.core.plugins import load_plugins
    from rebalance.spec.load import load_spec
    from rebalance.study.run.runner import RunOptions

    loaded_plugins, run_options = load_plugins(plugins), RunOptions(jobs, overwrite, scheduler, not no_plot)
    plans = command.plan_all(
        [load_spec(path, loaded_plugins) for path in dict.fromkeys(specs)], out, overwrite=overwrite
    )
    reports = (command.run(plan, out, run_options, printed_notes(has_spec=True), progress_of) for plan in plans)
    sys.exit(max(map(show, reports)))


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
    from rebalance.commands import specs

    finish(specs.init(name, overwrite=overwrite))


@click.command()
@click.argument("path", type=options.PATH)
@options.measure("the spec's main measure")
@click.option("--baseline", multiple=True, metavar="AXIS=VALUE", help="Compare with this instead of no re-balancing.")
@click.option(
    "--test",
    type=click.Choice(["wilcoxon", "nemenyi"]),
    default="wilcoxon",
    show_default=True,
    help="The test of pairs across data sets. Wilcoxon's has Holm's correction.",
)
@options.overwrite
def report(path: Path, overwrite: bool, **asked: Any) -> None:
    """Test which differences are real; write comparisons.csv and report.html.

    \b
    Examples:
      rebalance report results/synthetic_s1
      rebalance report results/hybrid_table1 --metric bcr --baseline machine=bsvc,mode=undersample
      rebalance report results/benchmark_rebalancing --test nemenyi
    """
    from rebalance.commands import finished_study
    from rebalance.results.folder import find_studies

    refused = False
    for study in find_studies(path, overwrite=overwrite):
        try:
            with all_or_nothing():
                show(finished_study.report(study, printed_notes(has_spec=True), **asked))
        except RebalanceError as error:  # one study without its runs should not hold up the others
            say(f"Error: {error}")
            refused = True
    sys.exit(2 * refused)


@click.command()
@click.argument("path", type=options.PATH)
@click.option("--format", "kind", type=click.Choice(["png", "pdf", "svg"]), default="png", show_default=True)
@options.measure("the spec's")
@click.option("--width", type=click.Choice(["column", "page"]), help="Draw at this printed size, for two columns.")
@click.option("--title/--no-title", default=None, help="Draw each figure's heading.  [default: the spec's]")
@options.overwrite
def plot(path: Path, overwrite: bool, **asked: Any) -> None:
    """Redraw the figures of a study, or of every study in a folder.

    \b
    Examples:
      rebalance plot results/
      rebalance plot results/synthetic_s1 --format svg
      rebalance plot results/synthetic_s1 --metric ap
      rebalance plot results/synthetic_s1 --format pdf --width column --no-title
    """
    from rebalance.commands import finished_study
    from rebalance.results.folder import find_studies

    # All are drawn before the first is shown, since showing puts the files in place.
    for drawn in [finished_study.plot(study, **asked) for study in find_studies(path, overwrite=overwrite)]:
        show(drawn)


@click.command()
@click.argument("path", type=options.PATH)
@click.option("--name", metavar="NAME", help="One of the spec's tables.  [default: all]")
@options.measure("the spec's", several=True)
@click.option("--across", metavar="AXIS", help="The axis that heads the columns, such as balancing.")
@click.option(
    "--rows",
    multiple=True,
    metavar="AXIS",
    help="An axis that heads the rows, such as machine, or `setting`. `dataset` alone adds mean ranks.",
)
@click.option("--average", type=click.Choice(["mean", "median"]), help="Over splits or draws.  [default: mean]")
@click.option("--digits", type=click.IntRange(0, 6), metavar="N", help="Digits after the decimal point.")
@click.option("--percent/--no-percent", default=None, help="Show a measure from 0 to 1 in percent.  [default: yes]")
@click.option("--deviation/--no-deviation", default=None, help="Show each cell's spread or error.  [default: yes]")
@click.option("--mean/--no-mean", default=None, help="Add the mean over the replicates, or the data sets and tasks.")
@click.option("--baseline", multiple=True, metavar="LABEL|AXIS=VALUE", help="What to compare each score with.")
@click.option("--marks/--no-marks", default=None, help="Mark the scores that clearly differ from the baseline's.")
@click.option("--width", type=click.Choice(["column", "page"]), help="What a LaTeX table must fit.")
@click.option("--caption", metavar="TEXT", help="The LaTeX caption.")
@click.option("--label", metavar="KEY", help="The LaTeX label.  [default: tab: and the study's name]")
@click.option("--format", "kind", type=click.Choice(["md", "csv", "tex"]), default="md", show_default=True)
def table(path: Path, kind: str, **keys: Any) -> None:
    """Print a study's tables. The spec's `table` section gives the defaults.

    \b
    Examples:
      rebalance table results/benchmark_rebalancing --rows dataset --mean --baseline none
      rebalance table results/study --rows machine --across balancing --metric aroc --metric ap --baseline none
      rebalance table results/hybrid_table1 --metric bcr --format tex > table.tex
    """
    from rebalance.commands import finished_study
    from rebalance.results.folder import find_study

    for key in ("metric", "rows"):
        keys[key] = tuple(name.strip() for names in keys[key] for name in names.split(","))
    finish(finished_study.table(find_study(path), kind, options.given(keys)))


@click.command()
def schema() -> None:
    """Print the spec's JSON Schema, for editors.

    \b
    Example:
      rebalance schema > spec.schema.json
    """
    from rebalance.commands import specs

    finish(specs.schema())


COMMANDS = (run, init, report, plot, table, schema)
