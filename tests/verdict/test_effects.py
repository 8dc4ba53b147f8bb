"""The verdict in three parts, the test over rows behind it, and the simplest model."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, figure_texts, read_rows, study, write, write_table
from sklearn.metrics import balanced_accuracy_score, brier_score_loss, roc_auc_score

from rebalance.advisor.verdict import verdict_object
from rebalance.results.folder import StudyFolder
from rebalance.verdict.findings import examine

KEPT = "nested: aroc\nscores: yes\n"
TWINS = "machine: logistic\nbalancing: [none, undersample]\n"


def effects():
    return verdict_object(examine(StudyFolder(Path("results/s"))))["effects"]


def test_undersampling_moves_the_threshold_and_spoils_probabilities_but_gains_nothing_once_tuned():
    write_table("d.csv", *blobs(120, 3000, shift=0.8))
    study("dataset: d.csv\nsplits: {folds: 4}\n" + KEPT + TWINS)
    found, scores = effects(), pd.read_parquet("results/s/scores.parquet")
    assert [found[part]["evidence"] for part in ("decisions_own", "probabilities")] == ["helps", "hurts"]
    assert {found[part]["evidence"] for part in ("ranking", "decisions_tuned")} <= {"unclear", "negligible"}
    for part, scorer, column in (
        ("ranking", roc_auc_score, "score"),
        ("decisions_own", balanced_accuracy_score, "prediction"),
        ("probabilities", brier_score_loss, "own_probability"),
    ):
        by_fit = pd.Series({key: scorer(r.label, r[column]) for key, r in scores.groupby(["mode", "split"])})
        assert found[part]["difference"] == pytest.approx((by_fit["undersample"] - by_fit["none"]).mean(), abs=1e-5)
    output = cli("report", "results/s").stdout
    assert re.search("makes no (clear|real) difference", output)
    assert "shifts the default threshold and the raw probabilities" in output
    assert output.count("helps") == output.count("No evidence that re-balancing helps") == 1


def test_an_unclear_ranking_gives_one_bound_and_an_svm_borrows_a_machine_with_probabilities():
    x, positive = blobs(25, 400, 2, shift=0)
    write_table("d.csv", x * np.where(positive, 2.5, 1)[:, None], positive)
    machines = "grids: [{machine: logistic}, {kernel: rbf, C: 1}]\nbalancing: [none, undersample]\n"
    study("dataset: d.csv\nsplits: {folds: 4}\n" + KEPT + machines)
    found, output = effects(), cli("report", "results/s").stdout
    assert [found[part]["baseline"]["machine"] for part in ("ranking", "probabilities")] == ["hsvm2", "logistic"]
    assert re.findall(r"to ([-+]\d\.\d+)", output) == [f"{found['ranking']['interval'][1]:+.3f}"]
    assert "at most" not in output


def fixed_test(test, keys="ignore: g"):
    test.to_csv("test.csv", index=False)
    study(f"dataset: {{path: d.csv, {keys}}}\nsplits: {{test: test.csv}}\n" + KEPT + TWINS, "--overwrite")
    return np.ptp(effects()["ranking"]["interval"])


def grouped(n_pos, n_neg, seed):
    x, positive = blobs(n_pos, n_neg, 6, shift=0.4, seed=seed)
    return pd.DataFrame(x).add_prefix("x").assign(g=[f"{seed}-{row}" for row in range(len(x))], y=positive)


def test_the_row_test_is_delongs_widened_and_copies_in_a_group_add_no_certainty():
    grouped(20, 400, 0).to_csv("d.csv", index=False)
    width = fixed_test(test := grouped(150, 900, 1))
    wins = []
    for _, rows in pd.read_parquet("results/s/scores.parquet").groupby("mode"):
        wins.append(1.0 * (rows.score[rows.label == 1].to_numpy()[:, None] > rows.score[rows.label == 0].to_numpy()))
    paired = wins[0] - wins[1]
    error = np.sqrt(paired.mean(axis=1).var() / 150 + paired.mean(axis=0).var() / 900)
    assert width == pytest.approx(2 * 2.01 * 1.15 * error, rel=0.2)
    copies = pd.concat([test] * 9)
    assert fixed_test(copies, "group: g") == pytest.approx(fixed_test(test, "group: g"), rel=0.25)
    assert fixed_test(copies) < width / 2


def test_with_time_the_blocks_are_runs_of_time():
    grouped(80, 900, 0).drop(columns="g").assign(day=np.arange(980)).to_csv("d.csv", index=False)
    study("dataset: d.csv\nsplits: {time: day, folds: 2}\n" + KEPT + TWINS)
    blocks = pd.read_parquet("results/s/scores.parquet").query("mode == 'none'").sort_values("row").block
    assert 10 < blocks.nunique() == np.count_nonzero(np.diff(blocks)) + 1


BALANCED_PIPELINE = (
    "{class: imblearn.pipeline.Pipeline, params: {steps: [[[under, {class: imblearn.under_sampling.RandomUnderSampler}]"
    ", [model, {class: sklearn.ensemble.BaggingClassifier}]]]}}"
)


@pytest.mark.parametrize(
    "machine",
    [
        "imblearn.ensemble.BalancedBaggingClassifier",
        BALANCED_PIPELINE,
        "{class: sklearn.linear_model.LogisticRegression, params: {class_weight: balanced}}",
        "mine.Declared",
    ],
)
def test_a_machine_that_rebalances_by_itself_is_never_the_plain_side(machine):
    write_table("d.csv", *blobs(30, 600, shift=0.8))
    write("mine.py", "from sklearn.naive_bayes import GaussianNB\nclass Declared(GaussianNB):\n    rebalances = True")
    machines = f"machine: [{machine}, sklearn.ensemble.BaggingClassifier]"
    study(f"dataset: d.csv\nmetrics: gmean\nsplits: {{repeats: 5}}\n{machines}", "--plugin", "mine.py")
    cli("report", "results/s", "--metric", "gmean")
    (comparison,) = read_rows("results/s/comparisons-gmean.csv")
    assert comparison["baseline"].startswith("BaggingClassifier")


def test_no_gain_counts_for_a_model_that_cannot_beat_guessing():
    # At its own threshold the plain machine flags nothing, so any flagging at all has a higher F1.
    write_table("d.csv", *blobs(60, 900, shift=0))
    study("dataset: d.csv\nsplits: {folds: 5}\nscores: yes\nnested: f1\n" + TWINS)
    own = effects()["decisions_own"]
    assert own["interval"][0] > 0
    assert own["evidence"] == "unclear"
    assert "Do not rely on a model yet" in cli("report", "results/s").stdout
    assert "beat no re-balancing" not in cli("report", "results/s", "--threshold", "own").stdout


def advice(*flags):
    return json.loads(cli("advise", "d.csv", "--json", "--effort", "quick", "-j", 1, *flags).stdout)


def test_on_linear_data_the_simplest_is_logistic_regression_and_fit_trains_it():
    write_table("d.csv", *blobs(40, 400, shift=0.8, seed=3))
    best = advice()
    assert best["recommended"]["machine"] != best["simplest"]["machine"] == "logistic"
    assert {"0\n(positives alone)", "all\n(no re-balancing)"} <= set(figure_texts("results/d-advice"))
    simplest = advice("--simplest")
    assert (simplest["recommended"], simplest["estimate"]) == (best["simplest"], best["simplest_estimate"])
    assert json.loads(cli("fit", "results/d-advice", "--json").stdout)["setting"]["machine"] == "logistic"


def test_a_linear_model_that_is_far_behind_is_not_the_simplest():
    x, positive = blobs(40, 300, 2, shift=0)
    write_table("d.csv", x * np.where(positive, 5, 1)[:, None], positive)
    found = advice()
    assert found["references"]["logistic"] < 0.7 < 0.85 < found["simplest_estimate"]
