"""The command that goes from a data file to a model worth training."""

from pathlib import Path
from typing import Any

import click

from rebalance.cli import options
from rebalance.cli.console import WithoutSpec, finish, printed_notes
from rebalance.cli.headings import under
from rebalance.cli.progress import progress_of

of_testing = under("How models are tested")


@click.command(cls=WithoutSpec)
@click.argument("file", type=options.PATH)
@options.columns
@click.option(
    "--metric", default="aroc", show_default=True, metavar="NAME", help="Any measure, such as ap, f1 or recall@5%."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@of_testing("--time", metavar="COLUMN", help="Test each period on a model of the earlier rows, by this column.")
@of_testing("--test", type=options.PATH, metavar="FILE", help="Test on this file, such as later rows.")
@of_testing(
    "--split",
    type=click.Choice(["auto", "random"]),
    default="auto",
    help="With random, the splits are random whatever the data suggests.  [default: by group or time, if that matters]",
)
@click.option(
    "--effort",
    type=click.Choice(["quick", "normal", "thorough"]),
    default="normal",
    show_default=True,
    help="How much to try.",
)
@click.option("--svm-only", is_flag=True, help="Leave out logistic regression, the forest, boosting and blends.")
@click.option("--simplest", is_flag=True, help="Recommend the simplest model that is within noise of the best.")
@of_testing("--repeats", type=click.IntRange(2, 10_000), help="Use this many random 70:30 splits instead of folds.")
@of_testing("--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Fixes the random splits.")
@options.running
@options.plugins
@options.file_format
def advise(
    file: Path,
    as_json: bool,
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    overwrite: bool,
    plugins: tuple[str, ...],
    **keys: Any,
) -> None:
    """From a data file to the best model for it, with no spec.

    Races SVMs against logistic regression, a forest, boosting and their blends. Says which to use, what score to
    expect, and whether re-balancing helps. Leaves an editable spec and a report.

    \b
    Examples:
      rebalance advise loans.csv --target defaulted
      rebalance advise visits.xlsx --positive sepsis --group patient --metric ap --json
    """
    from rebalance.advisor.request import Request
    from rebalance.commands import advise as command
    from rebalance.core.plugins import load_plugins
    from rebalance.data.loading import Loader
    from rebalance.study.run.runner import RunOptions
    from rebalance.study.run.worker_start import keep_freed_memory

    keep_freed_memory()  # as workers do. This process draws the figures, and with --jobs 1 it also fits
    of_study = ("metric", "effort", "svm_only", "time", "test", "split", "repeats", "seed", "simplest")
    design = {key: keys.pop(key) for key in of_study}
    request = Request(file, options.dataset_keys(keys), **design, plugins=load_plugins(plugins))
    advice, _ = command.advise(
        request, out, RunOptions(jobs, overwrite, scheduler), printed_notes(), Loader(), progress_of
    )
    finish(advice, as_json=as_json)
