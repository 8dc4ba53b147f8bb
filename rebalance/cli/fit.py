"""The command that trains a model for use."""

from pathlib import Path

import click

from rebalance.cli import options
from rebalance.cli.console import finish, printed_notes
from rebalance.cli.headings import WithHeadings, under

of_threshold = under("The threshold")


@click.command(cls=WithHeadings)
@click.argument("source", metavar="SPEC", type=options.PATH)
@click.option(
    "--setting", multiple=True, metavar="AXIS=VALUE", help="Name the setting.  [default: the recommended one]"
)
@click.option("--out", "-o", type=options.PATH, default="model.rbm", show_default=True, help="The model file.")
@click.option("--results", type=options.PATH, default="results", show_default=True, help="Where the spec was run.")
@click.option("--data", type=options.DATA, metavar="FILE", help="Train the study's choice on this file instead.")
@of_threshold("--top", metavar="SHARE", help="Set the threshold to flag this share of rows, such as 5%.")
@of_threshold("--cost-ratio", metavar="N", help="Set it for the least cost, where a miss costs N false alarms.")
@of_threshold("--min-precision", metavar="P", help="Set it for the most recall at this precision or more.")
@of_threshold("--min-recall", metavar="R", help="Set it to flag the fewest rows at this recall or more.")
@of_threshold("--confidence", metavar="C", help="Make that precision or recall hold this often, such as 90%.")
@of_threshold("--amount", metavar="COLUMN", help="Flag by probability times this column, which is what a miss costs.")
@of_threshold("--review-cost", metavar="N", help="With --amount: flag a row whose expected loss is above N.")
@of_threshold("--prevalence", metavar="SHARE", help="The share of positives in use, if the file's is not that.")
@of_threshold(
    "--metric",
    metavar="NAME",
    help="Set it to maximise a measure, such as bcr.  [default: the study's measure if it has a threshold, else f1]",
)
@click.option("--anyway", is_flag=True, help="Save the model even if it has no skill, or misses its target.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@options.overwrite
@options.plugins
def fit(
    source: Path,
    setting: tuple[str, ...],
    data: Path | None,
    out: Path,
    results: Path,
    anyway: bool,
    as_json: bool,
    overwrite: bool,
    plugins: tuple[str, ...],
    **wishes: str | None,
) -> None:
    """Train one setting on all the data, and save the model.

    SPEC is a spec file, or a folder that `rebalance advise` left. A model that ranks no better than guessing is not
    saved, and the exit status is 1.

    \b
    Examples:
      rebalance fit results/loans-advice --top 5% --out loans.rbm
      rebalance fit results/loans-advice --min-recall 80% --confidence 90%
      rebalance fit results/claims-advice --data this-year.csv --amount claimed --top 5%
      rebalance fit study.yaml --setting mode=mixture,ratio=1,C=10
    """
    from rebalance.commands import fit as command
    from rebalance.core.plugins import load_plugins

    report, _ = command.fit(
        source,
        setting,
        wishes,
        printed_notes(),
        results=results,
        plugins=load_plugins(plugins),
        data=data,
        out=out,
        overwrite=overwrite,
        anyway=anyway,
    )
    finish(report, as_json=as_json)
