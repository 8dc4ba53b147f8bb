"""The five-row rule: what is learnt from a user's table describes several people, and never a single one.

Every count and every mean that the rule asks for is made here, so that none can count rows where it means people.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Mask, column_counts, column_medians

FEWEST_PEOPLE = 5
FIRST_REACH = 8  # the rows on each side of a value among which other people are looked for first


def person_ids(*numbers: Indices | None) -> Indices | None:
    """The rows' groups and ids side by side, as far as there are any."""
    known = [of_rows for of_rows in numbers if of_rows is not None]
    return np.column_stack(known) if known else None


@dataclass(frozen=True, eq=False)
class People:
    """Whose some rows are, and how many people a stored value must stand for.

    Rows that agree in any column of `ids` count once. Without `ids`, each row is a person. Where a column of `ids`
    has fewer different values than `fewest`, as three hospitals do, a value needs all of them and so singles out none.
    """

    fewest: int = 1
    ids: Indices | None = None  # for each row, its number in each column that names a person or a group

    def at(self, rows: Indices | Mask) -> "People":
        return self if self.ids is None else replace(self, ids=self.ids[rows])

    @cached_property
    def _demands(self) -> list[tuple[Indices, int]]:
        """Each column of `ids`, and how many of its values are needed."""
        columns = () if self.ids is None or self.fewest == 1 else self.ids.T
        return [(column, min(self.fewest, len(np.unique(column)))) for column in columns]

    def share(self, x: sparse.csr_matrix) -> Mask:
        """For each column, whether enough people have an entry in it."""
        is_shared = column_counts(x) >= self.fewest
        for column, needed in self._demands:
            rows = np.arange(len(column))
            of_person = sparse.csr_matrix((np.ones(len(column)), (column, rows)))
            is_shared &= column_counts(of_person @ (x != 0)) >= needed
        return is_shared

    def are_enough(self, rows: Mask) -> bool:
        return int(rows.sum()) >= self.fewest and all(
            len(np.unique(column[rows])) >= needed for column, needed in self._demands
        )

    def nearest(self, distances: Floats, rows: Indices) -> Indices:
        """For each row of `distances`, the nearest of `rows` that are different people; -1 where those run out."""
        count = min(self.fewest, distances.shape[1])
        rows = np.broadcast_to(rows, distances.shape)
        if not self._demands:
            return np.take_along_axis(rows, np.argpartition(distances, count - 1)[:, :count], 1)
        found, each = np.full((len(distances), count), -1), np.arange(len(distances))
        is_used = np.zeros(distances.shape, bool)
        persons = [column[rows] for column, _ in self._demands]
        is_met = [np.zeros(distances.shape, bool) for _ in persons]
        for turn in range(count):
            is_out = is_used.copy()
            for met, (_, needed) in zip(is_met, self._demands, strict=True):
                is_out |= met & (turn < needed)
            best = np.where(is_out, np.inf, distances).argmin(axis=1)
            found[:, turn] = np.where(is_out[each, best], -1, rows[each, best])
            is_used[each, best] = True
            for met, of_rows in zip(is_met, persons, strict=True):
                met |= of_rows == of_rows[each, best][:, None]
        return found

    def sorted(self, values: Floats) -> "SortedValues":
        """A value for each row, less the gaps."""
        if not self._demands:
            return SortedValues(np.sort(values[~np.isnan(values)]), People(self.fewest))
        order = np.lexsort((*(column for column, _ in self._demands), values))[: np.count_nonzero(~np.isnan(values))]
        return SortedValues(values[order], self.at(order))

    def sorted_columns(self, x: sparse.csr_matrix, columns: Indices) -> Iterator["SortedValues"]:
        by_column = x.tocsc()
        for column in columns:
            values, stored = np.zeros(x.shape[0]), slice(*by_column.indptr[column : column + 2])
            values[by_column.indices[stored]] = by_column.data[stored]
            yield self.sorted(values)

    def medians(self, x: sparse.csr_matrix, columns: Indices) -> Floats:
        """The median of the known values in each of those columns, and 0 for every other column.

        Where a person has several rows, a plain median is nearly always one person's own value, so it is a mean there.
        """
        if not self._demands:
            return column_medians(x, columns)
        medians = np.zeros(x.shape[1])
        medians[columns] = [column.middle if len(column.values) else 0 for column in self.sorted_columns(x, columns)]
        return medians


@dataclass(frozen=True, eq=False)
class SortedValues:
    """A column's known values in rising order, and whose they are."""

    values: Floats
    people: People

    @property
    def middle(self) -> float:
        return float(self.means(np.array([len(self.values) // 2]))[0])

    def means(self, positions: Indices) -> Floats:
        """For each of some rising positions, the mean value of the people around it.

        A value that enough people share stays exactly as it is.
        """
        if self.people.ids is None:
            size = min(self.people.fewest, len(self.values))
            starts = np.clip(positions - size // 2, 0, len(self.values) - size)
            around = self.values[starts[:, None] + np.arange(size)]
        else:
            rows = self._people_around(positions)
            around = np.where(rows >= 0, self.values[rows], np.nan)
        is_shared = np.nanmin(around, axis=1) == np.nanmax(around, axis=1)
        return np.sort(np.where(is_shared, around[:, 0], np.nanmean(around, axis=1)))

    def _people_around(self, positions: Indices) -> Indices:
        """The search widens only for the positions that need it, which keeps it quick in a long column."""
        ids = self.people.ids
        assert ids is not None
        is_new = (np.diff(self.values, prepend=np.nan) != 0) | np.diff(ids, axis=0, prepend=-1).any(axis=1)
        rows = np.flatnonzero(is_new)
        places = np.searchsorted(rows, positions, "right") - 1
        found, reach = np.full((len(positions), self.people.fewest), -1), FIRST_REACH
        pending = np.arange(len(positions))
        while len(pending):
            size = min(2 * reach + 1, len(rows))
            near = rows[np.clip(places[pending] - reach, 0, len(rows) - size)[:, None] + np.arange(size)]
            nearest = self.people.nearest(np.abs(self.values[near] - self.values[positions[pending], None]), near)
            found[pending, : nearest.shape[1]] = nearest
            pending, reach = pending[(nearest < 0).any(axis=1) & (size < len(rows))], 4 * reach
        return found

    def rounded_range(self) -> tuple[float, float]:
        """The least and the greatest value, each rounded outwards unless enough people share it.

        An end keeps two significant digits of its distance from the median.
        """
        ordered = self.values

        def end(value: float, outwards: np.ufunc) -> float:
            distance = abs(value - ordered[len(ordered) // 2]) or abs(value)
            if self.people.are_enough(ordered == value) or not distance:
                return float(value)
            step = 10.0 ** (np.floor(np.log10(distance)) - 1)
            return float(outwards(value / step) * step)

        return min(end(ordered[0], np.floor), ordered[0]), max(end(ordered[-1], np.ceil), ordered[-1])
