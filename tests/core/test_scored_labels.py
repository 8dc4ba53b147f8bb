import numpy as np
import pytest

from rebalance.core.scored_labels import ScoredLabels, tie


def test_round_off_ties_but_close_scores_do_not_chain():
    assert tie(np.array([1 + 1e-12, 1.0, 2.0, 1e-12]), 1e-8).tolist() == [1, 1, 2, 0]
    assert len(set(tie(1 + np.arange(10_000) * 1e-9, 1e-8))) >= 500


def test_the_roc_curve_gives_true_positives_against_false_positives():
    # Half of the positives come first, then all negatives, and last the other positives.
    scored = ScoredLabels(-np.arange(14.0), np.array([1, 1, *[0] * 10, 1, 1], bool))
    assert scored.roc_curve()[1:-1] == pytest.approx(0.5)
    assert scored.precision_curve()[[10, 40]] == pytest.approx([1, 4 / 14])


def test_a_threshold_parts_two_adjacent_numbers():
    high = np.nextafter(np.nextafter(1.0, 2), 2)
    scored = ScoredLabels(np.array([high, np.nextafter(high, 0)]), np.array([True, False]))
    assert scored.at(scored.threshold_of(1)).flagged.tolist() == [True, False]
