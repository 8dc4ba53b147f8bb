"""From a spec's `dataset` sections to its sources: a data set with one task each."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from rebalance.core.construction import argument_text
from rebalance.core.errors import RebalanceError, listed
from rebalance.core.plugins import Plugins
from rebalance.data import paths
from rebalance.data.builtin import BUILT_IN, benchmarks
from rebalance.data.builtin.function import generator_at
from rebalance.data.cells.missing import spared_by
from rebalance.data.source import ReadOptions, Source, Task
from rebalance.spec.dataset_section import DatasetSection
from rebalance.spec.splits_section import SplitsSection


def sources(
    section: DatasetSection, splits: SplitsSection, folder: Path, plugins: Plugins = (), taken: Container[str] = ()
) -> Iterator[Source]:
    """`taken` holds the columns that mean something else, so that a function's parameter of that name gets a prefix."""
    if splits.draws:
        _require_generator(section, splits)
    if section.path:
        return _of_files(section, splits, folder)
    if key := "copies" if splits.copies else None if splits.design_key in ("folds", "draws") else splits.design_key:
        source = f"the generator {section.function}" if section.function else f"the built-in set {section.name}"
        raise RebalanceError(f"`splits.{key}` goes with a data file, not with {source}.")
    found = _of_function(section, plugins, taken) if section.function else _built_in(section)
    return (replace(source, is_drawn=bool(splits.draws), test_rows=splits.test_rows) for source in found)


def _require_generator(section: DatasetSection, splits: SplitsSection) -> None:
    generators = [name for name, entry in BUILT_IN.items() if entry.is_generator]
    if section.path or not (section.function or section.name in generators):
        raise RebalanceError(
            f"`splits.draws` needs a generator ({listed(generators)}, or a `function`), and "
            f"{section.path[0] if section.path else section.name} has a fixed set of rows. Use `repeats` or `folds`."
        )
    if section.test_rows and splits.test_rows:
        raise RebalanceError("`dataset.test_rows` and `splits.test_rows` both set the size of the test set. Keep one.")


def _of_function(section: DatasetSection, plugins: Plugins, taken: Container[str]) -> Iterator[Source]:
    axes = section.param_axes(plugins)
    function = generator_at(section.function or "", axes, plugins)
    attribute = function.reference.attribute
    name = section.name or (f"{function.reference.module}.{attribute}" if attribute in BUILT_IN else attribute)
    given = [key for key in ("rows", "data_seed") if getattr(section, key)]
    columns = [f"dataset_{key}" if key in taken else key for key in axes]
    for own, values in product(product(*(getattr(section, key) for key in given)), product(*axes.values())):
        parameters = (*zip(given, own, strict=True), *zip(columns, map(argument_text, values), strict=True))
        yield Source(
            name, parameters=parameters, function=function.with_arguments(dict(zip(axes, values, strict=True)))
        )


def _built_in(section: DatasetSection) -> Iterator[Source]:
    for name in benchmarks.every_set()[0] if section.name == benchmarks.EVERY_SET else [section.name or ""]:
        entry = BUILT_IN[name]
        tasks: Sequence[Task | None] = section.tasks or [Task(task, (task,)) for task in entry.default_tasks()]
        given = [key for key in entry.parameters if getattr(section, key)]
        for task, *values in product(tasks or [None], *(getattr(section, key) for key in given)):
            parameters = tuple(zip(given, values, strict=True))
            yield Source(name, task, parameters=parameters, allow_simulated=section.allow_simulated)


def _of_files(section: DatasetSection, splits: SplitsSection, folder: Path) -> Iterator[Source]:
    options, targets = _read_options(section, splits, folder), section.target or (None,)
    if len(targets) > 1 and section.tasks:
        raise RebalanceError("Several `target` columns must each hold 0/1 or yes/no. Remove `positive` or `negative`.")
    files = _named_files(section, folder, keel=options.keel_partitions)
    if len(files) > 1 and (section.name or splits.test):
        key = "name" if section.name else "splits.test"
        raise RebalanceError(f"`{key}` goes with one file, and `path` gives {len(files)}. Remove it, or use `grids`.")
    test_path = folder / Path(splits.test).expanduser() if splits.test else None
    tasks: Sequence[Task | None] = section.tasks
    for (path, name), target, task in product(files.items(), targets, tasks or [None]):
        yield Source(section.name or name, task, path, test_path, replace(options, target=target))


def _read_options(section: DatasetSection, splits: SplitsSection, folder: Path) -> ReadOptions:
    options, targets, partitions = section.options, section.target or (), splits.partitions
    labels = tuple(str(folder / name) if name.lower().endswith(".xml") else name for name in options.labels)
    return replace(
        options,
        labels=labels or (targets if len(targets) > 1 else ()),
        named_labels=tuple(sorted(spared_by(name for task in section.tasks for name in task.members))),
        time=splits.time,
        copies=splits.copies,
        fold=partitions.column if partitions else None,
        keel_partitions=bool(partitions and partitions.files),
    )


def _named_files(section: DatasetSection, folder: Path, *, keel: bool) -> dict[Path, str]:
    files = [file for pattern in section.path or () for file in paths.data_files(folder, pattern, keel=keel)]
    named = paths.keel_families(files) if keel else {file: file.name for file in files}
    return dict(zip(named, paths.distinct_names(list(named), list(named.values())), strict=True))
