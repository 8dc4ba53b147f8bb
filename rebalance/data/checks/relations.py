"""The columns that may tie a table's rows together, as groups or in time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.data.columns import roles
from rebalance.data.columns.date_features import DAYS_PER_YEAR, SECONDS_PER_DAY, parts_that_recur
from rebalance.data.dataset import Dataset, Field
from rebalance.data.user_file import UNUSED, UserFile

FEWEST_GROUPS, LARGEST_GROUP = 20, 0.2  # the share of the rows
FEW_ROWS, MOST_ROWS = 20, 100  # in a group on average. Between these, a column may be a category such as a state
FEWEST_TIMES, MOST_UNDATED = 5, 0.2
LIFETIME = 20 * DAYS_PER_YEAR * SECONDS_PER_DAY  # unsorted dates that span more seconds than this are dates of birth
BIRTH_NAME = re.compile(r"birth|born|(^|[\W_])dob($|[\W_])", re.IGNORECASE)
TIME_NAME = re.compile(r"time|date|day|week|month|year|period|step|(^|[\W_])(yr|ts|t)$", re.IGNORECASE)
PERIODS = (3, 10, 30, 100, 300)  # the scales at which runs of positives are looked for
BANDS, EVENLY = 10, 0.1
FALSE_ALARM = 0.001
MOST_OF_A_KIND, MOST_EXAMINED, SCREENED_ROWS = 3, 300, 200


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


def relations(file: UserFile, dataset: Dataset) -> list[Relation]:
    """The likeliest few of each kind."""
    fields = {field.name: field for field in file.layout.fields}
    numbers = _whole_numbers(file)
    return [*_groups(file, fields, numbers, dataset.positive), *_times(file, numbers, dataset.positive)]


def _whole_numbers(file: UserFile) -> dict[str, Floats]:
    """The numeric columns that hold only whole numbers, and many different ones."""
    starts = {field.name: span.start for field, span in file.layout.spans() if field.kind == "numeric"}
    if file.table.matrix is not None or not starts:
        return {}
    sample = np.sort(file.x[:: max(1, file.x.shape[0] // SCREENED_ROWS)][:, list(starts.values())].toarray(), axis=0)
    is_chosen = ~(sample % 1 > 0).any(axis=0) & ((np.diff(sample, axis=0) > 0).sum(axis=0) >= FEWEST_TIMES - 1)
    names = [name for name, chosen in zip(starts, is_chosen, strict=True) if chosen][:MOST_EXAMINED]
    by_column = file.x[:, [starts[name] for name in names]].tocsc()
    return {name: by_column[:, [at]].toarray().ravel() for at, name in enumerate(names)}


def _groups(file: UserFile, fields: dict[str, Field], numbers: dict[str, Floats], positive: Mask) -> list[Relation]:
    """Columns of many small groups. Unless the positives cluster in them, a group has nothing to give away."""
    table, rows, found = file.table, len(positive), []
    categories = [name for name, field in fields.items() if field.kind == "nominal" and field.width >= FEWEST_GROUPS]
    left_out = ("ignored", UNUSED) if file.options.use else ("ignored",)
    ignored = [name for name in table.cells if file.role_of(name) in left_out and name not in table.unreadable]
    for name in [*file.ids, *ignored[:MOST_EXAMINED], *categories[:MOST_EXAMINED], *numbers]:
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
        # A measurement has common values and rare ones, while a person's number says nothing about their rows.
        if name in numbers and np.abs(np.cumsum(sizes) / rows - np.linspace(0, 1, len(sizes) + 1)[1:]).max() > EVENLY:
            continue
        # Neighbouring values of a measurement have like risks, and that is no cluster.
        bands = (np.cumsum(sizes) - sizes)[groups] * BANDS // rows if name in numbers else np.zeros(rows, np.intp)
        if excess := _clustering(positive, groups, bands):
            is_feature = name in numbers or (name in fields and size <= FEW_ROWS)
            has_gaps = bool(roles.gaps(table, name, file.options).any())
            # Positives also cluster in an honest category, and in a leak that the user has ignored.
            is_likely = is_feature or name in file.ids
            relation = Relation(name, False, groups.astype(float), is_likely, is_feature, has_gaps)
            found.append((name in fields, -excess, relation))
    return [relation for *_, relation in sorted(found, key=lambda entry: entry[:2])[:MOST_OF_A_KIND]]


def _times(file: UserFile, numbers: dict[str, Floats], positive: Mask) -> list[Relation]:
    """Dates; or, without any, a number that the file is sorted by, if it is an id or is named like a time."""
    found = [relation for name, times in _dates(file) if (relation := _in_time(file, name, times, positive))]
    # Without runs of positives, only what makes a row positive can have changed, and one date is enough to show that.
    if found:
        return [relation for relation in found if relation.is_likely][:MOST_OF_A_KIND] or found[:1]
    counters = {name: values for name, values in numbers.items() if TIME_NAME.search(name)} | dict(_numeric_ids(file))
    in_order = (_in_time(file, name, values, positive) for name, values in counters.items() if _is_sorted(values))
    # A file may be sorted by anything, so runs of positives are needed here, and are not evidence by themselves.
    return [replace(relation, is_likely=False) for relation in in_order if relation and relation.is_likely][:1]


def _dates(file: UserFile) -> Iterator[tuple[str, Floats]]:
    for field, span in file.layout.spans():
        if field.has_trend and not BIRTH_NAME.search(field.name):
            seconds = file.x[:, [span.start]].toarray().ravel() * DAYS_PER_YEAR * SECONDS_PER_DAY
            if _is_sorted(seconds) or np.ptp(seconds[~np.isnan(seconds)]) < LIFETIME:
                yield field.name, seconds.round()


def _numeric_ids(file: UserFile) -> Iterator[tuple[str, Floats]]:
    table = file.table
    for name in file.ids:
        if not table.is_text(name):
            yield name, table.column(name).astype(float)
        elif plain := table.plain_numbers(name, file.options):
            yield name, plain.values


def _is_sorted(values: Floats) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    return bool(min(np.sum(steps < 0), np.sum(steps > 0)) <= 0.05 * np.count_nonzero(steps))


def _in_time(file: UserFile, name: str, times: Floats, positive: Mask) -> Relation | None:
    is_gap = np.isnan(times)
    if name in file.kept or is_gap.mean() > MOST_UNDATED or len(np.unique(times[~is_gap])) < FEWEST_TIMES:
        return None
    times = np.where(is_gap, np.nanmin(times), times)
    # A season that the rows go through twice is learnt, and is no run.
    months = times.astype("M8[s]").astype("M8[M]").astype(np.intp) % 12 * ("May" in parts_that_recur(times))
    place = np.searchsorted(np.sort(times), times)
    has_runs = any(_clustering(positive, 12 * (place * count // len(times)) + months, months) for count in PERIODS)
    return Relation(name, True, times, has_runs, name not in file.ids, bool(is_gap.any()))


def _clustering(positive: Mask, groups: Indices, bands: Indices) -> float:
    """z = sum of r_i r_j / sqrt(sum of (p (1 - p))^2), over the pairs of rows that share a group; 0 unless clear.

    p is the share of positives in a row's band, and r is its label less p. Where few such pairs of positives are
    expected, z is far from normal, so their number must also be beyond Poisson's tail.
    """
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
