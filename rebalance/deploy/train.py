"""Training one setting for use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rebalance.core.errors import RebalanceError
from rebalance.core.measures import BCR, Measure, find_measure
from rebalance.core.ranking import Ranking
from rebalance.core.seeds import derive_seed
from rebalance.data.dataset import Dataset, Field
from rebalance.data.layout import Layout
from rebalance.data.loading import Loader
from rebalance.deploy.choice import Choice
from rebalance.deploy.model import BlendMember, BlendModel, TrainedModel
from rebalance.evaluation import feasibility, trainer
from rebalance.evaluation.blending import blended
from rebalance.evaluation.fold import Fold
from rebalance.evaluation.out_of_fold import cross_validate
from rebalance.features.preprocessing import NARROW, Preprocessor
from rebalance.learners.models import Fit
from rebalance.learners.sigmoid import Sigmoid, fit_sigmoid
from rebalance.results.columns import CORE
from rebalance.results.traits import MARK
from rebalance.spec.load import LoadedSpec
from rebalance.study.local import single_threaded
from rebalance.study.plan import Plan
from rebalance.study.setting import Setting

CALIBRATION_FOLDS = 5


@dataclass(frozen=True)
class Trained:
    model: TrainedModel
    fits: Sequence[Fit]  # several for a blend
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


def train(plan: Plan, choice: Choice, loader: Loader, measure: Measure) -> Trained:
    """Fit on every training row. The threshold and probabilities come from out-of-fold scores.

    Those are scores of rows in their natural proportions, whatever the setting does to the rows it trains on.
    """
    setting = plan.settings[choice.position]
    dataset, file = plan.datasets[setting.source], loader.file(setting.source)
    layout = file.layout if file else _built_in_layout(dataset)
    dataset = replace(dataset, fields=layout.fields)
    settings = [plan.settings[position] for position in choice.members or [choice.position]]
    folds = [_all_rows(dataset, own) for own in settings]
    with single_threaded():
        members, fits, rankings = zip(*map(_train_one, settings, folds), strict=True)
    preprocessor: Preprocessor | None = members[0].preprocessor
    machine, ranking = members[0].machine, rankings[0]
    if choice.members:
        preprocessor, machine = None, BlendModel(members)
        ranking = blended(rankings, [member.sigmoid for member in members])
    cells = plan.cells[choice.position]
    described = (
        column for column in dict.fromkeys([*CORE, *cells]) if column != "imbalance" and not column.startswith(MARK)
    )
    model = TrainedModel(
        setting={column: cells[column] for column in described if cells.get(column)},
        simulated=dataset.simulated,
        options=replace(setting.source.options, labels=()),
        layout=layout,
        preprocessor=preprocessor,
        machine=machine,
        threshold=measure.best_threshold(ranking),
        calibration=_sigmoid(ranking),
    )
    return Trained(model, fits, ranking)


def _all_rows(dataset: Dataset, setting: Setting) -> Fold:
    """The fold that the setting trains on, once it is known to work."""
    learner = setting.method.learner
    if not learner.traits.storable:
        raise RebalanceError(
            f"A model file cannot hold {learner.name}, since an outside class can be saved only as code. "
            "Choose a built-in machine with --setting machine=NAME; logistic, forest and boosting are built in."
        )
    rows = np.arange(dataset.n_train or dataset.own_rows or len(dataset.positive))
    whole = Fold(dataset, rows, rows[:0], setting.features, derive_seed(setting.splitter.seed, "all rows"))
    whole = whole.thinned(setting.features.most_negatives)
    feasibility.require_trainable(setting.method, whole, dataset.name, CALIBRATION_FOLDS)
    return whole


def _train_one(setting: Setting, whole: Fold) -> tuple[BlendMember, Fit, Ranking]:
    method = setting.method
    (validation,) = cross_validate(whole, [method], CALIBRATION_FOLDS)
    try:
        fit = trainer.train(whole, method)
        ranking = validation.pooled(fit)
    except (ValueError, ArithmeticError) as error:
        raise RebalanceError(f"{whole.dataset.name}: the fit of {method.learner.name} failed: {error}.") from error
    whole.release()
    return BlendMember(whole.preprocessor, method.learner.stored(fit.model), _sigmoid(ranking)), fit, ranking


def _sigmoid(ranking: Ranking) -> Sigmoid:
    return fit_sigmoid(ranking.scores, ranking.positive, equal_priors=False, neg_weight=ranking.neg_weight)


def _built_in_layout(dataset: Dataset) -> Layout:
    """New rows for a built-in set come as a headerless table if it is narrow, else in LIBSVM form."""
    width = dataset.x.shape[1]
    if width > NARROW:
        return Layout(first_column=1, width=width, is_libsvm=True)
    names = tuple(str(position + 1) for position in range(width))
    return Layout(tuple(Field(name, "numeric") for name in names), (*names, "label"), has_header=False)
