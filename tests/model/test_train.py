import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from claims import column, predictions
from helpers import blobs, cli, write, write_table
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from rebalance.core.seeds import derive_seed
from rebalance.data.loading import Loader
from rebalance.model.training.choice import ChosenSetting
from rebalance.model.training.thresholds import Goal
from rebalance.model.training.train import train
from rebalance.spec.load import load_spec
from rebalance.study.plan.planner import make_plan
from rebalance.validation import trainer
from rebalance.validation.fold import Fold

SPEC = "dataset: {path: d.csv, ignore: ref, text: note}\nscale: standard\nC: 1\n"


@pytest.mark.parametrize(
    "setting",
    [
        "balancing: {mode: mixture, ratios: 0}",
        "machine: hsvm1\nkernel: poly\nbalancing: smote",
        "machine: bsvc\nbalancing: cost\nfeatures: {select: chi2, fraction: 0.5}",
        "machine: nusvc",
        "grids: {scale: quantile, kernel: {name: laplacian, landmarks: 20}, features: {pool_below: 99}}",
        "grids: {scale: tfidf}",
        "machine: logistic\nbalancing: adasyn",
        "machine: {name: forest, params: {trees: 10}}",
        "machine: boosting\nbalancing: cost",
        "machine: hkme-qdc\nbalancing: undersample",
    ],
)
def test_fit_then_predict_reproduces_the_in_memory_scores(frame, setting):
    cli("fit", write("s.yaml", SPEC + setting))
    loader = Loader()
    plan = make_plan(load_spec(Path("s.yaml")), loader)
    trained = train(plan, ChosenSetting(0, ""), loader, Goal())
    (setting,), (dataset,), every_row = plan.settings, plan.datasets.values(), np.arange(200)
    fold = Fold(dataset, every_row, every_row, setting.features, derive_seed(0, 0))
    rows = predictions("d.csv")
    assert column(rows, "score") == pytest.approx(
        trainer.train(fold, setting.method).model.scores(fold.test_x), abs=1e-9
    )
    assert column(rows, "prediction").tolist() == (column(rows, "score") > trained.model.threshold).tolist()
    assert [row["ref"] for row in rows] == frame.ref.tolist()


def test_a_saved_model_equals_an_independent_pipeline():
    x, positive = blobs()
    write_table("d.csv", x, positive)
    cli("fit", write("s.yaml", "dataset: d.csv\nscale: standard\nC: [2, 4]"), "--setting", "C=4e0")
    peer = make_pipeline(StandardScaler(), LinearSVC(C=2, tol=1e-12)).fit(x, positive)
    assert column(predictions("d.csv"), "score") == pytest.approx(peer.decision_function(x), abs=1e-6)


@pytest.mark.parametrize(
    "setting", ["balancing: undersample", "C: 1e-5", "balancing: {mode: mixture, ratios: 0}\nC: 1e-4"]
)
def test_probabilities_and_threshold_match_bayes_whatever_the_score_scale(setting):
    write_table("d.csv", *blobs(1000, 19_000, 1, shift=2))
    cli("fit", write("s.yaml", f"dataset: d.csv\n{setting}"), "--metric", "bcr")
    x = np.array([[0.0], [0.7], [1.3], [3]])
    rows = predictions(write_table("new.csv", x, np.arange(4) > 1))
    bayes = 1 / (1 + 19 * np.exp(2 - 2 * x[:, 0]))
    assert column(rows, "probability") == pytest.approx(bayes, abs=0.04)
    assert column(rows, "prediction").tolist() == [0, 0, 1, 1]  # BCR is best at x = 1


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


def test_folds_too_thin_for_the_threshold_are_refused_before_any_fit():
    write_table("d.csv", *blobs(10, 90))
    spec = write(
        "s.yaml",
        "dataset: d.csv\nmachine: bsvc\nC: 1\nkernel: linear\n"
        "balancing: {mode: proportion, ratios: 1:0.06}\nsplits: {train: 0.9}",
    )
    assert "in an inner fold with 8 positives" in cli("fit", spec, status=2).stderr
