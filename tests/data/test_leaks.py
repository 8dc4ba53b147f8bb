import numpy as np
import pandas as pd
import pytest
from helpers import load

LEAKS = {
    "a gap in": lambda known: pd.Series(np.resize(["t1", "t2", "t3"], 1000)).mask(known),
    "a gap in ": lambda known: pd.Series(np.linspace(1, 2, 1000)).mask(known),
    "any value in": lambda known: pd.Series(np.linspace(1, 2, 1000)).where(known),
    "'void' in": lambda known: pd.Series(np.resize(["t1", "t2", "t3"], 1000)).mask(known, "void"),
    "-1 in": lambda known: pd.Series(np.linspace(1, 2, 1000)).mask(known, -1),
    "1 in": lambda known: known.astype(int),
}


def leak_warnings(column, positive):
    noise = np.random.default_rng(1).normal(size=len(positive))
    pd.DataFrame({"noise": noise, "ticket": column, "y": positive}).to_csv("d.csv", index=False)
    return [warning for warning in load("d.csv").warnings if "decides the label" in warning]


@pytest.mark.parametrize("words", LEAKS)
def test_a_gap_or_value_that_decides_part_of_the_positives_is_named(words):
    positive = np.random.default_rng(0).permutation(1000) < 60
    known = positive & (np.cumsum(positive) <= 18)
    (warning,) = leak_warnings(LEAKS[words](known), positive)
    assert f"of the 18 rows with {words.strip()} 'ticket', 18 are positive (30% of all positives)" in warning
    assert leak_warnings(LEAKS[words](known | (np.arange(1000) < 20)), positive) == []


def test_the_top_of_a_good_predictor_is_no_leak():
    random = np.random.default_rng(0)
    grade = random.integers(1, 11, 1000)
    assert leak_warnings(grade, (grade >= 9) | (random.random(1000) < 0.1)) == []
