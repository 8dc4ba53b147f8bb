import numpy as np
import pytest
from helpers import blobs
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from rebalance.core.errors import RebalanceError
from rebalance.data.dataset import Dataset
from rebalance.validation.partition import DivisibleRows
from rebalance.validation.splitters import Holdout, thin


def dataset(n_pos, n_neg, groups=None):
    x, positive = blobs(n_pos, n_neg)
    return Dataset("d", "t", sparse.csr_matrix(x), positive, groups=groups)


@given(st.integers(4, 40), st.integers(4, 200), st.sampled_from([0.3, 0.5, 0.7]), st.integers(0, 50))
def test_splits_are_stratified_partitions(n_pos, n_neg, train, index):
    data = dataset(n_pos, n_neg)
    split = Holdout(train=train).split(data, index)
    assert sorted([*split.train, *split.test]) == list(range(n_pos + n_neg))
    assert abs(data.positive[split.train].sum() - train * n_pos) <= 0.5 + 1e-9
    assert abs((~data.positive[split.train]).sum() - train * n_neg) <= 0.5 + 1e-9


def test_a_split_without_test_positives_is_refused():
    with pytest.raises(RebalanceError, match="too few positives"):
        Holdout(train=0.8).split(dataset(2, 18), 0)


@given(st.integers(0, 1000))
def test_groups_stay_whole_and_stratified_in_splits_and_folds(seed):
    groups = np.random.default_rng(seed).integers(0, 120, 400)
    data = dataset(60, 340, groups)
    split = Holdout(seed=seed).split(data, 0)
    assert not set(groups[split.train]) & set(groups[split.test])
    assert data.positive[split.train].sum() / 60 == pytest.approx(0.7, abs=0.06)
    assert len(split.train) / 400 == pytest.approx(0.7, abs=0.06)
    for train, held in DivisibleRows(data.positive, groups).folds(3, seed):
        assert not set(groups[train]) & set(groups[held])
        assert data.positive[held].sum() == pytest.approx(20, abs=4)


def test_thinning_keeps_the_negatives_and_nests():
    data = dataset(100, 200)
    split = Holdout(train=0.5).split(data, 0)
    mild, harsh = thin(split, 10), thin(split, 30)
    assert (data.positive[mild].sum(), data.positive[harsh].sum(), (~data.positive[harsh]).sum()) == (10, 3, 100)
    assert set(harsh) < set(mild)
