"""How `advise` splits a file: as the user says, or else so that test rows are as new as later rows will be."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rebalance.advisor.candidates import EFFORTS
from rebalance.advisor.request import Request
from rebalance.core.errors import RebalanceError
from rebalance.data.cells.dates import looks_like_date
from rebalance.data.cells.missing import is_missing
from rebalance.data.cells.numbered_dates import are_numbered_dates
from rebalance.data.checks.groups import repeated_ids
from rebalance.data.checks.relations import Relation, Search
from rebalance.data.columns.date_features import CELLS_TRIED_AS_DATES
from rebalance.data.dataset import Dataset
from rebalance.data.loading import Loader
from rebalance.data.readers.table import as_text
from rebalance.data.remarks import Doubt
from rebalance.data.source import NOT_DATES
from rebalance.spec.open_file import OpenFile, open_file
from rebalance.validation.disjoint_splitters import KFold, TimeOrdered
from rebalance.validation.learnable import FEWEST_POSITIVE_UNITS, positive_units, require_learnable
from rebalance.validation.method import INNER_FOLDS
from rebalance.validation.partition import DivisibleRows, period_starts
from rebalance.validation.probe import Leak, probe

MOST_PERIODS = 4
REPEATED_ID = "several rows share an id"


@dataclass(frozen=True)
class Design:
    opened: OpenFile
    reading: Mapping[str, Any]  # the spec's `dataset` keys
    splits: Mapping[str, Any]  # the spec's `splits` keys
    reason: str = ""  # why a group or a time was chosen for the user
    is_probed: bool = False  # the probe has nothing more to say about these splits
    doubts: tuple[Doubt, ...] = ()  # what the probe found, and no split could avoid

    @property
    def positive_units(self) -> int:
        return positive_units(self.opened.dataset())


def choose_design(request: Request, loader: Loader) -> Design:
    stated = _stated_design(request, loader)
    dataset = stated.opened.dataset()
    if request.split == "random" or not (dataset.is_split_at_random or dataset.copies):
        return stated
    search = Search(stated.opened.file, dataset)
    ids = repeated_ids(search)
    leak = probe(search, ids)
    for group, time, reason in _choices(ids, leak):
        with suppress(RebalanceError):  # no such split is possible
            chosen = _stated_design(_splitting_by(group, time, request), loader)
            if _is_possible(chosen):
                return replace(chosen, reason=reason, doubts=_unavoided(leak, group, time))
    return replace(stated, is_probed=True, doubts=_unavoided(leak, None, None))


def _unavoided(leak: Leak | None, group: Relation | None, time: Relation | None) -> tuple[Doubt, ...]:
    """The doubt that a split by these columns leaves."""
    if leak is None or (group, time) == (leak.group, leak.time):
        return ()
    if leak.group and time:
        return (
            Doubt(f"Later rows share values of '{leak.group.column}' with earlier ones, so new ones may score lower."),
        )
    return (leak.doubt,)


def _choices(ids: list[Relation], leak: Leak | None) -> Iterator[tuple[Relation | None, Relation | None, str]]:
    """Each group and time to try, with its reason, from the best design to the least good."""
    if leak:
        yield leak.group, leak.time, leak.reason
        if leak.group and leak.time:
            yield None, leak.time, leak.reason
            yield leak.group, None, REPEATED_ID if leak.group in ids else "its positives come in groups"
    for found in ids:
        yield found, None, REPEATED_ID


def _splitting_by(group: Relation | None, time: Relation | None, request: Request) -> Request:
    """The request of a user who knows of these columns."""
    reading = dict(request.reading)
    if group:
        reading["group"] = group.column
    if any(relation and relation.has_gaps for relation in (group, time)):
        reading["unplaced"] = "allow"
    return replace(request, reading=reading, time=time.column if time else None)


def _is_possible(design: Design) -> bool:
    """Whether the training rows can be cut into inner folds. Raises RebalanceError if a split fails."""
    dataset, folds = design.opened.dataset(), design.splits.get("folds")
    if folds is None:
        return True
    splitter = (
        TimeOrdered(folds=folds)
        if dataset.times is not None
        else KFold(folds=folds, repeats=design.splits["repeats"], seed=design.splits["seed"])
    )
    for index in range(splitter.count(dataset)):
        train = splitter.split(dataset, index).train
        times = None if dataset.times is None else dataset.times[train]
        if not any(DivisibleRows(dataset.positive[train], dataset.groups_of(train), times).folds(INNER_FOLDS, 0)):
            return False
    return True


def _stated_design(request: Request, loader: Loader) -> Design:
    if sum(option is not None for option in (request.time, request.test, request.repeats)) > 1:
        raise RebalanceError("`time`, `test` and `repeats` each decide the splits. Give one of them.")
    if request.split == "random" and (request.time or request.test or request.reading.get("group")):
        raise RebalanceError("`split: random` does not go with `group`, `time` or `test`. Give one of them.")
    placing = {"time": request.time} if request.time else {"test": str(request.test)} if request.test else {}
    reading, side = dict(request.reading), "apart" if request.split == "random" else "together"
    copies = {} if placing or reading.get("group") else {"copies": side}
    opened = open_file(request.file, reading, placing | copies, loader)
    if request.time and (column := _date_that_is_a_feature(opened, request.time)):
        reading["date"] = [*opened.source.options.date, column]
        opened = open_file(request.file, reading, placing, loader)
    dataset, table = opened.dataset(), opened.file.table
    if request.time:
        _require_both_classes_in_both_halves(dataset, as_text(table.column(table.require(request.time, "time"))))
    require_learnable(dataset, opened.remarks())
    return Design(opened, reading, placing | _folds(request, dataset) | copies | {"seed": request.seed})


def _date_that_is_a_feature(opened: OpenFile, time: str) -> str | None:
    """A `time` column of dates is a feature too, unless it is ignored."""
    file, table = opened.file, opened.file.table
    column = table.require(time, "time")
    is_ignored = column in (table.require(name, "ignore") for name in file.options.ignore)
    cells = [cell for cell in table.distinct(column)[0][:CELLS_TRIED_AS_DATES] if any(map(str.isdigit, cell))]
    are_dates = bool(cells) and all(map(looks_like_date, cells))
    if not (file.options.dates == NOT_DATES or column in (table.require(n, "numeric") for n in file.options.numeric)):
        gaps = table.gap_words(column, file.options)
        known = [cell for cell in table.distinct(column)[0] if not is_missing(cell, gaps)]
        are_dates |= are_numbered_dates(column, known)
    return column if are_dates and file.role_of(column) == "time" and not (is_ignored or table.nameless) else None


def _folds(request: Request, dataset: Dataset) -> dict[str, Any]:
    if request.test:
        return {}
    if request.time:
        return {"folds": _usable_periods(dataset)}
    if request.repeats:
        return {"repeats": request.repeats, "train": 0.7}
    effort, units = EFFORTS[request.effort], positive_units(dataset)
    wanted = effort.folds if units > 2 * FEWEST_POSITIVE_UNITS else max(effort.folds, FEWEST_POSITIVE_UNITS)
    return {"folds": min(wanted, units), "repeats": effort.repeats}


def _usable_periods(dataset: Dataset) -> int:
    """The largest number of test periods that works.

    Every period must have both classes, and the earliest training rows enough positives for inner folds.
    """
    for count in range(MOST_PERIODS, 1, -1):
        with suppress(RebalanceError):
            if _earliest_units(dataset, count) >= 2 * FEWEST_POSITIVE_UNITS:
                return count
    return 1


def _earliest_units(dataset: Dataset, periods: int) -> int:
    """The times at which the first training rows have their rarer class. Raises RebalanceError if a split fails."""
    first, *_ = (TimeOrdered(folds=periods).split(dataset, index).train for index in range(periods))
    assert dataset.times is not None
    return DivisibleRows(dataset.positive[first], None, dataset.times[first]).fewest_units()


def _require_both_classes_in_both_halves(dataset: Dataset, written_times: list[str]) -> None:
    """The coarsest split by time trains on the first half of the rows and tests on the second."""
    times = dataset.times
    assert times is not None
    starts = period_starts(times, 1)
    if not starts:
        raise RebalanceError(f"{dataset.name}: every row has the same time, so none is later. Leave out `time`.")
    for name, in_class in (("positive", dataset.positive), ("negative", ~dataset.positive)):
        rows = np.flatnonzero(in_class)
        first, last = rows[times[rows].argmin()], rows[times[rows].argmax()]
        if times[first] >= starts[0] or times[last] < starts[0]:
            which, row, side = ("first", first, "train") if times[first] >= starts[0] else ("last", last, "test")
            raise RebalanceError(
                f"{dataset.name}: the {which} {name} occurs at '{written_times[row]}', after "
                f"{np.mean(times < times[row]):.0%} of the rows, so half of them have none to {side} on. Split the "
                "file at a time with both classes on each side, and give the later part as `test` in place of `time`."
            )
