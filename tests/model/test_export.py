"""An exported file, run by ONNX Runtime alone, gives what `predict` gives."""

import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("onnxruntime", reason="needs ONNX Runtime, which some Macs lack")

import onnx
import onnxruntime
import pandas as pd
from claims import claims
from helpers import ROOT, blobs, cli, write

import rebalance
from rebalance.commands import export
from rebalance.learners import LEARNERS
from rebalance.learners.boosting import BoostedModel
from rebalance.learners.forest import SinglePrecision, TreesModel
from rebalance.model.export import graph, machines, onnx_file, trees
from rebalance.model.model_file import load_model

SETTINGS = {
    "hsvm1": "C: 1\nbalancing: {mode: bagging, members: 3}\nkernel: {name: poly, degree: 3}",
    "hsvm2": "C: 1\nkernel: {name: laplacian, gamma: scale, landmarks: 30}",
    "bsvc": "C: 1\nkernel: {name: rbf, gamma: scale}",
    "nusvc": "nu: 0.1\nkernel: linear",
    "logistic": "C: 1",
    "forest": "most_negatives: 150\ngrids: {machine: {name: forest, params: {trees: 10}}}",
    "boosting": "",
    "row-length": "",
    "blend": "nested: aroc\nrace: {most_negatives: 120}\ngrids:\n"
    "- {machine: [logistic, boosting, hsvm2], C: 1}\n- {machine: {name: blend, params: {members: 3}}}",
}
ENSEMBLE = "C: 1\nnu: 0.1\nkernel: {name: rbf, gamma: scale}"
QUANTILES = "scale: quantile\nfeatures: {pool_below: 9, gaps: mark, select: chi2, fraction: 0.8}"
OTHER_SCALES = ("none", "maxabs", "minmax", "tfidf", "unit")


def table(rows=300, seed=0):
    random, frame = np.random.default_rng(seed), claims(rows, seed).drop(columns=["claim_id", "note"])
    opened = pd.Series(pd.date_range("2023-01-01", periods=rows, freq="31h"))
    return frame.assign(
        shop=np.where(random.random(rows) < 0.3, [f"a{n}" for n in range(rows)], random.choice(["x", "y", ""], rows)),
        opened=opened.where(random.random(rows) > 0.1),
        insured=random.integers(2, size=rows),
    )


def fit(frame, method="machine: logistic\nC: 1\nscale: standard", *flags, splits="{repeats: 1}", **keys):
    frame.to_csv("d.csv", index=False)
    dataset = {"path": "d.csv", "target": "fraud", "keep": ["region"] * ("region" in frame), **keys}
    spec = write("s.yaml", f"dataset: {dataset}\nsplits: {splits}\n{method}")
    if "blend" in method:
        cli("run", spec, "--no-plot", "--jobs", 1)
        flags = ("--setting", "machine=blend")
    cli("fit", spec, "--anyway", *flags)


def run(inputs):
    session = onnxruntime.InferenceSession("model.onnx")
    return dict(zip((output.name for output in session.get_outputs()), session.run(None, inputs), strict=True))


def inputs_of(frame):
    inputs = {}
    for given in onnxruntime.InferenceSession("model.onnx").get_inputs():
        column = frame[given.name if given.name in frame else given.name.removeprefix("input_")]
        if given.type == "tensor(string)":
            inputs[given.name] = column.fillna("").to_numpy(object)
        elif column.dtype.kind == "M":
            inputs[given.name] = (column - pd.Timestamp(0)).dt.total_seconds().to_numpy()
        else:
            inputs[given.name] = column.to_numpy(float)
    return inputs


def assert_agrees(frame, model="model.rbm"):
    cli("export", model, "--out", "model.onnx")
    onnx.checker.check_model("model.onnx", full_check=True)
    frame.to_csv("new.csv", index=False)
    accepted = [f"--accept={field.name}" for field in load_model(Path(model)).layout.fields]
    cli("predict", model, "new.csv", "-o", "out.csv", *accepted)
    expected, inputs = pd.read_csv("out.csv"), inputs_of(frame)
    found = run(inputs)
    for name, values in found.items():
        assert values == pytest.approx(expected[name].to_numpy(), abs=1e-8, rel=1e-8)
    for rows in (0, 1):
        few = run({name: values[:rows] for name, values in inputs.items()})
        assert few["score"] == pytest.approx(found["score"][:rows])
    return found


@pytest.mark.parametrize("preparation", ["scale: standard", QUANTILES], ids=["standard", "quantiles"])
@pytest.mark.parametrize("machine", [name for name, learner in LEARNERS.items() if learner.traits.storable])
def test_every_machine(machine, preparation):
    fit(table(), f"machine: {machine}\n{preparation}\n{SETTINGS.get(machine, ENSEMBLE)}", nominal="shop")
    assert len(set(assert_agrees(table(700, 1))["score"])) > 3


@pytest.mark.parametrize("scale", OTHER_SCALES)
def test_every_scale(scale):
    fit(table(), f"machine: hsvm2\nscale: {scale}\n{SETTINGS['hsvm2']}", nominal="shop")
    assert_agrees(table(400, 1))


@pytest.mark.parametrize(("splits", "first"), [("{repeats: 1}", "1896-01-01"), ("{time: opened}", "1972-01-02")])
def test_dates_of_any_accepted_year(splits, first):
    frame = table(800).assign(opened=pd.date_range("1950-01-01", periods=800, freq="811h"))
    fit(frame, splits=splits, date="opened")
    days = pd.Series(pd.date_range(first, "2104-12-31", freq="211h"))
    assert_agrees(frame.sample(len(days), replace=True, random_state=0).assign(opened=days.to_numpy()))
    with pytest.raises(Exception, match="column opened must be seconds"):
        run(inputs_of(frame) | {"opened": np.full(len(frame), 1.7e12)})


def test_spellings_of_categories():
    levels = {
        "city": ["New York", "Zürich", "Straße", "İzmir", "a.b (c)*", "東京", "", "Diyarbak\u0131r"],
        "gene": ["AA", "Aa", "aa"],
        "code": ["007", "12", "030", "NA"],
        "member": ["yes", "no"],
    }
    spelt = {
        "city": [
            " new   YORK\t",
            "ZÜRICH",
            "Zu\u0308rich",
            "STRASSE",
            "izmir",
            "A.B (C)*",
            "aXb (c)",
            "\xa0東京",
            "n/a",
        ],
        "gene": ["AA", " Aa", "aa ", "aA", "?", "yes"],
        "code": ["7", "12.0", "30", "na", "8", "007", "7,0"],
        "member": ["TRUE", "0", "Y", "1.0", "maybe", "", "AA", "Diyarbak\u0131r", "null", "No", "f"],
    }
    spelt["city"] += ["DIYARBAKIR", "İZMİR", "Oslo", "NewYork"]
    random = np.random.default_rng(0)
    columns = {name: random.choice(cells, 300) for name, cells in levels.items()}
    fit(table().assign(**columns), nominal=["code", "shop"], not_missing="NA")
    assert_agrees(table(200, 1).assign(**{name: np.resize(cells, 200) for name, cells in spelt.items()}))


def test_amounts_and_codes_for_gaps():
    frame = table().assign(stake=lambda rows: rows.amount.where(rows.index % 9 > 0), age=lambda r: r.age.fillna(-999))
    fit(frame, "machine: logistic\nC: 1", "--amount", "stake", "--review-cost", 100, ignore="stake", missing="-999")
    found = assert_agrees(frame)
    assert 0 < found["prediction"].mean() < 1
    assert (found["prediction"] == (found["expected_loss"] > 100)).all()
    for name, bad in (("stake", -1.0), ("age", np.inf)):
        with pytest.raises(Exception, match="a number is infinite, or an amount is negative"):
            run(inputs_of(frame.assign(**{name: bad})))


def test_hundreds_of_long_categories_and_nothing_else(capfd):
    names = np.array([f"Shop no. {n * 7919} of the Größe chain" for n in range(500)])
    frame = pd.DataFrame({"shop": np.tile(names, 2), "fraud": np.tile(np.arange(500) % 11 == 0, 2).astype(int)})
    fit(frame, "machine: logistic\nC: 1\nfeatures: {pool_below: 1}", nominal="shop")
    assert len(set(assert_agrees(frame[:500:7].assign(shop=lambda rows: rows.shop.str.upper()))["score"])) > 1
    assert "out of memory" not in capfd.readouterr().err


def test_trees_without_a_split_an_empty_column_and_an_amount_that_is_a_feature():
    method = "grids: {machine: {name: boosting, params: {leaf_rows: 1000}}}"
    fit(table().assign(blank=np.nan), method, "--amount", "amount", "--top", "10%")
    assert_agrees(table(100, 1).assign(blank=1.0))


def test_odd_names_and_those_of_outputs():
    frame = table().rename(columns={"amount": "score", "age": "_1", "region": "région / (€)", "insured": "_0"})
    fit(frame)
    assert "its input is 'input_score'" in cli("export", "model.rbm").stderr
    assert_agrees(frame)


def test_a_file_without_a_header():
    frame = table().drop(columns="opened")
    frame.to_csv("d.csv", index=False, header=False)
    cli("fit", write("s.yaml", "dataset: {path: d.csv, header: no, target: 4, ignore: 2}\nC: 1"))
    assert rebalance.load_model("model.rbm").export("model.onnx").inputs == ["1", "3", "5", "6"]


@pytest.mark.parametrize("method", ["scale: tfidf\nC: 1", "machine: boosting", "machine: forest"])
@pytest.mark.parametrize("file", ["d.svm", "d.npz"])
def test_nameless_columns(file, method):
    from sklearn.datasets import dump_svmlight_file

    x, positive = blobs(30, 120, 80)
    x *= np.random.default_rng(0).random(x.shape) < np.where(np.arange(80) < 2, 1, 0.05)
    dump_svmlight_file(x, positive, "d.svm", zero_based=False)
    np.savez("d.npz", X=x, y=positive.astype(int))
    cli("fit", write("s.yaml", f"dataset: {file}\nsplits: {{repeats: 1}}\n{method}"))
    cli("export", "model.rbm")
    cli("predict", "model.rbm", file, "-o", "out.csv")
    assert run({"features": x})["probability"] == pytest.approx(pd.read_csv("out.csv").probability, abs=1e-9)


@pytest.mark.parametrize(
    "path",
    sorted(ROOT.glob("tests/fixtures/models-[1-4]/*-input.csv")),
    ids=lambda path: f"{path.parent.name}/{path.stem}",
)
def test_models_of_earlier_formats_but_for_their_text(path, monkeypatch):
    model = path.with_name(path.name.replace("-input.csv", ".rbm"))
    fields = load_model(model).layout.fields
    monkeypatch.setattr(onnx_file, "_require_exportable", lambda _: None)  # an empty text sets no column
    cli("export", model, "--out", "model.onnx")
    names = [given.name for given in onnxruntime.InferenceSession("model.onnx").get_inputs()]
    assert names == [field.name for field in fields if field.kind != "text"]


def sums(of_trees, x):
    built = graph.Graph(["x"])
    built.output("sum", graph.DOUBLE, of_trees.sums(built, built.input("x", graph.DOUBLE, x.shape[1])))
    return onnxruntime.InferenceSession(built.finished().SerializeToString()).run(None, {"x": x})[0]


def with_neighbours(values):
    return np.concatenate([np.nextafter(values, -np.inf), values, np.nextafter(values, np.inf)])[:, None]


@pytest.mark.parametrize("precision", [None, SinglePrecision(np.zeros(1), np.array([2.0**30]))])
@pytest.mark.parametrize("threshold", [0.1, -0.3, 1.0, 1 + 2.0**-23, 0.0])
def test_a_forest_rounds_to_single_precision(threshold, precision):
    nodes = map(np.array, ([0, 3], [1, -1, -1, -1], [2, -1, -1, -1], [0] * 4, [threshold, 0, 0, 0], [0, 0.1, 0.7, 0.3]))
    forest = TreesModel(*nodes, precision=precision)
    singles = with_neighbours(np.float32([threshold])).astype(float).ravel()
    x = with_neighbours(np.append(singles, (singles[1:] + singles[:-1]) / 2)) / (2.0**30 if precision else 1)
    assert len(set(forest.scores(x))) == 2
    assert sums(trees.forest_trees(forest), x) / 2 - 0.5 == pytest.approx(forest.scores(x), abs=1e-15)


@pytest.mark.parametrize("is_dense", [True, False])
def test_lightgbm_on_its_cuts_and_beside_zero(is_dense):
    import lightgbm
    from scipy import sparse

    x = np.resize([-2.0, -1, 0, 1, 2], (500, 1))
    rows = lightgbm.Dataset(x, (np.random.default_rng(0).random(500) < np.abs(x[:, 0] + 0.5) / 3).astype(int))
    model = BoostedModel(lightgbm.train({"objective": "binary", "verbosity": -1}, rows, 5).model_to_string())
    of_trees = trees.boosted_trees(model, is_dense=is_dense)
    x = with_neighbours(np.append(of_trees.cut, [0, 1e-35, trees.LIGHTGBM_ZERO, -trees.LIGHTGBM_ZERO]))
    assert sums(of_trees, x) == pytest.approx(model.scores(x if is_dense else sparse.csr_matrix(x)), abs=1e-14)


def test_a_file_that_errs_only_on_the_cuts_is_not_written(monkeypatch):
    def one_digit_off(model, **keys):
        found = trees.boosted_trees(model, **keys)
        return replace(found, cut=np.nextafter(found.cut, -np.inf))

    fit(table(), "machine: boosting\nscale: none")
    monkeypatch.setattr(machines, "boosted_trees", one_digit_off)
    assert "differs from that of `rebalance predict`" in cli("export", "model.rbm", status=2).stderr
    assert not Path("model.onnx").exists()


def test_refusals_name_the_cause_and_the_fix(monkeypatch):
    fit(
        table().assign(note=claims(300).note, items=np.resize(["1,3,4", "2", "3,6", "1,2,5"], 300)),
        text=["note", "items"],
    )
    message = cli("export", "model.rbm", status=2).stderr
    assert "'note' holds free text, 'items' holds lists of options" in message
    assert "--ignore note --ignore items" in message
    fit(table())
    assert "Name it other.onnx" in cli("export", "model.rbm", "-o", "other.rbm", status=2).stderr
    assert "is not known to be from rebalance" in cli("export", "model.rbm", "-o", "d.csv", status=2).stderr
    monkeypatch.setattr(graph, "MOST_BYTES", 100)
    assert "too much for one file" in cli("export", "model.rbm", status=2).stderr
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert 'pip install ".[onnx]"' in cli("export", "model.rbm", status=2).stderr
    assert not Path("model.onnx").exists()


def test_the_manual_scores_without_this_package():
    frame = table()[["amount", "region", "fraud"]].replace({"port": "north"})
    fit(frame, "machine: logistic\nC: 1", "--out", "loans.rbm")
    page = (ROOT / "docs/deploying.md").read_text("utf-8")
    command, code = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
    cli(*command.split()[1:])
    script = f"import sys; sys.modules.update(rebalance=None, onnx=None)\n{code}\nprint(*probability)"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    write("new.csv", "id,amount,region\n1,2.5,north\n2,,\n")
    cli("predict", "loans.rbm", "new.csv", "-o", "out.csv")
    assert list(map(float, printed.split())) == pytest.approx(pd.read_csv("out.csv").probability.tolist())


def test_a_percentage_is_passed_as_a_share():
    frame = table()[["amount", "fraud"]]
    fit(frame.assign(amount=(frame.amount / 100).round().astype(int).astype(str) + "%"))
    cli("export", "model.rbm", "--out", "model.onnx")
    expected = rebalance.load_model("model.rbm").predict({"amount": "25%"})["probability"]
    assert run({"amount": [0.25]})["probability"] == pytest.approx([expected])


def test_telemetry_is_off_before_onnx_runtime_starts_and_dates_are_named(monkeypatch):
    fit(table())
    settings = []
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    monkeypatch.setattr(export, "import_module", lambda _: settings.append(os.environ.get("ORT_DISABLE_TELEMETRY")))
    assert re.search("opened +seconds since 1970", cli("export", "model.rbm", "--out", "model.onnx").stdout)
    assert settings == ["1", "1"]
