"""Doubts about a study's splits: its test rows may be closer to the training rows than new ones will be."""

from collections.abc import Iterator

import numpy as np

from rebalance.data.checks.copies import split_copies
from rebalance.data.checks.groups import parted_share, repeated_ids
from rebalance.data.checks.relations import Relation, Search
from rebalance.data.dataset import Dataset
from rebalance.data.remarks import Doubt
from rebalance.data.user_file import UserFile
from rebalance.study.plan.setting import Setting
from rebalance.validation.learnable import FEWEST_POSITIVE_UNITS
from rebalance.validation.partition import DivisibleRows
from rebalance.validation.probe import probe


def split_doubts(setting: Setting, dataset: Dataset, file: UserFile | None, *, is_probed: bool) -> Iterator[Doubt]:
    if file is None:
        return
    if not dataset.has_fixed_splits:
        search = Search(file, dataset)
        ids = repeated_ids(search)
        parted = [found for found in ids if parted_share(dataset.positive, found.groups, dataset.groups)]
        if parted:
            yield _parted_id(dataset, parted[0])
        if not is_probed and (dataset.is_split_at_random or dataset.copies) and (leak := probe(search, ids)):
            yield leak.doubt
    split, groups = setting.splitter.split(dataset, 0), dataset.groups
    yield from split_copies(dataset, split.train, split.test)
    if groups is not None and any(np.isin(groups[part.test], groups[part.train]).any() for part in dataset.partitions):
        yield Doubt("The given folds put some groups on both sides, so the scores are optimistic.")


def _parted_id(dataset: Dataset, found: Relation) -> Doubt:
    splits = "Random splits are" if dataset.is_split_at_random or dataset.copies else "The splits may be"
    text = f"{splits} too kind, given column '{found.column}': rows with the same id fall on both sides."
    if DivisibleRows(dataset.positive, found.groups).fewest_units() < FEWEST_POSITIVE_UNITS:
        return Doubt(text, "Too few of its ids have the rarer class to hold some back, so collect more of them.")
    return Doubt(text, f"Set `group: {found.column}`" + " and `unplaced: allow`" * found.has_gaps + ".")
