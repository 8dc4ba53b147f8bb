"""Splits, balancing modes and metrics."""

import numpy as np
import pytest
from helpers import blobs, method
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics

from rebalance.core.arrays import distinct_rows, inner_products, share_of
from rebalance.core.errors import RebalanceError
from rebalance.core.ranking import Ranking, tie
from rebalance.core.training import TrainingSet
from rebalance.data.dataset import Dataset
from rebalance.evaluation.splitters import folds, make_split, thin
from rebalance.sampling.modes import draw
from rebalance.settings import Splitting


def dataset(n_pos, n_neg, groups=None):
    x, positive = blobs(n_pos, n_neg)
    return Dataset("d", "t", sparse.csr_matrix(x), positive, groups=groups)


def sample(balancing, n_pos=10, n_neg=90):
    return draw(TrainingSet(*blobs(n_pos, n_neg)), method("hsvm2", balancing).balancing)


def test_halves_round_up_even_where_floats_fall_short():
    assert [share_of(90, 0.35), share_of(5, 0.5), share_of(25, 0.1), share_of(4, 0.1)] == [32, 3, 3, 0]


@given(st.integers(4, 40), st.integers(4, 200), st.sampled_from([0.3, 0.5, 0.7]), st.integers(0, 50))
def test_splits_are_stratified_partitions(n_pos, n_neg, train, index):
    data = dataset(n_pos, n_neg)
    split = make_split(data, Splitting(train=train), index)
    assert sorted([*split.train, *split.test]) == list(range(n_pos + n_neg))
    assert abs(data.positive[split.train].sum() - train * n_pos) <= 0.5 + 1e-9
    assert abs((~data.positive[split.train]).sum() - train * n_neg) <= 0.5 + 1e-9


def test_a_split_without_test_positives_is_refused():
    with pytest.raises(RebalanceError, match="too few positives"):
        make_split(dataset(2, 18), Splitting(train=0.8), 0)


@given(st.integers(0, 1000))
def test_groups_stay_whole_and_stratified_in_splits_and_folds(seed):
    groups = np.random.default_rng(seed).integers(0, 120, 400)
    data = dataset(60, 340, groups)
    split = make_split(data, Splitting(seed=seed), 0)
    assert not set(groups[split.train]) & set(groups[split.test])
    assert data.positive[split.train].sum() / 60 == pytest.approx(0.7, abs=0.06)
    assert len(split.train) / 400 == pytest.approx(0.7, abs=0.06)
    for train, held in folds(data.positive, groups, 3, seed):
        assert not set(groups[train]) & set(groups[held])
        assert data.positive[held].sum() == pytest.approx(20, abs=4)


def test_thinning_keeps_the_negatives_and_nests():
    data = dataset(100, 200)
    split = make_split(data, Splitting(train=0.5), 0)
    mild, harsh = thin(split, 10), thin(split, 30)
    assert (data.positive[mild].sum(), data.positive[harsh].sum(), (~data.positive[harsh]).sum()) == (10, 3, 100)
    assert set(harsh) < set(mild)


@pytest.mark.parametrize(
    ("balancing", "counts", "weights"),
    [
        ("none", (10, 90), (1, 1)),
        ("proportion 0:1", (10, 0), (1, 1)),
        ("proportion 1:0", (0, 90), (1, 1)),
        ("proportion 0.25:0.25", (3, 23), (1, 1)),
        ("mixture 0.05", (10, 1), (1, 1)),
        ("mixture 2", (10, 20), (1, 1)),
        ("mixture 35", (10, 90), (1, 1)),
        ("weight 0.5", (10, 90), (1.5 / 20, 0.5 / 180)),
        ("weight 1", (10, 0), (0.1, 0)),
        ("weight -1", (0, 90), (0, 1 / 90)),
        ("cost", (10, 90), (9, 1)),
        ("undersample", (10, 10), (1, 1)),
        ("oversample", (90, 90), (1, 1)),
        ("smote", (90, 90), (1, 1)),
    ],
)
def test_modes_worked_by_hand(balancing, counts, weights):
    drawn = sample(balancing)
    assert (drawn.positive.sum(), (~drawn.positive).sum()) == counts
    assert drawn.costs(1.0, np.array([True, False])) == pytest.approx(weights)


def test_smaller_samples_nest_inside_larger_ones():
    assert set(sample("mixture 1").rows) < set(sample("proportion 0.5:1").rows) < set(sample("mixture 8").rows)


def test_smote_rows_lie_between_positives():
    x, positive = np.array([[0.0, 0], [1, 2], *[[5, 5]] * 30]), np.arange(32) < 2
    drawn = draw(TrainingSet(x, positive), method("hsvm2", "smote").balancing)
    new = drawn.source.x[32:]
    assert new[:, 1] == pytest.approx(2 * new[:, 0])
    assert len(set(new[:, 0])) == 28
    assert drawn.note == "SMOTE lowered k to 1"


@given(st.lists(st.tuples(st.integers(-3, 3), st.booleans()), max_size=40))
def test_metrics_match_scikit_learn_under_ties(pairs):
    scores, positive = map(np.array, zip(*pairs, (0, True), (1, False), strict=True))
    ranking = Ranking(scores.astype(float), positive)
    assert ranking.aroc() == pytest.approx(metrics.roc_auc_score(positive, scores))
    assert ranking.ap() == pytest.approx(metrics.average_precision_score(positive, scores))
    assert ranking.bcr() == pytest.approx(metrics.balanced_accuracy_score(positive, scores > 0))
    for name, peer in (("f1", metrics.f1_score), ("bcr", metrics.balanced_accuracy_score)):
        best = max(peer(positive, scores > cut) for cut in range(-4, 4))
        assert peer(positive, scores > ranking.best_threshold(name)) == pytest.approx(best)


def test_constant_scores_give_chance_and_prevalence():
    ranking = Ranking(np.ones(100), np.arange(100) < 1)
    assert (ranking.aroc(), ranking.ap(), ranking.bcr()) == (0.5, 0.01, 0.5)


def test_round_off_ties_but_close_scores_do_not_chain():
    assert tie(np.array([1 + 1e-12, 1.0, 2.0, 1e-12]), 1e-8).tolist() == [1, 1, 2, 0]
    assert len(set(tie(1 + np.arange(10_000) * 1e-9, 1e-8))) >= 500


@given(st.integers(0, 1000))
def test_sparse_products_and_row_merging_match_dense(seed):
    random = np.random.default_rng(seed)
    x = (random.random((90, 12)) < np.geomspace(0.5, 0.01, 12)) * random.integers(1, 3, (90, 12)).astype(float)
    rows, positive = sparse.csr_matrix(x), random.random(90) < 0.3
    assert np.array_equal(inner_products(rows, rows), x @ x.T)
    assert np.array_equal(inner_products(rows[:50], rows), x[:50] @ x.T)
    first, position = distinct_rows(rows, positive)
    labelled = np.column_stack([x, positive])
    assert np.array_equal(labelled[first][position], labelled)
    assert len(first) == len(np.unique(labelled, axis=0))
