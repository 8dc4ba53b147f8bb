"""Holding a model, as it comes back from its file, against what `fit` is about to say of it."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from rebalance.core import formulas
from rebalance.core.arrays import Floats, row_hashes
from rebalance.core.errors import counted
from rebalance.core.scored_labels import ScoredLabels
from rebalance.data.layout import encode_like
from rebalance.data.readers.table import Table
from rebalance.model.promise import OperatingPoint, percent
from rebalance.model.trained_model import TrainedModel
from rebalance.model.training.record import TrainingRows

SAME_SCORE = 1e-6  # of the scores' range
INTERVAL_SLACK = 1.25  # the factor by which the share flagged may pass the ends of its interval
FEW_ROWS = 3
ADVICE = "Do not rely on it until `rebalance evaluate` has shown it on new rows."
CLOSER_FIT = 0.02  # more average precision on training rows than on held-out ones


def verify(
    reloaded: TrainedModel,
    rows: TrainingRows,
    x: sparse.csr_matrix,
    measured: Floats,
    amounts: Floats,
    held_out: ScoredLabels,
    promise: OperatingPoint,
) -> list[str]:
    """Warnings, where the saved model does not do what was promised.

    `x` holds the rows of `held_out`, with their `amounts`, and `measured` their scores by the model as it was trained.
    """
    saved, warnings = reloaded.scores(x), []
    if rows.file and (count := _misread_rows(reloaded, rows.file.table, rows.file_x)):
        warnings.append(
            f"The saved model reads {counted(count, 'training row')} differently than training did. {ADVICE}"
        )
    saved, measured = (reloaded.priorities(scores, amounts) for scores in (saved, measured))
    # Measured from the threshold, so that this is a check of the decisions too.
    tolerance = 1e-7 + SAME_SCORE * np.ptp(measured)
    is_same = np.isclose(saved - reloaded.threshold, measured - promise.threshold, 1e-7, tolerance)
    if count := int(np.count_nonzero(~is_same)):
        warnings.append(
            f"The saved model scores {counted(count, 'training row')} differently than was measured. {ADVICE}"
        )
    trained = held_out.with_scores(saved).at(reloaded.threshold)
    flagged, promised = float(formulas.share_flagged(trained.counts)), promise.flagged
    low, high = promise.intervals["flagged"]
    decides_nothing = flagged in (0, 1) and abs(flagged - promised) * len(saved) > FEW_ROWS
    if decides_nothing or not low / INTERVAL_SLACK <= flagged <= high * INTERVAL_SLACK:
        # A model that has learnt its training rows' labels flags another share of them, and that is no fault.
        has_learnt_labels = formulas.average_precision(trained) > formulas.average_precision(held_out) + CLOSER_FIT
        if decides_nothing or not has_learnt_labels:
            warnings.append(
                f"The saved model flags {percent(flagged)} of its own training rows, and not {percent(promised)}. "
                f"{ADVICE}"
            )
    return warnings


def _misread_rows(reloaded: TrainedModel, table: Table, x: sparse.csr_matrix) -> int:
    """The training file's cells must give the same matrix when they are encoded as a later file's are."""
    layout = reloaded.layout
    options = replace(reloaded.options, training_columns=layout.names, header=None)
    again = encode_like(table, options, layout, layout.conventions(options))
    return int(np.count_nonzero(row_hashes(again) != row_hashes(x)))
