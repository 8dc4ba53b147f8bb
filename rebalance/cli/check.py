"""The command that shows what was understood of a spec or a data file, before any fit."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rebalance.cli import options
from rebalance.cli.console import as_options, inform, keys_as_options, show, show_table, warn
from rebalance.core.errors import RebalanceError, counted, listed

if TYPE_CHECKING:
    from rebalance.data.dataset import Dataset
    from rebalance.data.source import Source
    from rebalance.data.user_file import UserFile
    from rebalance.study.plan.plan import Plan

SHOWN_COLUMNS = 60
SPEC_KEY = re.compile(rb"""^(\xef\xbb\xbf)?[\s{"']*(dataset|grids)["']?\s*:|^\s*\{.*dataset["']?\s*:""", re.MULTILINE)


@click.command()
@click.argument("path", metavar="SPEC|FILE", type=options.DATA)
@click.option("--all-columns", is_flag=True, help=f"Show every column, and not just {SHOWN_COLUMNS}.")
@options.plugins
@options.columns
@options.file_format
def check(path: Path, all_columns: bool, plugins: tuple[str, ...], **keys: Any) -> None:
    """Show how a data file is read; or validate a spec and its data, and count its fits.

    \b
    Examples:
      rebalance check loans.csv --target defaulted
      rebalance check configs/synthetic_s1.yaml
    """
    reading, most = options.dataset_keys(keys), None if all_columns else SHOWN_COLUMNS
    if not _is_spec(path):
        with keys_as_options():
            _check_file(path, reading, most)
    elif reading:
        key = next(iter(reading))
        raise RebalanceError(f"--{key.replace('_', '-')} is for a data file. In a spec, put `{key}` under `dataset`.")
    else:
        _check_spec(path, plugins, most)


def _is_spec(path: Path) -> bool:
    if path.suffix.lower() in (".yaml", ".yml", ".json"):
        return True
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return path.suffix.lower() not in (".csv", ".tsv") and bool(SPEC_KEY.search(stream.read(20_000)))


def _check_file(path: Path, reading: dict[str, Any], most: int | None) -> None:
    from rebalance.spec.open_file import OpenFile, open_files

    for opened in map(OpenFile.with_dates, open_files(path, reading)):
        if found := opened.found_dates:
            inform([f"`advise` reads these columns as dates: {listed(found)}. In a spec, list them under `date`."])
        # The columns come first, since they often show why the labels are refused.
        _show_columns(opened.file, most)
        dataset = opened.dataset()
        inform(dataset.facts)
        warn(map(as_options, dataset.notices))
        show(_size(opened.source, dataset))


def _check_spec(path: Path, plugins: tuple[str, ...], most: int | None) -> None:
    from rebalance.core.plugins import load_plugins
    from rebalance.data.loading import Loader
    from rebalance.spec.load import load_spec
    from rebalance.study.plan.planner import make_plan
    from rebalance.validation.memory import workers_that_fit

    loader = Loader()
    plan = make_plan(load_spec(path, load_plugins(plugins)), loader)
    workers_that_fit(plan.largest_gram, 1)
    inform(plan.facts)
    warn(plan.warnings)
    shown = set()
    for source, dataset in plan.datasets.items():
        show(_size(source, dataset))
        if (file := loader.file(source)) not in shown:
            shown.add(file)
            _show_columns(file, most, indent="  ")
        show_table(["  training rows", "positives", "negatives"], dict.fromkeys(_training_rows(plan, source)))
    show(f"{plan.loaded.name}: {counted(len(plan.settings), 'setting')}, {plan.n_fits} fits")


def _size(source: "Source", dataset: "Dataset") -> str:
    title = f"{dataset.name} (simulated)" if dataset.simulated else dataset.name
    name = ", ".join([title, *(f"{k} {v:g}" for k, v in source.parameters)])
    positive, columns = dataset.positive[: dataset.own_rows], dataset.x.shape[1]
    return f"{name}, task {dataset.task}: {len(positive):,} rows, {columns:,} columns, {positive.sum():,} positives"


def _show_columns(file: "UserFile | None", most: int | None, indent: str = "") -> None:
    from rebalance.data.overview import HEADER, overview

    if file:
        found = overview(file, most)
        show_table(HEADER, found.rows, indent)
        if found.left_out:
            sorts = ", ".join(f"{sort} {count:,}" for sort, count in found.left_out.items())
            show(f"{indent}More columns, which --all-columns shows: {sorts}.")


def _training_rows(plan: "Plan", source: "Source") -> Iterator[tuple[str, str, str]]:
    from rebalance.results.naming import label
    from rebalance.validation.feasibility import planned_quota

    for setting, cells in zip(plan.settings, plan.cells, strict=True):
        if setting.source == source:
            method, quota = setting.method, planned_quota(setting.method, plan.shapes[setting][0])
            balancing = method.learner.name if method.learner.traits.negatives_only else str(method.sampler)
            sizes = (str(quota.n_pos), str(quota.n_neg)) if quota.exact else ("varies", "varies")
            yield f"  {balancing}  {label(cells, ['train', 'train_rows', 'imbalance'])}", *sizes
