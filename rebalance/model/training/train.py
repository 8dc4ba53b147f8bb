"""Training one setting for use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rebalance.core.anonymity import People, person_ids
from rebalance.core.arrays import Floats, Indices
from rebalance.core.errors import RebalanceError, counted
from rebalance.core.scored_labels import ScoredLabels
from rebalance.core.seeds import derive_seed
from rebalance.data.cells.text import CHARACTERS, WORDS
from rebalance.data.columns.kinds import Number
from rebalance.data.dataset import Dataset
from rebalance.data.layout import Layout
from rebalance.data.loading import Loader
from rebalance.data.user_file import UserFile
from rebalance.features.preprocessing import MOST_DENSE_COLUMNS
from rebalance.learners.models import Fit
from rebalance.model.amounts import Amount
from rebalance.model.model_file import saved_and_loaded
from rebalance.model.promise import OperatingPoint
from rebalance.model.trained_model import Classifier, TrainedModel
from rebalance.model.training.choice import ChosenSetting
from rebalance.model.training.held_out import FOLDS, FinalFit, blend_member, final_and_held_out
from rebalance.model.training.privacy import in_kept_columns, stored_rows, without_rare_values
from rebalance.model.training.record import TrainingRows, with_record
from rebalance.model.training.skill import lack_of_skill
from rebalance.model.training.thresholds import Goal
from rebalance.model.training.verification import verify
from rebalance.results.columns import CORE
from rebalance.results.naming import label
from rebalance.solvers.threads import single_threaded
from rebalance.study.plan.plan import Plan
from rebalance.study.plan.setting import Setting
from rebalance.validation import feasibility, trainer
from rebalance.validation.blending import BlendModel
from rebalance.validation.calibration import at_mean_of, calibrate
from rebalance.validation.fold import Fold
from rebalance.validation.learnable import require_learnable
from rebalance.verdict.doubts import NO_SKILL

CONSTANT = (
    "This model gives all of its training rows the same score, so it cannot rank rows. "
    "Choose another setting, or add columns that tell the classes apart."
)


@dataclass(frozen=True)
class Trained:
    model: TrainedModel  # after saving and loading, so it is what a user will get
    fits: Sequence[Fit]  # several for a blend
    held_out: ScoredLabels  # by what the threshold applies to, and weighted to the goal's prevalence
    amounts: Floats  # of those rows
    uselessness: str  # why the model is of no use, or nothing
    goal: Goal
    promise: OperatingPoint
    broken_promises: list[str]  # what the saved model does not do as it was measured
    amount_warning: str
    stored_rows: int  # the training rows that the model holds

    @property
    def shortfall(self) -> str:
        return self.goal.shortfall(self.promise)

    @property
    def faults(self) -> list[str]:
        """What keeps the model from use, besides a missed target."""
        uncertified = [f"The fit is uncertified: {fit.note}." for fit in self.fits if fit.status == "uncertified"]
        return list(dict.fromkeys(filter(None, [self.uselessness, *uncertified, *self.broken_promises])))

    @property
    def warnings(self) -> list[str]:
        troubled = (fit for fit in self.fits if fit.warning or fit.status not in ("ok", "uncertified"))
        of_fits = [fit.warning or f"The fit is {fit.status}: {fit.note}." for fit in troubled]
        if self.stored_rows:
            of_fits.append(
                f"The model file holds {counted(self.stored_rows, 'training row')} with their labels, because its "
                "kernel needs them. Share it only with those who may see the data. On a table with named columns, "
                "hsvm2 with `landmarks` holds none."
            )
        return [*of_fits, *filter(None, [self.amount_warning]), *self.promise.warnings()]


def train(plan: Plan, choice: ChosenSetting, loader: Loader, goal: Goal) -> Trained:
    """Fit on every training row. The threshold and probabilities come from held-out scores.

    Every way to a model leads through here, so this is where the data is checked and the model's skill is judged.
    The held-out rows keep the classes' natural proportions, however the setting re-balances its training rows.
    `loader` must be the one that made the plan, so that the columns' names belong to the plan's matrix.
    """
    setting = plan.settings[choice.position]
    settings = [plan.settings[position] for position in choice.members or [choice.position]]
    # A model that uses no n-grams should neither hold them nor spend time on them.
    source = setting.source.with_terms(CHARACTERS if any(s.features.terms == CHARACTERS for s in settings) else WORDS)
    dataset, file = plan.datasets.get(source) or loader.dataset(source), loader.file(source)
    require_learnable(plan.datasets[setting.source], plan.remarks[setting.source], " under `dataset` in the spec")
    layout = file.layout if file else _built_in_layout(dataset)
    dataset = replace(dataset, fields=layout.fields)
    every_row = np.arange(dataset.n_train or dataset.own_rows or len(dataset.positive))
    # With the seed of a study's first split, a study on a fixed test file has measured this very model.
    rows = Fold(dataset, every_row, every_row[:0], None, derive_seed(setting.splitter.seed, 0))
    goal.require_positives(int(rows.train_positive.sum()))
    people = _people_of_table(settings, file, dataset, every_row)
    amount, amounts = _amounts(goal.amount, file, dataset, every_row, people)
    folds = [_trainable(rows, member) for member in settings]
    try:
        with single_threaded(), np.errstate(all="ignore"):
            pairs = zip(folds, settings, strict=True)
            finals = [FinalFit(fold, member.method, trainer.train(fold, member.method)) for fold, member in pairs]
            race = plan.race if choice.members else None
            blend = BlendModel(tuple(blend_member(final, race) for final in finals)) if race else None
            for fold in folds:
                fold.release()
            scores, held_out, judged = final_and_held_out(rows, finals, blend)
    except (ValueError, ArithmeticError) as error:
        raise RebalanceError(f"{dataset.name}: the fit of {setting.method.learner.name} failed: {error}.") from error

    fits, calibration = [final.fit for final in finals], calibrate(held_out)
    if goal.prevalence:
        held_out = held_out.at_prevalence(goal.prevalence)
        calibration = at_mean_of(held_out, calibration)
    model = Classifier(
        setting=_described(plan, choice.position),
        simulated=dataset.simulated,
        options=replace(source.options, labels=(), ids=dataset.ids),
        layout=layout,
        preprocessor=None if blend else folds[0].preprocessor,
        machine=blend or setting.method.learner.stored(fits[0].model),
        threshold=0,
        calibration=calibration,
        amount=amount,
    )
    held_amounts = amount.filled(amounts[judged]) if amount else amounts[judged]
    uselessness = (lack_of_skill(held_out) or NO_SKILL * choice.is_useless) if np.ptp(scores) else CONSTANT
    held_out = held_out.with_scores(model.priorities(held_out.scores, held_amounts))
    promise = OperatingPoint.at(held_out, goal.threshold(held_out))
    model = replace(model, threshold=promise.threshold)
    members = [label(plan.cells[member], ["machine", "kernel", "mode", "ratio"]) for member in choice.members]
    model, is_kept = without_rare_values(model, finals)
    x = in_kept_columns(dataset.x[every_row], is_kept, model.layout)
    file_x = in_kept_columns(file.x, is_kept, model.layout) if file else x
    known = TrainingRows(x, rows.train_positive, file, file_x, people)
    recorded = with_record(
        model, known, setting.source.task, goal, _lasting_warnings(fits, uselessness), members, held_out
    )
    saved = saved_and_loaded(recorded)
    broken_promises = verify(saved, known, x[judged], scores[judged], held_amounts, held_out, promise)
    of_gaps = amount.gap_warning(int(np.isnan(amounts).sum())) if amount else ""
    return Trained(
        saved, fits, held_out, held_amounts, uselessness, goal, promise, broken_promises, of_gaps, stored_rows(finals)
    )


def _people_of_table(settings: Sequence[Setting], file: UserFile | None, dataset: Dataset, rows: Indices) -> People:
    """Whose the training rows are, in the order of the file's table. Beside a test file, the data set has another."""
    people = min((setting.features.people(dataset) for setting in settings), key=lambda people: people.fewest).at(rows)
    if file is None or dataset.row_numbers is None or people.ids is None:
        return people
    if len(rows) < len(file.table.records):  # KEEL's folds repeat their rows
        return replace(people, ids=person_ids(file.groups, file.repeated_ids))
    return people.at(np.argsort(dataset.row_numbers[rows], kind="stable"))


def _amounts(
    name: str | None, file: UserFile | None, dataset: Dataset, rows: Indices, people: People
) -> tuple[Amount | None, Floats]:
    """The amount, and its value in each of those rows of the data set."""
    if name is None:
        return None, np.ones(len(rows))
    if file is None or dataset.row_numbers is None:
        raise RebalanceError(f"{dataset.name} has no named columns, so `amount` does not apply.")
    amount, values = Amount.learn(file, name, people)
    # Beside a test file, the data set's rows are in another order than the table's.
    values = values[np.searchsorted(file.table.records, dataset.row_numbers[rows])]
    amount.require_known_in_advance(values, dataset.positive[rows])
    return amount, values


def _trainable(rows: Fold, setting: Setting) -> Fold:
    """The fold that the setting trains on. Raises RebalanceError if the setting cannot be trained or saved."""
    learner = setting.method.learner
    if not learner.traits.storable:
        raise RebalanceError(
            f"A model file cannot hold {learner.name}, since an outside class can be saved only as code. "
            "Choose a built-in machine with --setting machine=NAME; logistic, forest and boosting are built in."
        )
    fold = replace(rows, features=setting.features).thinned(setting.features.most_negatives)
    feasibility.require_trainable(setting.method, fold, rows.dataset.name, FOLDS)
    return fold


def _described(plan: Plan, position: int) -> dict[str, str]:
    cells = plan.cells[position]
    thinning = ("imbalance", "train_rows", "train_positives")
    columns = (column for column in dict.fromkeys([*CORE, *cells]) if column not in thinning)
    return {column: cells[column] for column in columns if cells.get(column)}


def _lasting_warnings(fits: Sequence[Fit], uselessness: str) -> list[str]:
    """The warnings that the model file keeps, and repeats at every use."""
    notes = dict.fromkeys(fit.note for fit in fits if fit.status == "uncertified")
    uncertified = [f"This model's fit is uncertified, so its scores may reflect the solver: {note}." for note in notes]
    return [*uncertified, uselessness] if uselessness else uncertified


def _built_in_layout(dataset: Dataset) -> Layout:
    """New rows for a built-in set come as a headerless table if it is narrow, else in LIBSVM form."""
    width = dataset.x.shape[1]
    if width > MOST_DENSE_COLUMNS:
        return Layout(first_column=1, width=width, is_libsvm=True)
    names = tuple(str(position + 1) for position in range(width))
    return Layout(tuple(Number(name) for name in names), (*names, "label"), has_header=False)
