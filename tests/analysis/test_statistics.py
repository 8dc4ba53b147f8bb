import numpy as np
import pytest
from scipy import stats

from rebalance.analysis.statistics import corrected_t_test, friedman, holm, mean_ranks, wilcoxon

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
