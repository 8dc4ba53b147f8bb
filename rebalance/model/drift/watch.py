"""Warning of the changes in a file that move a model's scores, and keeping quiet about the others.

A column that differs from training is mapped back onto its training distribution, in a sample of the file's rows.
How much the scores then change is that column's effect.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, canonical_csr
from rebalance.core.errors import listed
from rebalance.core.quoting import Quoting, without_cells
from rebalance.data.columns.date_features import day_of
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions
from rebalance.model.drift.far_cells import FarCell, FarCells
from rebalance.model.drift.marginals import ColumnComparison, Shift, with_block
from rebalance.model.drift.profile import Profile, outside_usual
from rebalance.model.drift.sketch import content_hashes
from rebalance.model.drift.unlike_rows import UnlikeRows, training_range
from rebalance.model.promise import percent
from rebalance.model.trained_model import TrainedModel

FALSE_ALARM = 0.005  # the chance, over all columns, that a file like the training file seems to have shifted
LEAST_EFFECT = 0.15  # about a third more rows flagged, or a quarter fewer
LEAST_EFFECT_OF_BREAKAGE = 0.03  # for a column that is stuck, empty or in another unit
MOST_SAMPLED_ROWS, FEWEST_SAMPLED_ROWS, MOST_SAMPLED_CELLS = 5000, 100, 1_000_000
MOST_WARNINGS = 20
STEADYING_ROWS = 10  # so that one changed decision in a short file is no large effect


class RowSample:
    """A uniform sample of a file's rows with their scores, which does not depend on the size of its pieces."""

    def __init__(self, size: int, width: int) -> None:
        self._size, self._random, self._keys = size, np.random.default_rng(0), np.empty(0)
        self.x, self.scores = sparse.csr_matrix((0, width)), np.empty(0)

    def see(self, x: sparse.csr_matrix, scores: Floats) -> None:
        keys = self._random.random(len(scores))
        new = np.flatnonzero(keys < (self._keys[-1] if len(self._keys) == self._size else 1))
        keys = np.append(self._keys, keys[new])
        kept = np.argsort(keys)[: self._size]
        self._keys, self.scores = keys[kept], np.append(self.scores, scores[new])[kept]
        self.x = sparse.vstack([self.x, x[new]], format="csr")[kept]


@dataclass(frozen=True)
class Effect:
    size: float  # from 0 to 1
    words: str


class DriftWatch:
    def __init__(self, model: TrainedModel) -> None:
        self._model, self._layout, record = model, model.layout, model.record
        self._profile = record.profile if record else Profile.without_limits(model.layout)
        self._marginals, self._usual = (record.marginals, record.usual_scores) if record else (None, None)
        self._unlike = UnlikeRows(self._profile, self._layout)
        self._far = FarCells(self._profile, self._marginals, self._layout.matrix_width)
        size = np.clip(MOST_SAMPLED_CELLS // max(len(self._profile.columns), 1), FEWEST_SAMPLED_ROWS, MOST_SAMPLED_ROWS)
        self._sample = RowSample(int(size), self._layout.matrix_width)
        self._rows, self._above = 0, np.zeros(len(self._usual.cuts) if self._usual else 0, np.intp)

    def see(self, table: Table, x: sparse.csr_matrix, scores: Floats, options: ReadOptions) -> None:
        self._unlike.see(table, x, options)
        self._far.see(table, x, outside_usual(x, self._profile))
        self._rows += x.shape[0]
        if self._usual:
            self._sample.see(x, scores)
            self._above += self._usual.count(scores)

    def warnings(self) -> list[str]:
        """The scores as a whole come first, then the columns by their effect, and then single rows."""
        excesses = self._unlike.excesses()
        if self._marginals is None:  # an old model cannot tell what matters
            overall, columns = [], {index: excess.words for index, excess in excesses.items()}
        else:
            comparison = ColumnComparison(self._sample.x, self._marginals, self._profile, self._layout)
            shifts = comparison.shifts(-np.log(FALSE_ALARM / max(len(self._profile.columns), 1)))
            shifts = dict(sorted(shifts.items(), key=lambda item: -item[1].distance))
            suspects = {index: (excess.words, excess.is_breakage) for index, excess in excesses.items()}
            for index, shift in shifts.items():
                if index not in suspects or (shift.is_stuck and not suspects[index][1]):
                    suspects[index] = shift.words, shift.is_stuck
            columns = self._columns_that_matter(comparison, suspects)
            overall = list(self._overall(comparison, shifts, columns))
        lines = [f"Column '{self._name(index)}' " + words for index, words in columns.items()]
        lines += self._far_rows([cell for cell in self._far.unexplained(self._rows) if cell.index not in columns])
        if len(lines) > MOST_WARNINGS:
            lines[MOST_WARNINGS:] = [f"{len(lines) - MOST_WARNINGS:,} more columns are unlike the training file's."]
        return overall + lines

    def _name(self, index: int) -> str:
        fields = self._layout.fields
        return fields[index].name if fields else self._layout.feature_name(self._profile.columns[index])

    def _columns_that_matter(
        self, comparison: ColumnComparison, suspects: dict[int, tuple[str, bool]]
    ) -> dict[int, str]:
        """Each suspect has its words, and whether it is broken. Scoring takes time, so only the first are tried."""
        found = {}
        for index, (words, is_broken) in list(suspects.items())[:MOST_WARNINGS]:
            block = comparison.repair(index)
            if block is None:
                found[index] = Effect(1, words)
                continue
            effect = self._effect(with_block(self._sample.x, self._profile.columns[index], block))
            if effect.size >= (LEAST_EFFECT_OF_BREAKAGE if is_broken else LEAST_EFFECT):
                found[index] = Effect(effect.size, words + f" With values like those in training, {effect.words}")
        return {index: found[index].words for index in sorted(found, key=lambda index: -found[index].size)}

    def _effect(self, repaired: sparse.csr_matrix) -> Effect:
        """sum |a - b| / sum (a + b), of the probabilities or of the decisions before and after: the larger one."""
        model, both = self._model, np.array([self._sample.scores, self._model.scores(repaired)])
        probabilities, flagged = np.array([model.calibration(scores) for scores in both]), both > model.threshold
        changed = flagged[0] != flagged[1]
        of_probabilities = np.abs(probabilities[0] - probabilities[1]).sum() / max(probabilities.sum(), 1e-300)
        words = (
            f"{percent(changed.mean())} of the decisions would change, and the model would flag "
            f"{percent(flagged[1].mean())} of the rows where it now flags {percent(flagged[0].mean())}."
        )
        if not changed.any():
            words = f"the probabilities would change by about {2 * of_probabilities:.0%} of their size."
        return Effect(max(of_probabilities, changed.sum() / (flagged.sum() + STEADYING_ROWS)), words)

    def _overall(self, comparison: ColumnComparison, shifts: dict[int, Shift], named: dict[int, str]) -> Iterator[str]:
        """Related columns may move the scores together where none does alone, as in another population."""
        assert self._usual is not None
        change = "" if self._are_training_rows() else self._usual.change(self._above, self._rows)
        others = [index for index in shifts if index not in named]
        if not change and not named and len(others) > 1:
            repaired = self._sample.x
            for index in others[: 5 * MOST_WARNINGS]:
                repaired = with_block(repaired, self._profile.columns[index], comparison.repair(index))
            if (effect := self._effect(repaired)).size >= LEAST_EFFECT:
                change = f"Several columns have shifted. With values like those in training, {effect.words}"
        # The column that differs most often defines the new population, even where the model hardly uses it.
        if (change or named) and others and others[0] == next(iter(shifts)):
            leading = listed(f"'{self._name(index)}'" for index in list(shifts)[:3])
            yield f"{change} The columns that differ most from training, whatever their effect, are: {leading}.".strip()
        elif change:
            yield change if named else f"{change} No single column explains that."

    def _are_training_rows(self) -> bool:
        """A model scores its own training rows differently, and that is no drift."""
        sketch = self._model.record and self._model.record.sketch
        return bool(sketch and sketch.seen(content_hashes(self._sample.x)) > 0.5)

    def _far_rows(self, cells: list[FarCell]) -> list[str]:
        """A line for each column with far cells that change their row's risk."""
        by_column: dict[int, list[str]] = {}
        for cell in cells:
            has_room = cell.index in by_column or len(by_column) <= MOST_WARNINGS
            if has_room and (words := self._far_cell(cell)):
                by_column.setdefault(cell.index, []).append(words)
        lines = []
        for index, of_column in by_column.items():
            span, cause = training_range(self._profile, self._layout, index)
            rows = Quoting("; ".join(of_column), "; ".join(map(without_cells, of_column)))
            lines.append(f"Column '{self._name(index)}' is far outside " + span + " in " + rows + f". {cause}")
        return lines

    def _far_cell(self, cell: FarCell) -> str:
        model, usual = self._model, sparse.csr_matrix([[self._far.centres[cell.index]]])
        repaired = with_block(cell.row, self._profile.columns[cell.index], usual)
        scores = model.scores(canonical_csr(sparse.vstack([cell.row, repaired])))
        (risk, usual_risk), flagged = model.calibration(scores), scores > model.threshold
        if flagged[0] == flagged[1] and abs(risk - usual_risk) < LEAST_EFFECT * (risk + usual_risk):
            return ""
        is_date = self._layout.fields and self._layout.fields[cell.index].has_trend
        value = Quoting(day_of(cell.value) if is_date else f"{cell.value:.6g}", "its value")
        effect = f" gives a probability of {percent(risk)} and a usual value would give {percent(usual_risk)}"
        return f"{cell.place}, where " + value + effect
