"""The command that orders unlabelled rows from a few known positives."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from rebalance.cli import options
from rebalance.cli.console import WithoutSpec, printed_notes, rows_output, say_once_written
from rebalance.commands.outputs import checked_output
from rebalance.core.errors import counted


@click.command(cls=WithoutSpec)
@click.argument("file", type=options.DATA)
@options.of_columns("--target", metavar="COLUMN", help="The label column. Rows without a label are the pool.")
@click.option("--like", type=options.DATA, metavar="FILE", help="Take known positives from this second file.")
@options.of_columns(
    "--positive", multiple=True, metavar="VALUE", help="The positive label.  [default: the only one, or yes]"
)
@options.negative
@options.of_columns("--pool", multiple=True, metavar="VALUE", help="A label that means 'not known', as a blank does.")
@options.rows_out
@click.option("--terms", type=click.Choice(["words", "characters"]), help="How to cut up free text.  [default: chosen]")
@options.of_columns("--group", metavar="COLUMN", help="The check hides positives with the same value together.")
@options.column_kinds
@options.file_format
def rank(
    file: Path,
    like: Path | None,
    pool: tuple[str, ...],
    terms: str | None,
    out: Path | None,
    ids: tuple[str, ...],
    reasons: int,
    overwrite: bool,
    **keys: Any,
) -> None:
    """Order a pool of unlabelled rows, from one or more known positives.

    Writes the pool's rows, best first. Read the top ones, label them yes or no in FILE, and run it again.

    \b
    Examples:
      rebalance rank papers.csv --target relevant --reasons 3 --out ranked.csv
      rebalance rank genes.csv --like known-genes.csv
    """
    from rebalance.commands import rank as command
    from rebalance.model.predict import write_predictions
    from rebalance.screening.pool import PoolRequest

    output = checked_output(out, "ranking", [file, like], overwrite=overwrite) if out else None
    request = PoolRequest(file, like, options.dataset_keys(keys), pool, terms)
    with rows_output(output) as stream:
        report = command.rank(request, partial(write_predictions, stream), printed_notes(), ids=ids, reasons=reasons)
    if out:
        say_once_written(f"Ranked {counted(report.rows, 'row')} into {out}.")
