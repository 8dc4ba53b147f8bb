"""Planning a study's settings on another file, so that its choice can be trained there with no new search."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rebalance.core.errors import RebalanceError, listed
from rebalance.data.columns.labels import label_key
from rebalance.data.loading import Loader
from rebalance.data.user_file import UNUSED
from rebalance.results.files import SUMMARY
from rebalance.results.folder import StudyFolder
from rebalance.results.manifest import DatasetEntry
from rebalance.spec.load import LoadedSpec
from rebalance.study.plan.plan import Plan
from rebalance.study.plan.planner import make_plan


def plan_on(data: Path, loaded: LoadedSpec, folder: Path, loader: Loader) -> Plan:
    """The new file gives the columns that the study learnt from, and no others, since those were never tested."""
    keys: dict[str, Any] = {"path": (str(data.absolute()),), "format": None}
    entries = StudyFolder(folder).manifest.datasets if (folder / SUMMARY).exists() else []
    if len(entries) == 1 and entries[0].target:  # it need not be the last column of the new file
        keys["target"] = (entries[0].target,)
    plan = make_plan(_with_dataset(loaded, keys), loader)
    if len(entries) != 1 or len(plan.datasets) != 1:
        return plan
    (entry,), ((source, dataset),) = entries, plan.datasets.items()
    _require_same_task(entry, dataset.task, data)
    if not entry.features or not dataset.fields:
        return plan
    file, today = loader.user_file(source), [field.name for field in dataset.fields]
    if absent := [name for name in entry.features if not file.table.find(name)]:
        raise RebalanceError(
            f"{data} lacks columns that the study learnt from: {listed(absent)}. Add them, or run a study on this file."
        )
    # A column that is an id in this file, or that the spec now ignores, stays out even though the study had it.
    learnt = (file.table.require(name, "data") for name in entry.features)
    wanted = [name for name in learnt if file.role_of(name) in ("feature", UNUSED) or name in file.table.set_aside]
    if not wanted or set(wanted) == set(today):
        return plan
    extra = [name for name in today if name not in wanted]
    plan = make_plan(_with_dataset(loaded, keys | {"use": tuple(wanted)}), loader)
    unused = [f"{data.name} has columns that the study did not learn from, and they are left out: {listed(extra)}."]
    return replace(plan, warnings=[*plan.warnings, *unused * bool(extra)])


def _with_dataset(loaded: LoadedSpec, keys: Mapping[str, Any]) -> LoadedSpec:
    spec = loaded.spec
    if len(spec.dataset or ()) != 1 or any(grid.dataset for grid in spec.grids or ()):
        raise RebalanceError("`data` takes the place of one data set, and the spec lists several.")
    (section,) = spec.dataset or ()
    if section.path is None:
        raise RebalanceError(f"`data` takes the place of a file, and {section.name} is a built-in set.")
    return replace(loaded, spec=spec.model_copy(update={"dataset": (section.model_copy(update=dict(keys)),)}))


def _require_same_task(entry: DatasetEntry, task: str, data: Path) -> None:
    if label_key(task) != label_key(entry.task):
        raise RebalanceError(
            f"The study's positive label is '{entry.task}', and the rarer one in {data} is '{task}'. "
            "Write the labels as before, or set `positive` in the spec."
        )
