"""The commands that train a model for use, and apply it."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rebalance.cli import options
from rebalance.cli.console import inform, say, show, warn
from rebalance.core.errors import RebalanceError, counted

if TYPE_CHECKING:
    from rebalance.spec.load import LoadedSpec


@click.command()
@click.argument("source", metavar="SPEC", type=options.PATH)
@click.option(
    "--setting", multiple=True, metavar="AXIS=VALUE", help="Name the setting.  [default: the recommended one]"
)
@click.option("--out", "-o", type=options.PATH, default="model.rbm", show_default=True, help="The model file.")
@click.option("--results", type=options.PATH, default="results", show_default=True, help="Where the spec was run.")
@click.option(
    "--metric",
    metavar="NAME",
    help="What the threshold maximises, such as f1 or mcc.  [default: the spec's `nested` if it can, else bcr]",
)
@click.option("--overwrite", is_flag=True, help="Replace an existing model file.")
@options.plugins
def fit(
    source: Path,
    setting: tuple[str, ...],
    out: Path,
    results: Path,
    metric: str | None,
    overwrite: bool,
    plugins: tuple[str, ...],
) -> None:
    """Train one setting on all the data, and save the model.

    SPEC is a spec file, or a folder that `rebalance advise` left.

    \b
    Examples:
      rebalance fit results/loans-advice --out loans.rbm
      rebalance fit study.yaml --setting mode=mixture,ratio=1,C=10
    """
    from rebalance.advisor.spec_file import is_unedited
    from rebalance.core.plugins import load_plugins
    from rebalance.data.loading import Loader
    from rebalance.deploy.choice import choose
    from rebalance.deploy.model_file import save_model
    from rebalance.deploy.train import threshold_measure, train
    from rebalance.results.columns import TWINS, setting_columns
    from rebalance.results.naming import label
    from rebalance.spec.load import load_spec
    from rebalance.study.planner import make_plan

    if out.exists() and not overwrite:
        raise RebalanceError(f"{out} already exists. Use --overwrite, or another --out.")
    spec = _spec_at(source)
    loader, loaded = Loader(), load_spec(spec, load_plugins(plugins))
    measure = threshold_measure(metric, loaded)
    plan = make_plan(loaded, loader)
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
    trained = train(plan, choice, loader, measure)
    model, ranking = trained.model, trained.out_of_fold
    save_model(model, out)
    axes = [axis for axis in setting_columns(plan.cells) if axis not in TWINS]
    simulated = [model.setting["dataset"]] * model.simulated
    names = [label(plan.cells[own], axes, simulated) for own in (choice.position, *choice.members)]
    show(f"Trained {choice.reason}: {names[0]}." + "".join(f"\n  member: {name}" for name in names[1:]))
    reached = f"{measure.title} {measure(ranking.at(model.threshold)):.3f}"
    show(f"Threshold {model.threshold:.4g}, which gives {reached} on the out-of-fold scores it was chosen on.")
    show(f"Model: {out}\nTo score new rows: rebalance predict {out} FILE")
    warn(
        fit.warning or f"The fit is {fit.status}: {fit.note}."
        for fit in trained.fits
        if fit.warning or fit.status != "ok"
    )
    sys.exit(int(any(fit.status == "uncertified" for fit in trained.fits)))


def _has_results_of(loaded: "LoadedSpec", folder: Path) -> bool:
    from rebalance.results.folder import RUNS, StudyFolder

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


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("file", type=options.PATH)
@click.option("--out", "-o", type=options.PATH, help="Write the CSV here.  [default: standard output]")
@click.option(
    "--id", "ids", multiple=True, metavar="COLUMN", help="Copy this column through.  [default: id-like columns]"
)
@click.option("--overwrite", is_flag=True, help="Replace OUT even if it does not hold earlier predictions.")
@options.file_format
def predict(model: Path, file: Path, out: Path | None, ids: tuple[str, ...], overwrite: bool, **keys: Any) -> None:
    """Score new rows: score, probability and prediction, in the file's order.

    \b
    Example:
      rebalance predict loans.rbm applications.csv --id loan_id --out scores.csv
    """
    from rebalance.deploy import predict as scoring
    from rebalance.deploy.model_file import load_model
    from rebalance.results.columns import CsvWriter, write_csv
    from rebalance.spec.load import validate

    if out and out.resolve() in (file.resolve(), model.resolve()):
        raise RebalanceError(f"--out would overwrite the input {out}. Choose another name.")
    if out and out.suffix.lower() in (".xlsx", ".parquet", ".npz", ".gz"):
        raise RebalanceError(f"Predictions are written as plain CSV. Name the file {out.with_suffix('.csv')}.")
    if out and out.exists() and not overwrite and not scoring.holds_predictions(out):
        raise RebalanceError(f"{out} exists and does not hold predictions. Use --overwrite, or another --out.")
    reading = options.given(keys)
    (section,) = validate({"dataset": {"path": str(file), **reading}}).dataset or ()
    result = scoring.predict(load_model(model), file, ids, {key: getattr(section, key) for key in reading})
    warn(result.notices)
    names = list(result.columns)
    rows = (dict(zip(names, values, strict=True)) for values in zip(*result.columns.values(), strict=True))
    if out:
        write_csv(out, names, rows)
        say(f"Scored {counted(len(result.columns['row']), 'row')} into {out}.")
    else:
        writer = CsvWriter(sys.stdout, names)
        for row in rows:
            writer.write(row)


COMMANDS = (fit, predict)
