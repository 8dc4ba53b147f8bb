"""Resamples that are held as counts, against resamples of the rows themselves."""

import numpy as np
import pytest

from rebalance.core.measures import MEASURES
from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats import resamples


def tied_rows(groups=None):
    random, positive = np.random.default_rng(0), np.arange(300) % 6 == 0
    return ScoredLabels((random.normal(size=300) + 1.5 * positive - 1).round(1), positive, groups=groups)


@pytest.mark.parametrize("name", ["aroc", "ap", "f1"])
def test_counts_without_a_block_give_the_measure_of_the_other_rows(name):
    rows, blocks, measure = tied_rows(), np.arange(300) // 10, MEASURES[name]
    found = {block: measure(rest) for block, rest in resamples.without_blocks(rows, blocks, from_counts=True)}
    assert found == pytest.approx({block: measure(rows.subset(blocks != block)) for block in range(30)})


@pytest.mark.parametrize("groups", [None, np.arange(300) // 4])
@pytest.mark.parametrize("name", ["ap", "f1"])
def test_the_bootstrap_of_counts_spreads_as_that_of_rows_in_batches_of_any_size(name, groups, monkeypatch):
    rows, measure = tied_rows(groups), MEASURES[name]
    error = resamples.standard_error(measure, rows, 500)
    assert error == pytest.approx(np.std([measure(drawn) for drawn in resamples.resampled_rows(rows, 500)]), rel=0.15)
    monkeypatch.setattr(resamples, "CELLS_IN_CACHE", 1000)
    assert resamples.standard_error(measure, rows, 500) == error
