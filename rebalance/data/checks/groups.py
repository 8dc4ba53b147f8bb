"""The columns that tie a table's rows into groups: ids that repeat, and others that may be honest categories."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.data.checks.relations import (
    BANDS,
    MOST_EXAMINED,
    MOST_OF_A_KIND,
    Relation,
    Search,
    band_risks,
    clustering,
)
from rebalance.data.columns import roles
from rebalance.data.columns.column import Column
from rebalance.data.columns.ids import is_unused_id
from rebalance.data.columns.spread import are_level, are_years, unevenness
from rebalance.data.columns.subject_numbers import MOST_COMPARED, numbers_subjects

FEWEST_GROUPS, LARGEST_GROUP = 20, 0.2  # the share of the rows
FEW_ROWS, MOST_ROWS = 20, 100  # in a group on average. Between these, a column may be a category such as a state
NEGLIGIBLE = 0.01  # of a class. Fewer rows cannot move a score by more than that


def repeated_ids(search: Search) -> list[Relation]:
    """The ids that several rows share, with the best one to split by first.

    That is the one that keeps most of the others whole, as a family does its members. Among ids that cross, it is the
    one in which the positives cluster most.
    """
    file, positive = search.file, search.dataset.positive
    names = [*file.ids, *(name for name in search.left_out if _is_left_out_id(search, name))]
    repeating = (_relation(search, name) for name in names if len(file.table.distinct(name)[0]) < len(positive))
    found = [relation for relation in repeating if parted_share(positive, relation.groups, None)]

    def merit(relation: Relation) -> tuple[int, float, int]:
        parted = sum(parted_share(positive, other.groups, relation.groups) > 0 for other in found)
        return parted, -_clustering(search, relation.groups), relation.groups.max()

    return sorted(found, key=merit) if len(found) > 1 else found


def parted_share(positive: Mask, groups: Indices, units: Indices | None) -> float:
    """The share of a class whose group would be parted by splits that keep only `units` whole; 0 if negligible."""
    units = np.arange(len(groups)) if units is None else units
    is_parted = (np.bincount(np.unique(groups * len(groups) + units) // len(groups)) > 1)[groups]
    share = max(float(is_parted[of_class].mean()) for of_class in (positive, ~positive) if of_class.any())
    return share if share >= NEGLIGIBLE else 0


def _is_left_out_id(search: Search, name: str) -> bool:
    file = search.file
    if is_unused_id(file.table, name, file.options):
        return True
    values = Column(file.table, name, file.options).plain_values()
    return values is not None and numbers_subjects(name, values, lambda: file.x[:, :MOST_COMPARED].toarray().T)


def _relation(search: Search, name: str) -> Relation:
    table, options = search.file.table, replace(search.file.options, unplaced="allow")
    groups = roles.placing_groups(table, name, options)
    has_gaps = roles.gaps(table, name, options).any() or roles.placeholder_rows(table, name, options).any()
    return Relation(name, False, groups.astype(float), True, False, bool(has_gaps))


def possible_groups(search: Search, ids: list[Relation]) -> list[Relation]:
    """Other columns of many small groups. Unless the positives cluster in them, a group has nothing to give away."""
    file, rows, found = search.file, len(search.dataset.positive), list[tuple[bool, float, Relation]]()
    fields = {field.name: field for field in file.layout.fields}
    numbers = search.numbers(lambda name, sample, _: _may_be_codes(sample))
    for name, groups in _numbered(search, numbers, {relation.column for relation in ids}):
        sizes = np.bincount(groups)
        size = rows / len(sizes)
        if not FEWEST_GROUPS <= len(sizes) < rows or sizes.max() > LARGEST_GROUP * rows:
            continue
        # A measurement has common values and rare ones, while a person's number says nothing about their rows.
        if (name in fields and size > MOST_ROWS) or (name in numbers and not are_level(sizes)):
            continue
        # If a column that is more like a name keeps the same rows together, this one can stay a feature.
        named = [*ids, *(other for *_, other in found if other.is_likely)]
        if name in fields and any(_describes(groups, other.groups) for other in named):
            continue
        # Neighbouring values of a measurement have like risks, and that is no cluster.
        bands = (np.cumsum(sizes) - sizes)[groups] * BANDS // rows if name in numbers else None
        if excess := _clustering(search, groups, bands):
            # Clustering alone does not make it a group, since an honest category or an ignored leak has it too.
            is_feature = name in numbers or (name in fields and size <= FEW_ROWS)
            has_gaps = bool(roles.gaps(file.table, name, file.options).any())
            relation = Relation(name, False, groups.astype(float), is_feature, is_feature, has_gaps)
            found.append((name in fields, -excess, relation))
    return [relation for *_, relation in sorted(found, key=lambda entry: entry[:2])[:MOST_OF_A_KIND]]


def _may_be_codes(sample: Floats) -> bool:
    known = sample[~np.isnan(sample)]
    return not (known % 1).any() and 2 * len(np.unique(known)) >= FEWEST_GROUPS and not are_years(known)


def _numbered(search: Search, numbers: dict[str, Floats], ids: set[str]) -> Iterator[tuple[str, Indices]]:
    """Each candidate with its rows' groups. Those that are most like names come first."""
    file = search.file
    categories = [field.name for field in file.layout.fields if len(field.categories) >= FEWEST_GROUPS]
    for name in [*search.left_out, *categories[:MOST_EXAMINED]]:
        if name not in file.kept | ids:
            groups = roles.numbered_groups(file.table, name, file.options)
            values = Column(file.table, name, file.options).plain_values()
            if values is None or not are_years(values[~np.isnan(values)]):
                yield name, groups
    for name in sorted(numbers, key=lambda name: unevenness(np.unique(numbers[name][~np.isnan(numbers[name])]))):
        yield name, np.unique(numbers[name], return_inverse=True, equal_nan=False)[1]


def _describes(groups: Indices, named: Indices) -> bool:
    """Whether a column has one value in each of those groups, and nearly as many values, as a person's income has."""
    pairs = len(np.unique(named * len(groups) + groups))
    return bool(pairs <= 1.1 * (named.max() + 1) and 2 * groups.max() > named.max())


def _clustering(search: Search, groups: Indices, bands: Indices | None = None) -> float:
    rows, positive = search.rows, search.dataset.positive[search.rows]
    risks = band_risks(positive, np.zeros(len(rows), np.intp) if bands is None else bands[rows])
    return round(clustering(positive, risks, groups[rows]), 6)  # so that round-off breaks no tie
