"""Training one setting for use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rebalance.core.errors import RebalanceError
from rebalance.core.ranking import Ranking
from rebalance.core.seeds import derive_seed
from rebalance.data.dataset import Dataset, Field
from rebalance.data.layout import Layout
from rebalance.data.loading import Loader
from rebalance.deploy.choice import Choice
from rebalance.deploy.model import BlendMember, BlendModel, TrainedModel
from rebalance.deploy.record import with_record
from rebalance.deploy.thresholds import Goal, OperatingPoint
from rebalance.evaluation import feasibility, trainer
from rebalance.evaluation.blending import blended
from rebalance.evaluation.fold import Fold
from rebalance.evaluation.out_of_fold import cross_validate
from rebalance.features.preprocessing import NARROW, Preprocessor
from rebalance.learners.models import Fit
from rebalance.learners.sigmoid import Sigmoid, fit_sigmoid
from rebalance.results.columns import CORE
from rebalance.results.traits import MARK
from rebalance.solvers.threads import single_threaded
from rebalance.study.plan import Plan
from rebalance.study.setting import Setting

CALIBRATION_FOLDS = 5


@dataclass(frozen=True)
class Trained:
    model: TrainedModel
    fits: Sequence[Fit]  # several for a blend
    out_of_fold: Ranking
    goal: Goal

    @property
    def point(self) -> OperatingPoint:
        return OperatingPoint.at(self.out_of_fold, self.model.threshold)

    @property
    def shortfall(self) -> str:
        return self.goal.shortfall(self.point)

    @property
    def warnings(self) -> list[str]:
        troubled = (fit for fit in self.fits if fit.warning or fit.status != "ok")
        return [fit.warning or f"The fit is {fit.status}: {fit.note}." for fit in troubled]


def train(plan: Plan, choice: Choice, loader: Loader, goal: Goal) -> Trained:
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
        threshold=goal.threshold(ranking),
        calibration=_sigmoid(ranking),
    )
    model = with_record(model, dataset, file, setting.source.task, str(goal), _uncertified(fits))
    return Trained(model, fits, ranking, goal)


def _uncertified(fits: Sequence[Fit]) -> list[str]:
    notes = dict.fromkeys(fit.note for fit in fits if fit.status == "uncertified")
    return [f"This model's fit is uncertified, so its scores may reflect the solver: {note}." for note in notes]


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
