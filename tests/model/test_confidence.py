"""The rules behind --confidence, on scores whose true recall and precision are known."""

import numpy as np
import pytest
from scipy import stats

from rebalance.core.errors import RebalanceError
from rebalance.core.scored_labels import ScoredLabels
from rebalance.model.bounds import Bound
from rebalance.model.training.thresholds import Goal


def drawn(seed, n_pos, n_neg, copies=1):
    positive = np.arange(n_pos + n_neg) < n_pos
    scores = np.random.default_rng(seed).normal(2 * positive)
    groups = None if copies == 1 else np.tile(np.arange(len(scores)), copies)
    return ScoredLabels(np.tile(scores, copies), np.tile(positive, copies), groups=groups)


@pytest.mark.parametrize("n_pos", [11, 12, 45, 64, 300])
def test_a_recalls_threshold_is_the_order_statistic_of_the_binomial_rule(n_pos):
    scored = drawn(0, n_pos, 500)
    missed = max(k for k in range(n_pos) if stats.binom.cdf(k, n_pos, 0.2) <= 0.1)
    assert scored.at(Goal(target=Bound("recall", 0.8), confidence=0.9).threshold(scored)).counts.true == n_pos - missed


@pytest.mark.parametrize("copies", [1, 4])
def test_targets_hold_as_often_as_promised(copies):
    recalls, precisions = [], []
    for seed in range(200):
        scored = drawn(seed, 80, 1500, copies)
        recalls.append(stats.norm.sf(Goal(target=Bound("recall", 0.8), confidence=0.9).threshold(scored), 2))
        threshold = Goal(target=Bound("precision", 0.25), confidence=0.9).threshold(scored)
        true, false = 80 * stats.norm.sf(threshold, 2), 1500 * stats.norm.sf(threshold)
        precisions.append(true / (true + false))
    assert np.mean(np.array(recalls) >= 0.8) >= 0.88
    assert np.mean(np.array(precisions) >= 0.25) >= 0.88
    assert np.median(recalls) < 0.89
    assert np.median(precisions) < 0.32


def test_a_precision_that_no_threshold_has_is_seldom_promised():
    promised = 0
    for seed in range(200):
        random = np.random.default_rng(seed)
        try:
            Goal(target=Bound("precision", 0.1), confidence=0.9).threshold(
                ScoredLabels(random.random(900), random.random(900) < 0.099)
            )
            promised += 1
        except RebalanceError:
            pass
    assert promised <= 20


def test_the_positives_that_a_refusal_asks_for_would_do():
    positive, goal = (
        np.resize([True, False, True, True, False], 20),
        Goal(target=Bound("precision", 0.5), confidence=0.9),
    )
    with pytest.raises(RebalanceError, match=r"about \d+ positives, and there are 12") as refusal:
        goal.threshold(ScoredLabels(-np.arange(20.0), positive))
    rows = 3 * int(str(refusal.value).split("about ")[1].split()[0])
    assert goal.threshold(ScoredLabels(-np.arange(float(rows)), np.resize(positive, rows))) < 0


def test_a_plain_precision_needs_five_positives_found():
    positive = np.array([1, 1, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0, 0, 1], bool)
    scored = ScoredLabels(-np.arange(14.0), positive)
    assert scored.at(Goal(target=Bound("precision", 0.9)).threshold(scored)).flagged.sum() == 8


def test_copies_in_a_group_are_no_further_evidence_of_a_precision():
    once, copied, goal = drawn(0, 80, 1500), drawn(0, 80, 1500, 8), Goal(target=Bound("precision", 0.4), confidence=0.9)
    ungrouped = ScoredLabels(copied.scores, copied.positive)
    found = [once.at(goal.threshold(rows)).counts.true for rows in (once, copied, ungrouped)]
    assert found[0] == found[1] < found[2]

    # Five people, all positive, show a precision of 0.1^(1/5) = 63% with this confidence, however many rows each has.
    people = np.repeat(np.arange(50), 20)
    with pytest.raises(RebalanceError, match="those of one group count for less"):
        Goal(target=Bound("precision", 0.7), confidence=0.9).threshold(
            ScoredLabels(-people.astype(float), people < 5, groups=people)
        )
