"""Whether a file's scores are as high as those of the held-out training rows were."""

import numpy as np

from rebalance.core.arrays import Floats, Indices
from rebalance.model.drift.check import DriftCheck
from rebalance.model.pieces import Piece
from rebalance.model.promise import percent
from rebalance.model.trained_model import TrainedModel
from rebalance.stats.chance import g_statistic, is_beyond_chance

LEAST_ODDS_RATIO_FLAGGED, LEAST_ODDS_RATIO_ON_TOP = 1.6, 2.5


class ScoreLevels(DriftCheck):
    def __init__(self, model: TrainedModel, false_alarm: float, *, has_budget: bool = False) -> None:
        super().__init__(model, false_alarm)
        self._usual, self._has_budget = model.record.usual_scores, has_budget
        self._above = np.zeros_like(self._usual.above)

    def see(self, piece: Piece) -> None:
        super().see(piece)
        self._above += self._usual.count(self._model.priorities(piece.scores, piece.amounts))

    def change(self) -> str:
        """A sentence if the counts above the cuts differ from the expected ones by much, and by more than chance."""
        return self._change(self._above, self._rows)

    def are_usual(self, scores: Floats, amounts: Floats) -> bool:
        return not self._change(self._usual.count(self._model.priorities(scores, amounts)), len(scores))

    def _change(self, counts: Indices, total: int) -> str:
        samples = (counts, total), (self._usual.above, self._usual.rows)
        log_odds, usual_log_odds = (np.log((above + 0.5) / (rows - above + 0.5)) for above, rows in samples)
        least = np.where(np.arange(len(self._above)) == 0, LEAST_ODDS_RATIO_FLAGGED, LEAST_ODDS_RATIO_ON_TOP)
        is_large = np.abs(log_odds - usual_log_odds) > np.log(least)
        # The first cut is the model's threshold, which a budget replaces.
        is_large[:1] &= not self._has_budget
        changed = np.flatnonzero(is_large & is_beyond_chance(g_statistic(*samples[0], *samples[1]), self._false_alarm))
        if len(changed) == 0:
            return ""
        shares, usual = ([percent(count / rows) for count in above] for above, rows in samples)
        flagged = f"The model flags {shares[0]} of these rows, against {usual[0]} expected from training."
        if (cut := changed[0]) == 0:
            return flagged
        shifted = f"The scores have shifted: {shares[cut]} of them are as high as the top {usual[cut]} in training."
        return shifted if self._has_budget else f"{shifted} {flagged}"
