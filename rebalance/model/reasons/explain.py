"""What drives a model's scores in general."""

from dataclasses import dataclass

from rebalance.core.errors import RebalanceError
from rebalance.learners.models import LinearModel
from rebalance.model.new_rows import NewRows
from rebalance.model.pieces import RowSample
from rebalance.model.reasons.attribution import method_words
from rebalance.model.reasons.by_column import EXPLAINED_ROWS, Explainer
from rebalance.model.trained_model import Driver, TrainedModel

MOST_ROWS = 1000
MEAN_SIZE = "the mean size of a column's contribution"


@dataclass(frozen=True)
class Explanation:
    drivers: tuple[Driver, ...]
    method: str
    importance: str  # what that figure is


def as_trained(model: TrainedModel) -> Explanation:
    method = method_words(model.machine)
    if model.record.profile.rows:
        rows = f"up to {EXPLAINED_ROWS} training rows of each class"
        return Explanation(model.record.drivers, method, f"{MEAN_SIZE}, over {rows}")
    if model.preprocessor and isinstance(model.machine, LinearModel):
        drivers = Explainer.of(model).drivers_by_weight(model.preprocessor, model.machine)
        return Explanation(drivers, method, "a column's largest weight, after scaling")
    raise RebalanceError(
        "This model has no record of its training rows. Give it some rows to explain: rebalance explain MODEL FILE."
    )


def on_rows(rows: NewRows) -> Explanation:
    """Explain the model on a random sample of the rows."""
    sample = RowSample(MOST_ROWS, rows.model.layout.matrix_width)
    for piece in rows:
        sample.see(piece)
    importance = f"{MEAN_SIZE}, over {len(sample.scores):,} of the file's rows"
    return Explanation(Explainer.of(rows.model).drivers(sample.x), method_words(rows.model.machine), importance)
