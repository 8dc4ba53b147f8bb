import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rebalance.stats.paired import (
    corrected_t_test,
    critical_difference,
    friedman,
    holm,
    mean_ranks,
    row_test,
    wilcoxon,
)

DIFFERENCES = np.array([0.01, 0.03, 0.02, 0.06])


def test_corrected_t_worked_by_hand():
    # The mean is 0.03 and the variance 0.0014 / 3. With 3 degrees of freedom the 97.5% point is 3.1824.
    error = ((1 / 4 + 3 / 7) * 0.0014 / 3) ** 0.5
    test = corrected_t_test(DIFFERENCES, 3 / 7)
    assert (test.t, test.low, test.high) == pytest.approx(
        (0.03 / error, 0.03 - 3.1824 * error, 0.03 + 3.1824 * error), rel=1e-4
    )


def test_without_overlap_it_is_the_plain_t_test():
    assert corrected_t_test(DIFFERENCES, 0).p == pytest.approx(stats.ttest_1samp(DIFFERENCES, 0).pvalue)


def test_no_test_applies_to_one_split_or_no_variance():
    assert corrected_t_test(DIFFERENCES[:1], 0.4) is None
    assert corrected_t_test(np.array([0.3 - 0.2, 0.1, 0.8 - 0.7]), 0.4) is None


def test_holm_friedman_and_wilcoxon_worked_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])
    scores = np.array([[0.9, 0.8, 0.7]] * 4)  # rank sums 4, 8 and 12 give 12 / 48 * 224 - 48 = 8
    assert mean_ranks(scores).tolist() == [1, 2, 3]
    assert friedman(scores) == pytest.approx((8, np.exp(-4)))
    assert wilcoxon(np.arange(1.0, 7)) == pytest.approx(2 / 2**6)


def test_four_equal_wins_among_fourteen_are_not_significant():
    assert wilcoxon(np.array([0.01] * 4 + [0.0] * 10)) == 0.125
    assert wilcoxon(np.zeros(5)) == 1


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=10))
def test_wilcoxon_counts_every_choice_of_signs(values):
    differences = np.array([value for value in values if value], float)
    ranks = stats.rankdata(np.abs(differences))
    sums = [abs(ranks @ signs) for signs in itertools.product((-1, 1), repeat=len(ranks))]
    assert wilcoxon(np.array(values, float)) == pytest.approx(np.mean(sums >= abs(ranks @ np.sign(differences))))


def test_wilcoxon_agrees_with_scipy_on_many_sets_without_ties():
    differences = np.random.default_rng(0).normal(0.3, 1, 40)
    assert wilcoxon(differences) == pytest.approx(stats.wilcoxon(differences, method="exact").pvalue)


def test_the_critical_difference_of_two_settings_is_the_sign_tests():
    assert critical_difference(2, 16) == pytest.approx(1.96 / 4, abs=1e-3)


def test_the_row_test_by_hand():
    # The jackknife's error is sqrt(3 * 0.01^2), and the splits' own is 0.01 or 0.05.
    left_out = np.array([0.09, 0.11, 0.09, 0.11])
    assert row_test(np.array([0.09, 0.11]), left_out, 3).t == pytest.approx(0.1 / (1.15 * 0.01 * 3**0.5))
    assert row_test(np.array([0.05, 0.15]), left_out, 3).t == pytest.approx(2)
