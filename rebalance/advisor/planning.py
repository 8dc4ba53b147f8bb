"""The study that `advise` runs on a data file."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from rebalance.advisor.candidates import EFFORTS, Effort, candidate_blocks, character_blocks, most_fitted_negatives
from rebalance.advisor.design import Design, choose_design
from rebalance.advisor.request import SPLITS, Request
from rebalance.core.errors import listed, require_choice
from rebalance.data.dataset import Dataset
from rebalance.data.loading import Loader
from rebalance.data.remarks import Remarks
from rebalance.spec.load import LoadedSpec, validate
from rebalance.study.plan.plan import Plan
from rebalance.study.plan.planner import make_plan

FEWEST_POSITIVES_FOR_TWO_FOLDS = 100


def plan_advice(request: Request, out: Path, loader: Loader | None = None) -> tuple[Plan, str]:
    """The study, and its spec as YAML for a folder in `out`."""
    require_choice("effort", request.effort, EFFORTS)
    require_choice("split", request.split, SPLITS)
    loader, effort = loader or Loader(), EFFORTS[request.effort]
    design = choose_design(request, loader)
    source, file, dataset = design.opened.source, design.opened.file, design.opened.dataset()
    reading, units = design.reading, design.positive_units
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
        "splits": dict(design.splits),
        "nested": request.metric,
        "race": _race(dataset, effort, units),
        **({"most_negatives": fitted} if (fitted := most_fitted_negatives(dataset, effort)) else {}),
        **({"recommend": "simplest"} if request.simplest else {}),
        "scores": True,
        "scale": "none",  # for the trees. The other machines name their own
        "features": features,
        "grids": grids,
    }
    # The plan is made with the paths as the user typed them, under which the loader already holds the file.
    # The saved spec has them relative to its own folder.
    saved = _with_relative_paths(content, out / name)
    as_typed = LoadedSpec(validate(content, None, request.plugins), name, Path(), request.plugins)
    as_saved = LoadedSpec(validate(saved, None, request.plugins), name, out / name, request.plugins)
    plan = replace(make_plan(as_typed, loader, is_probed=design.is_probed), loaded=as_saved, split_reason=design.reason)
    doubted = Remarks(doubts=design.doubts)
    plan = replace(
        plan,
        remarks={source: remarks + doubted for source, remarks in plan.remarks.items()},
        warnings=[*plan.warnings, *doubted.all_warnings(dataset.name)],
    )
    text = yaml.dump(saved, Dumper=_NoAliases, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)
    return plan, _remarks(design) + text


def _remarks(design: Design) -> str:
    """Comments on what the keys alone do not say."""
    ids, options = design.opened.file.ids, design.opened.source.options
    remarks = [f"Left out as ids, unless `keep` names them: {listed(ids)}."] if ids else []
    if design.reason:
        remarks.append(f"Split by {' and '.join(filter(None, [options.time, options.group]))}, since {design.reason}.")
    return "".join(f"# {''.join(filter(str.isprintable, remark))}\n" for remark in remarks)


class _NoAliases(yaml.SafeDumper):
    """Writes a repeated list out in full, without YAML's anchors, so that a user can edit one copy alone."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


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
