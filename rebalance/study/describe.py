"""A plan's manifest: what was run, on which data, with which software."""

import platform
from importlib import metadata
from typing import Any

from rebalance._version import __version__
from rebalance.evaluation.splitters import make_split
from rebalance.results.columns import setting_columns
from rebalance.results.manifest import FORMAT_VERSION, DatasetEntry, Manifest, SplitEntry
from rebalance.settings import Setting, Source
from rebalance.study.plan import BACKENDS, SOLVER_VERSION, Plan

PACKAGES = (*BACKENDS, "scipy", "scikit-learn")


def describe(plan: Plan) -> Manifest:
    versions = {name: metadata.version(name) for name in PACKAGES}
    return Manifest(
        format_version=FORMAT_VERSION,
        name=plan.loaded.name,
        spec=plan.loaded.spec.resolved(),
        setting_columns=setting_columns(plan.cells),
        datasets=[_dataset_entry(plan, source) for source in plan.datasets],
        warnings=plan.warnings,
        solver_version=SOLVER_VERSION,
        versions={"rebalance": __version__, "python": platform.python_version(), **versions},
    )


def _dataset_entry(plan: Plan, source: Source) -> DatasetEntry:
    dataset = plan.datasets[source]
    by_splitting = {setting.splitting: setting for setting in plan.settings if setting.source == source}
    two_names = [field.name for field in dataset.fields] if len(dataset.fields) == dataset.x.shape[1] == 2 else []
    return DatasetEntry(
        dataset=dataset.name,
        task=dataset.task,
        parameters=dict(source.parameters),
        sha256=dataset.fingerprint,
        simulated=dataset.simulated,
        independent_splits=dataset.redraw is not None,
        grouped=dataset.groups is not None,
        rows=dataset.x.shape[0],
        columns=dataset.x.shape[1],
        positives=int(dataset.positive.sum()),
        axis_names=two_names,
        splits=[_split_entry(plan, setting) for setting in by_splitting.values()],
    )


def _split_entry(plan: Plan, setting: Setting) -> SplitEntry:
    dataset = plan.datasets[setting.source]
    sizes: dict[str, Any] = {"train_pos": [], "train_neg": [], "test_pos": [], "test_neg": []}
    for index in range(1 if dataset.groups is None else plan.n_splits(setting)):
        split = make_split(dataset, setting.splitting, index)
        for side, rows in (("train", split.train), ("test", split.test)):
            positives = int(split.dataset.positive[rows].sum())
            sizes[f"{side}_pos"].append(positives)
            sizes[f"{side}_neg"].append(len(rows) - positives)
    train = setting.splitting.train if dataset.n_train is None else None
    return SplitEntry(repeats=plan.n_splits(setting), train=train, seed=setting.splitting.seed, **sizes)
