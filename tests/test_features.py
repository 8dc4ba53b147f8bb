"""Feature scores, scaling and imputing, and that none of them sees test rows."""

from dataclasses import replace
from math import log, log2

import numpy as np
import pytest
from helpers import blobs, load, run, write, write_table
from scipy import sparse
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from rebalance.data.dataset import Dataset
from rebalance.features.preprocessing import SCALINGS, fit_preprocessor
from rebalance.features.selection import SCORES, contingency, highest
from rebalance.settings import Features


def entropy(p):
    return -p * log2(p) - (1 - p) * log2(1 - p)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("docfreq", 5),
        ("chi2", 10 * (3 * 4 - 2 * 1) ** 2 / (5 * 5 * 4 * 6)),
        ("mutinfo", log(0.3 / (0.5 * 0.4))),
        ("infgain", entropy(0.4) - entropy(3 / 5) / 2 - entropy(1 / 5) / 2),
    ],
)
def test_scores_on_a_table_worked_by_hand(name, expected):
    # Present in 3 of 4 positives and 2 of 6 negatives. The second column has other non-zero values.
    column = np.array([1, 1, 1, 0, 1, 1, 0, 0, 0, 0.0])
    x = sparse.csr_matrix(np.column_stack([column, column * np.arange(-20, -10), 0 * column]))
    scores = SCORES[name](contingency(x, np.arange(10) < 4))
    assert scores[:2] == pytest.approx([expected, expected])
    assert scores[2] < expected


def test_ties_go_to_the_earlier_column():
    assert highest(np.array([0.3, 0.1 + 0.2, -np.inf, 1, 0.3]), 2).tolist() == [0, 3]


@pytest.mark.parametrize(("scale", "peer"), [("standard", StandardScaler), ("maxabs", MaxAbsScaler)])
def test_scaling_matches_scikit_learn(scale, peer):
    x, positive = blobs()
    x = np.column_stack([x * [1, 100, 1e-3] + 7, np.full(120, 0.1), x[:, 0] > 0])
    data = Dataset("d", "t", sparse.csr_matrix(x), positive)
    scaled = fit_preprocessor(data, np.arange(80), Features(scale)).transform(data.x[80:])
    assert scaled == pytest.approx(peer().fit(x[:80]).transform(x[80:]))


def test_wide_sparse_data_stays_sparse_under_standard_scaling():
    x = sparse.random(200, 500, 0.02, format="csr", random_state=0)
    scaled = fit_preprocessor(
        Dataset("d", "t", x, np.arange(200) < 20), np.arange(200), Features("standard")
    ).transform(x)
    assert abs(scaled - StandardScaler(with_mean=False).fit_transform(x)).max() < 1e-9


@pytest.mark.parametrize("scale", SCALINGS)
@pytest.mark.parametrize("select", SCORES)
def test_test_rows_change_nothing_that_is_learnt(select, scale):
    x, positive = blobs(columns=30)
    data = Dataset("d", "t", sparse.csr_matrix(x * (x > 1)), positive)
    other = replace(
        data, x=sparse.vstack([data.x[:80], 9 * data.x[:40]], "csr"), positive=positive ^ (np.arange(120) >= 80)
    )
    first, second = (fit_preprocessor(d, np.arange(80), Features(scale, select, 0.25)) for d in (data, other))
    assert len(first.columns) == 8
    assert np.array_equal(first.transform(data.x), second.transform(data.x))


def test_medians_and_levels_come_from_training_rows():
    data = load(write("d.csv", "n,c,y\n1,a,p\n2,a,q\n9,b,q\n?,b,p\n100,z,q\n,a,q\n"))
    encoded = fit_preprocessor(data, np.arange(4), Features()).transform(data.x)
    assert encoded[3:].tolist() == [[2, 0, 1], [100, 0, 0], [2, 1, 0]]


def test_drop_frequent_counts_pooled_rows():
    x = sparse.csr_matrix([[1.0, 0, 1, 0], [1, 0, 0, 1], [0, 1, 0, 0], [0, 1, 0, 0], [0, 1, 0, 0]])
    data = Dataset("d", "t", x, np.arange(5) % 2 == 0)
    assert fit_preprocessor(data, np.arange(2), Features(drop_frequent=0.25)).columns.tolist() == [0, 2, 3]


def test_selection_finds_nothing_in_wide_noise():
    x, positive = blobs(60, 140, 1500, shift=0)
    write_table("noise.csv", (x > 1).astype(float), positive)
    summary = run(dataset="noise.csv", C=1, features={"select": ["chi2", "infgain"], "fraction": 0.02}).summary
    assert summary.aroc_mean.between(0.4, 0.6).all()
