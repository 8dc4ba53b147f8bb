"""Replaying simulated reviews."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli

from rebalance.commands.simulate import simulate
from rebalance.core.errors import RebalanceError
from rebalance.report.notes import Notes
from rebalance.screening.pool import PoolRequest
from rebalance.screening.simulation import Replay

FILLERS = [first + vowel + last for first in "bdklmprv" for vowel in "aiou" for last in "kmpz"]


def review(topic=" zinc liver copper serum biopsy enzyme"):
    """The last 21 of 101 records are positive."""
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(FILLERS, 12)) + topic * (row >= 80) for row in range(101)]
    return pd.DataFrame({"abstract": texts, "included": (np.arange(101) >= 80).astype(int).astype(str)})


def simulated(table, seed=0, search="", target="included"):
    table.to_csv("d.csv", index=False)
    request = PoolRequest(Path("d.csv"), None, {"target": target} if target else {}, is_screening=True)
    return simulate(request, Notes(), {}, seed=seed, search=search)


def test_a_perfect_order_gives_the_figures_worked_by_hand():
    """Two missed positives would both come after n of the 80 negatives with p = C(80 - n, 2) / C(80, 2).

    That is below 0.05 from n = 62 on, so the rule stops after 82 records.
    """
    report = simulated(review())
    expected = {"wss95": 0.95 - 0.19, "recall_at_10": 0.5, "stopped_at": 0.82, "recall_at_stop": 1}
    assert {key: report[key] for key in expected} == pytest.approx(expected)
    assert (report.records, report.positives) == (101, 21)
    assert "stopped after 82 of 100 records" in " ".join(report.text().split())
    assert "data:image/png" in report.html()


def test_the_hidden_labels_are_not_called_undecided(included):
    pd.read_csv("papers.csv").assign(y=list(included.values())).to_csv("d.csv", index=False)
    assert "decide nothing" not in cli("screen", "d.csv", "--target", "y", "--simulate").stderr


def test_a_search_starts_without_a_given_positive():
    assert simulated(review(), search="zinc").wss95 == pytest.approx(0.95 - 20 / 101)


def test_the_labels_are_no_feature_and_the_seed_decides_the_start():
    first, again, other = (simulated(review(topic=""), seed) for seed in (0, 0, 1))
    assert first.wss95 < 0.25
    assert first == again != other


def test_a_duplicate_is_read_once_and_keeps_its_positive_label(monkeypatch):
    table = pd.concat([review(), review()[95:]], ignore_index=True)
    table.loc[100, "included"] = "0"
    monkeypatch.setattr("rebalance.screening.simulation.originals", lambda _: np.r_[:101, 95:101])
    report = simulated(table)
    assert (report.records, report.positives, report.stopped_at) == (101, 21, 0.82)


def test_a_positive_that_comes_after_the_stop_is_missed():
    replay = Replay(np.isin(np.arange(400), [*range(40), 399]))
    assert replay.stopped(0.95, 0.95).recall == 40 / 41


@pytest.mark.parametrize(
    ("labels", "target", "cause"),
    [
        (["1", "1", None, *["0"] * 98], "included", "no label in 1 record, first in line 4"),
        (["1", *["0"] * 100], "included", "has 1 included record"),
        (["1"] * 101, "included", "Every record"),
        (["1", "1", *["0"] * 99], None, "Name their column with `target`"),
    ],
)
def test_labels_that_cannot_be_replayed_are_refused(labels, target, cause):
    with pytest.raises(RebalanceError, match=cause):
        simulated(review().assign(included=labels), target=target)


def test_a_reviewer_hears_of_included_records_and_of_no_positives():
    titles = [
        f"{'aspirin' if row % 8 == 0 else 'rain'} trial {chr(97 + row % 26) * (3 + row // 26)}" for row in range(48)
    ]
    papers = pd.DataFrame({"title": titles, "abstract": titles, "verdict": [int("aspirin" in t) for t in titles]})
    papers.to_csv("all.csv", index=False)
    papers.assign(verdict=papers.verdict.where(papers.index < 9)).to_csv("some.csv", index=False)
    said = cli("screen", "all.csv", "--target", "verdict", "--simulate").output
    said += cli("screen", "some.csv", "--target", "verdict", "--log", "log.csv", "--next", 3).output
    assert "Known beforehand" in said
    assert [word for word in ("positive", "negative", "pool", "loop", "spec") if word in said] == []
