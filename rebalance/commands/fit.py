"""`fit`: training one setting for use, and saying what its threshold will do."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rebalance.advisor.spec_file import is_unedited
from rebalance.commands.outputs import checked_output
from rebalance.core.errors import RebalanceError, counted
from rebalance.core.outputs import Output
from rebalance.core.plugins import Plugins
from rebalance.core.waiting import in_background
from rebalance.data.loading import Loader, files_of
from rebalance.model.model_file import save_model
from rebalance.model.promise import percent
from rebalance.model.trained_model import TrainedModel
from rebalance.model.training.choice import ChosenSetting, choose
from rebalance.model.training.thresholds import Goal, goal_of, operating_points
from rebalance.model.training.train import Trained, train
from rebalance.report.blocks import Block, Paragraph, Section, Statement, TableBlock
from rebalance.report.notes import Notes
from rebalance.report.report import Report
from rebalance.results.columns import RATIO_COLUMNS, setting_columns
from rebalance.results.files import RUNS
from rebalance.results.folder import StudyFolder
from rebalance.results.naming import label
from rebalance.spec.load import LoadedSpec, load_spec
from rebalance.study.plan.plan import Plan
from rebalance.study.plan.planner import make_plan
from rebalance.study.plan.table_defaults import as_stored
from rebalance.verdict.reliability import HEADLINE, SHARES, found_in_top


def fit(
    source: Path,
    setting: Sequence[str],
    wishes: Mapping[str, Any],
    notes: Notes,
    *,
    results: Path,
    plugins: Plugins,
    out: Path | None = None,
    overwrite: bool = False,
) -> tuple[Report, TrainedModel]:
    """`source` is a spec, or a folder that `advise` left. `wishes` are the arguments that set the threshold."""
    spec, loader = _spec_at(source), Loader()
    if out:
        checked_output(out, "model", [spec], overwrite=overwrite)
    loaded = load_spec(spec, plugins)
    with notes.spelling_errors():
        goal = goal_of(loaded, **wishes)
    folder = _results_folder(spec, loaded, results, needs_results=not setting)
    plan = make_plan(as_stored(loaded, folder), loader)
    inputs = (file for data in plan.datasets for file in files_of(data))
    output = checked_output(out, "model", inputs, overwrite=overwrite) if out else None
    notes.of_data(plan.facts, plan.warnings)
    return fit_plan(plan, loader, folder, setting, goal, notes, output)


def fit_plan(
    plan: Plan,
    loader: Loader,
    folder: Path,
    setting: Sequence[str],
    goal: Goal,
    notes: Notes,
    output: Output | None = None,
) -> tuple[Report, TrainedModel]:
    """`folder` holds the study's results, which choose among the settings that `setting` leaves open."""
    choice = choose(plan, setting, folder)
    notes.add("warning", *choice.warnings)
    with notes.spelling_errors():
        trained = in_background(lambda: train(plan, choice, loader, goal)).result()
    model = trained.model
    axes = [axis for axis in setting_columns(plan.cells) if axis not in RATIO_COLUMNS]
    simulated = [model.setting["dataset"]] if model.simulated else []
    name = label(plan.cells[choice.position], ["dataset", "task", "machine"] if choice.members else axes, simulated)
    members = [
        label(plan.cells[at], [axis for axis in axes if axis not in ("dataset", "task")]) for at in choice.members
    ]
    blocks = [
        Statement(f"Trained {choice.reason}: {name}.", [f"member: {member}" for member in members]),
        *_threshold_blocks(trained),
        *_against_report(choice, trained),
    ]
    if output:
        save_model(model, output)
        blocks.append(Paragraph(f"Model: {output.path}\nTo score new rows: rebalance predict {output.path} FILE"))
    blocks += [notes.spelt("warning", warning) for warning in trained.warnings]
    status = int(bool(trained.broken_promises) or any(fit.status == "uncertified" for fit in trained.fits))
    if trained.shortfall:
        blocks.append(
            notes.spelt("error", trained.shortfall + " The model is saved with that threshold." * bool(output))
        )
        status = 2
    values = trained.promise.figures() | {
        "goal": str(goal),
        "confidence": goal.confidence,
        "setting": model.setting,
        "members": members,
        "stored_rows": trained.stored_rows,
        "model": output and str(output.path),
    }
    return Report(blocks, values, notes, status=status), model


def _threshold_blocks(trained: Trained) -> Iterator[Block]:
    goal, chosen, ranking = trained.goal, trained.promise, trained.held_out
    reached = f", which is {goal.measure(ranking.at(chosen.threshold)):.3f}" if goal.is_a_measure else ""
    yield Paragraph(f"Threshold {chosen.threshold:.4g}, set on out-of-fold scores for {goal}{reached}.")
    yield Paragraph(
        f"It flags {percent(chosen.flagged)} of rows, with precision {percent(chosen.precision)} "
        f"and recall {percent(chosen.recall)}."
    )
    risk = percent(float(trained.model.calibration(np.array([chosen.threshold]))[0]))
    yield Paragraph(f"Those are the rows with a probability above {risk}.")
    spans = (f"{name} {percent(low)} to {percent(high)}" for name, (low, high) in trained.promise.intervals.items())
    yield Paragraph(f"95% intervals{'' if ranking.groups is None else ', by group'}: {', '.join(spans)}.")
    if goal.target and goal.target.is_floor and not goal.confidence and not trained.shortfall:
        yield Paragraph("On new rows, a plain target is met about half the time. To be surer, add --confidence 90%.")
    rows = (
        [*map(percent, (p.flagged, p.precision, p.recall)), f"{p.threshold:.4g}", "chosen" if p == chosen else ""]
        for p in operating_points(ranking, chosen)
    )
    yield Section(
        "For another share, use --top:", [TableBlock.of(["flagged", "precision", "recall", "threshold", ""], rows)]
    )


def _against_report(choice: ChosenSetting, trained: Trained) -> Iterator[Block]:
    """The figures above come from the rows that chose the setting. The report's do not, so a lower one there counts."""
    if choice.reported:
        here, there = (found[HEADLINE] for found in (found_in_top(trained.held_out), choice.reported.found))
        if round(there, 2) < round(here, 2):
            yield Paragraph(
                f"Plan on the top {SHARES[HEADLINE]:.0%} finding {there:.0%} of the positives, as in the report, "
                f"and not {here:.0%}: the rows behind this table also chose the setting."
            )


def _results_folder(spec: Path, loaded: LoadedSpec, results: Path, *, needs_results: bool) -> Path:
    """The spec's own folder if it lies among its results, as after `advise`, or else its folder in `results`."""
    folder = loaded.folder if (loaded.folder / "manifest.json").exists() else results / loaded.name
    if needs_results and is_unedited(spec) and not _has_results_of(loaded, folder):
        raise RebalanceError(
            f"`rebalance advise` has not finished in {loaded.folder}. Run the same `advise` command again: "
            "it resumes where it stopped."
        )
    return folder


def _has_results_of(loaded: LoadedSpec, folder: Path) -> bool:
    if not (folder / RUNS).exists():
        return False
    stored, wanted = StudyFolder(folder).manifest.spec, loaded.spec.resolved()
    return all(stored.get(key) == wanted.get(key) for key in ("grids", "splits", "nested"))


def _spec_at(source: Path) -> Path:
    """The spec file that was named, or the one in the folder that was named."""
    if source.is_dir():
        specs = sorted([*source.glob("*.yaml"), *source.glob("*/*-advice.yaml")])
        if len(specs) != 1:
            raise RebalanceError(f"{source} holds {counted(len(specs), 'spec')}. Name the spec file that was run.")
        return specs[0]
    if source.exists() and source.suffix.lower() not in (".yaml", ".yml", ".json"):
        raise RebalanceError(
            f"{source} is not a spec. For a data file, run `rebalance advise {source}` and fit the folder it leaves."
        )
    return source
