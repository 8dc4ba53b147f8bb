"""What `fit` promises for a later period allows for the changes between the periods that it saw."""

import json
from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from helpers import cli, write

import rebalance
from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.amounts import AmountFound
from rebalance.stats.periods import Periods
from rebalance.stats.shares import Share, rate


def test_five_periods_solved_by_hand():
    # Shares of 0.3 to 0.7 have a variance of 0.025, or 0.1 in units of p (1 - p). Chance gives 1 / 50.
    hits, periods = np.arange(250) % 50 < np.repeat([15, 20, 25, 30, 35], 50), np.repeat([0, 1, 3, 4, 7], 50)
    assert astuple(Periods.of_hits(hits, periods, 250)) == pytest.approx((5, 0.1**2 / 0.14, 0.2))
    assert astuple(Periods.of_scores(np.arange(3, 8) / 5, 1 / 50)) == pytest.approx((5, 0.1**2 / 0.14, 0.2))
    assert Periods.of_hits(np.ones(250, bool), periods, 250).variance == 0


def test_the_reach_is_the_shorter_of_two_prediction_intervals():
    # A table of Student's t gives 3.182 for three degrees of freedom, 4.303 for two and 12.706 for one.
    assert Periods(5, 5, 1 / 5).reach(3, 0.025) == pytest.approx(3.182 * 3, rel=1e-3)
    assert Periods(3, 9, 1 / 3).reach(1, 0.025) == pytest.approx(4.303 * 4, rel=1e-3)
    assert Periods(1, 0, 1).reach(4, 0.025) == pytest.approx(12.706 * 2, rel=1e-3)


@pytest.mark.parametrize(("count", "rows", "spread"), [(5, 100, 0), (5, 100, 0.07), (5, 20, 0.15), (3, 500, 0.1)])
def test_the_interval_covers_the_next_periods_recall(count, rows, spread):
    random, periods, covered = np.random.default_rng(0), np.repeat(np.arange(count), rows), []
    for _ in range(400):
        *recalls, later = random.normal(0.6, spread, count + 1).clip(0, 1)
        scores = np.take(recalls, periods) - random.random(len(periods))
        scored = ScoredLabels(scores, np.ones(len(periods), bool), periods=periods)
        recall, plain = rate("recall", scored), rate("recall", scored.with_periods(None)).interval
        low, high = recall.interval
        assert AmountFound.of(scored, np.full(len(periods), 7.0)).share_interval == pytest.approx((low, high))
        assert low < plain[0] < plain[1] < high
        covered.append([low <= later <= high, recall.lower_bound(0.1) <= later])
    assert (np.mean(covered, axis=0) >= [0.92, 0.87]).all()


def test_more_rows_cannot_make_up_for_periods_that_differ():
    periods = Periods(5, 0.1, 0.2)
    assert Share(0.6, 1e9, periods=periods).lower_bound(0.1) < 0.4
    assert 0.5 < Share(0.6, 1e9, periods=periods).lower_bound(0.5) < 0.6


def test_a_saved_model_keeps_its_promise_in_the_next_period():
    def period(number, signal, rows):
        random = np.random.default_rng(number)
        y = random.random(rows) < 0.1
        return pd.DataFrame({"step": number + random.random(rows), "x": random.normal(signal * y), "y": y})

    pd.concat(map(period, range(6), [2, 3, 1, 2.5, 1.2, 2.2], [1500] * 6)).to_csv("d.csv", index=False)
    write("s.yaml", "dataset: {path: d.csv}\nmachine: logistic\nC: 1\nsplits: {time: step, folds: 2}")
    later = period(6, 1.3, 20_000)

    def recall_later():
        return rebalance.load_model("model.rbm").predict(later).prediction[later.y].mean()

    promised = json.loads(cli("fit", "s.yaml", "--json").stdout)
    assert promised["recall_interval"][0] < recall_later() < promised["recall"] - 0.15
    cli("fit", "s.yaml", "--min-recall", "70%", "--confidence", "90%")
    assert recall_later() > 0.7
