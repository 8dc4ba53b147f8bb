"""Files that imbalanced-learn oversampled, and honest tables whose rows lie on lines. All data is simulated."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, load, run, write, write_table
from imblearn.over_sampling import ADASYN, SMOTE, SMOTENC, BorderlineSMOTE


def oversampled(sampler=None, columns=5):
    x, positive = blobs(40, 300, columns, shift=0.5)
    return (sampler or SMOTE(random_state=0)).fit_resample(x, positive)


def stops(name="d.csv"):
    return [doubt.text for doubt in load(name).doubts if doubt.is_about_rows and doubt.stops]


@pytest.mark.parametrize(
    ("sampler", "columns", "digits"),
    [
        (SMOTE(random_state=0), 5, 2),
        (SMOTE(random_state=0), 2, 8),
        (SMOTE(random_state=0, sampling_strategy=0.2), 60, 3),
        (ADASYN(random_state=0), 5, 3),
        (BorderlineSMOTE(random_state=0), 5, 3),
    ],
)
def test_made_up_rows_are_found_in_any_order(sampler, columns, digits):
    x, positive = oversampled(sampler, columns)
    (text,) = stops(write_table("d.csv", x.round(digits), positive))
    assert stops(write_table("d.csv", x[::-1].round(digits), positive[::-1])) == [text]


def test_they_are_found_beside_categories_and_where_their_class_is_now_the_larger():
    x, positive = blobs(40, 300, 4)
    frame = pd.DataFrame(x * [1, 10, 100, 1000]).add_prefix("x").assign(plan=np.resize(list("abc"), 340))
    frame, positive = SMOTENC(["plan"], random_state=0).fit_resample(frame, positive)
    frame.round(1).assign(y=positive)[100:].to_csv("d.csv", index=False)
    assert "of negatives lie in line" in stops()[0]


def test_advise_and_fit_stop_until_the_user_vouches_and_run_has_a_doubt():
    write_table("d.csv", *oversampled())
    message = cli("advise", "d.csv", status=2).stderr
    assert "Use the original file" in message
    assert re.findall(r"--keep (\w+)", message) == ["x0", "x1", "x2"]
    spec = "splits: {repeats: 2}\nmachine: logistic\ndataset: {path: d.csv, keep: [%s]}\n"
    assert "oversampled" in cli("fit", write("s.yaml", spec % "x0"), status=2).stderr
    assert "oversampled" in cli("fit", write("s.yaml", spec % "x0, x1, x2")).stderr
    assert "oversampled" in run(dataset="d.csv", splits={"repeats": 1}).manifest["datasets"][0]["doubts"][0]


def test_a_file_without_names_stops_unless_plain_random_splits_are_asked_for():
    x, positive = oversampled()
    np.savez("d.npz", X=x, y=positive)
    assert "--split random" in cli("advise", "d.npz", status=2).stderr
    spec = "splits: {repeats: 2, copies: apart}\nmachine: logistic\ndataset: d.npz\n"
    assert "oversampled" in cli("fit", write("s.yaml", spec)).stderr


def honest_tables():
    random = np.random.default_rng(0)
    grid = np.array(list(itertools.product(np.linspace(0, 1, 6), repeat=4)))
    yield grid, grid.sum(axis=1) > 2.5
    t = random.normal(size=(600, 1))
    yield np.hstack([t, 2 * t + 1, -t, t**2]), t[:, 0] > 0.5
    yield random.normal(size=(600, 2)), np.arange(600) < 100
    # Each subject's measurements drift along a line, and only a last visit can be an event.
    subject, visit = np.repeat(np.arange(150), 4), np.tile(np.arange(4), 150)
    start, slope = random.normal(size=(2, 150, 5))
    yield start[subject] + 0.1 * visit[:, None] * slope[subject], visit == 3


@pytest.mark.parametrize(("x", "positive"), list(honest_tables()), ids=["grid", "functions", "plane", "visits"])
def test_honest_rows_on_lines_do_not_stop(x, positive):
    assert not stops(write_table("d.csv", x, positive))
