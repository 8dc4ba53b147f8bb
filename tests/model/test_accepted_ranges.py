"""A bare number in the wrong form is refused on every way into a model, and an honest value on none."""

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from helpers import cli, write

import rebalance
from rebalance import RebalanceError
from rebalance.model import new_rows
from rebalance.model.accepted_ranges import SECONDS_PER_YEAR, DateRange, QuantityRange

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROW = {"day": "2023-03-04", "used": "45%", "at": "14:30", "took": "0:20:00", "mass": "80 kg", "shop": "a", "plan": "x"}
INPUTS = ROW | {"day": 1677888000.0, "used": 0.45, "at": 870.0, "took": 1200.0, "mass": 80.0}


def exported(splits="{repeats: 1}"):
    random, rows = np.random.default_rng(0), 300
    pd.DataFrame(
        {
            "day": pd.date_range("2022-01-01", periods=rows, freq="2D"),
            "used": [f"{share}%" for share in random.integers(98, size=rows)],
            "at": [f"{minute // 60}:{minute % 60:02}" for minute in random.integers(480, 1080, rows)],
            "took": [f"0:{minute}:00" for minute in random.integers(10, 60, rows)],
            "mass": [f"{mass} kg" for mass in random.integers(50, 99, rows)],
            "shop": random.choice(["a", "b", ""], rows),
            "plan": random.choice(["x", "None", ""], rows),
            "y": (random.random(rows) < 0.2).astype(int),
        }
    ).to_csv("d.csv", index=False)
    dataset = "{path: d.csv, date: day, missing: ['-999', '10000']}"
    cli(
        "fit",
        write("s.yaml", f"dataset: {dataset}\nmachine: logistic\nC: 1\nscale: standard\nsplits: {splits}"),
        "--anyway",
    )
    model = rebalance.load_model("model.rbm")
    model.export("model.onnx")
    return model, onnxruntime.InferenceSession("model.onnx")


def onnx_score(session, **changes):
    """The score of the last of three rows, of which only that one is changed."""
    columns = {name: [value, value, changes.get(name, value)] for name, value in INPUTS.items()}
    return session.run(["score"], columns)[0][-1]


@pytest.mark.parametrize("splits", ["{repeats: 1}", "{time: day}"])
def test_a_wrong_form_is_refused_with_its_column_and_the_right_form(splits):
    model, session = exported(splits)
    for name, value, form in [
        ("used", 45, "0.45 for 45%"),
        ("used", -45, "0.45 for 45%"),
        ("at", 52_200, "870 for 14:30"),
        ("took", 1_200_000, "5400 for 1:30:00"),
        ("day", 19_420, "2024-01-31"),
    ]:
        for row in (ROW | {name: value}, ROW | {name: f" {value}"}):
            for data in (row, pd.DataFrame([row])):
                with pytest.raises(RebalanceError, match=f"'{value}' in column '{name}' .*{form}.*`accept: {name}`"):
                    model.predict(data, accept="mass")
                assert np.isfinite(model.predict(data, accept=name)["score"]).all()
        with pytest.raises(Exception, match=f"column {name} must be .*{form}"):
            onnx_score(session, **{name: float(value)})
    # `predict` tells these forms of a date by their size, but the file takes only seconds.
    for day in (20230304, 44_989, 1677888000_000):
        assert model.predict(ROW | {"day": day}) == model.predict(ROW)
        with pytest.raises(Exception, match="column day must be seconds since 1970"):
            onnx_score(session, day=float(day))
    with pytest.raises(Exception, match="a number is infinite"):
        onnx_score(session, mass=np.inf)


@pytest.mark.parametrize("splits", ["{repeats: 1}", "{time: day}"])
def test_honest_values_score_alike_on_every_way_in(splits):
    model, session = exported(splits)
    for name, values in {
        "used": [0, 1.8, -0.1, np.nan, -999],
        "at": [0, 1439],
        "took": [1, 9000],
        "day": [4e9, 5e8, np.nan, -999, 10_000],
        "mass": [80_000],
    }.items():
        for value in values:
            row, expected = ROW | {name: value}, pytest.approx(onnx_score(session, **{name: float(value)}))
            assert model.predict(row)["score"] == expected
            assert model.predict(pd.DataFrame([row])).score[0] == expected
    for row in (
        ROW | {"used": "4500%"},
        ROW | {"took": "90:00:00"},
        ROW | {"day": "1950-01-01"},
        ROW | {"day": 19500101},
    ):
        assert model.predict(row)["score"] == pytest.approx(model.predict(pd.DataFrame([row])).score[0])


def test_a_file_with_one_wrong_cell_is_written_and_fails_unless_accepted(monkeypatch):
    exported()
    monkeypatch.setattr(new_rows, "PIECE_BYTES", 2000)
    rows = pd.read_csv("d.csv").assign(used=lambda rows: rows.used.str[:-1].astype(int) / 100)
    rows.loc[150, "used"] = 45
    rows.to_csv("new.csv", index=False)
    message = cli("predict", "model.rbm", "new.csv", "-o", "out.csv", status=1).stderr
    assert "line 152: '45.0' in column 'used'" in message
    assert "add --accept used." in message
    assert len(pd.read_csv("out.csv")) == len(rows)
    cli("predict", "model.rbm", "new.csv", "--accept", "used")


def test_a_null_category_is_a_gap_unless_training_had_its_word():
    model, session = exported()
    gap, unseen = (model.predict(ROW | {"shop": shop})["score"] for shop in (None, "elsewhere"))
    assert gap != pytest.approx(unseen)
    assert [onnx_score(session, shop=null) for null in (None, np.nan, "")] == pytest.approx([gap] * 3)
    gap, named = (model.predict(ROW | {"plan": plan})["score"] for plan in (None, "None"))
    assert gap != pytest.approx(named)
    assert [onnx_score(session, plan=plan) for plan in (np.nan, "None")] == pytest.approx([gap, named])


def test_each_unit_is_in_the_text_the_report_and_the_file():
    model, session = exported()
    units, printed = model.export("model.onnx").units, cli("export", "model.rbm").stdout
    starts = ["seconds since 1970", "a share", "minutes", "seconds", "a number in kg", "a category", "a category (None"]
    assert list(units) == list(ROW)
    assert all(map(str.startswith, units.values(), starts))
    assert [line.split(maxsplit=1) for line in printed.splitlines()[1:]] == list(map(list, units.items()))
    assert session.get_modelmeta().custom_metadata_map == units
    assert {given.name: given.doc_string for given in onnx.load("model.onnx").graph.input} == units


def test_ranges_worked_by_hand():
    def years(first, last):
        found = DateRange.around(first - 1970, last - 1970)
        return 1970 + found.least / SECONDS_PER_YEAR, 1970 + found.most / SECONDS_PER_YEAR

    # The ends are too coarse to show the value that set them.
    assert {QuantityRange.around("", 0.2, most).most for most in (0.81, 0.93, 1)} == {5}
    assert not QuantityRange.around("", 0, 0).excludes(45)
    assert years(2022, 2024) == (1980, 2470)
    assert years(1975, 2005) == (1940, 2470)
    assert years(9999, 9999)[0] < 2000
    assert not DateRange.around(-np.inf, np.inf).excludes(np.array([-6e10, 0, 2e11])).any()
