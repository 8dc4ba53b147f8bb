import numpy as np
import pandas as pd
import pytest
from helpers import blobs, load, run, split_rows, write_table

import rebalance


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


def nearly_copied(cases=200, times=2, columns=6):
    """Labels that are pure noise, and the case of each row."""
    x, positive = blobs(cases // 6, cases - cases // 6, columns, shift=0)
    random = np.random.default_rng(1)
    case = random.permutation(np.repeat(np.arange(cases), times))
    return x[case] + random.normal(0, 0.01, (len(case), columns)), positive[case], case


@pytest.mark.parametrize(("cases", "times", "columns"), [(200, 2, 6), (60, 8, 4), (100, 2, 80), (1200, 2, 6)])
def test_near_copies_are_grouped_by_case_in_any_order_of_the_rows(cases, times, columns):
    x, positive, case = nearly_copied(cases, times, columns)
    found = []
    for order in (np.arange(len(x)), np.random.default_rng(2).permutation(len(x))):
        groups = load(write_table("d.csv", x[order], positive[order])).groups[np.argsort(order)]
        found.append(pd.factorize(groups)[0])
    assert (found[0] == found[1]).all()
    assert len(set(zip(case, found[0], strict=True))) == cases
    assert len(set(found[0])) > 0.95 * cases


def test_near_copies_of_noise_show_no_skill_and_are_a_doubt_when_parted():
    write_table("d.csv", *nearly_copied()[:2])
    assert not rebalance.advise("d.csv", effort="quick", svm_only=True, jobs=1)["beats_guessing"]
    (entry,) = run(dataset="d.csv", splits={"repeats": 1, "copies": "apart"}).manifest["datasets"]
    assert "from their near copies" in entry["doubts"][0]


@pytest.mark.parametrize("columns", [1, 2, 3])
def test_rows_that_are_close_by_chance_are_no_copies(columns):
    x, positive = blobs(100, 500, columns)
    assert load(write_table("d.csv", np.hstack([x, x**3, np.exp(x)]), positive)).groups is None


def test_groups_that_share_copies_stay_together_unless_they_chain():
    x, positive, case = nearly_copied(240)
    is_second = pd.Series(case).duplicated().to_numpy()
    frame = pd.DataFrame(x).add_prefix("x").assign(g=2 * (case // 3) + is_second, y=positive)
    frame.to_csv("d.csv", index=False)
    for train, test in split_rows(dataset={"path": "d.csv", "group": "g"}, splits={"folds": 3}):
        assert not any(np.isin(of_rows[test], of_rows[train]).any() for of_rows in (case, frame.g.to_numpy()))
    frame.assign(g=np.arange(480) % 8).to_csv("d.csv", index=False)
    chained = load("d.csv", group="g")
    assert len(set(chained.groups)) == 8
    assert "from their near copies" in chained.doubts[0].text


@pytest.mark.parametrize("real", [8, 14])
def test_copied_positives_stay_together_with_a_doubt_on_their_share_and_none_on_leaks(real):
    x, positive = blobs(real, 200, shift=0)
    rows = np.append(np.flatnonzero(~positive), np.resize(np.flatnonzero(positive), 200))
    found = load(write_table("d.csv", x[rows], positive[rows]), positive="yes")
    (doubt,) = found.doubts
    assert f"50% of the rows are positive, but {real / (200 + real):.0%} without copies" in doubt.text
    assert not doubt.stops
    assert found.copies == 200 - real


def test_copies_count_once_in_the_checks_for_leaks():
    x, positive = blobs(12, 300, shift=0)
    rows = np.append(np.flatnonzero(~positive), np.repeat(np.flatnonzero(positive), 15))
    assert not any(doubt.columns for doubt in load(write_table("d.csv", x[rows], positive[rows])).doubts)
