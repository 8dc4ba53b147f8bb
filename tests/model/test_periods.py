"""What `fit` promises for a later period allows for the changes between the periods that it saw."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import cli, write

import rebalance
from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.amounts import AmountFound
from rebalance.stats.shares import in_a_later_period, rate


def test_two_periods_solved_by_hand():
    # Shares of 0.2 and 0.8 in 50 rows each give X = 36 and r = 35 / 50.
    hits, periods = np.arange(100) % 50 < np.repeat([10, 40], 50), np.repeat([0, 3], 50)
    assert in_a_later_period(100, hits, periods) == pytest.approx(1 / (0.01 + 0.7 * 1.5))
    assert in_a_later_period(100, np.arange(100) % 2 == 0, periods) == 100
    assert in_a_later_period(100, np.ones(100, bool), periods) == 100


@pytest.mark.parametrize(("spread", "least_without"), [(0, 0.93), (0.7, 0)])
def test_the_interval_covers_the_next_periods_recall(spread, least_without):
    random, periods, covered = np.random.default_rng(0), np.repeat(np.arange(5), 120), []
    for _ in range(400):
        recalls = 1 / (1 + np.exp(spread * random.normal(size=6)))
        rows = ScoredLabels(recalls[periods] - random.random(600), np.ones(600, bool), periods=periods)
        intervals = [rate("recall", rows).interval, rate("recall", rows.with_periods(None)).interval]
        assert AmountFound.of(rows, np.full(600, 7.0)).share_interval == pytest.approx(intervals[0])
        covered.append([low <= recalls[5] <= high for low, high in intervals])
    with_periods, without = np.mean(covered, axis=0)
    assert with_periods > 0.88
    assert least_without <= without <= with_periods
    assert (without < 0.3) == bool(spread)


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
