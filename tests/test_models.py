"""`fit`, `predict`, model files and the scikit-learn estimators."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, read_rows, write, write_table
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import rebalance
from rebalance import HomogeneousSVC, HybridEnsembleClassifier
from rebalance.data.loading import Loader
from rebalance.deploy.train import train
from rebalance.spec.load import load_spec
from rebalance.study.plan import make_plan

SPEC = "dataset: {path: d.csv, ignore: ref, text: note}\nscale: standard\nC: 1\n"


@pytest.fixture
def frame():
    x, positive = blobs(30, 170, 2)
    words = np.where(x[:, 0] > 1, "engines failing", "routine visit")
    table = pd.DataFrame(
        {"ref": [f"{i:04}" for i in range(200)], "a": x[:, 0], "b": np.where(x[:, 1] < -1, np.nan, x[:, 1])}
    )
    table = table.assign(
        shop=np.resize(["north", "south", "east"], 200), note=words, y=np.where(positive, "bad", "good")
    )
    table.to_csv("d.csv", index=False)
    return table


def predictions(*arguments):
    return read_rows(write("out.csv", cli("predict", "model.rbm", *arguments).stdout))


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


@pytest.mark.parametrize(
    "setting",
    [
        "balancing: {mode: mixture, ratios: 0}",
        "machine: hsvm1\nkernel: poly\nbalancing: smote",
        "machine: bsvc\nfeatures: {select: chi2, fraction: 0.5}",
        "machine: nusvc",
        "machine: hkme-qdc\nbalancing: undersample",
    ],
)
def test_fit_then_predict_reproduces_the_in_memory_scores(frame, setting):
    cli("fit", write("s.yaml", SPEC + setting))
    loader = Loader()
    plan = make_plan(load_spec(Path("s.yaml")), loader)
    trained = train(plan, 0, loader, "bcr")
    (dataset,) = plan.datasets.values()
    rows = predictions("d.csv")
    assert column(rows, "score") == pytest.approx(trained.model.scores(dataset.x), abs=1e-12)
    assert column(rows, "prediction").tolist() == (column(rows, "score") > trained.model.threshold).tolist()
    assert [row["ref"] for row in rows] == frame.ref.tolist()


def test_a_saved_model_equals_an_independent_pipeline():
    x, positive = blobs()
    write_table("d.csv", x, positive)
    cli("fit", write("s.yaml", "dataset: d.csv\nscale: standard\nC: [2, 4]"), "--setting", "C=4e0")
    peer = make_pipeline(StandardScaler(), LinearSVC(C=2, tol=1e-12)).fit(x, positive)
    assert column(predictions("d.csv"), "score") == pytest.approx(peer.decision_function(x), abs=1e-6)


def test_predict_matches_columns_by_name_and_survives_new_categories(frame):
    cli("fit", write("s.yaml", SPEC))
    expected = column(predictions("d.csv"), "score")
    frame.iloc[::-1][["note", "shop", "b", "ref", "a"]].assign(extra="x").to_csv(
        "new.csv", index=False, sep=";", decimal=","
    )
    assert column(predictions("new.csv"), "score") == pytest.approx(expected[::-1])
    frame.head(1).to_csv("one.csv", index=False)
    assert column(predictions("one.csv"), "score") == pytest.approx(expected[:1])
    frame.assign(shop="west").to_parquet("new.parquet")
    assert "unseen in training in 200 rows" in cli("predict", "model.rbm", "new.parquet").stderr
    frame.drop(columns="a").to_csv("new.csv", index=False)
    assert "lacks the training file's columns a" in cli("predict", "model.rbm", "new.csv", status=2).stderr


@pytest.mark.parametrize(
    "setting", ["balancing: undersample", "C: 1e-5", "balancing: {mode: mixture, ratios: 0}\nC: 1e-4"]
)
def test_probabilities_and_threshold_match_bayes_whatever_the_score_scale(setting):
    write_table("d.csv", *blobs(1000, 19_000, 1, shift=2))
    cli("fit", write("s.yaml", f"dataset: d.csv\n{setting}"))
    x = np.array([[0.0], [0.7], [1.3], [3]])
    rows = predictions(write_table("new.csv", x, np.arange(4) > 1))
    bayes = 1 / (1 + 19 * np.exp(2 - 2 * x[:, 0]))
    assert column(rows, "probability") == pytest.approx(bayes, abs=0.04)
    assert column(rows, "prediction").tolist() == [0, 0, 1, 1]  # BCR is best at x = 1


def test_fit_needs_a_choice_and_keeps_existing_files(frame):
    write("s.yaml", SPEC + "balancing: [none, cost]\nsplits: {repeats: 2}")
    assert "--setting mode=cost" in cli("fit", "s.yaml", status=2).stderr
    cli("run", "s.yaml", "--no-plot", "-j", 1)
    assert "highest mean AROC" in cli("fit", "s.yaml").stdout
    assert "--overwrite" in cli("fit", "s.yaml", status=2).stderr
    assert "overwrite the input" in cli("predict", "model.rbm", "d.csv", "--out", "d.csv", status=2).stderr


def test_fit_never_recommends_a_setting_that_was_not_run(frame):
    spec = SPEC + "nested: aroc\nbalancing: [none, cost]\nsplits: {repeats: 2}\n"
    cli("run", write("s.yaml", spec), "--no-plot", "-j", 1)
    write("s.yaml", spec + "features: {select: chi2, fraction: [1, 0.3]}")
    assert "run the study again" in cli("fit", "s.yaml", status=2).stderr


def test_fit_chooses_among_the_tried_settings_of_a_spec_that_gained_an_axis(frame):
    spec = SPEC + "balancing: [none, cost]\nsplits: {repeats: 2}\n"
    cli("run", write("s.yaml", spec), "--no-plot", "-j", 1)
    best = max(read_rows("results/s/summary.csv"), key=lambda row: float(row["aroc_mean"]))
    output = cli("fit", write("s.yaml", spec + "features: [{}, {select: chi2, fraction: 0.3}]")).stdout
    assert "highest mean AROC of 2 settings" in output
    assert ("cost" in output, "chi2" in output) == (best["mode"] == "cost", False)


def test_predict_keeps_rows_cases_and_other_files(frame):
    cli("fit", write("s.yaml", SPEC))
    expected = column(predictions("d.csv"), "score")
    frame.assign(shop=frame.shop.str.upper()).to_csv("new.csv", index=False)
    assert column(predictions("new.csv"), "score") == pytest.approx(expected)
    assert len(predictions(write("gap.csv", "a,b,shop,note\n1,1,east,x\n,,,\n\n2,2,east,x\n,,,\n"))) == 3
    assert "does not hold predictions" in cli("predict", "model.rbm", "new.csv", "-o", "d.csv", status=2).stderr
    for _ in range(2):
        cli("predict", "model.rbm", "new.csv", "-o", "scores.csv")


def test_predict_reads_doubtful_numbers_as_training_did():
    rows = "".join(f"{1 + i % 3}.{100 + 17 * i}\t{int(i % 3 == 2)}\n" for i in range(30))
    write("d.tsv", "amount\ty\n" + rows)
    cli("fit", write("s.yaml", "dataset: {path: d.tsv, decimal: ','}\nscale: standard"))
    assert column(predictions("d.tsv"), "prediction").tolist() == [0, 0, 1] * 10
    assert "`decimal" in cli("predict", "model.rbm", write("n.csv", "amount,z\n3.100,1\n"), status=2).stderr


def test_without_a_header_a_gap_never_shifts_columns():
    x, positive = blobs()
    np.savetxt("d.csv", np.column_stack([x, positive]), delimiter=",")
    cli("fit", write("s.yaml", "dataset: d.csv"))
    alone = predictions(write("a.csv", "0.1,,3.0,1\n"))
    assert alone[0] == predictions(write("b.csv", "0.1,,3.0\n0.2,1,2.5\n"))[0]
    assert alone[0] == predictions(write("c.csv", "a,b,c\n0.1,,3.0\n"), "--header", "yes")[0]


def test_a_lone_text_column_is_scored_whole():
    write("d.csv", "text,y\n" + "win 5 free money,spam\nsee you 2 lunch,ham\nsee you 3 later,ham\n" * 9)
    cli("fit", write("s.yaml", "dataset: {path: d.csv, text: text}"))
    rows = predictions(write("n.csv", "text\nwin 5 free money\nsee you 2 lunch\n"))
    assert column(rows, "prediction").tolist() == [1, 0]


def test_model_files_hold_no_pickle_and_bad_ones_are_refused(frame):
    cli("fit", write("s.yaml", SPEC))
    with np.load("model.rbm", allow_pickle=False) as archive:
        arrays = dict(archive)
    assert all(name.endswith(".npy") for name in zipfile.ZipFile("model.rbm").namelist())
    header = arrays["header"].tobytes().decode()
    for edited, message in (
        (json.dumps(json.loads(header) | {"format_version": 99}), "newer rebalance"),
        (header.replace('"linear"', '"Popen"'), "damaged"),
    ):
        np.savez("bad.npz", **arrays | {"header": np.frombuffer(edited.encode(), np.uint8)})
        assert message in cli("predict", "bad.npz", "d.csv", status=2).stderr
    assert "not a model file" in cli("predict", "d.csv", "d.csv", status=2).stderr


@parametrize_with_checks(
    [HomogeneousSVC(), HomogeneousSVC(loss="hinge", kernel="rbf"), HybridEnsembleClassifier(C=1, gamma="scale", nu=0.1)]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("rare", ["a", "z"])
def test_estimators_work_in_a_grid_search_whichever_label_is_rare(rare):
    x, positive = blobs(30, 150, shift=2)
    y = np.where(positive, rare, "m")
    grid = {"homogeneoussvc__ratio": [0, np.float64(1), "all"], "homogeneoussvc__C": np.logspace(-1, 1, 2)}
    search = GridSearchCV(make_pipeline(StandardScaler(), HomogeneousSVC(mode="mixture")), grid, scoring="roc_auc")
    assert search.fit(x, y).cv_results_["mean_test_score"].min() > 0.95
    assert search.best_estimator_[-1].pos_label_ == rare
    search = GridSearchCV(HybridEnsembleClassifier(C=1), {"rule": ["avg", "ldc"]}, scoring="balanced_accuracy", cv=2)
    assert search.fit(x, y).best_score_ > 0.88


def test_estimator_weights_match_linear_svc():
    x, positive = blobs()
    ours, peer = HomogeneousSVC(C=6).fit(x, positive), LinearSVC(C=3, tol=1e-12).fit(x, positive)
    assert ours.coef_ == pytest.approx(peer.coef_, abs=1e-6)
    assert ours.intercept_ == pytest.approx(peer.intercept_, abs=1e-6)


def test_the_public_names():
    expected = {"run", "Results", "RebalanceError", "HomogeneousSVC", "HybridEnsembleClassifier", "__version__"}
    assert {name for name in rebalance.__all__ if getattr(rebalance, name)} == expected
    results = rebalance.run(write("s.yaml", "dataset: s3\nsplits: {repeats: 2}"), out="kept", jobs=1)
    assert results.summary.aroc_mean[0] == pytest.approx(results.runs.aroc.mean(), abs=1e-6)
    assert len(rebalance.run({"dataset": "s3", "C": np.array([1, 2]), "splits": {"repeats": 1}}, jobs=1).runs) == 2
    assert results.folder == Path("kept/s")
