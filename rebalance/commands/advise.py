"""`advise`: from a data file to a model worth training."""

from dataclasses import replace
from pathlib import Path

from rebalance.advisor import spec_file
from rebalance.advisor.planning import plan_advice
from rebalance.advisor.request import Request
from rebalance.advisor.verdict import verdict_object
from rebalance.commands.finished_study import findings_report, write_report
from rebalance.commands.run import ProgressOf, no_progress, run_plan
from rebalance.core.errors import counted
from rebalance.data.loading import Loader
from rebalance.report.blocks import Paragraph
from rebalance.report.notes import Notes
from rebalance.report.report import Report
from rebalance.results.files import REPORT
from rebalance.results.folder import StudyFolder
from rebalance.study.plan.plan import Plan
from rebalance.study.run.runner import RunOptions
from rebalance.verdict.findings import examine


def advise(
    request: Request,
    out: Path,
    options: RunOptions,
    notes: Notes,
    loader: Loader,
    progress_of: ProgressOf = no_progress,
) -> tuple[Report, Plan]:
    """The advice, and the plan behind it. A folder without figures is a temporary one, and gets no page."""
    plan, spec_text = plan_advice(request, out, loader)
    folder = out / plan.loaded.name
    spec = folder / f"{plan.loaded.name}.yaml"
    announced = replace(options, on_start=lambda: notes.add("remark", _job_size(plan)))
    outcome = run_plan(plan, folder, spec_file.run_options(spec, spec_text, announced), notes, progress_of)
    findings = examine(StudyFolder(folder, options.overwrite))
    page, closing = findings.output(REPORT).path, []
    files: dict[str, str | None] = {"spec": None, "report": None}
    if options.plot:
        files = {"spec": str(spec), "report": str(page)}
        closing.append(Paragraph(f"Report: {page}\nSpec:   {spec}"))
        if findings.by_context[0].has_skill:
            closing.append(Paragraph(f"To train the recommended model: rebalance fit {folder}"))
    values, status = verdict_object(findings) | files, int(bool(outcome.trouble))
    advice = findings_report(findings, notes, values, closing, outcome.figures, status)
    if options.plot:
        write_report(findings, advice)
    return advice, plan


def _job_size(plan: Plan) -> str:
    first, (dataset,) = plan.settings[0], plan.datasets.values()
    shape, splits = plan.shapes[first][-1], counted(plan.n_splits(first), "split")
    negatives = min(shape.n_neg, (plan.race and plan.race.most_negatives) or shape.n_neg)
    return (
        f"Comparing {len(plan.settings)} models on {splits} of {dataset.x.shape[0]:,} rows, and dropping the weak ones "
        f"early. The search uses {shape.n_pos:,} positives and {negatives:,} negatives."
    )
