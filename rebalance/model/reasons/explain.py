"""What drives a model's scores in general."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.errors import RebalanceError
from rebalance.learners.models import LinearModel
from rebalance.model.new_rows import NewRows
from rebalance.model.reasons.attribution import method_words
from rebalance.model.reasons.by_column import Explainer
from rebalance.model.trained_model import Driver, TrainedModel
from rebalance.model.training.record import EXPLAINED_ROWS

MOST_ROWS = 1000
MEAN_SIZE = "the mean size of a column's contribution"


@dataclass(frozen=True)
class Explanation:
    drivers: tuple[Driver, ...]
    method: str
    importance: str  # what that figure is


def as_trained(model: TrainedModel) -> Explanation:
    method = method_words(model.machine)
    if model.record:
        rows = f"up to {EXPLAINED_ROWS} training rows of each class"
        return Explanation(model.record.drivers, method, f"{MEAN_SIZE}, over {rows}")
    if model.preprocessor and isinstance(model.machine, LinearModel):
        drivers = Explainer.of(model).drivers_by_weight(model.preprocessor, model.machine)
        return Explanation(drivers, method, "a column's largest weight, after scaling")
    raise RebalanceError(
        "This model is from an earlier release, and has no record of its training rows. "
        "Give it some rows to explain: rebalance explain MODEL FILE."
    )


def on_rows(rows: NewRows) -> Explanation:
    """Explain the model on a random sample of the rows.

    Each row gets a random key, and the rows with the lowest keys are kept, so the file is never held whole.
    """
    random, keys = np.random.default_rng(0), np.empty(0)
    x = sparse.csr_matrix((0, rows.model.layout.matrix_width))
    for piece in rows:
        keys = np.append(keys, random.random(piece.x.shape[0]))
        lowest = np.argsort(keys)[:MOST_ROWS]
        keys, x = keys[lowest], sparse.vstack([x, piece.x], format="csr")[lowest]
    importance = f"{MEAN_SIZE}, over {len(keys):,} of the file's rows"
    return Explanation(Explainer.of(rows.model).drivers(x), method_words(rows.model.machine), importance)
