"""What the searches for groups and for times share: a column that may tie rows together, and the test for clusters."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from rebalance.core.arrays import Floats, Indices, Mask, row_hashes
from rebalance.data.dataset import Dataset
from rebalance.data.user_file import UNUSED, UserFile

BANDS = 10
FALSE_ALARM = 0.001
MOST_OF_A_KIND, MOST_EXAMINED, SCREENED_ROWS = 3, 300, 500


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

    @property
    def groups(self) -> Indices:
        return self.values.astype(np.intp)


@dataclass(frozen=True)
class Search:
    """A labelled table, as the searches and the probe see it. All that they draw or deal out comes from `rows`."""

    file: UserFile
    dataset: Dataset

    @cached_property
    def rows(self) -> Indices:
        """The rows in an order that their content alone decides, with one of each set of copies.

        The other copies would count twice, and make every column look like a group.
        """
        dataset, table = self.dataset, self.file.table
        keys = [dataset.positive, row_hashes(dataset.x)]
        if len(np.unique(keys[-1])) < len(dataset.positive):
            for cells, codes in map(table.distinct, [*self.file.ids, *self.left_out]):
                keys.insert(0, np.unique(np.array(cells, object), return_inverse=True)[1][codes])
        order = np.lexsort(keys)
        if dataset.groups is None or not dataset.copies:
            return order
        return order[np.sort(np.unique((2 * dataset.groups + dataset.positive)[order], return_index=True)[1])]

    @cached_property
    def left_out(self) -> list[str]:
        """The columns that the user has left out. They still tell whose the rows are."""
        file, roles = self.file, ("ignored", UNUSED) if self.file.options.use else ("ignored",)
        names = [name for name in file.table.cells if file.role_of(name) in roles]
        return [name for name in names if name not in file.table.unreadable][:MOST_EXAMINED]

    def numbers(self, is_wanted: Callable[[str, Floats, Floats], bool]) -> dict[str, Floats]:
        """The numeric features that are wanted, given their name, a sample by content, and one in the file's order."""
        file = self.file
        starts = {field.name: span.start for field, span in file.layout.spans() if field.is_one_number}
        if file.table.matrix is not None or not starts:
            return {}
        samples = (self.rows[:SCREENED_ROWS], slice(None, None, max(1, file.x.shape[0] // SCREENED_ROWS)))
        by_content, in_order = (file.x[rows][:, list(starts.values())].toarray().T for rows in samples)
        columns = zip(starts, by_content, in_order, strict=True)
        names = [column[0] for column in columns if column[0] not in file.kept and is_wanted(*column)][:MOST_EXAMINED]
        by_column = file.x[:, [starts[name] for name in names]].tocsc()
        return {name: by_column[:, [at]].toarray().ravel() for at, name in enumerate(names)}


def band_risks(positive: Mask, bands: Indices) -> Floats:
    """For each row, the share of positives in its band."""
    return (np.bincount(bands, positive) / np.bincount(bands).clip(min=1))[bands]


def clustering(positive: Mask, risks: Floats, groups: Indices, ties: Indices | None = None) -> float:
    """z = sum of r_i r_j / sqrt(sum of v_i v_j), over the pairs of rows in one group; 0 unless clear.

    With p for a row's risk, r is its label less p, and v is p (1 - p). Pairs that also share a number in `ties` do
    not count. Where few pairs of positives are expected, z is far from normal, so their number must also be beyond
    Poisson's tail.
    """

    def over_pairs(values: Floats) -> float:
        left_out = values if ties is None else np.bincount(ties, values)
        return float(np.square(np.bincount(groups, values)).sum() - np.square(left_out).sum()) / 2

    z = over_pairs(positive - risks) / np.sqrt(max(over_pairs(risks * (1 - risks)), 1e-12))
    if special.ndtr(-z) > FALSE_ALARM or (shared := over_pairs(positive.astype(float))) == 0:
        return 0
    expected = over_pairs(risks)
    return float(z) if expected > 30 or special.pdtrc(shared - 1, expected) < FALSE_ALARM else 0
