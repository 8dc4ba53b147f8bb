"""Choosing a setting and training it for use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rebalance.analysis.evidence import select
from rebalance.analysis.findings import examine
from rebalance.core.errors import RebalanceError, listed
from rebalance.core.ranking import Ranking
from rebalance.core.seeds import derive_seed
from rebalance.data.dataset import Dataset, Field
from rebalance.data.layout import Layout
from rebalance.data.loading import Loader
from rebalance.deploy.model import TrainedModel
from rebalance.evaluation import feasibility
from rebalance.evaluation.fold import Fold, HeldOut
from rebalance.features.preprocessing import NARROW
from rebalance.learners import fit_method
from rebalance.learners.models import Fit
from rebalance.learners.sigmoid import fit_sigmoid
from rebalance.results.columns import CORE, TWINS, Cells, setting_columns
from rebalance.results.folder import StudyFolder
from rebalance.results.manifest import conflict
from rebalance.results.naming import key_of, number, varying
from rebalance.settings import Method
from rebalance.study.describe import describe
from rebalance.study.local import single_threaded
from rebalance.study.plan import Plan

CALIBRATION_FOLDS = 5


@dataclass(frozen=True)
class Trained:
    model: TrainedModel
    fit: Fit
    out_of_fold: Ranking


def choose(plan: Plan, conditions: Sequence[str], study_folder: Path) -> tuple[int, str]:
    """The position of the setting to train, and why it is that one."""
    columns = setting_columns(plan.cells)
    candidates = select(plan.cells, conditions, [*columns, "scale"])
    if not candidates:
        values = {axis: dict.fromkeys(filter(None, (c.get(axis) for c in plan.cells))) for axis in columns}
        offer = "; ".join(f"{a} {listed(values[a], 12)}" for a in columns if a not in TWINS and len(values[a]) > 1)
        raise RebalanceError(f"The spec has no setting with {', '.join(conditions)}. It has: {offer or 'one setting'}.")
    if len(candidates) == 1:
        return candidates[0], "the setting named" if conditions else "the spec's only setting"
    open_axes = varying([plan.cells[i] for i in candidates], [c for c in columns if c not in TWINS])
    last = plan.cells[candidates[-1]]
    example = ",".join(f"{axis}={last[axis]}" for axis in open_axes if last.get(axis))
    choices = f"{len(candidates)} settings differ in {listed(open_axes)}. Name one, as in --setting {example}"
    if not (study_folder / "summary.csv").exists():
        raise RebalanceError(f"{choices}; or run the study first, since {study_folder} has no results to choose by.")
    if len({plan.settings[i].source for i in candidates}) > 1:
        raise RebalanceError(f"{choices}. A model is for one data set and task.")
    study = StudyFolder(study_folder)
    if reason := conflict(study.manifest, describe(plan)):
        raise RebalanceError(
            f"The results in {study_folder} no longer apply: {reason}. Run the study again, or use --setting."
        )
    # An axis that only one side has must tell settings apart too, or an untried one could pass as tried.
    axes = [axis for axis in dict.fromkeys([*study.axes, *columns]) if axis not in TWINS]

    def key(row: Cells) -> tuple[str, ...]:
        return key_of({"scale": "none"} | row, axes)

    position = {key(plan.cells[i]): i for i in candidates}
    if "nested" in study.manifest.spec:
        for finding in examine(study).by_context:
            row = finding.context.settings[finding.advice.recommended.favourite] if finding.advice else {}
            if row and key(row) in position:
                return position[key(row)], "the recommended setting"
    scored = [row for row in study.summary if key(row) in position and row["aroc_mean"]]
    if not scored:
        raise RebalanceError(f"{choices}; or run the study again, since {study_folder} has none of them.")
    best = max(scored, key=lambda row: number(row["aroc_mean"]))
    return position[key(best)], f"the highest mean AROC of {len(scored)} settings"


def train(plan: Plan, position: int, loader: Loader, metric: str) -> Trained:
    """Fit on every training row. The threshold and probabilities come from out-of-fold scores.

    Those are scores of rows in their natural proportions, whatever the setting does to the rows it trains on.
    """
    setting = plan.settings[position]
    dataset, file = plan.datasets[setting.source], loader.file(setting.source)
    layout = file.layout if file else _built_in_layout(dataset)
    dataset = replace(dataset, fields=layout.fields)
    rows = np.arange(dataset.n_train or len(dataset.positive))
    positive, groups = dataset.positive[rows], None if dataset.groups is None else dataset.groups[rows]
    feasibility.require_trainable(setting.method, dataset.name, positive, groups, nested=True)

    whole = Fold(dataset, rows, rows[:0], setting.features, derive_seed(setting.splitting.seed, "all rows"))
    with single_threaded():
        parts = list(_held_out(whole, setting.method))
        fit = fit_method(whole.training, setting.method)
        scores = whole.out_of_fold_scores(fit, parts)
    ranking = Ranking(scores, positive)
    cells = plan.cells[position]
    model = TrainedModel(
        setting={
            column: cells[column]
            for column in dict.fromkeys([*CORE, *cells])
            if cells.get(column) and column != "imbalance"
        },
        simulated=dataset.simulated,
        options=replace(setting.source.options, labels=()),
        layout=layout,
        preprocessor=whole.preprocessor,
        machine=fit.model,
        threshold=ranking.best_threshold(metric),
        calibration=fit_sigmoid(scores, positive, equal_priors=False),
    )
    return Trained(model, fit, ranking)


def _held_out(whole: Fold, method: Method) -> Iterator[HeldOut]:
    for fold in whole.inner(CALIBRATION_FOLDS):
        yield fold.hold_out(fit_method(fold.training, method))
        fold.release()


def _built_in_layout(dataset: Dataset) -> Layout:
    """New rows for a built-in set come as a headerless table if it is narrow, else in LIBSVM form."""
    width = dataset.x.shape[1]
    if width > NARROW:
        return Layout(first_column=1, width=width, is_libsvm=True)
    names = tuple(str(position + 1) for position in range(width))
    return Layout(tuple(Field(name, "numeric") for name in names), (*names, "label"), has_header=False)
