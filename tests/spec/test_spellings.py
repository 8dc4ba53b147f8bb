"""Each key has one spelling, and a near miss is told which."""

import pytest
from helpers import blobs, cli, read_rows, study, write, write_table


@pytest.fixture(autouse=True)
def data(isolated):
    write_table("d.csv", *blobs())


@pytest.mark.parametrize(
    ("spec", "hint"),
    [
        ("dataset: {path: d.csv, task: a}", "Did you mean 'positive'?"),
        ("dataset: d.csv\ntune: {params: {C: [1, 2]}}", "directly under `tune`"),
        ("dataset: d.csv\nbalancing: {mode: mixture, ratios: auto}\ntune: {ratio: [1]}", "Did you mean 'ratios'?"),
        ("dataset: {name: logistic, rows: 900, aroc: [0.7, 0.8]}\nplot: {x: aroc}", "Did you mean 'true_aroc'?"),
    ],
)
def test_another_spelling_is_refused_with_the_right_one(spec, hint):
    assert hint in study(spec, status=2).stderr


def test_a_measure_is_not_reversed_by_the_word_of_scikit_learn():
    write("mine.py", "def loss(labels, scores):\n    return 0.0\n\nloss.greater_is_better = False\n")
    spec = write("s.yaml", "dataset: d.csv\nmetrics: mine.loss")
    assert "Did you mean 'higher_is_better'?" in cli("run", spec, "--plugin", "mine.py", status=2).stderr


def test_a_class_can_tune_its_own_parameter_named_metric():
    machine = "machine: sklearn.neighbors.KNeighborsClassifier"
    study(f"dataset: d.csv\nsplits: {{repeats: 1}}\n{machine}\ntune: {{metric: ap, params: {{metric: [l1, l2]}}}}")
    (run,) = read_rows("results/s/runs.csv")
    assert {"l1", "l2"} & set(run.values())
