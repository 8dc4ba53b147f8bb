from math import log, log2

import numpy as np
import pytest
from helpers import blobs, run, write_table
from scipy import sparse

from rebalance.features.selection import FEATURE_SCORES, contingency, highest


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
    scores = FEATURE_SCORES[name](contingency(x, np.arange(10) < 4))
    assert scores[:2] == pytest.approx([expected, expected])
    assert scores[2] < expected


def test_ties_go_to_the_earlier_column():
    assert highest(np.array([0.3, 0.1 + 0.2, -np.inf, 1, 0.3]), 2).tolist() == [0, 3]


def test_selection_finds_nothing_in_wide_noise():
    x, positive = blobs(60, 140, 1500, shift=0)
    write_table("noise.csv", (x > 1).astype(float), positive)
    summary = run(dataset="noise.csv", C=1, features={"select": ["chi2", "infgain"], "fraction": 0.02}).summary
    assert summary.aroc_mean.between(0.4, 0.6).all()
