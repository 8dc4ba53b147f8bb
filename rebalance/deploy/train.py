"""Training one setting for use."""

from dataclasses import dataclass, replace

import numpy as np

from rebalance.core.errors import RebalanceError
from rebalance.core.measures import BCR, Measure, find_measure
from rebalance.core.ranking import Ranking
from rebalance.core.seeds import derive_seed
from rebalance.data.dataset import Dataset, Field
from rebalance.data.layout import Layout
from rebalance.data.loading import Loader
from rebalance.deploy.model import TrainedModel
from rebalance.evaluation import feasibility, trainer
from rebalance.evaluation.fold import Fold
from rebalance.evaluation.out_of_fold import cross_validate
from rebalance.features.preprocessing import NARROW
from rebalance.learners.models import Fit
from rebalance.learners.sigmoid import fit_sigmoid
from rebalance.results.columns import CORE
from rebalance.results.traits import MARK
from rebalance.spec.load import LoadedSpec
from rebalance.study.local import single_threaded
from rebalance.study.plan import Plan

CALIBRATION_FOLDS = 5


@dataclass(frozen=True)
class Trained:
    model: TrainedModel
    fit: Fit
    out_of_fold: Ranking


def threshold_measure(name: str | None, loaded: LoadedSpec) -> Measure:
    """The measure that the threshold is chosen for: the one named, else the spec's `nested` if it has a threshold."""
    try:
        measure = find_measure(name or loaded.spec.nested or BCR.name, loaded.plugins)
    except ValueError as error:
        raise RebalanceError(f"--metric: {str(error).rstrip('.')}.") from error
    if name and not measure.needs_threshold:
        raise RebalanceError(f"--metric: {name} is the same at every threshold. Use bcr, f1, gmean or mcc.")
    return measure if measure.needs_threshold else BCR


def train(plan: Plan, position: int, loader: Loader, measure: Measure) -> Trained:
    """Fit on every training row. The threshold and probabilities come from out-of-fold scores.

    Those are scores of rows in their natural proportions, whatever the setting does to the rows it trains on.
    """
    setting = plan.settings[position]
    method = setting.method
    if not method.learner.traits.storable:
        raise RebalanceError(
            f"A model file cannot hold {method.learner.name}, since an outside class can be saved only as code. "
            "Choose a built-in machine with --setting machine=NAME; logistic, forest and boosting are built in."
        )
    dataset, file = plan.datasets[setting.source], loader.file(setting.source)
    layout = file.layout if file else _built_in_layout(dataset)
    dataset = replace(dataset, fields=layout.fields)
    rows = np.arange(dataset.n_train or dataset.own_rows or len(dataset.positive))
    whole = Fold(dataset, rows, rows[:0], setting.features, derive_seed(setting.splitter.seed, "all rows"))
    feasibility.require_trainable(method, whole, dataset.name, CALIBRATION_FOLDS)
    with single_threaded():
        (validation,) = cross_validate(whole, [method], CALIBRATION_FOLDS)
        try:
            fit = trainer.train(whole, method)
            ranking = validation.pooled(fit)
        except (ValueError, ArithmeticError) as error:
            raise RebalanceError(f"{dataset.name}: the fit of {method.learner.name} failed: {error}.") from error
    cells = plan.cells[position]
    model = TrainedModel(
        setting={
            column: cells[column]
            for column in dict.fromkeys([*CORE, *cells])
            if cells.get(column) and column != "imbalance" and not column.startswith(MARK)
        },
        simulated=dataset.simulated,
        options=replace(setting.source.options, labels=()),
        layout=layout,
        preprocessor=whole.preprocessor,
        machine=method.learner.stored(fit.model),
        threshold=measure.best_threshold(ranking),
        calibration=fit_sigmoid(ranking.scores, ranking.positive, equal_priors=False),
    )
    return Trained(model, fit, ranking)


def _built_in_layout(dataset: Dataset) -> Layout:
    """New rows for a built-in set come as a headerless table if it is narrow, else in LIBSVM form."""
    width = dataset.x.shape[1]
    if width > NARROW:
        return Layout(first_column=1, width=width, is_libsvm=True)
    names = tuple(str(position + 1) for position in range(width))
    return Layout(tuple(Field(name, "numeric") for name in names), (*names, "label"), has_header=False)
