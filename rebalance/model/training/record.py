"""Noting at training time what `predict`, `evaluate` and `explain` will need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Mask
from rebalance.core.scored_labels import ScoredLabels
from rebalance.core.training import shuffled_classes
from rebalance.data.source import Task
from rebalance.data.user_file import UserFile
from rebalance.model.drift.score_levels import UsualScores
from rebalance.model.drift.shifts import learn_marginals
from rebalance.model.profile import learn_profile, with_forms
from rebalance.model.reasons.by_column import Explainer, typical_row, words_of_stems
from rebalance.model.sketch import RowSketch
from rebalance.model.trained_model import LabelRecord, TrainedModel, TrainingRecord
from rebalance.model.training.thresholds import Goal

EXPLAINED_ROWS = 150  # of each class, so that the rare one has an equal say


@dataclass(frozen=True)
class TrainingRows:
    """The rows that a model was trained on, in the columns that it keeps."""

    x: sparse.csr_matrix
    positive: Mask
    file: UserFile | None  # None for a built-in set
    file_x: sparse.csr_matrix  # the rows in the order of the file's table
    smallest_group: int  # the rows that a stored value must stand for


def with_record(
    model: TrainedModel,
    rows: TrainingRows,
    task: Task | None,
    goal: Goal,
    cautions: Sequence[str],
    members: Sequence[str],
    held_out: ScoredLabels,
) -> TrainedModel:
    x, file, table = rows.file_x, rows.file, rows.file.table if rows.file else None
    if table:
        model = replace(model, layout=with_forms(model.layout, x, table))
    typical, words = (
        typical_row(x, model.layout),
        words_of_stems(table, model.layout, rows.smallest_group) if table else {},
    )
    classes = shuffled_classes(rows.positive, np.random.default_rng(0))
    drivers = Explainer(model, typical, words).drivers(rows.x[np.concatenate([c[:EXPLAINED_ROWS] for c in classes])])
    profile = learn_profile(x, model.layout, table, replace(model.options, header=None), rows.smallest_group)
    labels = _labels(file, task) if file else None
    record = TrainingRecord(
        labels,
        str(goal),
        tuple(cautions),
        profile,
        typical,
        words,
        drivers,
        goal.target,
        tuple(members),
        learn_marginals(x, profile, model.layout, rows.smallest_group),
        UsualScores.of(held_out, model.threshold),
        RowSketch.of(x),
    )
    return replace(model, record=record)


def _labels(file: UserFile, task: Task | None) -> LabelRecord:
    labels, task = file.labels, task or file.labels.default_task()
    members = task.members
    columns = tuple(name for member in members if (name := file.table.find(member)) and name in labels.label_columns)
    # Only two classes let a later file's labels be checked. Among more, a rare one could point to a person.
    classes = () if columns or len(labels.classes()) != 2 else tuple(sorted(labels.classes()))
    return LabelRecord(labels.target, columns, members, classes, task.is_negated)
