"""The command that goes from a data file to a model worth training."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rebalance.cli import options
from rebalance.cli.console import WithoutSpec, say, show, warn
from rebalance.cli.studies import run_with_progress
from rebalance.cli.verdicts import show_advice

if TYPE_CHECKING:
    from rebalance.study.plan.plan import Plan


@click.command(cls=WithoutSpec)
@click.argument("file", type=options.PATH)
@options.columns
@click.option(
    "--metric", default="aroc", show_default=True, metavar="NAME", help="Any measure, such as ap, f1 or recall@5%."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--time", metavar="COLUMN", help="Test each period on a model of the earlier rows, by this column.")
@click.option("--test", type=options.PATH, metavar="FILE", help="Test on this file, such as later rows.")
@click.option("--effort", type=click.Choice(["quick", "normal", "thorough"]), default="normal", show_default=True)
@click.option("--svm-only", is_flag=True, help="Leave out logistic regression, the forest, boosting and blends.")
@click.option("--simplest", is_flag=True, help="Recommend the simplest model that is within noise of the best.")
@click.option("--repeats", type=click.IntRange(2, 10_000), help="Use this many random 70:30 splits instead of k-fold.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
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
      rebalance advise loans.csv --target defaulted --ignore loan_id --time opened
      rebalance advise visits.xlsx --positive sepsis --group patient --metric ap --json
    """
    import json

    from rebalance.advisor import spec_file
    from rebalance.advisor.planning import Request, plan_advice
    from rebalance.advisor.verdict import verdict_object
    from rebalance.core.plugins import load_plugins
    from rebalance.report.study_page import write_report
    from rebalance.results.folder import StudyFolder
    from rebalance.study.run.runner import RunOptions
    from rebalance.verdict.findings import examine

    design = {
        key: keys.pop(key) for key in ("metric", "effort", "svm_only", "time", "test", "repeats", "seed", "simplest")
    }
    reading = options.dataset_keys(keys)
    plan, spec_text = plan_advice(Request(file, reading, **design, plugins=load_plugins(plugins)), out)
    folder = out / plan.loaded.name
    spec = folder / f"{plan.loaded.name}.yaml"
    run_options = RunOptions(jobs, overwrite, scheduler, on_start=lambda: say(_job_size(plan)))
    outcome = run_with_progress(plan, folder, spec_file.run_options(spec, spec_text, run_options))
    findings = examine(StudyFolder(folder, overwrite))
    page, verdict, finding = write_report(findings, outcome.figures), verdict_object(findings), findings.by_context[0]
    warn(findings.length_warnings)
    if as_json:
        show(json.dumps(verdict | {"spec": str(spec), "report": str(page)}, indent=1))
    else:
        show_advice(finding)
        show(f"Tried:  {plan.loaded.spec.description}")
        show(f"Report: {page}\nSpec:   {spec}\nTo train the recommended setting: rebalance fit {folder}")
    sys.exit(int(bool(outcome.trouble)))


def _job_size(plan: "Plan") -> str:
    from rebalance.core.errors import counted

    first, (dataset,) = plan.settings[0], plan.datasets.values()
    shape, size = plan.shapes[first][-1], f"{dataset.x.shape[0]:,} rows by {dataset.x.shape[1]:,} columns"
    negatives = min(shape.n_neg, (plan.race and plan.race.most_negatives) or shape.n_neg)
    return (
        f"Racing {len(plan.settings)} settings on {counted(plan.n_splits(first), 'split')} of {size}: {plan.n_fits:,} "
        f"fits, most of them dropped early. Each search uses {shape.n_pos:,} positives and {negatives:,} negatives."
    )
