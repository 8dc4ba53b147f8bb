"""Rows that are one case written twice, with small changes.

A row's near copies are its neighbours up to the last one that is under a quarter as far as the fifth one after it.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import betainc

from rebalance.core.arrays import Floats, Indices, Mask, row_hashes
from rebalance.data.checks.neighbours import affordable, as_points, nearest, shuffled, standardised
from rebalance.data.dataset import Dataset

NEARER, BEYOND, MOST_COPIES = 0.25, 5, 25
FEWEST_ROWS, MOST_ASKED = 20, 250  # the second is of each class
NEARLY_ALL = 0.9  # by chance, about 0.8 of the points on a curve have a near copy, and fewer in more dimensions
FALSE_ALARM = 0.01
MOST_BLOCK_ROWS, SEARCHES = 1000, 3


def near_pairs(dataset: Dataset, largest_set: int) -> Indices:
    """Two arrays of rows, each a near copy of its counterpart. They are empty unless a sample shows such copies."""
    dataset, none = dataset.without_ngrams(), np.empty((2, 0), np.intp)
    # In the order of their hashes, the rows are shuffled in a way that owes nothing to the file's order.
    _, first, point_of = np.unique(row_hashes(dataset.x), return_index=True, return_inverse=True)
    if len(first) < FEWEST_ROWS or not dataset.x.shape[1]:
        return none
    count = min(MOST_COPIES, largest_set - 1, len(first) // 2) + BEYOND
    x = standardised(dataset.x[first])[0]
    points, positive = as_points(x), np.bincount(point_of, dataset.positive) > 0
    owner = np.arange(len(first))
    if dataset.groups is not None:
        owner = np.full(len(first), dataset.groups.max())
        np.minimum.at(owner, point_of, dataset.groups)
    most = affordable(MOST_ASKED, len(points))
    asked = np.concatenate([np.flatnonzero(of_class)[:most] for of_class in (positive, ~positive)])
    neighbours, is_copy = _copies_among(points, asked, count)
    # The copies within one group are on one side already, and say nothing about those in different groups.
    has_copy = (is_copy & (owner[neighbours] != owner[asked, None])).any(axis=1)
    agrees = positive[neighbours] == positive[asked, None]
    classes = (positive[asked], ~positive[asked])
    suspects = [rows for rows in classes if _tell_the_label(is_copy[rows & has_copy], agrees[rows & has_copy])]
    suspects += [np.ones(len(asked), bool)] if has_copy.mean() >= NEARLY_ALL else []
    if not suspects:
        return none
    by_chance = _copies_among(as_points(shuffled(x, dataset)), asked, count)[1][:, 0].mean()
    if max(has_copy[rows].mean() for rows in suspects) <= 2 * by_chance:
        return none
    pairs = np.hstack(list(_all_pairs(points, count)))
    rows = np.flatnonzero(np.isin(point_of, pairs))
    return np.hstack([first[pairs], [rows, first[point_of[rows]]]])


def _copies_among(points: Floats, asked: Indices, count: int) -> tuple[Indices, Mask]:
    """Each asked point's neighbours, and which of them are its near copies."""
    neighbours, distances = nearest(points, asked, count)
    is_before_gap = np.pad(distances[:, :-BEYOND] < NEARER * distances[:, BEYOND:], ((0, 0), (0, BEYOND)))
    return neighbours, np.logical_or.accumulate(is_before_gap[:, ::-1], axis=1)[:, ::-1]


def _tell_the_label(is_copy: Mask, agrees: Mask) -> bool:
    """Whether rows share their label with their copies more often than with the next five neighbours.

    It is a binomial test, in which each set of copies counts once. Rows that are close by chance do not pass it.
    """
    if not len(is_copy):
        return False
    copies = is_copy.sum(axis=1)
    weights = 1 / (1 + copies)
    sets, hits = weights.sum(), weights @ ((agrees & is_copy).sum(axis=1) / copies)
    further = np.take_along_axis(agrees, copies[:, None] + np.arange(BEYOND), 1).sum(axis=1)
    usual = (weights @ further + 0.5) / (BEYOND * sets + 1)
    return bool(hits > 0 and betainc(hits, sets - hits + 1, usual) < FALSE_ALARM)


def _all_pairs(points: Floats, count: int) -> Iterator[Indices]:
    """A large table is searched in blocks, and several times over, since a cut between blocks may part two copies."""
    random = np.random.default_rng(0)
    blocks = [np.arange(len(points))] * (SEARCHES if len(points) > MOST_BLOCK_ROWS else 1)
    while blocks:
        block = blocks.pop()
        if len(block) > MOST_BLOCK_ROWS:
            blocks += np.array_split(block[np.argsort(points[block] @ random.normal(size=points.shape[1]))], 2)
            continue
        neighbours, is_copy = _copies_among(points[block], np.arange(len(block)), count)
        yield block[np.array([np.nonzero(is_copy)[0], neighbours[is_copy]])]
