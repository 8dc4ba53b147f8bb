from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from helpers import blobs, cli, study, write, write_table


@pytest.fixture(autouse=True)
def data(isolated):
    return write_table("d.csv", *blobs())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dataset: absent.csv", "absent.csv does not exist"),
        ("dataset: {path: d.csv, target: Y0}", "Did you mean"),
        ("dataset: {path: d.csv, positive: yess}", "Did you mean 'yes'?"),
        ("dataset: d.csv\nsplits: {train: 0.99}", "too few positives"),
        ("dataset: d.csv\nmachine: bsvc\nbalancing: {mode: mixture, ratios: 0}", "would train on one class"),
        ("dataset: d.csv\nmachine: hkme-avg\nbalancing: {mode: weight, ratios: -1}", "would train on one class"),
        ("dataset: d.csv\nmachine: bsvc\nsplits: {imbalance: 70}", "inner validation"),
        ("dataset: d.csv\nbalancing: {mode: proportion, ratios: 0:0.001}", "no training rows"),
        ("dataset: {name: s1, rows: 40000}\nkernel: rbf", "past the limit of 20,000"),
        ("dataset: {name: s1, rows: 10000000, noise_density: 1}", "limit"),
        (
            "dataset: d.csv\nmachine: sklearn.neighbors.KNeighborsClassifier\nbalancing: cost",
            "takes no `sample_weight`",
        ),
        ("dataset: d.csv\nmachine: forest\nbalancing: {mode: mixture, ratios: 0}", "would train on one class"),
        ("dataset: d.csv\nmachine: sklearn.naive_bayes.MultinomialNB", "takes no negative values"),
        (
            "dataset: {name: s1, rows: 5000, noise_columns: 99999, noise_density: 0.001}\n"
            "machine: sklearn.naive_bayes.GaussianNB",
            "takes no sparse rows",
        ),
        ("dataset: d.csv\nbalancing: {steps: [{mode: mixture, ratios: 0}, smote]}", "smote needs rows of both classes"),
        (
            "dataset: d.csv\nbalancing: {class: imblearn.over_sampling.SMOTE, params: {k_neighbors: 14}}",
            "among 14 minority",
        ),
        (
            "dataset: d.csv\nmachine: bsvc\nC: 1\nnested: aroc\nbalancing: {mode: proportion, ratios: 1:0.04}",
            "in an inner fold",
        ),
        (
            "dataset: d.csv\nnested: aroc\nbalancing: {mode: proportion, ratios: 0:0.04}",
            "no training rows at all in an inner",
        ),
        ("dataset: d.csv\nmachine: bsvc\nnested: aroc\nsplits: {imbalance: 35}", "inner validation"),
        ("dataset: d.csv\nkernel: rbf\nfeatures: {drop_frequent: 0.9}", "none of the 3 columns"),
        ("dataset: d.csv\nplot: {metric: bcr_tuned}", "Add `nested: bcr`"),
        ("dataset: d.csv\nplot: {x: machnie}", "Did you mean 'machine'?"),
        ("dataset: d.csv\ndiagnostics: boundary", "exactly two columns"),
        ("dataset: d.csv\nplot: {where: {C: 5}}", "no setting has C 5"),
        ("dataset: [d.csv, {path: d.csv, ignore: x0}]", "its own `name`"),
    ],
)
@pytest.mark.parametrize("command", ["run", "check"])
def test_bad_input_exits_2_before_any_fit(command, text, message):
    assert message in cli(command, write("s.yaml", text), status=2).stderr
    assert not Path("results").exists()


def test_a_kernel_that_cannot_fit_in_memory_is_refused_unless_its_rows_repeat(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=50_000_000))
    assert "GB of memory" in study("dataset: s1\nkernel: poly", status=2).stderr
    study("dataset: s3\nkernel: poly\nsplits: {repeats: 1}")
