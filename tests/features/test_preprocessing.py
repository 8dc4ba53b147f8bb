from dataclasses import replace

import numpy as np
import pytest
from helpers import blobs, load, write
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, QuantileTransformer, StandardScaler, normalize

from rebalance.data.dataset import Dataset
from rebalance.features.preprocessing import Features, fit_preprocessor
from rebalance.features.scaling import SCALINGS
from rebalance.features.selection import FEATURE_SCORES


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
@pytest.mark.parametrize("select", FEATURE_SCORES)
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
    encoded = fit_preprocessor(data, np.arange(4), Features(pool_below=1))[0].transform(data.x)
    assert encoded[3:].tolist() == [[2, 0, 1], [100, 0, 0], [2, 1, 0]]


def test_drop_frequent_counts_pooled_rows():
    x = sparse.csr_matrix([[1.0, 0, 1, 0], [1, 0, 0, 1], [0, 1, 0, 0], [0, 1, 0, 0], [0, 1, 0, 0]])
    data = Dataset("d", "t", x, np.arange(5) % 2 == 0)
    assert fit_preprocessor(data, np.arange(2), Features(drop_frequent=0.25))[0].columns.tolist() == [0, 2, 3]


@pytest.mark.parametrize("scale", ["standard", "maxabs"])
def test_indicator_columns_stay_zeros_and_ones(scale):
    data = load(write("d.csv", "n,c,y\n2,a,p\n2,a,q\n4,b,q\n4,a,p\n"))
    prepared = fit_preprocessor(data, np.arange(4), Features(scale, pool_below=1))[1]
    assert prepared[:, 1:].tolist() == [[1, 0], [1, 0], [0, 1], [1, 0]]
    assert prepared[:, 0].tolist() == ([-1, -1, 1, 1] if scale == "standard" else [0.5, 0.5, 1, 1])


@pytest.mark.parametrize("width", [3, 300])
def test_unit_rows_match_scikit_learn_and_an_empty_row_stays_empty(width):
    x = sparse.random(50, width, 0.05, format="csr", random_state=0)
    preprocessor, _ = fit_preprocessor(Dataset("d", "t", x, np.arange(50) < 9), np.arange(30), Features("unit"))
    assert abs(preprocessor.transform(x) - normalize(x)).max() < 1e-12


def test_ranks_and_ranges_match_scikit_learn_and_spare_zeros_and_ones():
    x, positive = blobs(100, 400)
    x = np.column_stack([np.exp(3 * x[:, 0]), x[:, 1].round(), x[:, 2] > 1])
    data = Dataset("d", "t", sparse.csr_matrix(x), positive)
    peers = {
        "minmax": MinMaxScaler(),
        "quantile": make_pipeline(QuantileTransformer(n_quantiles=201), StandardScaler()),
    }
    for scale, peer in peers.items():
        prepared = fit_preprocessor(data, np.arange(400), Features(scale))[0].transform(data.x[400:])
        # scikit-learn gives a column's highest value the top rank, where we give tied rows their middle one.
        inside = x[400:, 1] < x[:400, 1].max()
        assert prepared[inside, :2] == pytest.approx(peer.fit(x[:400, :2]).transform(x[400:, :2])[inside], abs=0.02)
        assert prepared[:, 2].tolist() == x[400:, 2].tolist()


def test_tfidf_matches_scikit_learn_and_leaves_other_columns_to_be_standardised():
    counts = sparse.csr_matrix(np.random.default_rng(0).poisson(0.05, (60, 200)).astype(float))
    preprocessor, _ = fit_preprocessor(Dataset("d", "t", counts, np.arange(60) < 9), np.arange(40), Features("tfidf"))
    assert abs(preprocessor.transform(counts) - TfidfTransformer().fit(counts[:40]).transform(counts)).max() < 1e-12
    data = load(write("d.csv", "n,note,y\n2,red apple,p\n4,red wine,q\n"), text="note")
    prepared = fit_preprocessor(data, np.arange(2), Features("tfidf", pool_below=1))[1]
    assert prepared[:, 0].tolist() == [-1, 1]
    assert np.linalg.norm(prepared[:, 1:], axis=1) == pytest.approx(1)


def test_rare_and_unseen_categories_share_one_column():
    data = load(write("d.csv", "c,y\n" + "".join(f"{c},{i % 2}\n" for i, c in enumerate("aaabbbcdez"))), header=True)
    preprocessor, _ = fit_preprocessor(data, np.arange(9), Features(pool_below=3))
    assert preprocessor.transform(data.x).argmax(axis=1).tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2, 2]


def test_a_date_becomes_a_trend_an_hour_a_weekday_and_a_month():
    data = load(write("d.csv", "when,y\n29/02/2024 18:30,p\n01/03/2025,q\n,q\n"), date="when")
    first, second, gap = (dict(zip(data.fields[0].levels, row, strict=True)) for row in data.x.toarray())
    assert {name for name, value in first.items() if value == 1} == {"Thursday", "February"}
    assert {name for name, value in second.items() if value == 1} == {"Saturday", "March"}
    assert (first["hour"], second["trend"] - first["trend"]) == pytest.approx((18.5, 1), abs=1e-3)
    assert np.isnan(gap["trend"])
    assert data.is_level.tolist() == [False] * 2 + [True] * 19


def test_a_category_that_only_test_rows_have_changes_no_training_column():
    prepared = []
    for unseen in "az":
        text = "c,y\n" + "".join(f"{c},{i % 2}\n" for i, c in enumerate("mmmxy" + unseen))
        data = load(write("d.csv", text), header=True)
        prepared.append(fit_preprocessor(data, np.arange(5), Features(pool_below=3))[0].transform(data.x).tolist())
    assert prepared[0] == prepared[1] == [[1, 0]] * 3 + [[0, 1]] * 3
