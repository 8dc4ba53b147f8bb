"""The interval of a study's estimate, on simulated studies where the final model's true AROC has a formula."""

from types import SimpleNamespace

import numpy as np
import pytest
from helpers import aroc
from scipy import stats

from rebalance.core.measures import AROC
from rebalance.results.measures import MeasureColumn, MeasureEntry
from rebalance.stats.resamples import BLOCKS
from rebalance.validation.partition import stratified_parts
from rebalance.verdict.estimates import effort_would_narrow, estimate_interval
from rebalance.verdict.evidence import Context
from rebalance.verdict.kept_scores import ScoredRows

COLUMN = MeasureColumn(MeasureEntry.of(AROC), tuned=False)


def study_of(design, tests, overlap):
    """The arguments for an interval. `tests` holds the labels, scores and blocks of each split's test rows."""
    rows = [ScoredRows(y, scores, scores > 0, None, None, blocks, None, None) for y, scores, blocks in tests]
    scores = np.array([aroc(of_split.scores, of_split.positive) for of_split in rows])
    runs, kept = [[{"aroc": str(score)} for score in scores]], SimpleNamespace(of=lambda picks: rows)
    context = Context("d", [{"splits": design}], runs, [], overlap, is_raced=True, kept=kept)
    return context, COLUMN, np.zeros(len(rows), int), scores


def trained(x, positive):
    return x[positive].mean(axis=0) - x[~positive].mean(axis=0)


def true_aroc(weights, shift):
    return stats.norm.cdf(weights[0] * shift / np.linalg.norm(weights) / np.sqrt(2))


def folded(random, positives, folds, shift=1.0, visits=1, columns=10):
    """A study of people with that many similar visits each, and the truth for a model of all its rows."""
    person = np.repeat(np.arange(6 * positives), visits)
    positive, groups = person < positives, person if visits > 1 else None
    x = 0.8 * random.normal(size=(6 * positives, columns))[person] + 0.6 * random.normal(size=(len(person), columns))
    x[:, 0] += shift * positive
    part, blocks = (stratified_parts(positive, groups, count, random) for count in (folds, BLOCKS))
    tests = [
        (positive[test], x[test] @ trained(x[~test], positive[~test]), blocks[test])
        for test in part == np.arange(folds)[:, None]
    ]
    return study_of("k-fold", tests, 1 / (folds - 1)), true_aroc(trained(x, positive), shift)


def drifting(random, positives, folds, shifts):
    """The signal takes each of `shifts` in turn. The last is for the period after the file."""
    rows = np.arange(6 * positives)
    positive, x = rows % 6 == 0, random.normal(size=(len(rows), 5))
    x[:, 0] += shifts[rows * (len(shifts) - 1) // len(rows)] * positive
    period, blocks = rows * (folds + 1) // len(rows), rows * BLOCKS // len(rows)
    tests = [
        (positive[period == at], x[period == at] @ trained(x[period < at], positive[period < at]), blocks[period == at])
        for at in range(1, folds + 1)
    ]
    overlap = np.mean(1 / np.arange(1, folds + 1))
    return study_of("time", tests, overlap), true_aroc(trained(x, positive), shifts[-1])


def coverage_and_widths(studies):
    ends = np.array([(*estimate_interval(*study), truth) for study, truth in studies])
    return np.mean((ends[:, 0] <= ends[:, 2]) & (ends[:, 2] <= ends[:, 1])), ends[:, 1] - ends[:, 0]


@pytest.mark.parametrize(("shift", "visits"), [(0.0, 1), (1.0, 3)])
def test_three_folds_give_a_steady_interval_that_covers_the_final_model(shift, visits):
    random = np.random.default_rng(0)
    coverage, widths = coverage_and_widths(folded(random, 40, 3, shift, visits) for _ in range(100))
    assert coverage >= 0.93
    assert np.quantile(widths, 0.9) < 1.6 * np.quantile(widths, 0.1)


@pytest.mark.parametrize("folds", [1, 4])
def test_under_splits_by_time_it_covers_another_period(folds):
    random = np.random.default_rng(0)
    studies = (drifting(random, 600, folds, random.normal(1, 0.3, 6)) for _ in range(60))
    coverage, widths = coverage_and_widths(studies)
    assert coverage >= 0.88
    assert np.median(widths) < 0.6


def test_effort_helps_only_where_the_splits_models_differ():
    random, positive, blocks = np.random.default_rng(0), np.arange(1500) % 3 == 0, np.arange(1500) % BLOCKS

    def would_narrow(design, shifts):
        tests = [(positive, random.normal(shift * positive), blocks) for shift in shifts]
        return effort_would_narrow(*study_of(design, tests, 1 / 2))

    assert would_narrow("k-fold", [0.3, 1, 1.7])
    assert not would_narrow("k-fold", [1, 1, 1])
    assert not would_narrow("k-fold", [0.3, 1.7] * 5)
    assert not would_narrow("time", [0.3, 1, 1.7])
