"""A quick test of whether random splits are too kind to a table, because its rows come in groups or in runs of time.

A small forest is cross-validated twice: on folds that are dealt at random, and on folds that keep one column's groups,
or blocks of its time, apart. Both train on as many rows, so only what leaks between related rows can make a difference.
Rows and groups are taken in the order of their content, so the order of the file changes nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rebalance.core.arrays import Floats, Indices, Mask, column_counts, column_medians
from rebalance.core.seeds import generator
from rebalance.data.checks.groups import parted_share, possible_groups
from rebalance.data.checks.relations import Relation, Search
from rebalance.data.checks.times import possible_times
from rebalance.data.columns.date_features import parts_that_recur
from rebalance.data.dataset import Dataset
from rebalance.data.remarks import Doubt
from rebalance.stats.intervals import placements
from rebalance.validation.partition import period_starts, stratified_parts

FOLDS, TREES, LEAF_ROWS = 3, 25, 2
MOST_POSITIVES, MOST_NEGATIVES, MOST_COLUMNS = 400, 1500, 100
FEWEST_POSITIVES_TO_PROBE = 9
NEAREST, PRIOR_POSITIVES = 10, 0.5  # the rows on each side in time; and k in `_excess_risk`
SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")
LEAST_FALL = 0.02  # of AROC
# The standard errors by which the score must fall. Clusters of positives are strong evidence by themselves.
CLEAR, SIGNIFICANT, CLEAR_IF_UNLIKELY = 1, 2, 3.3


@dataclass(frozen=True)
class Leak:
    """Random splits, of rows or of whole subjects, score clearly higher than splits by these columns."""

    group: Relation | None
    time: Relation | None
    at_random: float
    kept_apart: float

    @property
    def fall(self) -> float:
        return self.at_random - self.kept_apart

    @property
    def reason(self) -> str:
        rows = "later rows" if self.time else "unseen groups"
        return (
            f"a quick test gave an AROC of {self.at_random:.2f} on random splits, but {self.kept_apart:.2f} on {rows}"
        )

    @property
    def doubt(self) -> Doubt:
        relation = self.time or self.group
        assert relation is not None
        key = f"splits.time: {relation.column}" if self.time else f"group: {relation.column}"
        return Doubt(f"Random splits are too kind, given column '{relation.column}': {self.reason}.", f"Set `{key}`.")


def probe(search: Search, ids: list[Relation]) -> Leak | None:
    """The split that costs most against a random one, if any clearly does. It is by a group, a time, or both.

    The first of the repeated `ids` names the subjects. They need no test, so the question is what leaks besides.
    """
    positive = search.dataset.positive[search.rows]
    if min(positive.sum(), (~positive).sum()) < FEWEST_POSITIVES_TO_PROBE:
        return None
    subjects, groups = next(iter(ids), None), possible_groups(search, ids)
    times = possible_times(search, ids, groups)
    groups = [group for group in groups if all(group.column != time.column for time in times)]
    by_time = _worst(_leak_in_time(search, time, subjects) for time in times)
    by_group = _worst(_leak_in_groups(search, group, subjects) for group in groups)
    if not (by_time and by_group):
        return by_time or by_group
    group, time = by_group.group, by_time.time
    assert group and time
    if _carry_on(group, time):
        return by_time
    # A patient's visits are close in time, so one column often does for both.
    worst, settled = (by_time, time) if by_time.fall > by_group.fall else (by_group, group)
    scores = _clear_fall(search, [group, time], [settled], SIGNIFICANT)
    return Leak(group, time, worst.at_random, scores[1]) if scores else worst


def _worst(leaks: Iterator[Leak | None]) -> Leak | None:
    return max(filter(None, leaks), key=lambda leak: leak.fall, default=None)


def _carry_on(group: Relation, time: Relation) -> bool:
    """Whether most rows of the later half belong to groups that the earlier half has too, as in a panel."""
    is_later = time.values >= period_starts(time.values, 1)[0]
    return bool(np.isin(group.values[is_later], group.values[~is_later]).mean() > 0.5)


def _leak_in_time(search: Search, time: Relation, subjects: Relation | None) -> Leak | None:
    """Subjects that carry on will be there in later rows too, so then time alone is right."""
    if subjects is None or subjects.column == time.column or _carry_on(subjects, time):
        # A date is a time even without runs, so its fall need only be significant. A counter may be anything.
        errors = CLEAR if time.is_likely else SIGNIFICANT if time.is_feature else CLEAR_IF_UNLIKELY
        scores = _clear_fall(search, [time], [], errors)
        return scores and Leak(None, time, *scores)
    errors = SIGNIFICANT if time.is_feature else CLEAR_IF_UNLIKELY
    scores = _clear_fall(search, [subjects, time], [subjects], errors)
    return scores and Leak(subjects, time, *scores)


def _leak_in_groups(search: Search, group: Relation, subjects: Relation | None) -> Leak | None:
    """A group can take the place of the subjects only if it keeps them whole, as a school does its pupils."""
    if subjects is None:
        scores = _clear_fall(search, [group], [], CLEAR if group.is_likely else CLEAR_IF_UNLIKELY)
    elif parted_share(search.dataset.positive, subjects.groups, group.groups):
        return None
    else:  # the subjects alone would make the positives cluster in it
        scores = _clear_fall(search, [group], [subjects], CLEAR_IF_UNLIKELY)
    return scores and Leak(group, None, *scores)


def _clear_fall(
    search: Search, stricter: list[Relation], kinder: list[Relation], errors: float
) -> tuple[float, float] | None:
    """The AROC of the kinder and of the stricter split, if their difference is large and that many standard errors."""
    dataset, rows = search.dataset, _sample(search, stricter[0])
    x, positive = _columns(dataset, rows, stricter), dataset.positive[rows]
    learnt = [relation for relation in stricter if relation.is_feature and relation.is_likely]
    before, after = (
        _placements(x, positive, _parts(dataset, rows, apart), [r.of_rows(rows) for r in learnt if r not in apart])
        for apart in (kinder, stricter)
    )
    is_paired = ~np.isnan(before + after)
    if is_paired.sum() < FEWEST_POSITIVES_TO_PROBE:
        return None
    falls = (before - after)[is_paired]
    # A score below guessing comes from the order of a sorted file, and not from a leak.
    if min(falls.mean(), before[is_paired].mean() - 0.5) < max(
        LEAST_FALL, errors * falls.std(ddof=1) / np.sqrt(len(falls))
    ):
        return None
    return float(before[is_paired].mean()), float(after[is_paired].mean())


def _sample(search: Search, relation: Relation) -> Indices:
    """Enough rows of each class, with their groups whole."""
    rows, positive = search.rows, search.dataset.positive
    units = np.arange(len(rows)) if relation.is_time else _by_first_row(relation.groups[rows])
    order = rows[np.argsort(generator("probe").permutation(len(rows))[units], kind="stable")]
    return np.append(order[positive[order]][:MOST_POSITIVES], order[~positive[order]][:MOST_NEGATIVES])


def _by_first_row(groups: Indices) -> Indices:
    """The same groups, each numbered by its first row, whatever numbers the file's order gave them."""
    _, first, position = np.unique(groups, return_index=True, return_inverse=True)
    return first[position]


def _columns(dataset: Dataset, rows: Indices, probed: list[Relation]) -> np.ndarray:
    """The commonest features. A probed column is one number, and a date also gives the parts that recur."""
    is_used = ~dataset.is_ngram
    starts = np.cumsum([0, *(field.width for field in dataset.fields)])
    for field, start in zip(dataset.fields, starts, strict=False):
        for relation in (relation for relation in probed if relation.column == field.name):
            recurring = parts_that_recur(relation.values) if field.cycles else set()
            is_used[start : start + field.width] = [level in recurring for level in field.levels] or False
    x = dataset.x[rows]
    counts = column_counts(x) * is_used
    commonest = np.argsort(-counts, kind="stable")[: min(MOST_COLUMNS, np.count_nonzero(counts))]
    x = x[:, commonest]
    filled = np.where(np.isnan(cells := x.toarray()), column_medians(x, np.arange(x.shape[1])), cells)
    own = [_ranks(relation, rows) for relation in probed if relation.is_feature]
    # A forest works in single precision. The constant column is for a table that has no other.
    return np.column_stack([filled.clip(-1e30, 1e30), *own, np.zeros(len(rows))]).astype(np.float32)


def _ranks(relation: Relation, rows: Indices) -> Indices:
    """Each gap is a group of its own, whose number comes from the file's order. So all lone rows get one rank."""
    values = relation.values
    if relation.has_gaps and not relation.is_time:
        values = np.where(np.bincount(relation.groups)[relation.groups] > 1, values, -1)
    return np.unique(values[rows], return_inverse=True)[1]


def _parts(dataset: Dataset, rows: Indices, apart: list[Relation]) -> Indices:
    """Each row's fold. Copies stay together in any case."""
    positive, copies = dataset.positive[rows], None if dataset.groups is None else dataset.groups[rows]
    groups = next((r.groups[rows] for r in apart if not r.is_time), copies)
    groups = None if groups is None else _by_first_row(groups)
    times = next((r.values[rows] for r in apart if r.is_time), None)
    if times is None:
        return stratified_parts(positive, groups, FOLDS, generator("probe"))
    if groups is not None:
        times = (np.bincount(groups, times) / np.bincount(groups).clip(min=1))[groups]
    return np.searchsorted(period_starts(times[positive], FOLDS - 1), times, "right")


def _placements(x: np.ndarray, positive: Mask, parts: Indices, shared: list[Relation]) -> Floats:
    """For each positive, the share of its fold's negatives that score lower. Their mean is the AROC.

    `shared` holds the columns from whose values a model could learn the labels of related rows. Those labels are
    used if that scores better, as a race would choose.
    """
    folds, risks = list(_usable_folds(positive, parts)), np.full(len(positive), positive.mean())
    for is_held in folds:
        risks[is_held] = (_forest_scores(x[~is_held], positive[~is_held], x[is_held]) + positive.mean()) / 2
    alone, with_shared = np.full((2, len(positive)), np.nan)
    for is_held in folds:
        excess = np.prod([_excess_risk(relation, positive, risks, is_held) for relation in shared], axis=0)
        for found, scores in ((alone, risks[is_held]), (with_shared, risks[is_held] * excess)):
            found[is_held & positive] = placements(scores[positive[is_held]], scores[~positive[is_held]])
    return max(alone[positive], with_shared[positive], key=np.nansum)


def _excess_risk(relation: Relation, positive: Mask, risks: Floats, is_held: Mask) -> Floats:
    """(found + k) / (expected + k), for the positives among the training rows of a row's group, or nearest in time.

    A race's best machine can learn that much from the column, and a few random trees would miss most of it.
    """
    order = np.flatnonzero(~is_held)[np.argsort(relation.values[~is_held], kind="stable")]
    first, end = (np.searchsorted(relation.values[order], relation.values[is_held], side) for side in SIDES)
    if relation.is_time:
        first, end = (first - NEAREST).clip(min=0), (end + NEAREST).clip(max=len(order))
    found, expected = (np.append(0, np.cumsum(values[order])) for values in (positive, risks))
    return (found[end] - found[first] + PRIOR_POSITIVES) / (expected[end] - expected[first] + PRIOR_POSITIVES)


def _forest_scores(x: np.ndarray, positive: Mask, held_x: np.ndarray) -> Floats:
    """Extremely randomised trees. On so few rows, scikit-learn's own forest spends most of its time between trees."""
    from sklearn import config_context
    from sklearn.tree import ExtraTreeRegressor

    tree = ExtraTreeRegressor(min_samples_leaf=LEAF_ROWS, max_features=0.5, random_state=np.random.RandomState(0))
    x, y = np.asfortranarray(x), positive.astype(float)
    with config_context(skip_parameter_validation=True):
        return np.mean([tree.fit(x, y, check_input=False).predict(held_x, False) for _ in range(TREES)], axis=0)


def _usable_folds(positive: Mask, parts: Indices) -> Iterator[Mask]:
    for is_held in (parts == part for part in np.unique(parts)):
        if all(len(np.unique(positive[side])) == 2 for side in (is_held, ~is_held)):
            yield is_held
