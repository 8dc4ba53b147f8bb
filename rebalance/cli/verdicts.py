"""The commands that say whether re-balancing helps."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rebalance.cli import options
from rebalance.cli.console import say, show, warn
from rebalance.cli.studies import run_with_progress
from rebalance.core.errors import RebalanceError

if TYPE_CHECKING:
    from rebalance.analysis.findings import Findings

MOST_EXPLAINED = 6  # data sets; past that, the report's page has the detail


@click.command()
@click.argument("path", type=options.PATH)
@options.measure("the spec's `nested`, else aroc")
@click.option("--baseline", multiple=True, metavar="AXIS=VALUE", help="Compare with this instead of no re-balancing.")
def report(path: Path, metric: str | None, threshold: str | None, baseline: tuple[str, ...]) -> None:
    """Test which differences are real; write comparisons.csv and report.html.

    \b
    Examples:
      rebalance report results/synthetic_s1
      rebalance report results/hybrid_table1 --metric bcr --baseline machine=bsvc,mode=undersample
    """
    from rebalance.analysis.findings import examine
    from rebalance.render.report import write_report
    from rebalance.results.folder import find_studies

    refused = False
    for study in find_studies(path):
        try:
            findings = examine(study, metric, baseline, threshold)
        except RebalanceError as error:  # one study without its runs should not hold up the others
            say(f"Error: {error}")
            refused = True
            continue
        page = write_report(findings)  # first, since a reader such as `head` may cut the printing short
        warn(findings.warnings)
        _show_findings(findings)
        for note in filter(None, [*findings.designs, findings.column.threshold_note]):
            say(note)
        show(f"Report: {page}")
    sys.exit(2 * refused)


def _show_findings(findings: "Findings") -> None:
    if findings.ranking:
        show("\n  ".join(findings.ranking_words))
    is_brief = findings.ranking and len(findings.by_context) > MOST_EXPLAINED
    for finding in findings.by_context:
        show("\n  ".join([f"{finding.context.name}: {finding.headline}", *([] if is_brief else finding.explanation)]))


@click.command()
@click.argument("file", type=options.PATH)
@click.option("--target", metavar="COLUMN", help="The label column.  [default: the last]")
@click.option(
    "--positive",
    multiple=True,
    metavar="VALUE",
    help="The positive label; repeat for a union.  [default: the rarer of two]",
)
@click.option(
    "--metric", default="aroc", show_default=True, metavar="NAME", help="Any measure, such as ap, f1 or recall@5%."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--group", metavar="COLUMN", help="Keep rows with the same value on one side of every split.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="Leave a column out.")
@click.option("--nominal", multiple=True, metavar="COLUMN", help="Read a column as categories.")
@click.option("--text", multiple=True, metavar="COLUMN", help="Read a column as free text.")
@click.option("--labels", multiple=True, metavar="COLUMN", help="A label column of a multi-label file.")
@click.option("--repeats", type=click.IntRange(2, 10_000), help="Splits.  [default: 20, or 10 for large data]")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@options.running
@options.plugins
@options.file_format
def advise(
    file: Path,
    positive: tuple[str, ...],
    metric: str,
    as_json: bool,
    repeats: int | None,
    seed: int,
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    overwrite: bool,
    plugins: tuple[str, ...],
    **keys: Any,
) -> None:
    """From a data file to a verdict, with no spec.

    Says which setting to use, by how much it beats no re-balancing, and whether that is more than noise.
    Leaves an editable spec and a report. Where a message names a spec key, use the option of that name.

    \b
    Examples:
      rebalance advise loans.csv --target defaulted --ignore loan_id
      rebalance advise visits.xlsx --positive sepsis --group patient --metric bcr --json
    """
    import json

    from rebalance import advisor
    from rebalance.analysis.findings import examine
    from rebalance.core.plugins import load_plugins
    from rebalance.render.report import write_report
    from rebalance.results.folder import StudyFolder
    from rebalance.study.runner import RunOptions

    reading = options.given(keys) | ({"positive": {"any": list(positive)}} if positive else {})
    plan, spec_text = advisor.plan_advice(
        file, reading, metric, out, seed=seed, repeats=repeats, plugins=load_plugins(plugins)
    )
    folder = out / plan.loaded.name
    spec = folder / f"{plan.loaded.name}.yaml"
    if not overwrite:
        advisor.require_unedited(spec)
    outcome = run_with_progress(plan, folder, RunOptions(jobs, overwrite, scheduler))
    advisor.write_spec(spec, spec_text)
    findings = examine(StudyFolder(folder))
    page, verdict = write_report(findings), advisor.verdict_object(findings)
    if as_json:
        show(json.dumps(verdict | {"spec": str(spec), "report": str(page)}, indent=1))
    else:
        _show_findings(findings)
        show(f"Tried:  {plan.loaded.spec.description}")
        show(f"Report: {page}\nSpec:   {spec}\nTo train the recommended setting: rebalance fit {folder}")
    sys.exit(int(bool(outcome.trouble)))


COMMANDS = (report, advise)
