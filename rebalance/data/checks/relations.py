"""The columns that may tie a table's rows together, as groups or in time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.data import headers
from rebalance.data.columns import roles
from rebalance.data.columns.date_features import DAYS_PER_YEAR, SECONDS_PER_DAY, parts_that_recur
from rebalance.data.columns.kinds import Field
from rebalance.data.columns.split_dates import joined_date
from rebalance.data.dataset import Dataset
from rebalance.data.source import NOT_DATES
from rebalance.data.user_file import UNUSED, UserFile

FEWEST_GROUPS, LARGEST_GROUP = 20, 0.2  # the share of the rows
FEW_ROWS, MOST_ROWS = 20, 100  # in a group on average. Between these, a column may be a category such as a state
FEWEST_TIMES, MOST_UNDATED = 5, 0.2
LIFETIME = 20 * DAYS_PER_YEAR * SECONDS_PER_DAY  # unsorted dates that span more seconds than this are dates of birth
PERIODS = (3, 10, 30, 100, 300)  # the scales at which runs of positives are looked for
BANDS, EVENLY = 10, 0.1
SORTED = 0.5  # the least correlation between a row's place and its value's rank
FALSE_ALARM = 0.001
MOST_OF_A_KIND, MOST_EXAMINED, SCREENED_ROWS = 3, 300, 200

Clustering = Callable[[Indices, Indices], float]  # `_clustering` for the table's labels, given its groups and bands


@dataclass(frozen=True, eq=False)
class Relation:
    column: str
    is_time: bool
    values: Floats  # each row's time, or the number of its group
    is_likely: bool  # positives cluster in its groups or periods, and nothing else explains that
    is_feature: bool  # a model on random splits could learn from the column itself
    has_gaps: bool

    def of_rows(self, rows: Indices) -> "Relation":
        return replace(self, values=self.values[rows])


def relations(file: UserFile, dataset: Dataset, rows: Indices) -> list[Relation]:
    """The likeliest few of each kind, judged by the labels of those rows."""
    fields = {field.name: field for field in file.layout.fields}
    numbers, clustering = _whole_numbers(file), partial(_clustering, dataset.positive, rows)
    groups, times = _groups(file, fields, numbers, clustering), _times(file, numbers, clustering)
    # Sorted groups look like runs in time, and periods look like groups. The column's name tells which it holds.
    times = [t for t in times if headers.TIME.fits(t.column) or t.column not in (group.column for group in groups)]
    return [*(group for group in groups if group.column not in (time.column for time in times)), *times]


def _whole_numbers(file: UserFile) -> dict[str, Floats]:
    """The numeric columns that hold only whole numbers, and many different ones."""
    starts = {field.name: span.start for field, span in file.layout.spans() if field.is_one_number}
    if file.table.matrix is not None or not starts:
        return {}
    sample = np.sort(file.x[:: max(1, file.x.shape[0] // SCREENED_ROWS)][:, list(starts.values())].toarray(), axis=0)
    is_chosen = ~(sample % 1 > 0).any(axis=0) & ((np.diff(sample, axis=0) > 0).sum(axis=0) >= FEWEST_TIMES - 1)
    names = [name for name, chosen in zip(starts, is_chosen, strict=True) if chosen][:MOST_EXAMINED]
    by_column = file.x[:, [starts[name] for name in names]].tocsc()
    return {name: by_column[:, [at]].toarray().ravel() for at, name in enumerate(names)}


def _groups(
    file: UserFile, fields: dict[str, Field], numbers: dict[str, Floats], clustering: Clustering
) -> list[Relation]:
    """Columns of many small groups. Unless the positives cluster in them, a group has nothing to give away."""
    table, rows, found = file.table, file.x.shape[0], list[tuple[bool, float, Relation]]()
    categories = [name for name, field in fields.items() if len(field.categories) >= FEWEST_GROUPS]
    left_out = ("ignored", UNUSED) if file.options.use else ("ignored",)
    ignored = [name for name in table.cells if file.role_of(name) in left_out and name not in table.unreadable]
    counters_first = sorted(numbers, key=lambda name: _unevenness(numbers[name]))
    for name in [*file.ids, *ignored[:MOST_EXAMINED], *categories[:MOST_EXAMINED], *counters_first]:
        if name in file.kept:
            continue
        if name in numbers:
            groups = np.unique(numbers[name], return_inverse=True, equal_nan=False)[1]
        else:
            groups = roles.numbered_groups(table, name, file.options)
        sizes = np.bincount(groups)
        size = rows / len(sizes)
        if not FEWEST_GROUPS <= len(sizes) < rows or sizes.max() > LARGEST_GROUP * rows:
            continue
        if name in fields and size > MOST_ROWS:
            continue
        # If a column that is more like a name keeps the same rows together, this one can stay a feature.
        if name in fields and any(_describes(groups, other) for *_, other in found if other.is_likely):
            continue
        # A measurement has common values and rare ones, while a person's number says nothing about their rows.
        if name in numbers and np.abs(np.cumsum(sizes) / rows - np.linspace(0, 1, len(sizes) + 1)[1:]).max() > EVENLY:
            continue
        # Neighbouring values of a measurement have like risks, and that is no cluster.
        bands = (np.cumsum(sizes) - sizes)[groups] * BANDS // rows if name in numbers else np.zeros(rows, np.intp)
        if excess := clustering(groups, bands):
            is_feature = name in numbers or (name in fields and size <= FEW_ROWS)
            has_gaps = bool(roles.gaps(table, name, file.options).any())
            # Clustering alone does not make it a group, since an honest category or an ignored leak has it too.
            is_likely = is_feature or name in file.ids
            relation = Relation(name, False, groups.astype(float), is_likely, is_feature, has_gaps)
            found.append((name in fields, -excess, relation))
    return [relation for *_, relation in sorted(found, key=lambda entry: entry[:2])[:MOST_OF_A_KIND]]


def _unevenness(values: Floats) -> float:
    """How far the distinct values are from an even spread, which numbers that were handed out have."""
    distinct = np.unique(values[~np.isnan(values)])
    return float(np.abs((distinct - distinct[0]) / np.ptp(distinct) - np.linspace(0, 1, len(distinct))).max())


def _describes(groups: Indices, named: Relation) -> bool:
    """Whether a column has one value in each of those groups, and nearly as many values, as a person's income has."""
    of_name = named.values.astype(np.intp)
    pairs = len(np.unique(of_name * len(groups) + groups))
    return bool(pairs <= (1 + EVENLY) * (of_name.max() + 1) and 2 * groups.max() > of_name.max())


def _times(file: UserFile, numbers: dict[str, Floats], clustering: Clustering) -> list[Relation]:
    """Dates; or, without any, a number that the file is sorted by, if it is an id or is named like a time."""
    found = [relation for name, times in _dates(file) if (relation := _in_time(file, name, times, clustering))]
    # Without runs of positives, only what makes a row positive can have changed, and one date is enough to show that.
    if found:
        return [relation for relation in found if relation.is_likely][:MOST_OF_A_KIND] or found[:1]
    counters = {name: values for name, values in numbers.items() if headers.TIME.fits(name)} | dict(_numeric_ids(file))
    in_order = (_in_time(file, name, values, clustering) for name, values in counters.items() if _is_sorted(values))
    # A file may be sorted by anything, so runs of positives are needed here, and are not evidence by themselves.
    return [replace(relation, is_likely=False) for relation in in_order if relation and relation.is_likely][:1]


def _dates(file: UserFile) -> Iterator[tuple[str, Floats]]:
    """The dates that may say when each row arose, in seconds. One in several columns goes by its finest part."""
    found = {}
    for field, span in file.layout.spans():
        if field.has_trend:
            found[field.name] = (file.x[:, [span.start]].toarray().ravel() * DAYS_PER_YEAR * SECONDS_PER_DAY).round()
    names = [] if file.options.dates == NOT_DATES else [field.name for field in file.layout.fields]
    joined = [(name, seconds) for name in names if (seconds := joined_date(file.table, name)) is not None]
    for name, seconds in [*found.items(), *sorted(joined, key=lambda entry: -len(np.unique(entry[1])))[:1]]:
        if not headers.BIRTH.fits(name) and (_is_sorted(seconds) or np.ptp(seconds[~np.isnan(seconds)]) < LIFETIME):
            yield name, seconds


def _numeric_ids(file: UserFile) -> Iterator[tuple[str, Floats]]:
    table = file.table
    for name in file.ids:
        if not table.is_text(name):
            yield name, table.column(name).astype(float)
        elif plain := table.plain_numbers(name, file.options):
            yield name, plain.values


def _is_sorted(values: Floats) -> bool:
    """Nearly all steps go one way, and the values do not start again, as the day of the month does."""
    known = values[~np.isnan(values)]
    steps = np.diff(known)
    if min(np.sum(steps < 0), np.sum(steps > 0)) > 0.05 * np.count_nonzero(steps):
        return False
    ranks = np.unique(known, return_inverse=True)[1]
    return bool(not ranks.any() or abs(np.corrcoef(ranks, np.arange(len(known)))[0, 1]) > SORTED)


def _in_time(file: UserFile, name: str, times: Floats, clustering: Clustering) -> Relation | None:
    is_gap = np.isnan(times)
    if name in file.kept or is_gap.mean() > MOST_UNDATED or len(np.unique(times[~is_gap])) < FEWEST_TIMES:
        return None
    times = np.where(is_gap, np.nanmin(times), times)
    # A season that the rows go through twice is learnt, and is no run.
    months = times.astype("M8[s]").astype("M8[M]").astype(np.intp) % 12 * ("May" in parts_that_recur(times))
    place = np.searchsorted(np.sort(times), times)
    has_runs = any(clustering(12 * (place * count // len(times)) + months, months) for count in PERIODS)
    return Relation(name, True, times, has_runs, name not in file.ids, bool(is_gap.any()))


def _clustering(positive: Mask, rows: Indices, groups: Indices, bands: Indices) -> float:
    """z = sum of r_i r_j / sqrt(sum of (p (1 - p))^2), over the pairs of `rows` in one group; 0 unless clear.

    p is the share of positives in a row's band, and r is its label less p. Where few such pairs of positives are
    expected, z is far from normal, so their number must also be beyond Poisson's tail.
    """
    positive, groups, bands = positive[rows], groups[rows], bands[rows]
    sizes, hits = np.bincount(groups), np.bincount(groups, positive)
    share = np.zeros(len(sizes))
    share[groups] = (np.bincount(bands, positive) / np.bincount(bands).clip(min=1))[bands]
    pairs, shared = sizes * (sizes - 1) / 2, (hits * (hits - 1) / 2).sum()
    products = shared - ((sizes - 1) * hits * share).sum() + (pairs * share**2).sum()
    z = products / np.sqrt(max((pairs * (share * (1 - share)) ** 2).sum(), 1e-12))
    if shared == 0 or special.ndtr(-z) > FALSE_ALARM:
        return 0
    expected = (pairs * share**2).sum()
    return float(z) if expected > 30 or special.pdtrc(shared - 1, expected) < FALSE_ALARM else 0
