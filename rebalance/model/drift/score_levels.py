"""How high a model's scores are expected to be on new rows, and whether a file's scores are."""

from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Floats, Indices
from rebalance.core.scored_labels import ScoredLabels
from rebalance.model.promise import percent
from rebalance.stats.chance import is_beyond_chance, surprise

TOP_SHARES = (0.1, 0.3)  # watched besides the share flagged, which may be too small to show anything in a short file
LEAST_ODDS_RATIO = np.array([1.6, 2.5, 2.5])
FALSE_ALARM = 0.002


@dataclass(frozen=True)
class UsualScores:
    cuts: Floats  # the threshold, and then the scores that TOP_SHARES of the held-out rows exceed
    above: Indices  # the held-out rows above each
    rows: int

    @classmethod
    def of(cls, held_out: ScoredLabels, threshold: float) -> "UsualScores":
        rows, flagged = len(held_out.scores), held_out.cuts.true + held_out.cuts.false
        others = [held_out.threshold_of(int(np.abs(flagged - share * rows).argmin())) for share in TOP_SHARES]
        cuts = np.array([threshold, *others])
        return cls(cuts, np.count_nonzero(held_out.scores[:, None] > cuts, axis=0), rows)

    def count(self, scores: Floats) -> Indices:
        return np.count_nonzero(scores[:, None] > self.cuts, axis=0)

    def change(self, above: Indices, rows: int) -> str:
        """A sentence if those counts differ from the expected ones by much, and by more than chance."""
        log_odds = [
            np.log((count + 0.5) / (of - count + 0.5)) for count, of in ((above, rows), (self.above, self.rows))
        ]
        is_large = np.abs(log_odds[0] - log_odds[1]) > np.log(LEAST_ODDS_RATIO)
        changed = np.flatnonzero(is_large & is_beyond_chance(surprise(above, rows, self.above, self.rows), FALSE_ALARM))
        if len(changed) == 0:
            return ""
        shares = [
            (percent(count / rows), percent(usual / self.rows)) for count, usual in zip(above, self.above, strict=True)
        ]
        flagged = "The model flags {} of these rows, against {} expected from training.".format(*shares[0])
        if changed[0] == 0:
            return flagged
        share, usual = shares[changed[0]]
        return f"The scores have shifted: {share} of them are as high as the top {usual} in training. {flagged}"
