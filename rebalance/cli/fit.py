"""The command that trains a model for use."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rebalance.cli import options
from rebalance.cli.console import inform, keys_as_options, say, show, show_table, warn
from rebalance.cli.output import checked_output
from rebalance.core.errors import RebalanceError, counted

if TYPE_CHECKING:
    from rebalance.model.training.choice import ChosenSetting
    from rebalance.model.training.train import Trained
    from rebalance.spec.load import LoadedSpec


@click.command()
@click.argument("source", metavar="SPEC", type=options.PATH)
@click.option(
    "--setting", multiple=True, metavar="AXIS=VALUE", help="Name the setting.  [default: the recommended one]"
)
@click.option("--out", "-o", type=options.PATH, default="model.rbm", show_default=True, help="The model file.")
@click.option("--results", type=options.PATH, default="results", show_default=True, help="Where the spec was run.")
@click.option("--top", metavar="SHARE", help="Set the threshold to flag this share of rows, such as 5%.")
@click.option("--cost-ratio", metavar="N", help="Set it for the least cost, where a miss costs N false alarms.")
@click.option("--min-precision", metavar="P", help="Set it for the most recall at this precision or more.")
@click.option("--min-recall", metavar="R", help="Set it to flag the fewest rows at this recall or more.")
@click.option("--confidence", metavar="C", help="Make that precision or recall hold this often, such as 90%.")
@click.option(
    "--metric",
    metavar="NAME",
    help="Set it to maximise a measure, such as f1.  [default: the spec's `nested` if it can, else bcr]",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@options.overwrite
@options.plugins
def fit(
    source: Path,
    setting: tuple[str, ...],
    out: Path,
    results: Path,
    metric: str | None,
    as_json: bool,
    overwrite: bool,
    plugins: tuple[str, ...],
    **wishes: str | None,
) -> None:
    """Train one setting on all the data, and save the model.

    SPEC is a spec file, or a folder that `rebalance advise` left.

    \b
    Examples:
      rebalance fit results/loans-advice --top 5% --out loans.rbm
      rebalance fit results/loans-advice --min-recall 80% --confidence 90%
      rebalance fit study.yaml --setting mode=mixture,ratio=1,C=10
    """
    import json

    from rebalance.advisor.spec_file import is_unedited
    from rebalance.core.plugins import load_plugins
    from rebalance.core.waiting import in_background
    from rebalance.data.loading import Loader, files_of
    from rebalance.model.model_file import save_model
    from rebalance.model.training.choice import choose
    from rebalance.model.training.thresholds import goal_of
    from rebalance.model.training.train import train
    from rebalance.results.columns import RATIO_COLUMNS, setting_columns
    from rebalance.results.naming import label
    from rebalance.spec.load import load_spec
    from rebalance.study.plan.planner import make_plan

    spec = _spec_at(source)
    checked_output(out, "model", [spec], overwrite=overwrite)
    loader, loaded = Loader(), load_spec(spec, load_plugins(plugins))
    with keys_as_options():
        goal = goal_of(loaded, metric, **wishes)
    plan = make_plan(loaded, loader)
    output = checked_output(out, "model", (f for s in plan.datasets for f in files_of(s)), overwrite=overwrite)
    inform(plan.facts)
    warn(plan.warnings)
    beside_results = (loaded.folder / "manifest.json").exists()
    folder = loaded.folder if beside_results else results / loaded.name
    if is_unedited(spec) and not setting and not _has_results_of(loaded, folder):
        raise RebalanceError(
            f"`rebalance advise` has not finished in {loaded.folder}. Run the same `advise` command again: "
            "it resumes where it stopped."
        )
    choice = choose(plan, setting, folder)
    warn(choice.notes)
    with keys_as_options():
        trained = in_background(lambda: train(plan, choice, loader, goal)).result()
    model = trained.model
    save_model(model, output)
    axes = [axis for axis in setting_columns(plan.cells) if axis not in RATIO_COLUMNS]
    simulated = [model.setting["dataset"]] if model.simulated else []
    name = label(plan.cells[choice.position], ["dataset", "task", "machine"] if choice.members else axes, simulated)
    members = [
        label(plan.cells[member], [axis for axis in axes if axis not in ("dataset", "task")])
        for member in choice.members
    ]
    if as_json:
        about = {"goal": str(goal), "confidence": goal.confidence, "setting": model.setting, "members": members}
        about["stored_rows"] = trained.stored_rows
        warnings = [*plan.warnings, *choice.notes, *trained.warnings, *filter(None, [trained.shortfall])]
        show(json.dumps(trained.promise.figures() | about | {"model": str(out), "warnings": warnings}, indent=1))
    else:
        show(f"Trained {choice.reason}: {name}." + "".join(f"\n  member: {member}" for member in members))
        _show_threshold(trained)
        _show_reported(choice, trained)
        show(f"Model: {out}\nTo score new rows: rebalance predict {out} FILE")
    inform(trained.verified.notes)
    warn(trained.warnings)
    if trained.shortfall:
        say(f"Error: {trained.shortfall} The model is saved with that threshold.")
        sys.exit(2)
    sys.exit(int(bool(trained.verified.faults) or any(fit.status == "uncertified" for fit in trained.fits)))


def _show_threshold(trained: "Trained") -> None:
    from rebalance.model.promise import percent
    from rebalance.model.training.thresholds import operating_points

    goal, chosen, ranking = trained.goal, trained.promise, trained.held_out
    reached = f", which is {goal.measure(ranking.at(chosen.threshold)):.3f}" if goal.is_a_measure else ""
    show(f"Threshold {chosen.threshold:.4g}, set on out-of-fold scores for {goal}{reached}.")
    show(
        f"It flags {percent(chosen.flagged)} of rows, with precision {percent(chosen.precision)} "
        f"and recall {percent(chosen.recall)}."
    )
    spans = (f"{name} {percent(low)} to {percent(high)}" for name, (low, high) in trained.promise.intervals.items())
    show(f"95% intervals{'' if ranking.groups is None else ', by group'}: {', '.join(spans)}.")
    if goal.target and goal.target.is_floor and not goal.confidence and not trained.shortfall:
        show("On new rows, a plain target is met about half the time. To be surer, add --confidence 90%.")
    show("For another share, use --top:")
    rows = (
        [*map(percent, (p.flagged, p.precision, p.recall)), f"{p.threshold:.4g}", "chosen" if p == chosen else ""]
        for p in operating_points(ranking, chosen)
    )
    show_table(["flagged", "precision", "recall", "threshold", ""], rows, indent="  ")


def _show_reported(choice: "ChosenSetting", trained: "Trained") -> None:
    from rebalance.verdict.reliability import HEADLINE, SHARES, found_in_top

    if choice.reported:
        here, there = (f"{found[HEADLINE]:.0%}" for found in (found_in_top(trained.held_out), choice.reported.found))
        if here != there:
            show(
                f"The top {SHARES[HEADLINE]:.0%} finds {here} of the positives here, and {there} in the report. These "
                "figures are for the chosen setting, on the rows that chose it. The report's are for choosing "
                "afresh in each split, on that split's test rows. Plan with the lower one."
            )


def _has_results_of(loaded: "LoadedSpec", folder: Path) -> bool:
    from rebalance.results.files import RUNS
    from rebalance.results.folder import StudyFolder

    if not (folder / RUNS).exists():
        return False
    stored, wanted = StudyFolder(folder).manifest.spec, loaded.spec.resolved()
    return all(stored.get(key) == wanted.get(key) for key in ("grids", "splits", "nested"))


def _spec_at(source: Path) -> Path:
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
