"""Finding single cells that lie far beyond anything in training, such as one lab value in another unit."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices
from rebalance.data.readers.table import Table
from rebalance.model.drift.shifts import MEDIAN, Marginals
from rebalance.model.profile import Profile

# A value's stretch is its distance from the training median, over that of the furthest training value on its side.
LEAST_STRETCH, CERTAIN_STRETCH = 3, 100
TAIL_ROWS = 20  # from which the weight of a tail is estimated
FALSE_ALARM = 0.01  # the chance, over all columns, that a file like the training file has a cell that is named
MOST_IN_A_COLUMN, MOST_KEPT = 3, 300


@dataclass(frozen=True)
class FarCell:
    index: int  # of the column, in the profile
    value: float
    stretch: float
    place: str
    row: sparse.csr_matrix


class FarCells:
    """Collects the values that lie furthest outside each column's training range, while a file is read.

    An old model has no training median to measure from, so it takes the middle of the range.
    """

    def __init__(self, profile: Profile, marginals: Marginals | None, width: int) -> None:
        self._profile, self._marginals, self._cells = profile, marginals, list[FarCell]()
        with np.errstate(invalid="ignore"):
            self.centres = marginals.cuts[:, MEDIAN] if marginals else (profile.least + profile.most) / 2
            reaches = np.array([self.centres - profile.least, profile.most - self.centres])
        # On a side where training has no values, as below a column that is mostly 0, the other side sets the scale.
        widest = np.where(reaches.max(axis=0) > 0, reaches.max(axis=0), np.abs(self.centres))
        self._reaches = np.where(reaches > 0, reaches, widest)
        self._reaches[0] = np.where(profile.least >= 0, widest, self._reaches[0])
        self._reaches[~(self._reaches > 0)] = np.inf
        self._index_of = np.full(width + 1, -1)
        self._index_of[profile.columns[np.isfinite(self.centres)]] = np.flatnonzero(np.isfinite(self.centres))

    def see(self, table: Table, x: sparse.csr_matrix, entries: Indices) -> None:
        """`entries` are the positions in `x.data` that may be far."""
        indices, values = self._index_of[x.indices[entries]], x.data[entries]
        offsets = values - self.centres[indices]
        stretches = np.abs(offsets) / self._reaches[(offsets > 0).astype(int), indices]
        far = np.flatnonzero((indices >= 0) & (stretches > LEAST_STRETCH))
        for at in far[_furthest(indices[far], stretches[far])].tolist():
            row = int(np.searchsorted(x.indptr, entries[at], "right")) - 1
            self._cells.append(FarCell(int(indices[at]), values[at], stretches[at], _place(table, row), x[row]))
        kept = _furthest(np.array([c.index for c in self._cells]), np.array([c.stretch for c in self._cells]))
        self._cells = [self._cells[at] for at in kept]

    def unexplained(self, rows: int) -> list[FarCell]:
        """The cells that a heavy tail does not explain in a file of that many rows, the furthest first."""
        risk = FALSE_ALARM / max(len(self._profile.columns), 1)
        return [c for c in self._cells if c.stretch > CERTAIN_STRETCH or self._expected(c, rows) < risk]

    def _expected(self, cell: FarCell, rows: int) -> float:
        """(n / m) s^-a: how many of n rows reach the stretch s under a Pareto tail, after m training rows.

        If k training rows lie beyond 1 / t of the way from the median to the furthest one, then a = log k / log t.
        """
        if self._marginals is None:
            return np.inf
        cuts, below, up_to = (
            a[cell.index] for a in (self._marginals.cuts, self._marginals.below, self._marginals.up_to)
        )
        centre, is_high = cuts[MEDIAN], cell.value > cuts[MEDIAN]
        distances, beyond = (cuts - centre, up_to[-1] - below) if is_high else ((centre - cuts)[::-1], up_to[::-1])
        inner = np.flatnonzero((distances > 0) & (beyond >= TAIL_ROWS))
        if distances[-1] == 0 or (len(inner) and distances[inner[-1]] == distances[-1]):
            return 0  # many training values sit at the very end, so there is no tail
        exponent = np.log(beyond[inner[-1]]) / np.log(distances[-1] / distances[inner[-1]]) if len(inner) else 1
        return float(rows / up_to[-1] * cell.stretch**-exponent)


def _place(table: Table, row: int) -> str:
    """The row as the predictions number it, and where an editor shows it."""
    record, line = table.records[row], table.lines[row]
    if table.unit == "line":
        return f"row {record} (line {line})"
    return f"row {record}" if line == record else f"row {record} (row {line} of the sheet)"


def _furthest(indices: Indices, stretches: Floats) -> Indices:
    """The positions of the furthest few in each column, the furthest first. Among equals, the earlier comes first."""
    order = np.lexsort((-stretches, indices))
    rank = np.arange(len(order)) - np.searchsorted(indices[order], indices[order])
    kept = np.sort(order[rank < MOST_IN_A_COLUMN])
    return kept[np.argsort(-stretches[kept], kind="stable")][:MOST_KEPT]
