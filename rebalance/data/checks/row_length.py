"""Whether the length of a row tells its class, as it does where well-studied genes or long documents are positive."""

import numpy as np

from rebalance.core.arrays import is_dense_enough
from rebalance.core.formulas import aroc
from rebalance.core.scored_labels import ScoredLabels
from rebalance.data.dataset import Dataset

FEWEST_SPARSE_COLUMNS = 65
LEAST_LEAD, LEAST_STANDARD_ERRORS = 0.05, 2.58  # a lead over guessing must be both large, and clear at 1%


def telling_length_aroc(dataset: Dataset) -> float | None:
    """The AROC of row length alone, if the data is sparse or text and that AROC is clearly not 1/2.

    By chance, its standard error is sqrt((P + N + 1) / (12 P N)), as in Mann and Whitney's test.
    """
    numbers = np.count_nonzero(~dataset.is_level)
    is_sparse = numbers >= FEWEST_SPARSE_COLUMNS and not is_dense_enough(dataset.x)
    if not (is_sparse or dataset.is_term.any()):
        return None
    ranking = ScoredLabels(dataset.lengths[: dataset.own_rows].astype(float), dataset.positive[: dataset.own_rows])
    found, (_, _, n_pos, n_neg) = aroc(ranking), ranking.cuts
    error = np.sqrt((n_pos + n_neg + 1) / (12 * n_pos * n_neg))
    return round(found, 6) if abs(found - 0.5) >= max(LEAST_LEAD, LEAST_STANDARD_ERRORS * error) else None
