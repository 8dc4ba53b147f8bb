"""Intervals against exact values, and their coverage on scores whose true measures are known."""

import numpy as np
import pytest
from scipy import stats

from rebalance.core.measures import AROC, AVERAGE_PRECISION, MEASURES
from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.intervals import allow_for_unseen, bootstrap_intervals, mean_interval
from rebalance.stats.resamples import standard_error
from rebalance.stats.shares import rates


def copied(scores, positive, copies):
    groups = None if copies == 1 else np.tile(np.arange(len(scores)), copies)
    return ScoredLabels(np.tile(scores, copies), np.tile(positive, copies), groups=groups)


@pytest.mark.parametrize("copies", [1, 5])
@pytest.mark.parametrize("found", [0, 10, 12])
def test_each_rate_has_the_exact_interval_of_its_independent_rows(found, copies):
    rows = np.arange(100)
    shares = rates(copied(np.where((rows < found) | (rows >= 97), 1.0, -1.0), rows < 12, copies))
    for name, (hits, size) in {
        "recall": (found, 12),
        "precision": (found, found + 3),
        "flagged": (found + 3, 100),
    }.items():
        assert (shares[name].value, shares[name].rows) == pytest.approx((hits / size, size))
        assert shares[name].interval == pytest.approx(tuple(stats.binomtest(hits, size).proportion_ci()))


def test_a_share_of_no_rows_could_be_anything():
    assert rates(ScoredLabels(-np.ones(4), np.arange(4) < 2))["precision"].interval == (0, 1)


@pytest.mark.parametrize("copies", [1, 5])
def test_a_dozen_positives_above_all_negatives_prove_no_more_than_a_dozen_hits(copies):
    found = bootstrap_intervals([AROC, AVERAGE_PRECISION], copied(-np.arange(200.0), np.arange(200) < 12, copies), 50)
    assert found["aroc"] == found["ap"] == pytest.approx(tuple(stats.binomtest(12, 12).proportion_ci()))


def test_an_interval_that_is_wide_enough_stays_as_it_is():
    assert allow_for_unseen((0.7, 0.9), 0.8, 100) == (0.7, 0.9)


def drawn(random, n_pos, n_neg):
    """One positive in ten looks just like a negative, and the others stand far above."""
    positive = np.arange(n_pos + n_neg) < n_pos
    return ScoredLabels(random.normal(8 * (positive & (random.random(len(positive)) > 0.1)) - 4), positive)


def test_intervals_cover_the_truth_where_a_quarter_of_the_samples_are_perfect():
    random, covered = np.random.default_rng(0), []
    population, measures = drawn(random, 24_000, 200_000), [MEASURES[name] for name in ("bcr", "gmean", "f1", "mcc")]
    truth = {measure.name: measure(population) for measure in (AROC, AVERAGE_PRECISION, *measures)}
    for _ in range(100):
        rows = drawn(random, 12, 100)
        found = bootstrap_intervals([AROC, AVERAGE_PRECISION], rows, 100)
        for measure in measures:
            plain = mean_interval(np.array([measure(rows)]), 0, np.array([standard_error(measure, rows, 30)]))
            found[measure.name] = allow_for_unseen(plain, measure(rows), 12, (0 if measure.is_share else -1, 1))
        covered.append([low <= truth[name] <= high for name, (low, high) in found.items()])
    assert np.mean(covered, axis=0).min() >= 0.95
