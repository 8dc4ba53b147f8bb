"""Simulated reviews with records in another script, or with almost no text."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, write

from rebalance.screening.pool import PoolRequest
from rebalance.screening.simulation import LabelledPool, Replay
from rebalance.screening.stopping import recall_at_least
from rebalance.screening.unreadable import Unreadable

FILLER = [first + last for first in "bcdfghklmn" for last in ("alor", "emix", "itun", "osap")]
TO_CYRILLIC = {ord("a") + place: 0x430 + place for place in range(26)}
FOREIGN, NEARLY_EMPTY = list(range(180, 199)), 199


@pytest.fixture
def truth():
    """Of 200 records, the first 40 and four of the foreign ones are to be included."""
    random, truth = np.random.default_rng(0), np.isin(np.arange(200), [*range(40), *FOREIGN[-4:]])
    texts = [" ".join(random.choice(FILLER, 60)) + " aspirin stroke clot" * int(yes) for yes in truth]
    texts = [text.translate(TO_CYRILLIC) if row in FOREIGN else text for row, text in enumerate(texts)]
    texts[NEARLY_EMPTY] = FILLER[0]
    table = pd.DataFrame({"title": [" ".join(text.split()[-12:]) for text in texts], "abstract": texts})
    table.loc[NEARLY_EMPTY, "abstract"] = ""
    table.to_csv("papers.csv", index=False)
    table.assign(included=truth.astype(int)).to_csv("labelled.csv", index=False)
    return truth


def screen(*flags):
    return cli("screen", "papers.csv", "--log", "log.csv", "--search", "aspirin", *flags)


def after_reading(positions, truth):
    lines = [f"{at + 1},{'yes' if truth[at] else 'no'},{order}\n" for order, at in enumerate(positions, 1)]
    write("log.csv", "row,label,order\n" + "".join(lines))
    return json.loads(screen("--next", 0, "--json").stdout)


@pytest.mark.parametrize("included", [[], [0], range(40), [0, FOREIGN[-1]], [*range(40), *FOREIGN[-4:]]])
def test_an_included_foreign_record_does_not_make_its_language_readable(truth, included):
    labelled = LabelledPool.read(PoolRequest(Path("labelled.csv"), None, {"target": "included"}, is_screening=True))
    is_unreadable = Unreadable(labelled.pool.words).given(np.isin(np.arange(200), included))
    assert np.flatnonzero(is_unreadable).tolist() == [*FOREIGN, NEARLY_EMPTY]


def test_unreadable_records_come_before_the_stop_and_count_as_missed_until_then(truth):
    state = after_reading(range(150), truth)
    missed = 40 / recall_at_least(truth[:150], 40, 30, 0.95) - 40
    assert (state["can_stop"], state["unreadable"]) == (False, 20)
    assert state["recall_at_least"] == pytest.approx(40 / (40 + missed + 20))
    assert "read 20 records that the ranking cannot judge" in " ".join(screen("--next", 20).output.split())
    assert sorted(pd.read_csv("log.csv").row[150:] - 1) == [*FOREIGN, NEARLY_EMPTY]
    assert not after_reading([*range(179), *FOREIGN], truth)["can_stop"]
    state = after_reading([*range(150), *FOREIGN, NEARLY_EMPTY], truth)
    assert (state["can_stop"], state["found"]) == (True, 44)
    assert "on the assumption that" in state["methods"]


def test_unreadable_records_are_no_evidence_about_the_others(truth):
    state = after_reading([*range(60), *FOREIGN[::-1], NEARLY_EMPTY], truth)
    assert state["recall_at_least"] == pytest.approx(recall_at_least(truth[:60], 44, 120, 0.95))


def test_a_simulation_reads_the_unreadable_records(truth):
    result = cli("screen", "labelled.csv", "--target", "included", "--simulate", "--search", "aspirin")
    said = " ".join(result.output.split())
    assert "44 of 44 included records" in said
    assert "20 records that the ranking cannot judge" in said


@pytest.mark.parametrize("first", [0, 45, 400])
def test_unreadable_records_add_only_their_own_number_to_a_replay(first):
    hits = np.arange(400) < 40
    is_unreadable = np.insert(np.zeros(400, bool), [first] * 30, True)
    mixed = Replay(np.insert(hits, [first] * 30, False), lambda _: is_unreadable)
    assert mixed.stopped(0.95, 0.95).read == Replay(hits).stopped(0.95, 0.95).read + 30
