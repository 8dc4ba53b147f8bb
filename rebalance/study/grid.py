"""From a spec's axes to its list of settings."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

from rebalance.core.errors import RebalanceError
from rebalance.core.plugins import Plugins
from rebalance.data.builtin import BUILT_IN
from rebalance.data.source import ReadOptions, Source
from rebalance.evaluation.splitters import Holdout
from rebalance.features.preprocessing import Features
from rebalance.spec.dataset_section import DatasetSection
from rebalance.spec.load import LoadedSpec
from rebalance.spec.schema import Grid
from rebalance.study.methods import count_methods, methods, require_tune_keys_used
from rebalance.study.setting import Setting

MOST_SETTINGS = 100_000
MOST_FITS = 2_000_000


def expand(loaded: LoadedSpec) -> list[Setting]:
    """Every distinct setting, in the spec's order."""
    blocks = loaded.spec.blocks()
    sizes = [_size(block, loaded.plugins) for block in blocks]
    fits = sum(size * (1 if b.splits.test else b.splits.repeats) for size, b in zip(sizes, blocks, strict=True))
    for count, limit, what in ((sum(sizes), MOST_SETTINGS, "settings"), (fits, MOST_FITS, "fits")):
        if count > limit:
            raise RebalanceError(
                f"{loaded.name}: the grid has {count:,} {what}, past the limit of {limit:,}. "
                "Shorten its lists, or divide it into several specs."
            )
    settings = list(dict.fromkeys(setting for block in blocks for setting in _settings(block, loaded)))
    require_tune_keys_used(blocks, [setting.method for setting in settings], loaded.plugins)
    return settings


def _size(block: Grid, plugins: Plugins) -> int:
    """The number of settings before ignored axes collapse, found without listing them."""

    def combinations(sections: tuple, *keys: str) -> int:
        return sum(math.prod(len(getattr(section, key) or [0]) for key in keys) for section in sections)

    parameters = {key for entry in BUILT_IN.values() for key in entry.parameters}
    return (
        combinations(block.dataset or (), "task", "positive", "target", *parameters)
        * count_methods(block, plugins)
        * len(block.scale)
        * combinations(block.features, "select", "fraction", "drop_frequent")
        * combinations((block.splits,), "train", "seed", "imbalance")
    )


def _settings(block: Grid, loaded: LoadedSpec) -> Iterator[Setting]:
    splits, folder = block.splits, loaded.folder
    test_path = folder / Path(splits.test).expanduser() if splits.test else None
    sources = [source for section in block.dataset or () for source in _sources(section, folder, test_path)]
    splitters = [
        Holdout(repeats=splits.repeats, train=train, seed=seed) for train in splits.train for seed in splits.seed
    ]
    features = [
        Features(scale, *values)
        for scale, section in product(block.scale, block.features)
        for values in product(section.select or [None], section.fraction or [None], section.drop_frequent or [None])
    ]
    for axes in product(sources, splitters, splits.imbalance or [None], features, methods(block, loaded.plugins)):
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
