"""The logistic generator, the number of training rows, and a task for each label."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import blobs, cli, read_rows, run, split_rows, study, write, write_table
from scipy.special import logit
from sklearn.metrics import roc_auc_score


def test_the_generators_probabilities_come_true_and_rank_as_asked():
    dataset = {"name": "logistic", "rows": 60_000, "positive_share": 0.1, "columns": 3, "aroc": [0.7, 0.9]}
    results = run(dataset=dataset, machine="logistic", scores=True, splits={"repeats": 1, "train": 0.3})
    assert results.summary.true_aroc.tolist() == [0.7, 0.9]
    for aroc, rows in results.scores.groupby("true_aroc"):
        assert rows.label.mean() == 0.1
        assert roc_auc_score(rows.label, rows.true_probability) == pytest.approx(aroc, abs=0.01)
        calibration = sm.Logit(rows.label, sm.add_constant(logit(rows.true_probability))).fit(disp=False)
        assert calibration.params.tolist() == pytest.approx([0, 1], abs=0.08)
        assert (rows.own_probability - rows.true_probability).abs().mean() < 0.01


@pytest.mark.parametrize("design", [{"repeats": 1}, {"folds": 2}])
def test_fewer_training_rows_nest_keep_the_shares_and_meet_the_same_test_rows(design):
    x, positive = blobs(40, 360)
    write_table("d.csv", x, positive)
    (few, test), (more, _), (every, same_test) = (
        split_rows(dataset="d.csv", splits=design | {"train_rows": count})[0] for count in (50, 120, "all")
    )
    assert (len(few), positive[few].sum(), len(more), positive[more].sum()) == (50, 5, 120, 12)
    assert set(few) < set(more) < set(every)
    assert test.tolist() == same_test.tolist()


def test_training_rows_are_an_axis_with_fits_of_their_own():
    write_table("d.csv", *blobs(40, 360))
    spec = "dataset: d.csv\nsplits: {repeats: 1%s}"
    study(spec % "")
    assert "2 fits computed, 1 reused" in study(spec % ", train_rows: [50, 120, all]").stderr
    sizes = [(row["train_rows"], int(row["n_pos"]) + int(row["n_neg"])) for row in read_rows("results/s/runs.csv")]
    assert sizes == [("50", 50), ("120", 120), ("all", 280)]
    assert "has only 280 training rows" in study(spec % ", train_rows: 300", status=2).stderr
    assert "leaves one class" in study(spec % ", train_rows: 3", status=2).stderr


def classes(sizes):
    labels = np.repeat(list(sizes), list(sizes.values()))
    x = np.random.default_rng(0).normal(size=(len(labels), 2)) + 2 * (labels[:, None] == ["ant", "bee"])
    return pd.DataFrame({"u": x[:, 0], "v": x[:, 1], "kind": labels})


@pytest.mark.parametrize("is_multi_label", [False, True])
def test_each_label_is_the_task_that_naming_it_gives_and_tables_have_their_mean(is_multi_label):
    table, keys = classes({"ant": 40, "bee": 30, "cat": 50, "dodo": 3}), ""
    if is_multi_label:
        table, keys = pd.get_dummies(table, prefix="", prefix_sep="", dtype=int), ", labels: [ant, bee, cat, dodo]"
    table.to_csv("d.csv", index=False)
    spec = "dataset: {path: d.csv, positive: %s" + keys + "}\nC: 1\nsplits: {folds: 4}\nbalancing: [none, cost]"
    assert "left out 1 label with too few rows for this design: 'dodo' (3)" in study(spec % "each").stderr
    summary = pd.read_csv("results/s/summary.csv")
    mean = f"{100 * summary.aroc_mean[summary['mode'] == 'cost'].mean():.1f}"
    last = read_rows(write("t.csv", cli("table", "results/s", "--format", "csv").stdout))[-1]
    assert (last["table"], last["AROC"]) == ("Mean over 3 tasks: AROC in %", mean)
    assert (
        read_rows(write("t.csv", cli("table", "results/s", "--rows", "dataset", "--format", "csv").stdout))[3]["cost"]
        == mean
    )
    study(spec % "[ant, bee, cat]", "--overwrite")
    pd.testing.assert_frame_equal(pd.read_csv("results/s/summary.csv"), summary)


def test_a_class_named_each_is_that_class_and_a_fault_of_the_spec_is_no_rarity():
    classes({"ant": 40, "bee": 30, "each": 20}).to_csv("d.csv", index=False)
    assert run(dataset={"path": "d.csv", "positive": "each"}, splits={"repeats": 1}).summary.task.tolist() == ["each"]
    classes({"ant": 40, "bee": 30}).to_csv("d.csv", index=False)
    spec = "dataset: {path: d.csv, positive: each}\nmachine: logistic\nbalancing: {mode: mixture, ratios: 0}"
    assert "logistic needs both" in study(spec, status=2).stderr


def test_train_positives_keeps_that_many_nested_positives_and_every_negative():
    x, positive = blobs(20, 100)
    write_table("few.csv", x, positive)
    (two, test), (five, same_test), (every, _) = (
        split_rows(dataset="few.csv", splits={"repeats": 1, "train_positives": count})[0] for count in (2, 5, "all")
    )
    assert set(two) < set(five) < set(every)
    assert test.tolist() == same_test.tolist()
    spec = "dataset: few.csv\nsplits: {repeats: 1%s}"
    study(spec % "")
    assert "2 fits computed, 1 reused" in study(spec % ", train_positives: [2, 5, all]").stderr
    sizes = [(row["train_positives"], row["n_pos"], row["n_neg"]) for row in read_rows("results/s/runs.csv")]
    assert sizes == [("2", "2", "70"), ("5", "5", "70"), ("all", "14", "70")]
    assert "has only 14 training positives" in study(spec % ", train_positives: 15", status=2).stderr
    assert "Remove one" in study(spec % ", train_positives: 2, imbalance: 10", status=2).stderr
