"""From a spec's axes to its list of settings."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

from rebalance.core.errors import RebalanceError
from rebalance.data.builtin import BUILT_IN
from rebalance.learners import MACHINES
from rebalance.settings import AUTO, Balancing, Features, Kernel, Method, ReadOptions, Setting, Source, Splitting
from rebalance.spec.dataset_section import DatasetSection
from rebalance.spec.load import LoadedSpec
from rebalance.spec.schema import Grid

MOST_SETTINGS = 100_000
MOST_FITS = 2_000_000


def expand(loaded: LoadedSpec) -> list[Setting]:
    """Every distinct setting, in the spec's order."""
    blocks = loaded.spec.blocks()
    sizes = [_size(block) for block in blocks]
    fits = sum(size * (1 if b.splits.test else b.splits.repeats) for size, b in zip(sizes, blocks, strict=True))
    for count, limit, what in ((sum(sizes), MOST_SETTINGS, "settings"), (fits, MOST_FITS, "fits")):
        if count > limit:
            raise RebalanceError(
                f"{loaded.name}: the grid has {count:,} {what}, past the limit of {limit:,}. "
                "Shorten its lists, or divide it into several specs."
            )
    return list(dict.fromkeys(setting for block in blocks for setting in _settings(block, loaded.folder)))


def _size(block: Grid) -> int:
    """The number of settings before ignored axes collapse, found without listing them."""

    def combinations(sections: tuple, *keys: str) -> int:
        return sum(math.prod(len(getattr(section, key) or [0]) for key in keys) for section in sections)

    parameters = {key for entry in BUILT_IN.values() for key in entry.parameters}
    return (
        combinations(block.dataset or (), "task", "positive", "target", *parameters)
        * combinations((block,), "machine", "C", "nu", "scale")
        * max(1, combinations(block.kernel or (), "name", "degree", "gamma"))
        * combinations(block.balancing, "mode", "ratios")
        * combinations(block.features, "select", "fraction", "drop_frequent")
        * combinations((block.splits,), "train", "seed", "imbalance")
    )


def _settings(block: Grid, folder: Path) -> Iterator[Setting]:
    splits = block.splits
    test_path = folder / Path(splits.test).expanduser() if splits.test else None
    sources = [source for section in block.dataset or () for source in _sources(section, folder, test_path)]
    splittings = [Splitting(splits.repeats, train, seed) for train in splits.train for seed in splits.seed]
    features = [
        Features(scale, *values)
        for scale, section in product(block.scale, block.features)
        for values in product(section.select or [None], section.fraction or [None], section.drop_frequent or [None])
    ]
    for axes in product(sources, splittings, splits.imbalance or [None], features, list(methods(block))):
        yield Setting(*axes)


def _sources(section: DatasetSection, folder: Path, test_path: Path | None) -> Iterator[Source]:
    tasks = [None if task is None else task.as_task() for task in section.task or section.positive or [None]]
    if section.path is None:
        name = section.name or ""
        if test_path:
            raise RebalanceError(f"`splits.test` goes with a data file, not with the built-in set {name}.")
        given = [key for key in BUILT_IN[name].parameters if getattr(section, key)]
        for task, *values in product(tasks, *(getattr(section, key) for key in given)):
            parameters = tuple(zip(given, values, strict=True))
            yield Source(name, task, parameters=parameters, allow_simulated=section.allow_simulated)
        return
    path, targets = folder / Path(section.path).expanduser(), section.target or (None,)
    labels = tuple(str(folder / name) if name.lower().endswith(".xml") else name for name in section.labels)
    if len(targets) > 1:
        if tasks != [None]:
            raise RebalanceError("Several `target` columns must each hold 0/1 or yes/no. Remove `positive`.")
        labels = labels or section.target or ()
    shared = {key: getattr(section, key) for key in ReadOptions.__dataclass_fields__ if hasattr(section, key)}
    for target, task in product(targets, tasks):
        options = replace(ReadOptions(**shared), target=target, labels=labels)
        yield Source(section.name or path.name, task, path, test_path, options)


def methods(block: Grid) -> Iterator[Method]:
    balancings = [balancing for section in block.balancing for balancing in section.expanded()]
    for name in block.machine:
        machine = MACHINES[name]
        costs = block.C or [machine.C] if machine.C else [None]
        nus = block.nu or [machine.nu] if machine.nu else [None]
        modes = balancings if machine.balances else [Balancing()]
        for kernel, C, nu, balancing in product(_kernels(block, name), costs, nus, modes):
            if machine.homogeneous and AUTO in (C, kernel.gamma):
                raise RebalanceError(f"{name} does not tune its parameters. Replace `auto` with a list of values.")
            yield Method(name, kernel, balancing, C, nu)


def _kernels(block: Grid, machine: str) -> Iterator[Kernel]:
    defaults = MACHINES[machine]
    if block.kernel is None:
        yield Kernel(defaults.kernel, gamma=defaults.gamma if defaults.kernel == "rbf" else None)
    for section in block.kernel or ():
        for name in section.name:
            degrees = section.degree or [2] if name == "poly" else [None]
            gammas = section.gamma or [defaults.gamma] if name == "rbf" else [None]
            yield from (Kernel(name, *values) for values in product(degrees, gammas))
