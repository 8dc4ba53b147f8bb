"""Warning of the changes in a file that move a model's scores, and keeping quiet about the others.

A column that differs from training is mapped back onto its training distribution, in a sample of the file's rows.
How much the scores then change is that column's effect.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rebalance.core.errors import listed
from rebalance.model.drift.check import LEAST_EFFECT, MOST_WARNINGS, Change
from rebalance.model.drift.far_cells import FarCells
from rebalance.model.drift.score_levels import ScoreLevels
from rebalance.model.drift.shifts import Shifts
from rebalance.model.drift.unlike_rows import UnlikeRows
from rebalance.model.pieces import Piece
from rebalance.model.promise import percent
from rebalance.model.sketch import content_hashes
from rebalance.model.trained_model import TrainedModel

# The checks share this nominal chance of finding a change in a file like the training file. Warnings are much rarer
# than that, since a change must also be large.
FALSE_ALARM = 0.02
LEAST_EFFECT_OF_BREAKAGE = 0.03
STEADYING_ROWS = 10  # so that one changed decision in a short file is no large effect


@dataclass(frozen=True)
class Effect:
    size: float  # from 0 to 1
    words: str


class DriftWatch:
    def __init__(self, model: TrainedModel) -> None:
        self._model = model
        self._scores, self._unlike, self._shifts, self._far = self._checks = (
            ScoreLevels(model, 0.10 * FALSE_ALARM),
            UnlikeRows(model, 0.15 * FALSE_ALARM),
            Shifts(model, 0.25 * FALSE_ALARM),
            FarCells(model, 0.50 * FALSE_ALARM),
        )
        self._sample = self._shifts.sample

    def see(self, piece: Piece) -> None:
        for check in self._checks:
            check.see(piece)

    def warnings(self) -> list[str]:
        """The scores as a whole come first, then the columns by their effect, and then single rows."""
        suspects, shifts = self._unlike.changes(), self._shifts.changes()
        for index, shift in shifts.items():
            if index not in suspects or (shift.is_breakage and not suspects[index].is_breakage):
                suspects[index] = shift
        named = self._columns_that_matter(suspects)
        columns = named | self._far.changes(skipped=named)
        lines = [f"Column '{self._name(index)}' " + words for index, words in columns.items()]
        if len(lines) > MOST_WARNINGS:
            lines[MOST_WARNINGS:] = [f"{len(lines) - MOST_WARNINGS:,} more columns are unlike the training file's."]
        return [*self._overall(list(shifts), named), *lines]

    def _name(self, index: int) -> str:
        layout, columns = self._model.layout, self._model.record.profile.columns
        return layout.fields[index].name if layout.fields else layout.feature_name(columns[index])

    def _columns_that_matter(self, suspects: dict[int, Change]) -> dict[int, str]:
        """Scoring takes time, so only the first suspects are tried. One that cannot be repaired is taken to matter."""
        found = {}
        for place, (index, change) in enumerate(suspects.items()):
            if not self._shifts.can_repair(index):
                found[index] = Effect(1, change.words)
            elif place < MOST_WARNINGS:
                effect = self._effect([index])
                if effect.size >= (LEAST_EFFECT_OF_BREAKAGE if change.is_breakage else LEAST_EFFECT):
                    found[index] = Effect(effect.size, change.words + f" {effect.words}")
        return {index: found[index].words for index in sorted(found, key=lambda index: -found[index].size)}

    def _effect(self, indices: list[int]) -> Effect:
        """sum |a - b| / sum (a + b) before and after repair, of probabilities or of decisions: the larger one."""
        model, both = self._model, np.array([self._sample.scores, self._model.scores(self._shifts.repaired(indices))])
        probabilities, flagged = np.array([model.calibration(scores) for scores in both]), both > model.threshold
        changed = flagged[0] != flagged[1]
        of_probabilities = np.abs(probabilities[0] - probabilities[1]).sum() / max(probabilities.sum(), 1e-300)
        words = (
            f"{percent(changed.mean())} of the decisions would change, and the model would flag "
            f"{percent(flagged[1].mean())} of the rows where it now flags {percent(flagged[0].mean())}."
        )
        if not changed.any():
            words = f"the probabilities would change by about {2 * of_probabilities:.0%} of their size."
        size = max(of_probabilities, changed.sum() / (flagged.sum() + STEADYING_ROWS))
        return Effect(size, f"With values like those in training, {words}")

    def _overall(self, shifted: list[int], named: dict[int, str]) -> Iterator[str]:
        """Related columns may move the scores together where none does alone, as in another population."""
        change = self._scores.change()
        if change and self._are_training_rows():
            change = ""
        if not change and not named and len(shifted) > 1:
            effect = self._effect(shifted[: 5 * MOST_WARNINGS])
            change = f"Several columns have shifted. {effect.words}" if effect.size >= LEAST_EFFECT else ""
        # The column that differs most often defines the new population, even where the model hardly uses it.
        if (change or named) and shifted and shifted[0] not in named:
            leading = listed(f"'{self._name(index)}'" for index in shifted[:3])
            yield f"{change} The columns that differ most from training, whatever their effect, are: {leading}.".strip()
        elif change:
            yield change if named else f"{change} No single column explains that."

    def _are_training_rows(self) -> bool:
        """A model scores its own training rows differently, and that is no drift."""
        return (self._model.record.sketch.seen(content_hashes(self._sample.x)) or 0) > 0.5
