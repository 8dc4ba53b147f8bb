"""Noting at training time what `predict`, `evaluate` and `explain` will need."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rebalance.core.ranking import Ranking
from rebalance.core.training import shuffled_classes
from rebalance.data.dataset import Dataset
from rebalance.data.source import Task
from rebalance.data.user_file import UserFile
from rebalance.deploy.marginals import learn_marginals
from rebalance.deploy.model import LabelRecord, TrainedModel, TrainingRecord
from rebalance.deploy.profile import learn_profile, with_forms
from rebalance.deploy.reasons import Explainer, typical_row, words_of_stems
from rebalance.deploy.sketch import RowSketch
from rebalance.deploy.thresholds import Goal
from rebalance.deploy.usual_scores import UsualScores

EXPLAINED_ROWS = 150  # of each class, so that the rare one has an equal say


def with_record(
    model: TrainedModel,
    dataset: Dataset,
    file: UserFile | None,
    task: Task | None,
    goal: Goal,
    cautions: Sequence[str],
    members: Sequence[str],
    held_out: Ranking,
) -> TrainedModel:
    unrepeated = slice(dataset.n_train or dataset.own_rows)
    x, table = (file.x, file.table) if file else (dataset.x[unrepeated], None)
    if table:
        model = replace(model, layout=with_forms(model.layout, x, table))
    typical, words = typical_row(x, model.layout), words_of_stems(table, model.layout) if table else {}
    classes = shuffled_classes(dataset.positive[unrepeated], np.random.default_rng(0))
    drivers = Explainer(model, typical, words).drivers(dataset.x[np.concatenate([c[:EXPLAINED_ROWS] for c in classes])])
    profile = learn_profile(x, model.layout, table, replace(model.options, header=None))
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
        learn_marginals(x, profile, model.layout),
        UsualScores.of(held_out, model.threshold),
        RowSketch.of(x),
    )
    return replace(model, record=record)


def _labels(file: UserFile, task: Task | None) -> LabelRecord:
    labels, task = file.labels, task or file.labels.default_task()
    members = task.members
    columns = tuple(name for member in members if (name := file.table.find(member)) and name in labels.label_columns)
    return LabelRecord(
        labels.target, columns, members, () if columns else tuple(sorted(labels.classes())), task.is_negated
    )
