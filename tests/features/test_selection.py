from math import log, log2

import numpy as np
import pytest
from helpers import blobs, run, write_table
from scipy import sparse

from rebalance.features.selection import FEATURE_SCORES, discrimination, highest, idf_tf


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
    scores = FEATURE_SCORES[name](x, np.arange(10) < 4)
    assert scores[:2] == pytest.approx([expected, expected])
    assert scores[2] < expected


def test_idf_tf_worked_by_hand():
    x = sparse.csr_matrix([[1, 3, -2.5, 0, 7], [1, 1, 0, 0, 8], [1, 0, 0, 0, 9], [0, 0, 0, 0, 1]])
    assert idf_tf(x) == pytest.approx([3 * log(4 / 3), 4 * log(2), 2.5 * log(4), 0, 0])


def mean_cosine(x):
    centroid = x.mean(axis=0)
    lengths = np.linalg.norm(x, axis=1) * np.linalg.norm(centroid)
    return np.mean([row @ centroid / length if length else 0 for row, length in zip(x, lengths, strict=True)])


def discrimination_by_definition(x):
    return [mean_cosine(np.delete(x, column, axis=1)) - mean_cosine(x) for column in range(x.shape[1])]


@pytest.mark.parametrize("values", ["binary", "counts", "signed", "units far apart"])
def test_discrimination_equals_its_definition(values):
    for seed in range(20):
        random, shape = np.random.default_rng(seed), (14, 7)
        x = {
            "binary": np.ones(shape),
            "counts": random.integers(1, 9, shape),
            "signed": random.normal(size=shape),
            "units far apart": random.normal(size=shape) * [1e18, 1e9, 1, 1, 1, 1, 1e-6],
        }[values] * (random.random(shape) < random.uniform(0.2, 0.9))
        # The first row and the last column are empty, and one removal empties the second row.
        x[0], x[1, 1:], x[1, 0] = 0, 0, 1
        x = np.column_stack([x, np.zeros(len(x))])
        scores = discrimination(sparse.csr_matrix(x))
        assert scores == pytest.approx(discrimination_by_definition(x), abs=1e-12)
        assert scores[-1] == 0


@pytest.mark.parametrize("rows", [[[0, 0], [0, 0]], [[0.1], [0.3], [0]], [[1, 2], [-1, -2]], [[1, 2], [-1, 3]]])
def test_discrimination_where_the_centroid_is_or_becomes_zero(rows):
    x = np.array(rows, float)
    assert discrimination(sparse.csr_matrix(x)) == pytest.approx(discrimination_by_definition(x), abs=1e-12)


@pytest.mark.parametrize("select", ["idf-tf", "discrimination"])
def test_a_study_keeps_the_column_that_parts_the_rows(select):
    # One column is in every row and one in a single row. The last is in a third of them, which are the positives.
    positive = np.arange(90) % 3 == 0
    write_table("d.csv", np.column_stack([1 + np.arange(90) / 900, np.arange(90) == 1, 2 * positive]), positive)
    summary = run(dataset="d.csv", C=1, features={"select": select, "fraction": 0.34}).summary
    assert summary.aroc_mean.tolist() == [1]


def test_ties_go_to_the_earlier_column():
    assert highest(np.array([0.3, 0.1 + 0.2, -np.inf, 1, 0.3]), 2).tolist() == [0, 3]


def test_selection_finds_nothing_in_wide_noise():
    x, positive = blobs(60, 140, 1500, shift=0)
    write_table("noise.csv", (x > 1).astype(float), positive)
    summary = run(dataset="noise.csv", C=1, features={"select": ["chi2", "infgain"], "fraction": 0.02}).summary
    assert summary.aroc_mean.between(0.4, 0.6).all()
