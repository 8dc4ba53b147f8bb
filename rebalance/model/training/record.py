"""Noting at training time what `predict`, `evaluate` and `explain` will need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from rebalance.core.anonymity import People
from rebalance.core.arrays import Mask
from rebalance.core.scored_labels import ScoredLabels
from rebalance.core.training import shuffled_classes
from rebalance.data.columns.kinds import Field
from rebalance.data.layout import Layout
from rebalance.data.source import Task
from rebalance.data.user_file import UserFile
from rebalance.model.profile import UsualScores, learn_profile
from rebalance.model.reasons.by_column import EXPLAINED_ROWS, Explainer, typical_row, words_of_stems
from rebalance.model.sketch import RowSketch
from rebalance.model.trained_model import Classifier, LabelRecord, TrainedModel, TrainingRecord
from rebalance.model.training.thresholds import Goal


@dataclass(frozen=True)
class TrainingRows:
    """The rows that a model was trained on, in the columns that it keeps."""

    x: sparse.csr_matrix
    positive: Mask
    file: UserFile | None  # None for a built-in set
    file_x: sparse.csr_matrix  # the rows in the order of the file's table
    people: People  # of `file_x`


def with_record(
    model: Classifier,
    rows: TrainingRows,
    task: Task | None,
    goal: Goal,
    warnings: Sequence[str],
    members: Sequence[str],
    held_out: ScoredLabels,
) -> TrainedModel:
    x, table = rows.file_x, rows.file.table if rows.file else None
    if table:
        model = replace(model, layout=_with_forms(model.layout, x))
    typical = typical_row(x, model.layout, rows.people)
    words = words_of_stems(table, model.layout, rows.people) if table else {}
    classes = shuffled_classes(rows.positive, np.random.default_rng(0))
    explained = rows.x[np.concatenate([of_class[:EXPLAINED_ROWS] for of_class in classes])]
    is_usual = _like_population(rows, task, goal.prevalence)
    usual_x, usual_table = (x, table) if is_usual.all() else (x[is_usual], table and table.where(is_usual))
    options = replace(model.options, header=None)
    record = TrainingRecord(
        labels=_labels(rows.file, task) if rows.file else _built_in_labels(model),
        goal=str(goal),
        warnings=tuple(warnings),
        profile=learn_profile(usual_x, model.layout, usual_table, options, rows.people.at(is_usual)),
        typical=typical,
        words=words,
        drivers=Explainer(model, typical, words).drivers(explained),
        target=goal.target,
        members=tuple(members),
        usual_scores=UsualScores.of(held_out, model.threshold),
        sketch=RowSketch.of(x),
    )
    return TrainedModel(**vars(model), record=record)


def _like_population(rows: TrainingRows, task: Task | None, prevalence: float | None) -> Mask:
    """The most rows of the file that have that share of positives. Beside all of them, new rows would seem to drift."""
    is_kept, file = np.ones(rows.file_x.shape[0], bool), rows.file
    if prevalence:
        positive = file.labels.positives(task or file.labels.default_task()) if file else rows.positive
        classes = shuffled_classes(positive, np.random.default_rng(0))
        shares = (prevalence, 1 - prevalence)
        size = min(len(of_class) / share for of_class, share in zip(classes, shares, strict=True))
        for of_class, share in zip(classes, shares, strict=True):
            is_kept[of_class[round(size * share) :]] = False
    return is_kept


def _with_forms(layout: Layout, x: sparse.csr_matrix) -> Layout:
    """The layout, knowing which numeric columns were empty, or held only 0 and 1."""
    missing = np.bincount(x.indices[np.isnan(x.data)], minlength=x.shape[1])
    others = np.bincount(x.indices[x.data != 1], minlength=x.shape[1]) - missing

    def formed(field: Field, column: int) -> Field:
        if not field.measurements:
            return field
        return field.for_model(is_empty=bool(missing[column] == x.shape[0]), is_binary=not others[column])

    return replace(layout, fields=tuple(map(formed, layout.fields, layout.starts)))


def _built_in_labels(model: Classifier) -> LabelRecord:
    """New rows for a built-in set have their label last, unless they are in LIBSVM form."""
    names = model.layout.names
    return LabelRecord(names[-1] if names else None, (), tuple(model.setting.get("task", "").split("+")), ())


def _labels(file: UserFile, task: Task | None) -> LabelRecord:
    labels, task = file.labels, task or file.labels.default_task()
    members = task.members
    columns = tuple(name for member in members if (name := file.table.find(member)) and name in labels.label_columns)
    # Only two classes let a later file's labels be checked. Among more, a rare one could point to a person.
    classes = () if columns or len(labels.classes()) != 2 else tuple(sorted(labels.classes()))
    return LabelRecord(labels.target, columns, members, classes, task.is_negated)
