"""The study that `advise` runs on a data file."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from rebalance.advisor.candidates import EFFORTS, Effort, candidate_blocks, character_blocks, most_fitted_negatives
from rebalance.core.errors import RebalanceError, counted, require_choice
from rebalance.core.plugins import Plugins
from rebalance.data.cells.dates import looks_like_date
from rebalance.data.columns.date_features import SAMPLED_CELLS
from rebalance.data.columns.labels import TO_RANK
from rebalance.data.dataset import Dataset
from rebalance.data.loading import Loader
from rebalance.data.readers.table import as_text
from rebalance.spec.load import LoadedSpec, validate
from rebalance.spec.open_file import OpenFile, open_file
from rebalance.study.plan.plan import Plan
from rebalance.study.plan.planner import make_plan
from rebalance.validation.disjoint_splitters import TimeOrdered
from rebalance.validation.partition import DivisibleRows, period_starts

FEWEST_POSITIVES = 4  # three train, so that inner folds work, and one tests
FEWEST_POSITIVES_FOR_TWO_FOLDS = 100
MOST_PERIODS = 4


@dataclass(frozen=True)
class Request:
    file: Path
    reading: Mapping[str, Any]  # the spec's `dataset` keys
    metric: str
    effort: str = "normal"
    svm_only: bool = False
    time: str | None = None
    test: Path | None = None
    repeats: int | None = None
    seed: int = 0
    plugins: Plugins = ()
    simplest: bool = False


def plan_advice(request: Request, out: Path, loader: Loader | None = None) -> tuple[Plan, str]:
    """The study, and its spec as YAML for a folder in `out`."""
    if sum(option is not None for option in (request.time, request.test, request.repeats)) > 1:
        raise RebalanceError("`time`, `test` and `repeats` each decide the splits. Give one of them.")
    require_choice("effort", request.effort, EFFORTS)
    loader, effort = loader or Loader(), EFFORTS[request.effort]
    opened, reading = _open(request, loader), dict(request.reading)
    source, file, dataset = opened.source, opened.file, opened.dataset()
    if source.options.date:
        reading["date"] = list(source.options.date)
    if request.time:
        _require_both_classes_in_both_halves(
            dataset, as_text(file.table.column(file.table.require(request.time, "time")))
        )
    training_rows = slice(dataset.n_train)
    units = DivisibleRows(
        dataset.positive[training_rows], None if dataset.groups is None else dataset.groups[training_rows]
    ).fewest_units()
    if units < FEWEST_POSITIVES:
        unit = "row" if dataset.groups is None else f"`{source.options.group}` group"
        raise RebalanceError(
            f"{request.file}: too few positives for a verdict. The rarer class is in {counted(units, unit)}, "
            f"and at least {FEWEST_POSITIVES} are needed. {TO_RANK}"
        )
    named = [request.file.name.split(".")[0], reading.get("target"), source.task and source.task.name, "advice"]
    name = re.sub(r"[^\w.+-]+", "_", "-".join(part[:30] for part in named if part)).lstrip("._-")
    tools = "linear and kernel SVMs" + (
        "" if request.svm_only else ", logistic regression, a forest, boosting and blends"
    )
    features = _encoding(dataset)
    grids = candidate_blocks(dataset, effort, units, features, svm_only=request.svm_only)
    if 0 < file.text_length() <= effort.most_characters:
        grids += character_blocks(features, svm_only=request.svm_only)
    content = {
        "name": name,
        "description": f"A race of {tools}, with and without re-balancing.",
        "dataset": {"path": str(request.file), **reading},
        "splits": _splits(request, dataset, effort, units) | {"seed": request.seed},
        "nested": request.metric,
        "race": _race(dataset, effort, units),
        **({"most_negatives": fitted} if (fitted := most_fitted_negatives(dataset, effort)) else {}),
        **({"recommend": "simplest"} if request.simplest else {}),
        "scores": True,
        "features": features,
        "grids": grids,
    }
    # The plan is made with the paths as the user typed them, under which the loader already holds the file.
    # The saved spec has them relative to its own folder.
    saved = _with_relative_paths(content, out / name)
    plan = make_plan(LoadedSpec(validate(content, None, request.plugins), name, Path(), request.plugins), loader)
    plan = replace(plan, loaded=LoadedSpec(validate(saved, None, request.plugins), name, out / name, request.plugins))
    return plan, yaml.dump(
        saved, Dumper=_NoAliases, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110
    )


class _NoAliases(yaml.SafeDumper):
    """Writes a repeated list out in full, without YAML's anchors, so that a user can edit one copy alone."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _open(request: Request, loader: Loader) -> OpenFile:
    """The file with its dates read as dates. A `time` column of dates is a feature too, unless it is ignored."""
    splits = {"time": request.time} if request.time else {"test": str(request.test)} if request.test else {}
    opened = open_file(request.file, request.reading, splits, loader)
    if not request.time:
        return opened
    file, table = opened.file, opened.file.table
    column = table.require(request.time, "time")
    is_ignored = column in (table.require(name, "ignore") for name in file.options.ignore)
    are_dates = all(map(looks_like_date, table.distinct(column)[0][:SAMPLED_CELLS]))
    is_feature = are_dates and file.role_of(column) == "time" and not (is_ignored or table.nameless)
    reading = {**request.reading, "date": [*file.options.date, column]}
    return open_file(request.file, reading, splits, loader) if is_feature else opened


def _require_both_classes_in_both_halves(dataset: Dataset, written_times: list[str]) -> None:
    """The coarsest split by time trains on the first half of the rows and tests on the second."""
    times = dataset.times
    assert times is not None
    starts = period_starts(times, 1)
    if not starts:
        raise RebalanceError(f"{dataset.name}: every row has the same time, so none is later. Leave out `time`.")
    for name, in_class in (("positive", dataset.positive), ("negative", ~dataset.positive)):
        rows = np.flatnonzero(in_class)
        first, last = rows[times[rows].argmin()], rows[times[rows].argmax()]
        if times[first] >= starts[0] or times[last] < starts[0]:
            which, row, side = ("first", first, "train") if times[first] >= starts[0] else ("last", last, "test")
            raise RebalanceError(
                f"{dataset.name}: the {which} {name} occurs at '{written_times[row]}', after "
                f"{np.mean(times < times[row]):.0%} of the rows, so half of them have none to {side} on. Split the "
                "file at a time with both classes on each side, and give the later part as `test` in place of `time`."
            )


def _splits(request: Request, dataset: Dataset, effort: Effort, units: int) -> dict[str, Any]:
    if request.test:
        return {"test": str(request.test)}
    if request.time:
        return {"time": request.time, "folds": _usable_periods(dataset)}
    if request.repeats:
        return {"repeats": request.repeats, "train": 0.7}
    folds = (
        min(effort.folds, units) if units > 2 * FEWEST_POSITIVES else min(units, max(effort.folds, FEWEST_POSITIVES))
    )
    return {"folds": folds, "repeats": effort.repeats}


def _usable_periods(dataset: Dataset) -> int:
    """The largest number of test periods that works.

    Every period must have both classes, and the earliest training rows enough positives for inner folds.
    """
    for count in range(MOST_PERIODS, 1, -1):
        try:
            splits = [TimeOrdered(folds=count).split(dataset, index) for index in range(count)]
        except RebalanceError:
            continue
        first = splits[0].train
        assert dataset.times is not None
        if DivisibleRows(dataset.positive[first], None, dataset.times[first]).fewest_units() >= 2 * FEWEST_POSITIVES:
            return count
    return 1


def _encoding(dataset: Dataset) -> dict[str, Any]:
    keys: dict[str, Any] = {"binary": "keep"}
    if np.isnan(dataset.x[: dataset.n_train].data).any():
        keys["gaps"] = "mark"
    return keys


def _race(dataset: Dataset, effort: Effort, positive_units: int) -> dict[str, Any]:
    """The spec's `race` section.

    With many positives, two of the three inner folds are enough to tell the settings apart. Cutting the rows into
    two folds would be quicker still, but machines that train on only half of them are chosen worse.
    """
    positive = dataset.positive[: dataset.n_train]
    searched = max(effort.search_negatives, 2 * int(positive.sum()))
    race: dict[str, Any] = {"lanes": "balancings"}
    if searched < np.count_nonzero(~positive):
        race["most_negatives"] = searched
    if positive_units >= FEWEST_POSITIVES_FOR_TWO_FOLDS and dataset.times is None and not effort.tries_more:
        race["stop_after"] = 2
    return race


def _with_relative_paths(content: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    def relative(path: str) -> str:
        absolute = Path(path).absolute()
        try:
            return Path(os.path.relpath(absolute.parent.resolve() / absolute.name, folder.resolve())).as_posix()
        except ValueError:  # on Windows, no relative path leads to another drive
            return absolute.as_posix()

    dataset, splits = dict(content["dataset"]), dict(content["splits"])
    dataset["path"] = relative(dataset["path"])
    if "labels" in dataset:
        dataset["labels"] = [
            relative(entry) if entry.lower().endswith(".xml") else entry for entry in dataset["labels"]
        ]
    if "test" in splits:
        splits["test"] = relative(splits["test"])
    return {**content, "dataset": dataset, "splits": splits}
