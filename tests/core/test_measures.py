import numpy as np
import pytest
from helpers import write
from hypothesis import given
from hypothesis import strategies as st
from imblearn.metrics import geometric_mean_score
from sklearn import metrics

from rebalance.core.measures import MEASURES, find_measure
from rebalance.core.plugins import load_plugins
from rebalance.core.scored_labels import ScoredLabels

OF_DECISIONS = {
    "bcr": metrics.balanced_accuracy_score,
    "f1": metrics.f1_score,
    "f2": lambda labels, flagged: metrics.fbeta_score(labels, flagged, beta=2),
    "accuracy": metrics.accuracy_score,
    "kappa": metrics.cohen_kappa_score,
    "gmean": lambda labels, flagged: geometric_mean_score(labels, flagged, average="binary", pos_label=True),
    "mcc": metrics.matthews_corrcoef,
    "precision": lambda labels, flagged: metrics.precision_score(labels, flagged, zero_division=0),
    "recall": metrics.recall_score,
    "specificity": lambda labels, flagged: metrics.recall_score(~labels, ~flagged),
}
OF_SCORES = {"aroc": metrics.roc_auc_score, "ap": metrics.average_precision_score}
TIED_ROWS = st.lists(st.tuples(st.integers(-3, 3), st.booleans()), max_size=40)


def ranking_of(pairs):
    scores, positive = map(np.array, zip(*pairs, (0, True), (1, False), strict=True))
    return ScoredLabels(scores.astype(float), positive)


@given(TIED_ROWS)
def test_every_measure_matches_its_library_under_ties(pairs):
    scored = ranking_of(pairs)
    expected = {name: peer(scored.positive, scored.scores) for name, peer in OF_SCORES.items()}
    expected |= {name: peer(scored.positive, scored.scores > 0) for name, peer in OF_DECISIONS.items()}
    assert {name: m(scored) for name, m in MEASURES.items() if m.from_counts} == pytest.approx(expected)


@given(TIED_ROWS, st.sampled_from(["bcr", "f1", "f2", "accuracy", "kappa", "gmean", "mcc"]))
def test_the_best_threshold_beats_every_other(pairs, name):
    scored, peer = ranking_of(pairs), OF_DECISIONS[name]
    best = max(peer(scored.positive, scored.scores > cut) for cut in range(-4, 4))
    assert peer(scored.positive, scored.scores > MEASURES[name].best_threshold(scored)) == pytest.approx(best)


def test_a_one_sided_measure_is_not_tuned_to_flag_everything():
    scored = ScoredLabels(np.arange(8.0), np.array([1, 0, 0, 0, 0, 0, 1, 1], bool))
    assert {MEASURES[name].best_threshold(scored) for name in ("recall", "specificity", "precision")} == {5.5}


def test_constant_scores_give_chance_and_prevalence():
    scored = ScoredLabels(np.ones(100), np.arange(100) < 1)
    names = ("aroc", "ap", "bcr", "mcc", "precision@5%", "recall@20")
    assert [find_measure(name)(scored) for name in names] == pytest.approx([0.5, 0.01, 0.5, 0, 0.01, 0.2])


@pytest.mark.parametrize(
    ("name", "expected"),
    # The second to fourth rows tie, and one of them is positive. The cut takes a third or two thirds of it.
    [("precision@1", 1), ("precision@20%", 2 / 3), ("recall@3", 5 / 9), ("Recall@25%", 5 / 9), ("precision@99", 0.3)],
)
def test_top_measures_worked_by_hand(name, expected):
    scores, positive = np.array([9.0, 8, 8, 8, 5, 4, 3, 2, 1, 0]), np.array([1, 0, 0, 1, 0, 0, 1, 0, 0, 0], bool)
    assert find_measure(name)(ScoredLabels(scores, positive)) == pytest.approx(expected)


def test_a_plugins_cost_is_minimised_over_thresholds():
    source = "def cost(y, flagged): return 5 * sum(y > flagged) + sum(y < flagged)\n"
    source += "cost.higher_is_better, cost.needs_threshold = False, True\n"
    measure = find_measure("cost", load_plugins([write("costs.py", source)]))
    scored = ScoredLabels(np.arange(10.0), np.array([1, 0, 0, 0, 0, 0, 0, 1, 0, 1], bool))
    assert measure.best_threshold(scored) == 6.5
    assert measure(scored.at(6.5)) == 6


@given(st.integers(1, 3), TIED_ROWS)
def test_measures_of_decisions_match_where_a_negative_stands_for_several(copies, pairs):
    plain = ranking_of(pairs)
    scored, weights = ScoredLabels(plain.scores, plain.positive, neg_weight=copies), np.where(plain.positive, 1, copies)
    rows = plain.positive, plain.flagged
    expected = {
        "F0.5": metrics.fbeta_score(*rows, beta=0.5, sample_weight=weights),
        "accuracy": metrics.accuracy_score(*rows, sample_weight=weights),
        "kappa": metrics.cohen_kappa_score(*rows, sample_weight=weights),
    }
    assert {name: find_measure(name)(scored) for name in expected} == pytest.approx(expected)


def test_f_needs_a_number_above_zero():
    with pytest.raises(ValueError, match="as in f2"):
        find_measure("f0")
