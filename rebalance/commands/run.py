"""`run`: from specs to their result folders, and a summary of each."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from rebalance.core.errors import RebalanceError, counted
from rebalance.core.quoting import Quoting
from rebalance.report.blocks import Block, Paragraph, TableBlock
from rebalance.report.notes import Note, Notes
from rebalance.report.report import Report
from rebalance.results.columns import LABEL, OCCASIONAL_STATUSES, STATUSES
from rebalance.results.files import SUMMARY
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import label, varying
from rebalance.results.traits import SettingRow
from rebalance.spec.load import LoadedSpec
from rebalance.study.plan.plan import Plan
from rebalance.study.plan.planner import make_plan
from rebalance.study.plan.table_defaults import as_stored
from rebalance.study.run.runner import Outcome, Progress, RunOptions, run_study

ProgressOf = Callable[[str], AbstractContextManager[Progress]]  # from a study's name
MOST_PRINTED_ROWS = 300


def no_progress(_name: str) -> AbstractContextManager[Progress]:
    return nullcontext(lambda _done, _total: None)


def plan_all(specs: Sequence[LoadedSpec], out: Path, *, overwrite: bool) -> list[Plan]:
    """Every spec is checked before the first one runs, so that a mistake in the last does not show hours later."""
    names = [spec.name for spec in specs]
    for name in names:
        if names.count(name) > 1:
            raise RebalanceError(f"Two specs are named {name}, and would share a folder. Give one another `name`.")
    return [make_plan(spec if overwrite else as_stored(spec, out / spec.name)) for spec in specs]


def run(plan: Plan, out: Path, options: RunOptions, notes: Notes, progress_of: ProgressOf) -> Report:
    outcome = run_plan(plan, out / plan.loaded.name, options, notes, progress_of)
    return Report(_summary(StudyFolder(outcome.folder)), {}, notes, status=int(bool(outcome.trouble)))


def run_plan(plan: Plan, folder: Path, options: RunOptions, notes: Notes, progress_of: ProgressOf) -> Outcome:
    notes.of_data(plan.facts, plan.warnings)
    # Warnings about the run itself can name folders and hosts, or quote a library, so they stay out of pages.
    options = replace(options, on_warning=lambda text: notes.add("warning", Quoting(text)))
    with progress_of(plan.loaded.name) as progress:
        outcome = run_study(plan, folder, options, progress)
    work = f"{counted(outcome.computed, 'fit')} computed, {outcome.reused:,} reused"
    notes.add("remark", f"{plan.loaded.name}: {work}, in {folder}.")
    notes.add("warning", *map(Quoting, outcome.warnings))
    return outcome


def _summary(study: StudyFolder) -> Iterator[Block]:
    rows, simulated = study.summary, study.manifest.simulated
    rows = [row for row in rows if row.get("n_dropped") != row["n_splits"]]  # a race never tested those
    measures = [measure for measure in study.manifest.measures if measure.own]
    shown_digits = [MeasureColumn(measure, tuned=False).digits for measure in measures]
    has_draws = all(map(study.manifest.has_draws, rows))
    axes = varying(rows, study.axes) or ["machine"]
    shared = label(rows[0], [axis for axis in study.axes if axis not in axes], simulated)
    yield Paragraph(f"{study.manifest.name}: {shared}".rstrip(": "))
    if LABEL in axes:
        labelled = set.intersection(*(set(row.labelled_axes) for row in rows))
        axes = [axis for axis in axes if axis not in labelled]

    def cells(row: SettingRow) -> list[str]:
        named = [label(row, [axis], simulated) if axis == "dataset" else row[axis] for axis in axes]
        spread = "se" if has_draws else "std"
        statistics = [(row[f"{measure.name}_mean"], row[f"{measure.name}_{spread}"]) for measure in measures]
        figures = [
            " ± ".join(f"{float(value):z.{digits + has_draws}f}" for value in pair if value)
            for pair, digits in zip(statistics, shown_digits, strict=True)
        ]
        statuses = [
            f"{row[f'n_{status}']} {status}"
            for status in (*STATUSES, *OCCASIONAL_STATUSES)
            if row.get(f"n_{status}", "0") != "0"
        ]
        return [*named, *figures, ", ".join(statuses)]

    headings = [measure.name.upper() if measure.name.isalnum() else measure.name for measure in measures]
    yield TableBlock.of([*axes, *headings, "fits"], map(cells, rows[:MOST_PRINTED_ROWS]))
    if has_draws:
        yield Note("remark", "Each figure is a mean over the draws, with its Monte Carlo standard error.")
    at_threshold = [heading for heading, measure in zip(headings, measures, strict=True) if measure.needs_threshold]
    yield Note("remark", f"{', '.join(at_threshold)}: at each machine's own threshold.")
    if len(rows) > MOST_PRINTED_ROWS:
        yield Paragraph(f"... and {len(rows) - MOST_PRINTED_ROWS:,} more settings in {study.path / SUMMARY}")
