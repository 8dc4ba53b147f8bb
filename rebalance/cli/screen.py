"""The command that takes a review from its export to its last record."""

import sys
from pathlib import Path
from typing import Any

import click

from rebalance.cli import options
from rebalance.cli.console import WithoutSpec, finish, printed_notes, say_once_written
from rebalance.cli.headings import under
from rebalance.commands.outputs import checked_page
from rebalance.core.errors import RebalanceError

of_start, of_simulation = under("Where to start"), under("Replaying a finished review")


@click.command(cls=WithoutSpec)
@click.argument("files", metavar="FILE...", type=options.DATA, nargs=-1, required=True)
@click.option("--log", type=options.PATH, metavar="LOG.csv", help="Holds every label. Name it again to go on.")
@of_start("--search", default="", metavar="WORDS", help="Start from these words, if none is included yet.")
@of_start("--target", metavar="COLUMN", help="Start from the labels in this column.")
@of_start("--like", type=options.PATH, metavar="FILE", help="Start from the included records in this second file.")
@options.of_columns(
    "--positive", multiple=True, metavar="VALUE", help="The label for included.  [default: the only one, or yes]"
)
@options.of_columns("--negative", multiple=True, metavar="VALUE", help="The label for excluded; all others include.")
@options.of_columns("--pool", multiple=True, metavar="VALUE", help="A label that means 'not known', as a blank does.")
@click.option("--next", "count", type=click.IntRange(min=0), metavar="N", help="Ask nothing; add N records to the log.")
@click.option("--recall", metavar="SHARE", help="Stop at this share of the records to include.  [default: 95%]")
@click.option("--confidence", metavar="SHARE", help="How sure that must be.  [default: 95%]")
@click.option("--out", "-o", type=options.PATH, metavar="FILE", help="Write the included records, as .ris or .csv.")
@click.option("--decisions", type=options.PATH, metavar="FILE", help="Write what became of every record, as .csv.")
@click.option("--against", type=options.PATH, metavar="OTHER_LOG", help="Compare with a second reviewer's log.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@of_simulation("--simulate", is_flag=True, help="Replay a fully labelled file from one included record.")
@of_simulation("--seed", type=click.IntRange(min=0), help="Picks the record that starts.  [default: 0]")
@of_simulation("--html", type=options.PATH, metavar="PAGE.html", help="Draw the recall curve.")
@options.overwrite
@options.column_kinds
@options.file_format
def screen(files: tuple[Path, ...], as_json: bool, simulate: bool, overwrite: bool, **keys: Any) -> None:
    """Read a list of references from the most promising on, and learn when you can stop.

    At a terminal, it shows one record at a time and takes single keys. With --next, you label the log in a spreadsheet.
    Several exports, of any formats, make one review.

    \b
    Examples:
      rebalance screen papers.ris --log log.csv --search "aspirin stroke prevention"
      rebalance screen papers.csv --log log.csv --target relevant --next 50
      rebalance screen papers.ris --log log.csv --next 0 --out included.ris
      rebalance screen a.ris b.csv --log log.csv --next 0 --against second.csv --decisions all.csv
      rebalance screen labelled.csv --target included --simulate
    """
    from rebalance.commands import screen as command
    from rebalance.screening.pool import PoolRequest

    log, count, out, seed, html, like, search = map(keys.pop, ("log", "count", "out", "seed", "html", "like", "search"))
    shares, pool_labels = command.given_shares(keys.pop("recall"), keys.pop("confidence")), keys.pop("pool")
    decisions, against = keys.pop("decisions"), keys.pop("against")
    pool = PoolRequest(files[0], like, options.dataset_keys(keys), pool_labels, more_files=files[1:])
    of_review, notes = (
        {"log": log, "next": count, "out": out, "decisions": decisions, "against": against},
        printed_notes(),
    )
    command.require_one_way(of_review, {"seed": seed, "html": html}, simulate=simulate)
    if simulate:
        from rebalance.commands.simulate import simulate as replay

        page = checked_page(html, files, overwrite=overwrite)
        report = replay(pool, notes, shares, seed=seed or 0, search=search)
        if page:
            page.write(report.html())
            say_once_written(f"Page: {html}")
        finish(report, as_json=as_json)
    request = command.ScreenRequest(pool, log, search, shares, count, out, overwrite, decisions, against)
    if count is not None:
        finish(command.screen(request, notes), as_json=as_json)
    if not sys.stdin.isatty():
        raise RebalanceError("There is no terminal to take keys from. Use --next 50, and label the log yourself.")
    from rebalance.cli.dialogue import converse

    finish(command.screen(request, notes, converse), as_json=as_json)
