"""What a figure needs from a fitted model, as named series of points."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, column_counts, dense
from rebalance.data.dataset import Dataset
from rebalance.learners.models import Fit, KernelModel, LinearModel
from rebalance.results.record import Points
from rebalance.validation.fold import Fold
from rebalance.validation.method import Method

MOST_POINTS = 120
GRID_SIDE = 61
MOST_DRAWN_ROWS = 600


def negative_only(fold: Fold, fit: Fit) -> Points:
    """The features that no training positive has: how many, how heavy, and what they do to test scores."""
    model, preprocessor = fit.model, fold.preprocessor
    if isinstance(model, KernelModel):
        model = LinearModel(model.support.T @ model.coefficients, model.bias)
    assert isinstance(model, LinearModel)
    # Presence is judged before centring, which would fill in every zero.
    raw = preprocessor.encoder(fold.dataset.x)[:, preprocessor.columns]
    train, positive = raw[fold.train], fold.training.positive
    chosen = (column_counts(train[positive]) == 0) & (column_counts(train[~positive]) > 0)
    weights = (model.weights / preprocessor.spread)[chosen]
    test = raw[fold.test][:, chosen]
    missing = np.isnan(test.data)
    test.data[missing] = preprocessor.fill[chosen][test.indices[missing]]
    contribution = test @ weights
    use = np.diff(test[fold.test_positive].indptr).astype(float)

    usage = np.sort(column_counts(raw))[::-1]
    ranks = np.unique(np.geomspace(1, len(usage), MOST_POINTS).round().astype(int))
    return [
        ("count", len(usage), int(chosen.sum()), None),
        *(("usage", int(rank), int(usage[rank - 1]), None) for rank in ranks),
        *_quantiles("weight", np.sort(np.abs(weights))[::-1]),
        *_quantiles("contribution_positive", np.sort(contribution[fold.test_positive])),
        *_quantiles("contribution_negative", np.sort(contribution[~fold.test_positive])),
        *_quantiles("use_positive", np.sort(use)[::-1]),
    ]


def _quantiles(series: str, ordered: Floats) -> Points:
    positions = np.unique(np.linspace(0, len(ordered) - 1, min(len(ordered), MOST_POINTS)).round().astype(int))
    return [(series, (int(i) + 1) / len(ordered), float(ordered[i]), None) for i in positions]


def boundary(fold: Fold, fit: Fit) -> Points:
    """Scores over a grid in the data's own units, and the training rows."""
    everything = dense(fold.dataset.x)
    low, high = np.nanmin(everything, axis=0), np.nanmax(everything, axis=0)
    axes = np.linspace(low, np.where(high > low, high, low + 1), GRID_SIDE).T
    grid = np.column_stack([axis.ravel() for axis in np.meshgrid(*axes)])
    scores, flagged, _ = fit.answer(fold.preprocessor.transform(sparse.csr_matrix(grid)))
    if fit.decide and flagged.any() and not flagged.all():
        scores = scores - (scores[flagged].min() + scores[~flagged].max()) / 2  # the figure draws the line at 0
    points: Points = [("score", x, y, score) for (x, y), score in zip(grid.tolist(), scores.tolist(), strict=True)]
    for series, rows in zip(("positive", "negative"), fold.training.sampling_order, strict=True):
        points += [(series, x, y, None) for x, y in everything[fold.train[rows[:MOST_DRAWN_ROWS]]].tolist()]
    return points


@dataclass(frozen=True)
class Diagnostic:
    points: Callable[[Fold, Fit], Points]
    supports: Callable[[Method, Dataset], bool]
    needs: str


DIAGNOSTICS = {
    "negative_only": Diagnostic(
        negative_only, lambda method, _: method.learner.traits.linear, "a machine with the linear kernel"
    ),
    "boundary": Diagnostic(boundary, lambda _, dataset: dataset.x.shape[1] == 2, "data with exactly two columns"),
}
