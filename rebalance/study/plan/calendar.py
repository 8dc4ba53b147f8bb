"""The periods of a table that has a time, but is not split by it. Its new rows will still be later ones."""

import numpy as np

from rebalance.core.arrays import Indices
from rebalance.data.checks.groups import repeated_ids
from rebalance.data.checks.relations import Relation, Search
from rebalance.data.checks.times import calendar
from rebalance.data.dataset import Dataset
from rebalance.data.user_file import UserFile
from rebalance.validation.partition import period_starts

PERIODS = 5  # as many as `fit` has under splits by time


def calendar_periods(file: UserFile | None, dataset: Dataset) -> Indices | None:
    """Each row's period, with about as many of the rarer class in each. None without such a time."""
    if file is None or dataset.has_fixed_splits:
        return None
    search, group = Search(file, dataset), file.options.group
    ids = repeated_ids(search)
    if group and file.groups is not None:
        ids.insert(0, Relation(group, False, file.groups.astype(float), True, False, False))
    if (times := calendar(search, ids)) is None:
        return None
    rarer = min(dataset.positive, ~dataset.positive, key=np.count_nonzero)
    return np.searchsorted(period_starts(times[rarer], PERIODS - 1), times, "right")
