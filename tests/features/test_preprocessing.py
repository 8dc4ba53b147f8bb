from dataclasses import replace

import numpy as np
import pytest
from helpers import blobs, load, write
from scipy import sparse
from sklearn.preprocessing import MaxAbsScaler, StandardScaler, normalize

from rebalance.data.dataset import Dataset
from rebalance.features.preprocessing import SCALINGS, Features, fit_preprocessor
from rebalance.features.selection import SCORES


@pytest.mark.parametrize(("scale", "peer"), [("standard", StandardScaler), ("maxabs", MaxAbsScaler)])
def test_scaling_matches_scikit_learn(scale, peer):
    x, positive = blobs()
    x = np.column_stack([x * [1, 100, 1e-3] + 7, np.full(120, 0.1), x[:, 0] > 0])
    data = Dataset("d", "t", sparse.csr_matrix(x), positive)
    scaled = fit_preprocessor(data, np.arange(80), Features(scale))[0].transform(data.x[80:])
    assert scaled == pytest.approx(peer().fit(x[:80]).transform(x[80:]))


def test_wide_sparse_data_stays_sparse_under_standard_scaling():
    x = sparse.random(200, 500, 0.02, format="csr", random_state=0)
    scaled = fit_preprocessor(Dataset("d", "t", x, np.arange(200) < 20), np.arange(200), Features("standard"))[1]
    assert abs(scaled - StandardScaler(with_mean=False).fit_transform(x)).max() < 1e-9


@pytest.mark.parametrize("scale", SCALINGS)
@pytest.mark.parametrize("select", SCORES)
def test_test_rows_change_nothing_that_is_learnt(select, scale):
    x, positive = blobs(columns=30)
    data = Dataset("d", "t", sparse.csr_matrix(x * (x > 1)), positive)
    other = replace(
        data, x=sparse.vstack([data.x[:80], 9 * data.x[:40]], "csr"), positive=positive ^ (np.arange(120) >= 80)
    )
    first, second = (fit_preprocessor(d, np.arange(80), Features(scale, select, 0.25))[0] for d in (data, other))
    assert len(first.columns) == 8
    assert np.array_equal(first.transform(data.x), second.transform(data.x))


def test_medians_and_levels_come_from_training_rows():
    data = load(write("d.csv", "n,c,y\n1,a,p\n2,a,q\n9,b,q\n?,b,p\n100,z,q\n,a,q\n"))
    encoded = fit_preprocessor(data, np.arange(4), Features())[0].transform(data.x)
    assert encoded[3:].tolist() == [[2, 0, 1], [100, 0, 0], [2, 1, 0]]


def test_drop_frequent_counts_pooled_rows():
    x = sparse.csr_matrix([[1.0, 0, 1, 0], [1, 0, 0, 1], [0, 1, 0, 0], [0, 1, 0, 0], [0, 1, 0, 0]])
    data = Dataset("d", "t", x, np.arange(5) % 2 == 0)
    assert fit_preprocessor(data, np.arange(2), Features(drop_frequent=0.25))[0].columns.tolist() == [0, 2, 3]


@pytest.mark.parametrize("scale", ["standard", "maxabs"])
def test_indicator_columns_stay_zeros_and_ones(scale):
    data = load(write("d.csv", "n,c,y\n2,a,p\n2,a,q\n4,b,q\n4,a,p\n"))
    prepared = fit_preprocessor(data, np.arange(4), Features(scale))[1]
    assert prepared[:, 1:].tolist() == [[1, 0], [1, 0], [0, 1], [1, 0]]
    assert prepared[:, 0].tolist() == ([-1, -1, 1, 1] if scale == "standard" else [0.5, 0.5, 1, 1])


@pytest.mark.parametrize("width", [3, 300])
def test_unit_rows_match_scikit_learn_and_an_empty_row_stays_empty(width):
    x = sparse.random(50, width, 0.05, format="csr", random_state=0)
    preprocessor, _ = fit_preprocessor(Dataset("d", "t", x, np.arange(50) < 9), np.arange(30), Features("unit"))
    assert abs(preprocessor.transform(x) - normalize(x)).max() < 1e-12
