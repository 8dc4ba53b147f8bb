"""A plan's manifest: what was run, on which data, with which software."""

import platform
from dataclasses import replace
from pathlib import Path
from typing import Any

from rebalance._version import __version__
from rebalance.core.parameters import library_version
from rebalance.core.quoting import without_cells
from rebalance.core.seeds import digest
from rebalance.data.checks.row_length import telling_length_aroc
from rebalance.data.loading import files_of
from rebalance.data.source import ReadOptions, Source
from rebalance.results.columns import setting_columns
from rebalance.results.manifest import DatasetEntry, Manifest, SplitEntry, read_for_comparison
from rebalance.study.plan.plan import Plan
from rebalance.study.plan.setting import Setting
from rebalance.study.run.identity import SOLVER_VERSION

PACKAGES = ("liblinear-official", "libsvm-official", "numpy", "imbalanced-learn", "scipy", "scikit-learn")


def describe(plan: Plan) -> Manifest:
    machine_packages = (name for setting in plan.settings for name in setting.method.learner.libraries)
    versions = {name: library_version(name) for name in (*PACKAGES, *machine_packages)}
    return Manifest(
        name=plan.loaded.name,
        spec=plan.loaded.spec.resolved(),
        table_defaults=plan.loaded.defaults,
        setting_columns=setting_columns(plan.cells),
        traits=plan.traits,
        measures=list(plan.measures.values()),
        datasets=[_dataset_entry(plan, source) for source in plan.datasets],
        warnings=list(map(without_cells, plan.warnings)),
        solver_version=SOLVER_VERSION,
        versions={"rebalance": __version__, "python": platform.python_version(), **versions},
        plugins={plugin.name: plugin.content_hash for plugin in plan.loaded.plugins},
    )


def stored_description(plan: Plan, description: Manifest, folder: Path) -> Manifest:
    """The manifest of the folder's results, for comparison with the plan's own `description`."""
    files = {dataset.name: list(files_of(source)) for source, dataset in plan.datasets.items()}
    return read_for_comparison(folder, description, files)


def _reading_keys(source: Source) -> str:
    """Keys at their defaults stay out, so that a key that a later release adds changes nothing."""
    given = {key: value for key, value in vars(source.options).items() if value != getattr(ReadOptions, key)}
    given.pop("terms", None)  # it follows from the settings, and leaves the columns of words as they are
    given.pop("copies", None)  # it is about the splits, and the entry counts the copies that stay together
    given.pop("takes_all_text", None)  # the manifest's table defaults hold it
    if source.options.labels:  # which may name a file, by a path that depends on the working folder
        given["labels"] = [Path(name).name for name in source.options.labels]
    return digest(repr(sorted(given.items()))) if given else ""


def _dataset_entry(plan: Plan, source: Source) -> DatasetEntry:
    dataset = plan.datasets[source]
    by_splitter = {setting.splitter: setting for setting in plan.settings_of[source]}
    two_names = [field.name for field in dataset.fields] if len(dataset.fields) == dataset.x.shape[1] == 2 else []
    return DatasetEntry(
        dataset=dataset.name,
        task=dataset.task,
        parameters=dict(source.parameters),
        sha256=dataset.fingerprint,
        file_sha256=plan.checksums[source],
        reading_keys=_reading_keys(source),
        simulated=dataset.simulated,
        is_from_function=source.function is not None,
        independent_splits=dataset.redraw is not None,
        grouped=dataset.groups is not None,
        rows_hash=dataset.rows_hash if len(plan.datasets) > 1 else "",
        rows=dataset.own_rows or dataset.x.shape[0],
        columns=dataset.x.shape[1],
        positives=int(dataset.positive[: dataset.own_rows].sum()),
        axis_names=two_names,
        is_one_of_each=bool(source.task and source.task.is_one_of_each),
        length_aroc=telling_length_aroc(dataset),
        target=dataset.target,
        features=[field.name for field in dataset.fields] if source.path else [],
        ids=list(dataset.ids),
        group=source.options.group,
        time=source.options.time,
        split_reason=plan.split_reason,
        copies=dataset.copies,
        doubts=[without_cells(doubt.text) for doubt in plan.remarks[source].doubts],
        splits=[_split_entry(plan, setting) for setting in by_splitter.values()],
    )


def _split_entry(plan: Plan, setting: Setting) -> SplitEntry:
    # A scenario's example stands for its draws, which only the workers make.
    dataset = replace(plan.datasets[setting.source], redraw=None)
    sizes: dict[str, Any] = {"train_pos": [], "train_neg": [], "test_pos": [], "test_neg": []}
    for index in range(plan.n_splits(setting) if setting.splitter.sizes_vary(dataset) else 1):
        split = setting.splitter.split(dataset, index)
        for side, rows in (("train", split.train), ("test", split.test)):
            positives = int(split.dataset.positive[rows].sum())
            sizes[f"{side}_pos"].append(positives)
            sizes[f"{side}_neg"].append(len(rows) - positives)
    design: dict[str, Any] = setting.splitter.design(dataset)
    return SplitEntry(
        design=setting.splitter.kind,
        repeats=plan.n_splits(setting),
        train=design.get("train"),
        folds=design.get("folds") or design.get("periods"),
        seed=setting.splitter.seed,
        **sizes,
    )
