"""Warning of the changes in a file that move a model's scores, and keeping quiet about the others.

A column that differs from training is mapped back onto its training distribution, in a sample of the file's rows.
How much the scores then change is that column's effect.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rebalance.core.arrays import Floats
from rebalance.core.errors import listed
from rebalance.model.budget import Cut
from rebalance.model.drift.breakage import LaterColumn
from rebalance.model.drift.check import LEAST_EFFECT, MOST_WARNINGS, Change
from rebalance.model.drift.far_cells import FarCells
from rebalance.model.drift.score_levels import ScoreLevels
from rebalance.model.drift.seasons import categories_tell_time, numbers_tell_time
from rebalance.model.drift.shifts import Shifts
from rebalance.model.drift.unlike_rows import UnlikeRows
from rebalance.model.pieces import Piece
from rebalance.model.profile import FAR, GAP, UNKNOWN
from rebalance.model.promise import percent
from rebalance.model.sketch import content_hashes
from rebalance.model.trained_model import TrainedModel

# The checks share this nominal chance of finding a change in a file like the training file. Warnings are much rarer
# than that, since a change must also be large.
FALSE_ALARM = 0.02
LEAST_EFFECT_OF_BREAKAGE, LEAST_EFFECT_OF_FAILURE = 0.03, 0.1  # for a broken column's warning, and for its failure
LEAST_RATIO_FLAGGED = 1.15  # between two shares flagged, for a warning to give both
ENOUGH_GROUPS = 1000  # to take a file's rows as independent
STEADYING_ROWS = 10  # so that one changed decision in a short file is no large effect


@dataclass(frozen=True)
class Effect:
    size: float  # from 0 to 1
    words: str


@dataclass(frozen=True)
class Drift:
    warnings: list[str]
    broken: dict[str, str]  # the columns that make the scores useless, each with the words for its fault


class DriftWatch:
    """Under a budget's `cut`, decisions are the budget's, and the share flagged cannot drift."""

    def __init__(self, model: TrainedModel, cut: Cut | None = None) -> None:
        model = replace(model, threshold=cut.level) if cut else model
        self._model, self._cut = model, cut
        self._scores, self._unlike, self._shifts, self._far = self._checks = (
            ScoreLevels(model, 0.10 * FALSE_ALARM, has_budget=cut is not None),
            UnlikeRows(model, 0.15 * FALSE_ALARM),
            Shifts(model, 0.25 * FALSE_ALARM),
            FarCells(model, 0.50 * FALSE_ALARM),
        )
        self._sample, self._rows, self._groups = self._shifts.sample, 0, set[str]()
        self._repairs: dict[tuple[int, ...], Floats] = {}

    def see(self, piece: Piece) -> None:
        for check in self._checks:
            check.see(piece)
        self._rows += len(piece.scores)
        if len(self._groups) < ENOUGH_GROUPS and (name := piece.table.find(self._model.options.group or "")):
            self._groups.update(piece.table.distinct(name)[0][:ENOUGH_GROUPS])

    def drift(self) -> Drift:
        """The scores as a whole come first, then the columns by their effect, and then single rows."""
        suspects, shifts = self._unlike.changes(), self._shifts.changes()
        for index, shift in shifts.items():
            if index not in suspects or (shift.is_breakage and not suspects[index].is_breakage):
                suspects[index] = shift
        seasons = [index for index in suspects if self._is_season(index)]
        suspects = {index: change for index, change in suspects.items() if index not in seasons}
        broken, named = self._broken(suspects), self._columns_that_matter(suspects)
        named |= {index: suspects[index].words for index in broken if index not in named}
        columns = named | self._far.changes(skipped={*named, *seasons})
        lines = [f"Column '{self._name(index)}' " + words for index, words in columns.items()]
        if len(lines) > MOST_WARNINGS:
            lines[MOST_WARNINGS:] = [f"{len(lines) - MOST_WARNINGS:,} more columns are unlike the training file's."]
        overall = self._overall([index for index in shifts if index in suspects], named, seasons)
        return Drift([*overall, *lines], {self._name(index): fault for index, fault in broken.items()})

    def _is_season(self, index: int) -> bool:
        """Whether the column differs from training only since the file is of one period, or of a later one."""
        profile, fields = self._model.record.profile, self._model.layout.fields
        if not fields or self._unlike.has_excess(GAP, index):
            return False
        if fields[index].categories:
            unseen = self._unlike.examples[index] if self._unlike.has_excess(UNKNOWN, index) else None
            return categories_tell_time(fields[index], unseen)
        values = self._sample.x[:, profile.columns[index]].toarray().ravel()
        is_number = fields[index].is_one_number
        return is_number and numbers_tell_time(fields[index], profile, index, values[~np.isnan(values)])

    def _fault(self, index: int) -> str:
        layout, profile = self._model.layout, self._model.record.profile
        field = profile.fields(layout)[index]
        # The rows of one group, such as a patient's visits, share many values.
        cases = len(self._groups) if 0 < len(self._groups) < ENOUGH_GROUPS else self._rows
        start = profile.columns[index]
        block = self._sample.x[:, start : start + field.width]
        return LaterColumn(profile, index, field, block, self._unlike.shares(index), self._rows, cases).fault()

    def _broken(self, suspects: Iterable[int]) -> dict[int, str]:
        """The broken columns that move the scores, each with its fault.

        Two of them may each be enough to flag every row. So each one's effect is measured with the others repaired.
        """
        faults = {index: fault for index in suspects if (fault := self._fault(index))}
        tried = [index for index in faults if self._shifts.can_repair(index)][: 5 * MOST_WARNINGS]
        matter = [index for index in faults if not self._shifts.can_repair(index) and self._is_a_driver(index)]
        if tried and self._effect(self._sample.scores, mended := self._repaired(tried)).size >= LEAST_EFFECT_OF_FAILURE:
            sizes = {
                index: self._effect(self._repaired([other for other in tried if other != index]), mended).size
                for index in tried[:MOST_WARNINGS]
            }
            matter += [index for index, size in sizes.items() if size >= LEAST_EFFECT_OF_FAILURE] or tried
        return {index: faults[index] for index in matter}

    def _is_a_driver(self, index: int) -> bool:
        """Where a column's effect cannot be measured, its importance in training stands in."""
        return self._model.record.is_driver(self._name(index))

    def _repaired(self, indices: Sequence[int]) -> Floats:
        """The sample's scores, with those columns distributed as in training."""
        key = tuple(indices)
        if key not in self._repairs:
            self._repairs[key] = self._model.scores(self._shifts.repaired(key)) if key else self._sample.scores
        return self._repairs[key]

    def _name(self, index: int) -> str:
        layout, columns = self._model.layout, self._model.record.profile.columns
        return layout.fields[index].name if layout.fields else layout.feature_name(columns[index])

    def _columns_that_matter(self, suspects: dict[int, Change]) -> dict[int, str]:
        """Scoring takes time, so only the first suspects are tried. One that cannot be repaired is taken to matter.

        So are far dates. Their trend is held level, so its repair would not show that weekday and month are made up.
        """
        found, fields = {}, self._model.layout.fields
        for place, (index, change) in enumerate(suspects.items()):
            has_far_dates = bool(fields) and fields[index].has_trend and self._unlike.has_excess(FAR, index)
            if has_far_dates or not self._shifts.can_repair(index):
                found[index] = Effect(1, change.words)
            elif place < MOST_WARNINGS:
                effect = self._effect(self._sample.scores, self._repaired([index]))
                if effect.size >= (LEAST_EFFECT_OF_BREAKAGE if change.is_breakage else LEAST_EFFECT):
                    found[index] = Effect(effect.size, change.words + f" {effect.words}")
        return {index: found[index].words for index in sorted(found, key=lambda index: -found[index].size)}

    def _effect(self, scores: Floats, repaired: Floats) -> Effect:
        """sum |a - b| / sum (a + b) before and after repair, of probabilities or of decisions: the larger one."""
        model, both = self._model, np.array([scores, repaired])
        probabilities, priorities = model.calibration(both), model.priorities(both, self._sample.amounts)
        flagged = (
            np.array(list(map(self._cut.flags_of_sample, priorities))) if self._cut else priorities > model.threshold
        )
        changed, (now, then) = flagged[0] != flagged[1], flagged.mean(axis=1)
        of_probabilities = np.abs(probabilities[0] - probabilities[1]).sum() / max(probabilities.sum(), 1e-300)
        words = f"{percent(changed.mean())} of the decisions would change"
        if not changed.any():
            words = f"the probabilities would change by about {2 * of_probabilities:.0%} of their size"
        elif max(now, then) > LEAST_RATIO_FLAGGED * min(now, then):
            words += f", and the model would flag {percent(then)} of the rows where it now flags {percent(now)}"
        size = max(of_probabilities, changed.sum() / (flagged.sum() + STEADYING_ROWS))
        return Effect(size, f"With values like those in training, {words}.")

    def _overall(self, shifted: list[int], named: dict[int, str], seasons: list[int]) -> Iterator[str]:
        """Related columns may move the scores together where none does alone, as in another population."""
        change = self._scores.change()
        if change and (self._are_training_rows() or self._season_explains_scores(seasons, named)):
            change = ""
        if not change and not named and len(shifted) > 1:
            effect = self._effect(self._sample.scores, self._repaired(shifted[: 5 * MOST_WARNINGS]))
            change = f"Several columns have shifted. {effect.words}" if effect.size >= LEAST_EFFECT else ""
        # The column that differs most often defines the new population, even where the model hardly uses it.
        if (change or named) and shifted and shifted[0] not in named:
            leading = listed(f"'{self._name(index)}'" for index in shifted[:3])
            yield f"{change} The columns that differ most from training, whatever their effect, are: {leading}.".strip()
        elif change:
            yield change if named else f"{change} No single column explains that."

    def _season_explains_scores(self, seasons: list[int], named: Container[int]) -> bool:
        """Whether the scores would be as usual if the rows were spread over the calendar as in training."""
        dates = [index for index, field in enumerate(self._model.layout.fields) if field.cycles]
        columns = [index for index in (*seasons, *dates) if index not in named and self._shifts.can_repair(index)]
        return bool(columns) and self._scores.are_usual(self._repaired(columns), self._sample.amounts)

    def _are_training_rows(self) -> bool:
        """A model scores its own training rows differently, and that is no drift."""
        return (self._model.record.sketch.seen(content_hashes(self._sample.x)) or 0) > 0.5
