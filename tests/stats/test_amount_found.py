import numpy as np
import pytest
from scipy import stats

from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.amounts import AmountFound


def test_an_amount_paid_in_parts_to_one_group_counts_once():
    """Each of 20 people has 70 at stake, in one to four claims, and 12 of the people are found."""
    parts = np.resize([1, 2, 3, 4], 30)
    person = np.repeat(np.arange(30), parts)
    found = AmountFound.of(ScoredLabels(person - 17.5, person >= 10, groups=person), 70 / parts[person])
    assert found.share_interval == pytest.approx(tuple(stats.binomtest(12, 20).proportion_ci()))
