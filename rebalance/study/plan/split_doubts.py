"""Doubts about a study's splits: its test rows may be closer to the training rows than new ones will be."""

from collections.abc import Iterator

import numpy as np

from rebalance.data.checks.copies import split_copies
from rebalance.data.dataset import Dataset
from rebalance.data.remarks import Doubt
from rebalance.data.user_file import UserFile
from rebalance.study.plan.setting import Setting
from rebalance.validation.probe import probe


def split_doubts(setting: Setting, dataset: Dataset, file: UserFile | None, *, is_probed: bool) -> Iterator[Doubt]:
    if file is None:
        return
    if not is_probed and (dataset.is_split_at_random or dataset.copies) and (leak := probe(file, dataset)):
        yield leak.doubt
    split, groups = setting.splitter.split(dataset, 0), dataset.groups
    yield from split_copies(dataset, split.train, split.test)
    if groups is not None and any(np.isin(groups[part.test], groups[part.train]).any() for part in dataset.partitions):
        yield Doubt("The given folds put some groups on both sides, so the scores are optimistic.")
