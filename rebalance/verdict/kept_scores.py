"""Reading the test rows' scores that a study kept, one setting at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.core.scored_labels import ScoredLabels
from rebalance.results.folder import StudyFolder

NEEDED = ("split", "label", "score", "prediction", "probability", "own_probability", "block", "row_length", "period")
SETTINGS_HELD = 64

Picks = Sequence[int] | Indices  # a setting for each split


@dataclass(frozen=True)
class ScoredRows:
    """The test rows of one fit."""

    positive: Mask
    scores: Floats
    flagged: Mask  # at the machine's own threshold
    own_probabilities: Floats | None
    calibrated: Floats | None
    blocks: Indices | None  # rows in different blocks count as independent
    lengths: Indices | None
    periods: Indices | None  # if the table has a time that did not decide the splits

    def scored(self, *, calibrated: bool = False) -> ScoredLabels:
        probabilities = self.calibrated if calibrated else self.own_probabilities
        return ScoredLabels(self.scores, self.positive, self.flagged, probabilities=probabilities, lengths=self.lengths)


class KeptScores:
    """Reads scores.parquet. `summary_rows` gives, for each setting, the number under which the file lists it.

    `splits` does the same for each split.
    """

    def __init__(self, study: StudyFolder, summary_rows: Sequence[int], splits: Sequence[int]) -> None:
        self._study, self._summary_rows, self._splits = study, summary_rows, splits
        self._of_setting = lru_cache(SETTINGS_HELD)(self._read)

    def of(self, picks: Picks) -> list[ScoredRows]:
        """The test rows of each split, as scored by the setting that `picks` names for that split.

        The list is empty if one of those fits has no scores.
        """
        found = [self._of_setting(int(pick)).get(split) for split, pick in zip(self._splits, picks, strict=False)]
        return [] if None in found else [rows for rows in found if rows]

    def of_setting(self, setting: int) -> list[ScoredRows]:
        """The test rows of each of its fits that did not fail."""
        return list(self._of_setting(setting).values())

    def _read(self, setting: int) -> dict[int, ScoredRows]:
        columns = self._study.kept_scores(self._summary_rows[setting], NEEDED)

        def of_split(rows: Indices) -> ScoredRows:
            def known(name: str, kind: type) -> np.ndarray | None:
                values = columns[name][rows]
                return None if np.isnan(values).any() else values.astype(kind)

            return ScoredRows(
                columns["label"][rows] == 1,
                columns["score"][rows],
                columns["prediction"][rows] == 1,
                known("own_probability", float),
                known("probability", float),
                known("block", np.intp),
                known("row_length", np.intp),
                known("period", np.intp),
            )

        order = np.argsort(columns["split"], kind="stable")
        splits, starts = np.unique(columns["split"][order], return_index=True)
        return {int(split): of_split(rows) for split, rows in zip(splits, np.split(order, starts)[1:], strict=True)}
