"""The columns that place a row in a split, and are not features: its group, its time and its fold."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.core.errors import RebalanceError, counted
from rebalance.data.cells import dates, numbers
from rebalance.data.cells.missing import is_missing
from rebalance.data.cells.numbered_dates import is_recent_date
from rebalance.data.cells.timeline import Timeline
from rebalance.data.columns.categories import level_of, usual_spellings
from rebalance.data.columns.column import columns_of
from rebalance.data.columns.encoding import encode
from rebalance.data.columns.inference import learn_fields
from rebalance.data.columns.split_dates import joined_date
from rebalance.data.paths import natural_order
from rebalance.data.readers.table import Table, as_text
from rebalance.data.source import NOT_DATES, ReadOptions

MOST_GIVEN_FOLDS = 1000
FEWEST_BESIDE_PLACEHOLDER, OUTSIZED = 20, 5  # ids; and its rows, as a multiple of those of any other id
ALWAYS_TRAINS = ("-1", "train", "training")  # scikit-learn's PredefinedSplit marks such rows with -1


@dataclass(frozen=True)
class Partition:
    """A split that comes with the data."""

    name: str
    train: Indices
    test: Indices


def group_names(table: Table, column: str) -> list[str]:
    distinct, codes = table.distinct(column)
    return np.array(list(map(level_of, distinct)), object)[codes].tolist()


def _complete(table: Table, name: str, role: str, options: ReadOptions) -> list[str]:
    column = table.require(name, role)
    table.require_readable([column], can_ignore=not options.is_later_file)
    cells, words = group_names(table, column), table.gap_words(column, options)
    for cell in dict.fromkeys(cells):
        if is_missing(cell, words):
            place = table.place(cells.index(cell))
            other_fix = "" if role == "fold" else ", or set `unplaced: allow`"
            raise RebalanceError(f"{place}: the {role} in column '{name}' is missing. Fill it in{other_fix}.")
    return cells


def gaps(table: Table, column: str, options: ReadOptions) -> Mask:
    (distinct, codes), words = table.distinct(column), table.gap_words(column, options)
    return np.array([is_missing(cell, words) for cell in distinct], bool)[codes]


def read_groups(table: Table, options: ReadOptions) -> Indices | None:
    if options.group is None:
        return None
    if options.unplaced == "refuse":
        _complete(table, options.group, "group", options)
    column = table.require(options.group, "group")
    table.require_readable([column], can_ignore=not options.is_later_file)
    return placing_groups(table, column, options)


def later_groups(table: Table, options: ReadOptions) -> Indices | None:
    """For a file that is only scored, which may lack the column."""
    column = table.find(options.group) if options.group else None
    return None if column is None else placing_groups(table, column, options)


def placing_groups(table: Table, column: str, options: ReadOptions) -> Indices:
    """The groups that splits keep whole. Where rows may lack a group, those with a placeholder lack one too."""
    groups = numbered_groups(table, column, options)
    if options.unplaced == "refuse":
        return groups
    alone = len(groups) + np.arange(len(groups))
    return np.unique(np.where(placeholder_rows(table, column, options), alone, groups), return_inverse=True)[1]


def placeholder_rows(table: Table, column: str, options: ReadOptions) -> Mask:
    """The rows whose id stands for nobody: it is far commoner than any other, and is written as no real one is.

    That is -1, or noughts or nines alone, or a word such as `guest` among ids with digits.
    """
    words, (cells, codes) = table.gap_words(column, options), table.distinct(column)
    known = [(cell, rows) for cell, rows in table.counts(column).most_common() if not is_missing(cell, words)]
    if len(known) <= FEWEST_BESIDE_PLACEHOLDER or known[0][1] < OUTSIZED * known[1][1]:
        return np.zeros(len(codes), bool)
    commonest = known[0][0]
    is_lone_word = not re.search(r"\d", commonest) and all(re.search(r"\d", cell) for cell, _ in known[1:])
    is_placeholder = is_lone_word or bool(re.fullmatch(r"(-1|\D*0+|\D*99+|-9)(\.0)?", commonest))
    return np.array([is_placeholder and cell == commonest for cell in cells])[codes]


def numbered_groups(table: Table, column: str, options: ReadOptions) -> Indices:
    """Each row's group. Spellings of one name are one group, unless `verbatim`, and a gap is a group of its own."""
    cells = group_names(table, column)
    if not table.is_verbatim(column, options):
        cells = list(map(usual_spellings(Counter(cells)).__getitem__, cells))
    (names, numbers), words = np.unique(cells, return_inverse=True), table.gap_words(column, options)
    is_gap = np.array([is_missing(name, words) for name in names.tolist()])[numbers]
    numbers[is_gap] = len(names) + np.arange(is_gap.sum())
    return np.unique(numbers, return_inverse=True)[1]


def repeated_ids(table: Table, columns: Iterable[str], options: ReadOptions) -> Indices | None:
    """Each row's number in those of the columns in which some rows agree, side by side. None if there is none."""
    rows = len(table.lines)
    numbers = [numbered_groups(table, name, options) for name in columns if len(table.distinct(name)[0]) < rows]
    repeated = [of_rows for of_rows in numbers if of_rows.max() + 1 < rows]
    return np.column_stack(repeated) if repeated else None


def read_times(table: Table, options: ReadOptions) -> Floats | None:
    """Dates as seconds, or plain numbers as they are. Only their order matters. A row without one has NaN."""
    if options.time is None:
        return None
    name = table.require(options.time, "time")
    if options.dates != NOT_DATES and (joined := joined_date(table, name)) is not None:
        return joined
    if options.unplaced == "allow" and (is_gap := gaps(table, name, options)).any() and not is_gap.all():
        known = read_times(table.where(~is_gap), options)
        assert known is not None
        times = np.full(len(is_gap), np.nan)
        times[~is_gap] = known
        return times
    cells = _complete(table, options.time, "time", options)
    distinct, position = np.unique(cells, return_inverse=True)
    written = distinct.tolist()
    is_stated = name in (table.require(stated, "date") for stated in options.date)
    are_numbered = is_stated and all(is_recent_date(cell) or cell in dates.PACKED_PLACEHOLDERS for cell in written)
    texts = written if are_numbered else dates.unpacked(written, options.dates)
    is_dated = are_numbered or options.dates or 2 * sum(map(dates.looks_like_date, texts)) > len(texts)
    if options.dates == NOT_DATES or (not is_dated and any(map(numbers.looks_numeric, texts))):
        columns = columns_of(table, [(name, "numeric")], options)
        return encode(columns, learn_fields(columns)).toarray().ravel()

    def locate(text: str) -> str:
        cell = written[texts.index(text)]
        return f"{table.place(cells.index(cell))}: '{cell}' in column '{name}'"

    try:
        times = _in_utc(table, texts, np.bincount(position), dates.settle_order(texts, options.dates, locate), locate)
    except RebalanceError as error:
        if texts == written:
            raise
        raise RebalanceError(f"{error} If the column holds plain numbers, set `dates: {NOT_DATES}`.") from error
    if (is_gap := np.isnan(times)).all() or (is_gap.any() and options.unplaced == "refuse"):
        other_fix = "" if is_gap.all() else ", or set `unplaced: allow`"
        raise RebalanceError(f"{locate(texts[is_gap.argmax()])} stands for a missing time. Fill it in{other_fix}.")
    return times[position]


def _in_utc(table: Table, texts: list[str], rows: Indices, order: str | None, locate: Callable[[str], str]) -> Floats:
    dates.require_one_zone(texts, locate)
    moments = []
    for text in texts:
        if (moment := dates.moment_of(text, order, table.serial_of_1970)) is None:
            raise RebalanceError(f"{locate(text)} {dates.NO_DATE}")
        moments.append(moment)
    timeline = replace(Timeline.learn(moments, rows, lambda at: locate(texts[at])), zone=0.0)
    return np.array(list(map(timeline.seconds, moments)), float)


def placed(times: Floats) -> Floats:
    """A row without a time joins the earliest period, which is never tested."""
    return np.where(np.isnan(times), np.nanmin(times), times)


def time_span(table: Table, options: ReadOptions, times: Floats) -> str:
    """The earliest and latest cell, which show at a glance whether the column was read as meant."""
    column = table.require(options.time or "", "time")
    if options.dates != NOT_DATES and joined_date(table, column) is not None:
        start, end = np.array([times.min(), times.max()]).astype("M8[s]").astype("M8[D]")
        return f"{table.path.name}: time runs from {start} to {end}, by column '{options.time}' and its year."
    cells = as_text(table.column(column))
    first, last = cells[np.nanargmin(times)], cells[np.nanargmax(times)]
    return f"{table.path.name}: time runs from '{first}' to '{last}' in column '{options.time}'."


def read_partitions(table: Table, options: ReadOptions) -> tuple[Partition, ...]:
    """Each value of the fold column tests once, in natural order, while all other rows train."""
    if options.fold is None:
        return ()
    cells = np.array([cell.casefold() for cell in _complete(table, options.fold, "fold", options)])
    values = sorted(set(cells.tolist()), key=natural_order)
    # Beside `train` and `test`, a third value is a validation part, and the test rows must not train for it.
    tested = ["test"] if {"train", "test"} <= set(values) else [value for value in values if value not in ALWAYS_TRAINS]
    if len(values) < 2 or not 0 < len(tested) <= MOST_GIVEN_FOLDS:
        raise RebalanceError(
            f"{table.path}: column '{options.fold}' has {counted(len(values), 'value')}, and a fold column needs "
            f"from 2 to {MOST_GIVEN_FOLDS:,}. Name another under `partitions`."
        )
    return tuple(Partition(value, np.flatnonzero(cells != value), np.flatnonzero(cells == value)) for value in tested)
