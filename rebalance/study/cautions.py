"""Warnings about settings that will run, but may not do what the user meant on their data."""

from collections.abc import Iterator, Sequence

import numpy as np

from rebalance.core.arrays import column_counts
from rebalance.data.audit import duplicate_warning
from rebalance.data.dataset import Dataset
from rebalance.evaluation.feasibility import TrainingShape
from rebalance.evaluation.splitters import make_split, positives_wanted
from rebalance.settings import Setting

LARGE_VALUE = 1000


def setting_warnings(dataset: Dataset, settings: Sequence[tuple[Setting, TrainingShape]]) -> Iterator[str]:
    first, features = settings[0][0], {setting.features for setting, _ in settings}
    if first.source.path is not None:
        split = make_split(dataset, first.splitting, 0)
        yield from duplicate_warning(dataset, split.train, split.test)
        largest = np.nanmax(np.abs(dataset.x.data), initial=0)
        if largest > LARGE_VALUE and all(own.scale == "none" for own in features):
            yield (
                f"{dataset.name} has values up to {largest:.3g} and is not scaled. Large columns drown the others, "
                "and can make libsvm very slow. Consider `scale: standard`."
            )
    selects = any(own.select or own.drop_frequent for own in features)
    if selects and np.any(column_counts(dataset.x) == dataset.x.shape[0]):
        yield (
            f"{dataset.name}: feature scores see only whether a value is 0, so they cannot rank columns that are "
            "never 0, as some here are. See `features` in the spec reference."
        )
    for setting, shape in settings:
        if setting.imbalance and shape.n_pos < positives_wanted(shape.n_neg, setting.imbalance):
            yield f"{shape.description}: imbalance {setting.imbalance:g} keeps all {shape.n_pos:,} positives there are."
