"""Warnings about settings that will run, but may not do what the user meant on their data."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from rebalance.core.arrays import column_counts
from rebalance.core.errors import listed
from rebalance.data.builtin import benchmarks
from rebalance.data.dataset import Dataset
from rebalance.data.remarks import Remarks
from rebalance.data.source import Source
from rebalance.results.measures import MeasureEntry
from rebalance.spec.load import LoadedSpec
from rebalance.study.plan.setting import Setting, by_source
from rebalance.validation.feasibility import TrainingShape, planned_effort, planned_quota
from rebalance.validation.splitters import positives_wanted

LARGE_VALUE, TINY_VALUE = 1000, 1e-3
EFFORT_PER_HOUR = 3600 * 6e6


def study_warnings(
    loaded: LoadedSpec,
    shapes: Mapping[Setting, Sequence[TrainingShape]],
    datasets: Mapping[Source, Dataset],
    remarks: Mapping[Source, Remarks],
    measures: Iterable[MeasureEntry],
) -> list[str]:
    found = [*_ignored_keys(loaded, list(shapes)), *_missing_probabilities(loaded, list(shapes), measures)]
    if any(section.name == benchmarks.EVERY_SET for block in loaded.spec.blocks() for section in block.dataset or ()):
        found += filter(None, [benchmarks.every_set()[1]])
    for source, settings in by_source(shapes).items():
        found += remarks[source].all_warnings(datasets[source].name)
        found += _data_warnings(datasets[source], [(setting, shapes[setting][0]) for setting in settings])
    if not loaded.spec.race:  # a race drops most of its fits
        found += _duration_warning(shapes, datasets)
    return list(dict.fromkeys(found))


def _missing_probabilities(
    loaded: LoadedSpec, settings: Sequence[Setting], measures: Iterable[MeasureEntry]
) -> Iterator[str]:
    names = [measure.name for measure in measures if measure.needs_probability and measure.own]
    learners = dict.fromkeys(s.method.learner.name for s in settings if not s.method.learner.traits.has_probability)
    if names and learners:
        fix = (
            "The `_tuned` columns hold" if loaded.spec.nested else f"Add `nested: {names[0]}` for `_tuned` columns with"
        )
        yield (
            f"These machines have no probability of their own, so their cells in {listed(names)} are empty: "
            f"{listed(learners)}. {fix} their scores recalibrated on the training rows."
        )


def _duration_warning(
    shapes: Mapping[Setting, Sequence[TrainingShape]], datasets: Mapping[Source, Dataset]
) -> Iterator[str]:
    efforts = {
        s: planned_effort(s.method, of_splits[0]) * s.splitter.count(datasets[s.source])
        for s, of_splits in shapes.items()
    }
    if sum(efforts.values()) > EFFORT_PER_HOUR:
        slowest = max(efforts, key=efforts.__getitem__)
        learner, shape = slowest.method.learner, shapes[slowest][0]
        fix = "Use fewer settings or splits, or `most_negatives`."
        if learner.takes("kernel") and not learner.traits.linear and not learner.values.get("landmarks"):
            fix = "A kernel's time grows with the square of the rows. hsvm2 with `landmarks` is far quicker."
        yield (
            f"This study may take hours of processor time. The slowest part is {learner.name} on "
            f"{shape.n_pos + shape.n_neg:,} training rows of {shape.description}. {fix}"
        )


def _ignored_keys(loaded: LoadedSpec, settings: Sequence[Setting]) -> Iterator[str]:
    blocks, methods = loaded.spec.blocks(), {setting.method for setting in settings}
    for key in dict.fromkeys(key for block in blocks for axes in block.shared_axes() for key in axes):
        if not any(key in method.learner.parameters for method in methods):
            yield f"`{key}` applies to no machine of this study. A `class` takes its parameters from `params`."
    if all(m.learner.traits.trains_on for m in methods) and any("balancing" in b.model_fields_set for b in blocks):
        yield "`balancing` changes nothing, as a one-class machine trains on all of the class that `trains_on` names."
    if any(block.tune.model_fields_set for block in blocks) and not any(m.uses_inner_folds for m in methods):
        yield "`tune` changes nothing, as no parameter is open. Write `C: auto`, or list values under `tune`."


def _data_warnings(dataset: Dataset, settings: Sequence[tuple[Setting, TrainingShape]]) -> Iterator[str]:
    first, features = settings[0][0], {setting.features for setting, _ in settings}
    if first.source.path is not None:
        largest = max(np.nanmax(dataset.x.data, initial=0), -np.nanmin(dataset.x.data, initial=0))
        minds_scale = any(not setting.method.learner.traits.steady_scores for setting, _ in settings)
        if largest > LARGE_VALUE and minds_scale and all(prepared.scale == "none" for prepared in features):
            yield (
                f"{dataset.name} has values up to {largest:.3g} and is not scaled. Large columns drown the others, "
                "and can make libsvm very slow. Consider `scale: standard`."
            )
        if 0 < largest < TINY_VALUE and minds_scale and any(prepared.scale == "none" for prepared in features):
            yield (
                f"{dataset.name} has no value above {largest:.3g} and is not scaled. Beside the bias, such values "
                "barely move a score, and fits may come out flat. Set `scale: standard`."
            )
    selects = any(prepared.select or prepared.drop_frequent for prepared in features)
    if selects and np.any(column_counts(dataset.x) == dataset.x.shape[0]):
        yield (
            f"{dataset.name}: feature scores see only whether a value is 0, so they cannot rank columns that are "
            "never 0, as some here are. See `features` in the spec reference."
        )
    for setting, shape in settings:
        sampler, quota = setting.method.sampler, planned_quota(setting.method, shape)
        if "amount" in sampler.values and quota.exact and (quota.n_pos, quota.n_neg) == (shape.n_pos, shape.n_neg):
            yield f"{shape.description}: {sampler} changes no row, since the classes are already past that amount."
        if setting.imbalance and shape.n_pos < positives_wanted(shape.n_neg, setting.imbalance):
            yield f"{shape.description}: imbalance {setting.imbalance:g} keeps all {shape.n_pos:,} positives there are."
