import numpy as np
import pandas as pd
import pytest
from helpers import cli, load

LEAKS = {
    "is empty": lambda known: pd.Series(np.resize(["t1", "t2", "t3"], 1000)).mask(known),
    "is empty ": lambda known: pd.Series(np.linspace(1, 2, 1000)).mask(known),
    "is filled in": lambda known: pd.Series(np.linspace(1, 2, 1000)).where(known),
    "is 'void'": lambda known: pd.Series(np.resize(["t1", "t2", "t3"], 1000)).mask(known, "void"),
    "is -1": lambda known: pd.Series(np.linspace(1, 2, 1000)).mask(known, -1),
    "is 1": lambda known: known.astype(int),
}


def leak_warnings(column, positive):
    noise = np.random.default_rng(1).normal(size=len(positive))
    pd.DataFrame({"noise": noise, "ticket": column, "y": positive}).to_csv("d.csv", index=False)
    return [doubt.text for doubt in load("d.csv").doubts]


@pytest.mark.parametrize("words", LEAKS)
def test_a_gap_or_value_that_decides_part_of_the_positives_is_named(words):
    positive = np.random.default_rng(0).permutation(1000) < 60
    known = positive & (np.cumsum(positive) <= 18)
    (warning,) = leak_warnings(LEAKS[words](known), positive)
    assert warning == f"Where column 'ticket' {words.strip()}, 18 of 18 rows are positive: 30% of all positives."
    assert leak_warnings(LEAKS[words](known | (np.arange(1000) < 20)), positive) == []


def test_the_top_of_a_good_predictor_is_no_leak():
    random = np.random.default_rng(0)
    grade = random.integers(1, 11, 1000)
    assert leak_warnings(grade, (grade >= 9) | (random.random(1000) < 0.1)) == []


def test_noise_that_separates_three_positives_by_luck_is_no_leak():
    x = np.random.default_rng(0).normal(size=(30, 3000))
    assert (x[:3].min(axis=0) > x[3:].max(axis=0)).any() or (x[:3].max(axis=0) < x[3:].min(axis=0)).any()
    pd.DataFrame(x).add_prefix("x").assign(y=np.arange(30) < 3).to_csv("d.csv", index=False)
    assert load("d.csv").doubts == ()


@pytest.mark.parametrize(
    ("usual", "others"), [(0, np.arange(1000) % 97 + 0.5), ("none", np.resize(list("abcdefg"), 1000))]
)
def test_a_column_that_leaves_its_usual_value_only_for_positives_stops_advise(usual, others):
    positive = np.random.default_rng(0).permutation(1000) < 60
    (warning,) = leak_warnings(np.where(positive & (np.cumsum(positive) <= 39), others, usual), positive)
    assert warning == f"Where column 'ticket' is not {usual!r}, 39 of 39 rows are positive: 65% of all positives."
    assert load("d.csv").doubts[0].stops
    assert leak_warnings(np.where(positive | (np.arange(1000) % 4 == 0), others, usual), positive) == []


def test_the_value_of_one_patient_with_many_rows_is_no_leak():
    patient = np.repeat(np.arange(100), 12)
    weight = np.random.default_rng(0).normal(70, 9, 100).round(3)[patient]
    pd.DataFrame({"patient": patient, "weight": weight, "y": patient % 10 == 0}).to_csv("d.csv", index=False)
    assert not load("d.csv", group="patient").doubts


def test_text_that_only_positives_have_stops_advise_but_a_word_that_names_the_class_does_not():
    random, positive = np.random.default_rng(0), np.arange(300) % 6 == 0
    words = ["late", "parcel", "broken", "router", "invoice", "agent", "refund", "price", "speed", "card"]
    texts = pd.Series([" ".join(random.choice(words, 8)) for _ in positive])
    leak_warnings(texts.where(positive), positive)
    assert "Column 'ticket' is filled in for every positive" in cli("advise", "d.csv", status=2).stderr
    leak_warnings(texts.mask(positive, texts + " cancel"), positive)
    assert [doubt.stops for doubt in load("d.csv").doubts] == [False]
