"""The bound on recall, against Callaghan and Müller-Hansen's test written out in full."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import hypergeom, ranksums

from rebalance.screening.stopping import has_reached, recall_at_least


def least_p(hits, unread, missed):
    """Raised for the many looks, unless the positives came clearly early."""
    n, k = np.arange(1, len(hits) + 1), np.cumsum(hits[::-1])
    beats_chance = ranksums(n[hits], n[~hits], alternative="less").pvalue < 0.001
    return hypergeom.cdf(k, unread + n, missed + k, n).min() * (1 if beats_chance else 3 * math.sqrt(missed))


def falling_hits(seed, most_read):
    random = np.random.default_rng(seed)
    read = random.integers(20, most_read)
    hits = random.random(read) < random.uniform(0.1, 0.9) * np.exp(-random.uniform(0, 8) * np.arange(read) / read)
    hits[0] = True
    return hits, int(random.integers(1, most_read))


@pytest.mark.parametrize("confidence", [0.31, 0.83, 0.951, 0.999])
@pytest.mark.parametrize("most_read", [60, 1500])
def test_the_bound_allows_the_most_missed_positives_that_the_test_does_not_rule_out(confidence, most_read):
    for seed in range(12):
        hits, unread = falling_hits(seed, most_read)
        found = int(hits.sum())
        missed = round(found / recall_at_least(hits, found, unread, confidence)) - found
        assert missed == 0 or least_p(hits, unread, missed) >= 1 - confidence
        assert missed == unread or least_p(hits, unread, missed + 1) < 1 - confidence


@pytest.mark.parametrize("target", ["0.5", "0.8", "0.95", "1"])
def test_the_bound_reaches_a_target_exactly_when_the_papers_rule_stops(target):
    for seed in range(40):
        hits, unread = falling_hits(seed, 200)
        found, unread = int(hits.sum()), unread // 8
        too_many = math.floor(found / Fraction(target)) + 1 - found
        stops = too_many > unread or least_p(hits, unread, too_many) < 0.049
        assert (recall_at_least(hits, found, unread, 0.951) >= float(target)) == stops
        assert has_reached(float(target), hits, found, unread, 0.951) == stops


@pytest.mark.parametrize(("misses", "expected"), [(19, 9 / 10), (20, 1)])
def test_one_unread_record_is_ruled_out_only_when_its_p_is_below_the_level(misses, expected):
    """A lone positive comes last of n + 1 records with the probability 1 / (n + 1)."""
    assert recall_at_least(np.arange(misses + 9) < 9, 9, 1, 0.95) == expected


def test_nothing_read_shows_nothing_and_nothing_unread_is_full_recall():
    assert recall_at_least(np.zeros(0, bool), 0, 100, 0.95) == 0
    assert recall_at_least(np.ones(3, bool), 3, 0, 0.95) == 1
    assert recall_at_least(np.zeros(0, bool), 0, 0, 0.95) == 1


def test_a_maybe_counts_against_stopping_but_not_as_found():
    sure = np.arange(300) < 20
    with_maybe = sure | (np.arange(300) == 250)
    assert recall_at_least(with_maybe, 20, 100, 0.95) < recall_at_least(sure, 20, 100, 0.95)


def test_a_random_order_keeps_the_confidence():
    """The published test alone stops too early in 12% of these orders. The best moments are just before a positive."""
    too_early = 0
    for seed in range(500):
        hits = np.random.default_rng(seed).permutation(1500) < 59
        places = np.flatnonzero(hits)
        too_early += any(has_reached(0.95, hits[: places[f]], f, 1500 - places[f], 0.95) for f in range(50, 57))
    assert too_early <= 25
