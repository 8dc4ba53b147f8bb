"""What the checks for drift have in common. Each sees a file piece by piece, and then says what has changed."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, canonical_csr
from rebalance.core.quoting import Quoting
from rebalance.model.pieces import Piece
from rebalance.model.trained_model import TrainedModel

LEAST_EFFECT = 0.15  # on the scores, for a warning: about a third more rows flagged, or a quarter fewer
MOST_WARNINGS = 20


@dataclass(frozen=True)
class Change:
    """How one column differs from training."""

    words: str  # these follow the column's name
    is_breakage: bool  # the column looks stuck, newly empty or in another unit, so a small effect is worth a warning


class DriftCheck:
    """`false_alarm` is the chance that this check may take of finding a change in a file like the training file.

    Bonferroni's correction shares it equally among the columns, which go by their index in the profile.
    """

    def __init__(self, model: TrainedModel, false_alarm: float) -> None:
        self._model, self._layout, self._profile = model, model.layout, model.record.profile
        self._false_alarm, self._column_level = false_alarm, false_alarm / max(len(self._profile.columns), 1)
        self._rows = 0

    def see(self, piece: Piece) -> None:
        self._rows += len(piece.scores)


def training_range(model: TrainedModel, index: int) -> tuple[str, str]:
    """The column's range in words, and a sentence on what a value far outside it may mean."""
    field = model.record.profile.fields(model.layout)[index]
    least, most = model.record.profile.least[index], model.record.profile.most[index]
    if field.has_trend and np.isfinite(least):
        cause = "The model knows nothing of such dates. Blank any placeholder dates, or train again."
        return "the training dates" + Quoting(f" of {field.shown(least)} to {field.shown(most)}"), cause
    cause = "Check its unit."
    if field.unit == "%":
        cause = "Training wrote it with a percent sign: 45% is 0.45, and a plain 45 is 100 times that."
    return "the training range" + Quoting(f" of {least:.6g} to {most:.6g}"), cause


def moves_risk(model: TrainedModel, scores: Floats, amount: float) -> bool:
    """Whether a row's score and its score after a repair differ in their decisions, or much in their probabilities."""
    (risk, usual_risk), flagged = (
        model.calibration(scores),
        model.priorities(scores, np.array(amount)) > model.threshold,
    )
    return bool(flagged[0] != flagged[1] or abs(risk - usual_risk) >= LEAST_EFFECT * (risk + usual_risk))


def with_block(x: sparse.csr_matrix, start: int, block: sparse.csr_matrix) -> sparse.csr_matrix:
    """The matrix with `block` in the place of its columns from `start` on."""
    return canonical_csr(sparse.hstack([x[:, :start], block, x[:, start + block.shape[1] :]], format="csr"))
