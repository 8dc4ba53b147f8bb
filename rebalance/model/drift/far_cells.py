"""Finding single cells that lie far beyond anything in training, such as one lab value in another unit."""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, canonical_csr
from rebalance.core.quoting import Quoting, without_cells
from rebalance.data.readers.table import Table
from rebalance.model.drift.check import MOST_WARNINGS, DriftCheck, moves_risk, training_range, with_block
from rebalance.model.pieces import Piece
from rebalance.model.profile import MEDIAN
from rebalance.model.promise import percent
from rebalance.model.trained_model import TrainedModel

# A value's stretch is its distance from the training median, over that of the furthest training value on its side.
LEAST_STRETCH, CERTAIN_STRETCH = 3, 100
TAIL_ROWS = 20  # from which the weight of a tail is estimated
MOST_IN_A_COLUMN, MOST_KEPT = 3, 300


@dataclass(frozen=True)
class FarCell:
    index: int  # of the column, in the profile
    value: float
    stretch: float
    place: str
    row: sparse.csr_matrix
    amount: float


class FarCells(DriftCheck):
    """Collects the far values that stretch furthest in each column, while a file is read."""

    def __init__(self, model: TrainedModel, false_alarm: float) -> None:
        super().__init__(model, false_alarm)
        profile, self._cells = self._profile, list[FarCell]()
        with np.errstate(invalid="ignore"):
            # Without quantiles, the middle of the range stands in for the median.
            self._centres = profile.cuts[:, MEDIAN] if profile.has_distributions else (profile.least + profile.most) / 2
            reaches = np.array([self._centres - profile.least, profile.most - self._centres])
        # On a side where training has no values, as below a column that is mostly 0, the other side sets the scale.
        widest = np.where(reaches.max(axis=0) > 0, reaches.max(axis=0), np.abs(self._centres))
        self._reaches = np.where(reaches > 0, reaches, widest)
        self._reaches[0] = np.where(profile.least >= 0, widest, self._reaches[0])
        self._reaches[~(self._reaches > 0)] = np.inf

    def see(self, piece: Piece) -> None:
        super().see(piece)
        x, of_entry = piece.x, self._profile.number_indices(piece.x, self._layout)
        entries = np.flatnonzero(self._profile.is_far(x.data, of_entry))
        indices, values = of_entry[entries], x.data[entries]
        offsets = values - self._centres[indices]
        stretches = np.abs(offsets) / self._reaches[(offsets > 0).astype(int), indices]
        large = np.flatnonzero(stretches > LEAST_STRETCH)
        for at in large[_furthest(indices[large], stretches[large])].tolist():
            row = int(np.searchsorted(x.indptr, entries[at], "right")) - 1
            place = _place(piece.table, row)
            self._cells.append(FarCell(int(indices[at]), values[at], stretches[at], place, x[row], piece.amounts[row]))
        kept = _furthest(np.array([c.index for c in self._cells]), np.array([c.stretch for c in self._cells]))
        self._cells = [self._cells[at] for at in kept]

    def changes(self, skipped: Container[int]) -> dict[int, str]:
        """Words for each further column with cells that change their row's risk, and that no heavy tail explains."""
        by_column: dict[int, list[str]] = {}
        for cell in (cell for cell in self._cells if cell.index not in skipped):
            has_room = cell.index in by_column or len(by_column) <= MOST_WARNINGS
            is_unexplained = cell.stretch > CERTAIN_STRETCH or self._expected(cell) < self._column_level
            if has_room and is_unexplained and (words := self._effect(cell)):
                by_column.setdefault(cell.index, []).append(words)
        found = {}
        for index, of_column in by_column.items():
            span, cause = training_range(self._model, index)
            rows = Quoting("; ".join(of_column), "; ".join(map(without_cells, of_column)))
            found[index] = "is far outside " + span + " in " + rows + f". {cause}"
        return found

    def _effect(self, cell: FarCell) -> str:
        """What the cell does to its row's probability, or nothing if that is little."""
        model, usual = self._model, sparse.csr_matrix([[self._centres[cell.index]]])
        repaired = with_block(cell.row, self._profile.columns[cell.index], usual)
        scores = model.scores(canonical_csr(sparse.vstack([cell.row, repaired])))
        if not moves_risk(model, scores, cell.amount):
            return ""
        risk, usual_risk = model.calibration(scores)
        value = Quoting(self._profile.fields(self._layout)[cell.index].shown(cell.value, 6), "its value")
        effect = f" gives a probability of {percent(risk)} and a usual value would give {percent(usual_risk)}"
        return f"{cell.place}, where " + value + effect

    def _expected(self, cell: FarCell) -> float:
        """(n / m) s^-a: how many of n rows reach the stretch s under a Pareto tail, after m training rows.

        If k training rows lie beyond 1 / t of the way from the median to the furthest one, then a = log k / log t.
        """
        profile = self._profile
        if not profile.has_distributions:
            return np.inf
        cuts, below, up_to = profile.cuts[cell.index], profile.below[cell.index], profile.up_to[cell.index]
        centre, is_high = cuts[MEDIAN], cell.value > cuts[MEDIAN]
        distances, beyond = (cuts - centre, up_to[-1] - below) if is_high else ((centre - cuts)[::-1], up_to[::-1])
        inner = np.flatnonzero((distances > 0) & (beyond >= TAIL_ROWS))
        if distances[-1] == 0 or (len(inner) and distances[inner[-1]] == distances[-1]):
            return 0  # many training values sit at the very end, so there is no tail
        exponent = np.log(beyond[inner[-1]]) / np.log(distances[-1] / distances[inner[-1]]) if len(inner) else 1
        return float(self._rows / up_to[-1] * cell.stretch**-exponent)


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
