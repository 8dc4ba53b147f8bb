"""The command that says what a finished study shows."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rebalance.cli import options
from rebalance.cli.console import say, show, warn
from rebalance.core.errors import RebalanceError

if TYPE_CHECKING:
    from rebalance.verdict.findings import Finding, Findings

MOST_EXPLAINED = 6  # data sets; past that, the report's page has the detail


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
def report(
    path: Path, metric: str | None, threshold: str | None, baseline: tuple[str, ...], test: str, overwrite: bool
) -> None:
    """Test which differences are real; write comparisons.csv and report.html.

    \b
    Examples:
      rebalance report results/synthetic_s1
      rebalance report results/hybrid_table1 --metric bcr --baseline machine=bsvc,mode=undersample
      rebalance report results/benchmark_rebalancing --test nemenyi
    """
    from rebalance.report.study_page import write_report
    from rebalance.results.folder import find_studies
    from rebalance.verdict.findings import examine

    refused = False
    for study in find_studies(path, overwrite=overwrite):
        try:
            findings = examine(study, metric, baseline, threshold, test)
        except RebalanceError as error:  # one study without its runs should not hold up the others
            say(f"Error: {error}")
            refused = True
            continue
        page = write_report(findings)  # first, since a reader such as `head` may cut the printing short
        warn(findings.warnings)
        show_findings(findings)
        for note in filter(None, [*findings.designs, findings.column.threshold_note]):
            say(note)
        show(f"Report: {page}")
    sys.exit(2 * refused)


def show_findings(findings: "Findings") -> None:
    if findings.maps:  # they stand for the verdicts of all their cells, which the page has
        for found in findings.maps:
            show("\n  ".join(found.words()))
        return
    if findings.ranking:
        show("\n  ".join(findings.ranking_words))
    is_brief = findings.ranking and len(findings.by_context) > MOST_EXPLAINED
    for finding in findings.by_context:
        if finding.advice and not is_brief:
            show_advice(finding)
        else:
            show(
                "\n  ".join([f"{finding.context.name}: {finding.headline}", *([] if is_brief else finding.explanation)])
            )


def show_advice(finding: "Finding") -> None:
    show("\n  ".join([f"{finding.context.name}: {finding.action}", *finding.choice]))
    if finding.parts:
        show("\n  ".join(["What re-balancing does to the best single machine:", *map(str, finding.parts)]))
    show("\n  ".join([finding.headline, *finding.explanation]))


COMMANDS = (report,)
