import json

import pandas as pd
import pytest
from claims import assert_adds_up, claims, fitted, predicted
from helpers import ROOT, blobs, cli, write, write_table
from sklearn.linear_model import LinearRegression

OLD = ROOT / "tests/fixtures"
MACHINES = [
    "C: 1",
    "machine: logistic",
    "kernel: rbf",
    "kernel: {name: laplacian, landmarks: 50}",
    "kernel: {name: poly, degree: 2}\nmachine: bsvc\nC: 0.1",
    "machine: hkme-qdc\nC: 1\nnu: 0.1\nkernel: {name: rbf, gamma: 0.1}",
    "machine: boosting",
    "machine: forest",
]


@pytest.mark.parametrize("setting", MACHINES)
def test_contributions_add_up_to_the_score(setting):
    fitted(setting=setting, rows=400)
    out, _ = predicted(claims(60, 1), "--reasons", 30)
    assert_adds_up(out)
    assert (out.contribution_1.abs() >= out.contribution_2.abs().fillna(0)).all()


@pytest.mark.parametrize("model", sorted(OLD.glob("models-*/*.rbm")), ids=lambda path: path.stem)
def test_contributions_add_up_for_stored_models_of_every_version(model):
    (rows,) = model.parent.glob(f"{model.stem}-input.*")
    cli("predict", model, rows, "--reasons", 200, "-o", "out.csv")
    out = pd.read_csv("out.csv")
    assert_adds_up(out)


def test_a_linear_contribution_is_the_slope_times_the_distance_from_the_median():
    x, positive = blobs()
    write_table("d.csv", x * [1, 100, 0.01], positive)
    cli("fit", write("s.yaml", "dataset: d.csv\nscale: standard\nC: 1"))
    frame = pd.read_csv("d.csv").drop(columns="y")
    out, _ = predicted(frame, "--reasons", 1)
    parts = (frame - frame.median()) * LinearRegression().fit(frame, out.score).coef_
    largest = parts.idxmax(axis=1).where(out.prediction == 1, parts.abs().idxmax(axis=1))
    assert out.reason_1.str.split(" = ").str[0].tolist() == largest.tolist()
    assert out.contribution_1.tolist() == pytest.approx([parts.loc[row, name] for row, name in largest.items()])


def test_reasons_and_drivers_use_the_users_own_columns_categories_and_words():
    fitted()
    out, _ = predicted(claims(1, 1).assign(region="port", note="missing keys", amount=1100), "--reasons", 3)
    assert set(out.filter(like="reason_").iloc[0]) == {"region = port", "note has 'missing'", "note has 'keys'"}
    found = {own["name"]: own for own in json.loads(cli("explain", "model.rbm", "--json").stdout)["columns"]}
    assert list(found)[-1] == "age"
    assert found["amount"]["effect"] == "higher values raise the score"
    assert found["region"]["effect"].startswith("raised by 'port'")
    assert "; against '" in found["region"]["effect"]
    assert "of the file's rows" in cli("explain", "model.rbm", "d.csv").stdout


def test_a_version_1_model_says_what_it_lacks():
    linear, ensemble = OLD / "models-1/linear.rbm", OLD / "models-1/ensemble.rbm"
    assert "earlier release" in cli("predict", linear, linear.with_name("linear-input.csv")).stderr
    assert "largest weight" in cli("explain", linear).stdout
    assert "explain MODEL FILE" in cli("explain", ensemble, status=2).stderr
    on_rows = ("explain", ensemble, ensemble.with_name("ensemble-input.csv"))
    assert "DeepLIFT" in json.loads(cli(*on_rows, "--json").stdout)["method"]
    assert "DeepLIFT" not in cli(*on_rows).stdout


@pytest.mark.parametrize("setting", MACHINES)
def test_the_one_column_that_decides_gets_the_credit(setting):
    x, positive = blobs(40, 200, 4, shift=0)
    x[:, 2] += 6 * positive
    write_table("d.csv", x, positive)
    cli("fit", write("s.yaml", f"dataset: {{path: d.csv, keep: x2}}\nscale: standard\n{setting}"))
    out, _ = predicted(pd.read_csv("d.csv")[positive], "--reasons", 1)
    assert out.reason_1.str.startswith("x2 = ").mean() > 0.9
