"""Counting, over a whole file, the rows of each column that have a gap, a far value or an unseen category."""

from collections.abc import Iterator

import numpy as np

from rebalance.core.arrays import Floats
from rebalance.core.errors import counted
from rebalance.core.quoting import Quoting
from rebalance.data.columns.column import Column
from rebalance.data.layout import matching_columns
from rebalance.model.drift.check import Change, DriftCheck, training_range
from rebalance.model.pieces import Piece
from rebalance.model.profile import FAR, GAP, NEAR_ZERO, UNKNOWN, count_unlike, lacks_known_level
from rebalance.model.promise import percent
from rebalance.model.trained_model import TrainedModel
from rebalance.stats.chance import g_statistic, is_beyond_chance

LEAST_RISE = 0.05  # in the share of rows
TESTS_OF_A_COLUMN = 3  # a number is tested for gaps, far values and values near 0


class UnlikeRows(DriftCheck):
    def __init__(self, model: TrainedModel, false_alarm: float) -> None:
        super().__init__(model, false_alarm)
        self._counts = np.zeros_like(self._profile.counts)
        self.examples: dict[int, str] = {}  # of an unseen category

    def see(self, piece: Piece) -> None:
        super().see(piece)
        table, x, options = piece.table, piece.x, piece.options
        counts = count_unlike(x, self._profile, self._layout, table, options)
        self._counts += counts
        for index in set(np.flatnonzero(counts[UNKNOWN]).tolist()) - self.examples.keys():
            name = matching_columns(table, options, self._layout)[index]
            is_gap = self._layout.fields[index].gaps(Column(table, name, options))
            row = np.argmax(lacks_known_level(x, self._layout, index) & ~is_gap)
            distinct, codes = table.distinct(name)
            self.examples[index] = distinct[codes[row]][:40]

    def changes(self) -> dict[int, Change]:
        """For each column that has far more such rows than training had, the first kind that it has."""
        suspects = np.flatnonzero(self._counts.any(axis=0)).tolist()
        return {index: excess for index in suspects if (excess := next(self._excesses(index), None))}

    def shares(self, index: int) -> Floats:
        """The share of the file's rows of each kind, in that column."""
        return self._counts[:, index] / self._rows

    def _excesses(self, index: int) -> Iterator[Change]:
        profile, field = self._profile, self._profile.fields(self._layout)[index]
        if field.is_empty:
            return
        in_most_rows = (2 * self._counts[:, index] > self._rows).tolist()
        if self.has_excess(GAP, index):
            is_breakage = in_most_rows[GAP] or bool(profile.counts[GAP, index] == 0)
            yield Change(f"is missing in {self._how_often(GAP, index)}. Check how the file was made.", is_breakage)
        span, cause = training_range(self._model, index)
        if self.has_excess(FAR, index):
            yield Change("is far outside " + span + f" in {self._how_often(FAR, index)}. {cause}", in_most_rows[FAR])
        # Where most training values are 0, more of them say little about a unit.
        is_mostly_small = 2 * profile.counts[NEAR_ZERO, index] > profile.rows or field.is_flag
        if not is_mostly_small and in_most_rows[NEAR_ZERO] and self.has_excess(NEAR_ZERO, index):
            how_often = self._how_often(NEAR_ZERO, index)
            yield Change("is at or near 0, for " + span + f", in {how_often}. Check its unit.", True)
        if self.has_excess(UNKNOWN, index):
            example = Quoting(f", such as '{self.examples[index]}'")
            yield Change(f"has {field.unknown} in {self._how_often(UNKNOWN, index)}" + example + ".", False)

    def _how_often(self, kind: int, index: int) -> str:
        count, profile = int(self._counts[kind, index]), self._profile
        usual = f", against {percent(profile.counts[kind, index] / profile.rows)} expected" if profile.rows else ""
        return f"{counted(count, 'row')} ({percent(count / self._rows)}{usual})"

    def has_excess(self, kind: int, index: int) -> bool:
        """Whether rows of that kind are much more common than in training, by more than chance explains."""
        count, usual, trained_on = self._counts[kind, index], self._profile.counts[kind, index], self._profile.rows
        if not trained_on:  # with no counts to compare with, only what cannot be chance is unusual
            return bool(count == self._rows or (kind == UNKNOWN and count))
        share, usual_share = count / self._rows, usual / trained_on
        if share < min(2 * usual_share + LEAST_RISE, (1 + usual_share) / 2):
            return False
        if usual == 0 and share > 0.5:  # too few rows may be there for any test
            return True
        level = self._column_level / TESTS_OF_A_COLUMN
        return bool(is_beyond_chance(g_statistic(count, self._rows, usual, trained_on), level))
