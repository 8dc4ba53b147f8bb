"""Measuring which columns a model of a file leans on, with a small forest that stands in for the recommended model.

It is cross-validated within the training rows of one split, under the study's own design. It picks no model.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.core.formulas import aroc
from rebalance.core.scored_labels import ScoredLabels
from rebalance.core.seeds import generator
from rebalance.data.checks.neighbours import standardised
from rebalance.data.dataset import Dataset
from rebalance.results.manifest import DriversEntry, Manifest
from rebalance.study.plan.plan import Plan
from rebalance.validation.method import INNER_FOLDS
from rebalance.validation.partition import DivisibleRows

NAMED, MOST_SHUFFLED = 3, 8
TREES, LEAF_ROWS, COLUMN_SHARE = 16, 5, 0.5
MOST_ROWS_OF_A_CLASS, MOST_COLUMNS = 600, 60  # on each side of a fold
HIGH_SCORE = 0.8  # of AROC. Only such a score is tested for resting on one column


def with_drivers(description: Manifest, plan: Plan) -> Manifest:
    """The manifest with the drivers of each file, if the study recommends a model."""
    entries = []
    for entry, (source, dataset) in zip(description.datasets, plan.datasets.items(), strict=True):
        found = None
        if plan.nested and source.path:
            splitter = plan.settings_of[source][0].splitter
            # Of splits by time, the last has the most training rows.
            found = drivers(dataset.without_ngrams(), splitter.split(dataset, splitter.count(dataset) - 1).train)
        entries.append(entry.model_copy(update={"drivers": found}))
    return description.model_copy(update={"datasets": entries})


def drivers(dataset: Dataset, train: Indices) -> DriversEntry | None:
    """The columns whose shuffling lowers the forest's held-out AROC most. None if those rows give no usable fold."""
    names = [field.name for field in dataset.fields] or [f"feature {n + 1}" for n in range(dataset.x.shape[1])]
    owners = np.repeat(np.arange(len(names)), [field.width for field in dataset.fields] or 1)
    if len(names) == 1:
        return DriversEntry(columns=names)
    folds = _folds(dataset, train)
    if not folds:
        return None
    forests = [_Forest(fold, np.arange(len(owners))) for fold in folds]
    use = np.sum([np.bincount(owners[forest.columns], forest.use, len(names)) for forest in forests], axis=0)
    tried = np.argsort(-use, kind="stable")[: min(MOST_SHUFFLED, np.count_nonzero(use))]
    if not len(tried):
        return None
    whole, *shuffled = np.mean([forest.scores([owners == field for field in tried]) for forest in forests], axis=0)
    leading = tried[np.argsort(shuffled, kind="stable")[:NAMED]]
    entry = DriversEntry(columns=[names[field] for field in leading], aroc=round(whole, 4))
    is_first = owners == leading[0]
    if whole >= HIGH_SCORE and not is_first.all():
        entry.first_alone, entry.without_first = (
            round(float(np.mean([_Forest(fold, np.flatnonzero(used)).scores([])[0] for fold in folds])), 4)
            for used in (is_first, ~is_first)
        )
    return entry


@dataclass(frozen=True)
class _Fold:
    x: sparse.csr_matrix
    positive: Mask
    held_x: sparse.csr_matrix
    held_positive: Mask


def _folds(dataset: Dataset, train: Indices) -> list[_Fold]:
    positive, times = dataset.positive, None if dataset.times is None else dataset.times[train]
    rows = DivisibleRows(positive[train], dataset.groups_of(train), times)
    if rows.fewest_units() < 2:
        return []

    def sample(positions: Indices) -> Indices:
        mixed = generator("drivers").permutation(train[positions])
        return np.concatenate([mixed[positive[mixed] == label][:MOST_ROWS_OF_A_CLASS] for label in (True, False)])

    sides = ((sample(fitted), sample(held)) for fitted, held in rows.folds(INNER_FOLDS, 0))
    return [
        _Fold(dataset.x[fitted], positive[fitted], dataset.x[held], positive[held])
        for fitted, held in sides
        if len(np.unique(positive[fitted])) == len(np.unique(positive[held])) == 2
    ]


class _Forest:
    """Extremely randomised trees on the ranks of some columns. A gap ranks above every value."""

    def __init__(self, fold: _Fold, allowed: Indices) -> None:
        from sklearn import config_context
        from sklearn.tree import ExtraTreeRegressor

        self.columns, self._positive = _most_telling(fold, allowed), fold.held_positive
        x, held = (rows[:, self.columns].toarray() for rows in (fold.x, fold.held_x))
        known = np.sort(x, axis=0)
        ranks, self._held = _ranks(x, known), _ranks(held, known)
        random, labels = np.random.RandomState(0), fold.positive.astype(float)
        tree = ExtraTreeRegressor(min_samples_leaf=LEAF_ROWS, max_features=COLUMN_SHARE, random_state=random)
        with config_context(skip_parameter_validation=True):
            self._trees = [tree.fit(ranks, labels, check_input=False).tree_ for _ in range(TREES)]
        self.use: Floats = np.sum([tree.compute_feature_importances(False) for tree in self._trees], axis=0)

    def scores(self, shuffles: list[Mask]) -> list[float]:
        """The held-out AROC as it is, and then with each of those sets of matrix columns shuffled."""
        other_rows = generator("drivers").permutation(self._held)
        versions = [self._held, *(np.where(chosen[self.columns], other_rows, self._held) for chosen in shuffles)]
        rows = np.ascontiguousarray(np.vstack(versions))
        risks = np.sum([tree.predict(rows).ravel() for tree in self._trees], axis=0)
        return [aroc(ScoredLabels(scores, self._positive)) for scores in np.split(risks, len(versions))]


def _most_telling(fold: _Fold, allowed: Indices) -> Indices:
    """Of many columns, those whose means differ most between the classes of the training rows, in deviations."""
    if len(allowed) <= MOST_COLUMNS:
        return allowed
    x = standardised(fold.x[:, allowed])[0]
    variances = np.asarray(x.multiply(x).mean(axis=0) - np.square(x.mean(axis=0))).ravel()
    differences = np.abs(x.T @ (fold.positive - fold.positive.mean())) / np.sqrt(variances.clip(min=1e-6))
    return allowed[np.sort(np.argsort(-differences, kind="stable")[:MOST_COLUMNS])]


def _ranks(x: Floats, known: Floats) -> np.ndarray:
    """Each cell's place among the sorted training values of its column, in the form that the trees take."""
    places = [np.searchsorted(values, cells) for values, cells in zip(known.T, x.T, strict=True)]
    return np.array(places, np.float32).T
