import numpy as np
import pandas as pd
import pytest
from helpers import blobs, load, run, split_rows, write_table


def copied_table():
    x, positive = blobs(30, 170)
    cases = np.random.default_rng(0).permutation(np.repeat(np.arange(200), 2))
    write_table("d.csv", x[cases], positive[cases])
    return cases


@pytest.mark.parametrize("splits", [{"repeats": 3}, {"folds": 4}])
def test_copies_stay_on_one_side_unless_the_spec_parts_them(splits):
    cases = copied_table()
    assert load("d.csv").copies == 200
    assert not any(
        np.isin(cases[test], cases[train]).any() for train, test in split_rows(dataset="d.csv", splits=splits)
    )
    parted = split_rows(dataset="d.csv", splits=splits | {"copies": "apart"})
    assert all(np.isin(cases[test], cases[train]).any() for train, test in parted)


def test_parted_copies_are_a_doubt():
    copied_table()
    (entry,) = run(dataset="d.csv", splits={"repeats": 1, "copies": "apart"}).manifest["datasets"]
    assert "are duplicates of training rows" in entry["doubts"][0]


def test_oversampled_positives_are_copies_whatever_their_ids():
    x, positive = blobs(10, 300)
    rows = np.append(np.arange(310), np.repeat(np.flatnonzero(positive), 9))
    pd.DataFrame(x[rows]).add_prefix("x").assign(id=np.arange(400), y=positive[rows]).to_csv("d.csv", index=False)
    assert load("d.csv").copies == 90


@pytest.mark.parametrize("agreement", [0, 0.9])
def test_answers_that_repeat_by_nature_are_no_copies(agreement):
    random = np.random.default_rng(0)
    answers = np.where(random.random((2000, 14)) < agreement, random.integers(3, size=(2000, 1)), 0)
    answers = np.where(answers > 0, answers, random.random((2000, 14)) < (0.1 if agreement else 0.5))
    write_table("d.csv", answers, random.random(2000) < 0.1)
    assert len(np.unique(answers, axis=0)) < 1950
    assert load("d.csv").groups is None


def test_answers_that_are_spread_over_columns_of_0_and_1_are_no_copies():
    random = np.random.default_rng(0)
    answers = np.where(
        random.random((600, 6)) < 0.7, random.integers(3, size=(600, 1)), random.integers(3, size=(600, 6))
    )
    write_table("d.csv", np.eye(3)[answers].reshape(600, 18), random.random(600) < 0.1)
    assert load("d.csv").groups is None
