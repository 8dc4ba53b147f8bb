"""A dictionary is scored as a data frame of one row is. `test_one_path.py` shows that for every machine."""

import json
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from claims import claims, fitted
from helpers import cli, write

import rebalance
from rebalance import RebalanceError
from rebalance.api import single_row

ROW = {
    **{"ref": "r-1", "size": 3.5, "rate": "12%", "weight": "80 kg", "insured": 1, "shop": "North", "code": "007"},
    **{"member": "yes", "opened": "25/03/2023 14:30", "note": "engine fire", "options": "1,3"},
}
VALUES = [
    *(None, np.nan, pd.NA, pd.NaT, "", " ", "NA", "n/a", "?", "unknown", -999, "-999", "-999.0", np.float32(-999.9)),
    *(0, 1, 7, 7.0, 2.5, -0.0, 1e-7, 1e101, np.inf, 2**53 + 1, 10**400, True, np.True_, np.int8(7), np.float32(0.1)),
    *(Decimal("2.50"), Decimal("NaN"), b"North", b"\xff", 1j, [1], {"a": 1}, (), {2}, object),
    *("7", "7.0", " 7 ", "'7'", "1.234", "1,234", "1,5", "1,234.5", "1 234", "1e3", "(5)", "$5", "5%", "1_0", "inf"),
    *("81 KG", "81 lb", "81.5kg", "north", "NORTH ", "Süd", "Su\u0308d", "elsewhere", " pooled", "Y", "false", "3,1"),
    *("2023-03-04", "04/03/2023", "4 March 2023", "2023-03-04T23:30:00-05:00", "4.3.23 2:30 PM", "1970-01-01"),
    *("31/02/2023", "2023-03-04 25:00", "9999-12-31", 20230304, "Fires, ENGINES and hail!", "line\nbreak"),
    *(date(2023, 3, 4), datetime(2023, 3, 4, 5, 6, tzinfo=UTC), pd.Timestamp("2023-03-04 23:30", tz="Asia/Tokyo")),
    *(np.datetime64("2023-03-04T05:06"), pd.Period("2023-03"), timedelta(hours=2), np.timedelta64(2, "h")),
]


def model_of_every_kind(decimal="."):
    random, rows = np.random.default_rng(0), 300
    opened = pd.Series(pd.date_range("2022-01-01", periods=rows, freq="53h")).dt.strftime("%d/%m/%Y %H:%M")
    table = pd.DataFrame(
        {
            "ref": [f"r-{row}" for row in range(rows)],
            "size": np.where(random.random(rows) < 0.1, -999, random.normal(3, 1, rows).round(2)),
            "rate": [f"{rate}%" for rate in random.integers(40, size=rows)],
            "weight": [f"{weight} kg" for weight in random.integers(50, 99, rows)],
            "insured": random.integers(2, size=rows),
            "shop": random.choice(["North", "Süd", "NA", ""], rows),
            "code": random.choice(["007", "012", "100"], rows),
            "member": random.choice(["yes", "no"], rows),
            "opened": random.permutation(opened),
            "note": [" ".join(random.choice(["engine", "fire", "hail", "line", "and"], 3)) for _ in range(rows)],
            "options": random.choice(["1", "1,3", "2,3,7", "7"], rows),
            "y": (random.random(rows) < 0.15).astype(int),
        }
    )
    table.to_csv("d.csv", index=False, decimal=decimal, sep=";" if decimal == "," else ",")
    keys = "missing: ['-999', '-999.9', unknown], not_missing: NA, text: [note, options]"
    cli("fit", write("s.yaml", f"dataset: {{path: d.csv, {keys}}}\nmachine: logistic\nC: 1\nsplits: {{repeats: 1}}"))
    return rebalance.load_model("model.rbm")


def outcome(score):
    try:
        return score()
    except RebalanceError as error:
        return str(error).replace("The data frame", "The dictionary")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("decimal", "reading"), [(".", {}), (",", {}), (".", {"decimal": ",", "dates": "month-first"})]
)
def test_any_value_in_any_column_gives_the_score_or_the_error_of_the_reader_of_tables(decimal, reading, monkeypatch):
    model, row = model_of_every_kind(decimal), ROW | {"opened": "2023-03-25"}
    names = ["size", "weight", "opened"] if reading or decimal == "," else model.columns
    rows = [row | {name: value} for name in names for value in VALUES]
    short = [outcome(lambda row=row: model.predict(row, **reading)["score"]) for row in rows]

    def never_plain(*_):
        raise single_row.NotPlainError

    monkeypatch.setattr(single_row.RowScorer, "_read_plain", never_plain)
    full = [outcome(lambda row=row: model.predict(row, **reading)["score"]) for row in rows]
    assert [(row, one, other) for row, one, other in zip(rows, short, full, strict=True) if one != other] == []
    assert 0.05 < np.mean([isinstance(one, str) for one in short]) < 0.7


def test_usual_values_need_no_table(monkeypatch):
    model = model_of_every_kind()
    expected = model.predict(pd.DataFrame([ROW])).drop(columns="row").iloc[0].to_dict()
    assert model.predict(ROW) == pytest.approx(expected)
    monkeypatch.setattr(single_row, "_table", None)
    assert json.loads(json.dumps(model.predict(ROW))) == pytest.approx(expected)
    for changes in ({"size": None}, {"size": "2.5"}, {"shop": pd.NA}, {"code": 7}, {"opened": date(2023, 3, 4)}):
        assert 0 < model.predict(ROW | changes)["probability"] < 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"size": "big"}, "'big' in column 'size' is not a number"),
        ({"size": np.inf}, "column 'size' is infinite"),
        ({"size": [1, 2]}, "column 'size' holds lists"),
        ({"weight": "180 lb"}, "is in lb, but the training file is in kg"),
        ({"opened": "soon"}, "'soon' in column 'opened' is not a date"),
        ({"size": "\ud800"}, "Column 'size' holds text that is not valid"),
    ],
)
def test_a_bad_value_is_named(changes, message):
    with pytest.raises(RebalanceError, match=message):
        model_of_every_kind().predict(ROW | changes)


def test_keys_are_found_as_columns_are():
    model = model_of_every_kind()
    usual = model.predict(ROW)
    assert model.predict(dict(reversed(ROW.items())) | {"extra": [1], 5: object()}) == usual
    assert model.predict({key.upper(): value for key, value in ROW.items()})["score"] == usual["score"]
    assert model.predict(pd.Series(ROW)) == usual
    assert list(model.predict(ROW, ids="shop")) == ["shop", "score", "probability", "prediction"]
    assert model.predict({key: [value] * 2 for key, value in ROW.items()}).score.tolist() == pytest.approx(
        [usual["score"]] * 2
    )
    with pytest.raises(RebalanceError, match="lacks the training file's columns size"):
        model.predict({key: value for key, value in ROW.items() if key != "size"})
    with pytest.raises(RebalanceError, match="is empty"):
        model.predict({})
    for neither in (5, {"size": [1], "shop": ["a", "b"]}):
        with pytest.raises(RebalanceError, match="must be a data frame"):
            model.predict(neither)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_amounts_and_reasons_are_those_of_a_frame():
    fitted("--amount", "amount", "--top", "10%", rows=600)
    model, fresh = rebalance.load_model("model.rbm"), claims(40, 1)
    fresh.loc[3, "amount"] = np.nan
    one_by_one = pd.DataFrame([model.predict(row, reasons=2) for row in fresh.to_dict("records")])
    pd.testing.assert_frame_equal(one_by_one, model.predict(fresh, reasons=2).drop(columns="row"), check_dtype=False)
    assert 0 < one_by_one.prediction.sum() < 40
    with pytest.warns(UserWarning, match="The training median"):
        model.predict(fresh.iloc[3])
    with pytest.raises(RebalanceError, match="is negative"):
        model.predict({**fresh.iloc[0], "amount": -1})


def test_a_cell_unlike_any_in_training_warns_where_it_moves_the_score():
    fitted(setting="machine: logistic\nC: 1")
    model, rows = rebalance.load_model("model.rbm"), claims(200, 1).to_dict("records")
    with warnings.catch_warnings(action="error"):
        for row in [*rows, rows[0] | {"age": None}]:
            model.predict(row, fail_on_drift=True)
    for changes, words in [
        ({"amount": 250_000}, "'amount' is far outside the training range"),
        ({"amount": None}, "'amount' is missing"),
        ({"region": "moon"}, "'region' has a category"),
    ]:
        with pytest.warns(UserWarning, match=words) as caught:
            model.predict(rows[0] | changes)
        assert [warning.filename for warning in caught] == [__file__]
        with pytest.raises(RebalanceError, match=words):
            model.predict(rows[0] | changes, fail_on_drift=True)


@pytest.mark.parametrize(
    "machine", ["boosting", "{name: forest, params: {trees: 20}}", "hsvm2\nkernel: {name: rbf, gamma: scale}\nC: 1"]
)
def test_threads_share_a_model_and_processes_can_copy_it(machine):
    fitted(setting=f"machine: {machine}", rows=400)
    rows, alone, shared = claims(300, 1).to_dict("records"), *map(rebalance.load_model, ["model.rbm"] * 2)
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(8) as pool:
        expected = list(map(alone.predict, rows))
        assert list(pool.map(shared.predict, rows)) == expected
        assert pickle.loads(pickle.dumps(shared)).predict(rows[0]) == expected[0]
