"""Reading the test rows' scores that a study kept, one setting at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.core.errors import RebalanceError
from rebalance.core.scored_labels import ScoredLabels

NEEDED = ("split", "label", "score", "prediction", "probability", "own_probability", "block", "row_length")
ADDED_LATER = ("own_probability", "block", "row_length")  # older folders lack these
SETTINGS_HELD = 64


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

    def ranking(self, *, calibrated: bool = False) -> ScoredLabels:
        probabilities = self.calibrated if calibrated else self.own_probabilities
        return ScoredLabels(self.scores, self.positive, self.flagged, probabilities=probabilities, lengths=self.lengths)


class KeptScores:
    """Reads scores.parquet. `summary_rows` gives, for each setting, the number under which the file lists it."""

    def __init__(self, path: Path, summary_rows: Sequence[int]) -> None:
        self._path, self._summary_rows = path, summary_rows
        self._of_setting = lru_cache(SETTINGS_HELD)(self._read)

    def of(self, picks: Sequence[int] | Indices) -> list[ScoredRows] | None:
        """The test rows of each split, as scored by the setting that `picks` names for that split.

        Returns None if one of those fits has no scores.
        """
        found = [self._of_setting(int(pick)).get(split) for split, pick in enumerate(picks)]
        return None if None in found else [rows for rows in found if rows]

    def _columns(self, summary_row: int) -> dict[str, np.ndarray]:
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            stored = pq.read_schema(self._path).names
            names = [name for name in NEEDED if name in stored or name not in ADDED_LATER]
            table = pq.read_table(self._path, columns=names, filters=[("summary_row", "=", summary_row)])
        except (pa.ArrowException, OSError) as error:
            raise RebalanceError(
                f"{self._path} is damaged. Run the study again, which writes it anew from the stored fits."
            ) from error
        return {name: table[name].to_numpy() for name in names}

    def _read(self, setting: int) -> dict[int, ScoredRows]:
        columns = self._columns(self._summary_rows[setting])

        def of_split(rows: Mask) -> ScoredRows:
            def known(name: str) -> Floats | None:
                values = columns[name][rows].astype(float) if name in columns else None
                return None if values is None or np.isnan(values).any() else values

            blocks = known("block")
            return ScoredRows(
                columns["label"][rows] == 1,
                columns["score"][rows],
                columns["prediction"][rows] == 1,
                known("own_probability"),
                known("probability"),
                None if blocks is None else blocks.astype(np.intp),
                columns["row_length"][rows] if "row_length" in columns else None,
            )

        return {int(split): of_split(columns["split"] == split) for split in np.unique(columns["split"])}
