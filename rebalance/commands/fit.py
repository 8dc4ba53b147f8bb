"""`fit`: training one setting for use, and saying what its threshold will do."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rebalance.advisor.spec_file import is_unedited
from rebalance.commands.outputs import checked_output
from rebalance.commands.threshold_blocks import against_report, threshold_blocks, threshold_figures
from rebalance.core.errors import RebalanceError, counted
from rebalance.core.outputs import Output
from rebalance.core.plugins import Plugins
from rebalance.core.waiting import in_background
from rebalance.data.loading import Loader, files_of
from rebalance.model.model_file import save_model
from rebalance.model.trained_model import TrainedModel
from rebalance.model.training.choice import choose
from rebalance.model.training.retraining import plan_on
from rebalance.model.training.thresholds import Goal, goal_of
from rebalance.model.training.train import train
from rebalance.report.blocks import Paragraph, Statement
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
from rebalance.verdict.advice_wording import plain_label


def fit(
    source: Path,
    setting: Sequence[str],
    wishes: Mapping[str, Any],
    notes: Notes,
    *,
    results: Path,
    plugins: Plugins,
    data: Path | None = None,
    out: Path | None = None,
    overwrite: bool = False,
    anyway: bool = False,
) -> tuple[Report, TrainedModel]:
    """`source` is a spec, or a folder that `advise` left. `wishes` are the arguments that set the threshold.

    `data` is a file to train on in place of the study's own.
    """
    spec, loader = _spec_at(source), Loader()
    if out:
        checked_output(out, "model", [spec], overwrite=overwrite)
    loaded = load_spec(spec, plugins)
    with notes.spelling_errors():
        goal = goal_of(loaded, **wishes)
    folder = _results_folder(spec, loaded, results, needs_results=not setting)
    loaded = as_stored(loaded, folder)
    with notes.spelling_errors():
        retraining = data and plan_on(data, loaded, folder, loader)
    plan = retraining or make_plan(loaded, loader)
    inputs = (file for trained_on in plan.datasets for file in files_of(trained_on))
    output = checked_output(out, "model", inputs, overwrite=overwrite) if out else None
    notes.of_data(plan.facts, plan.warnings)
    return fit_plan(plan, loader, folder, setting, goal, notes, output, is_new_data=data is not None, anyway=anyway)


def fit_plan(
    plan: Plan,
    loader: Loader,
    folder: Path,
    setting: Sequence[str],
    goal: Goal,
    notes: Notes,
    output: Output | None = None,
    *,
    is_new_data: bool = False,
    anyway: bool = False,
) -> tuple[Report, TrainedModel]:
    """`folder` holds the study's results, which choose among the settings that `setting` leaves open.

    A model with a fault or a missed target is saved only with `anyway`. Without it, the report's status is not 0.
    """
    choice = choose(plan, setting, folder, is_new_data=is_new_data)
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
    shown_members = members
    if plan.race and not setting:  # The race chose the setting, so its terms mean nothing to the user.
        name = plain_label(plan.cells[choice.position]) + " (on simulated data)" * model.simulated
        shown_members = [plain_label(plan.cells[at]) for at in choice.members]
    blocks = [
        Statement(f"Trained {choice.reason}: {name}.", [f"member: {member}" for member in shown_members]),
        *threshold_blocks(trained),
        *against_report(choice, trained),
    ]
    faults = [*trained.faults, *filter(None, [trained.shortfall])]
    status = 0 if anyway or not faults else 2 if trained.shortfall else 1
    if output and not status:
        save_model(model, output)
        next_step = "" if trained.faults else f"\nTo score new rows: rebalance predict {output.path} FILE"
        blocks.append(Paragraph(f"Model: {output.path}{next_step}"))
    blocks += [notes.spelt("warning", warning) for warning in (*trained.warnings, *faults * anyway)]
    if status:
        refusal = " ".join([*faults, "No model was saved. To save this one all the same, add `anyway`."])
        blocks.append(notes.spelt("error" if trained.shortfall else "failure", refusal))
    values = threshold_figures(trained) | {
        "goal": str(goal),
        "confidence": goal.confidence,
        "prevalence": goal.prevalence,
        "setting": model.setting,
        "members": members,
        "stored_rows": trained.stored_rows,
        "model": str(output.path) if output and not status else None,
        "faults": faults,
    }
    return Report(blocks, values, notes, status=status), model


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
