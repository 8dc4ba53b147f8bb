"""The contract of every kind in the table: a training file, a later file, one row and ONNX agree on each cell."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, load, write

import rebalance
from rebalance.data.columns.column import Column
from rebalance.data.columns.kinds import KINDS, Category, Date, Number, Options, Text
from rebalance.data.layout import whole_like
from rebalance.data.loading import Loader
from rebalance.data.source import ReadOptions, Source
from rebalance.model.model_file import load_model

DAY = 86_400
MARCH_25 = 19_441 * DAY  # of 2023
WORDS = ["engine", "fire", "hail", "broken", "glass", "stolen", "flood"]
# For each kind, some columns. Each leads from a cell to what the caller of an ONNX file passes for it.
EXAMPLES = {
    Number: [
        {"1.5": 1.5, " 7 ": 7, "1e3": 1000, "-0.25": -0.25, "NA": np.nan, "-999": np.nan},
        {"80 kg": 80, "1,200.5 KG": 1200.5, "0": 0, "<0.5 kg": 0.4, ">90 kg": 91, "": np.nan},
        {"45%": 0.45, "(5%)": -0.05, "?": np.nan},
    ],
    Category: [
        {cell: cell for cell in ("North", "NORTH", " south ", "7", "7.0", "", "n/a")},
        {cell: cell for cell in ("yes", "True", "1", "no", "N")},
        {cell: cell for cell in ("Y", "yes", "")},
    ],
    Date: [
        {"2023-03-25": MARCH_25, "26 Mar 2023 1:30 PM": MARCH_25 + DAY + 48_600, "9999-12-31": 2_932_896 * DAY},
        {"03/25/52": -6491 * DAY, "01/19/69": -347 * DAY, "00/00/00": np.nan, "01/01/1900": -25_567 * DAY},
        {"2023-03-25T02:00+09:00": MARCH_25 + 7200, "2023-05-14T00:00+09:00": MARCH_25 + 50 * DAY, "": np.nan},
    ],
    Options: [dict.fromkeys(["1", "1,3", "2,3,7", "1,2,7", "7", ""])],
    Text: [dict.fromkeys([*(f"{a} and {b}, then {a}" for a in WORDS for b in WORDS), "NA"])],
}
CASES = [
    pytest.param(kind, cells, id=f"{kind.__name__}-{n}") for kind in KINDS for n, cells in enumerate(EXAMPLES[kind])
]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def trained(cells):
    column, random = list(cells) * (3 if len(cells) > 20 else 20), np.random.default_rng(0)
    table = pd.DataFrame({"v": column, "x": random.normal(size=len(column)), "y": random.random(len(column)) < 0.3})
    table.to_csv("d.csv", index=False)
    spec = "dataset: {path: d.csv, missing: ['-999'], keep: v}\nmachine: logistic\nC: 1\nsplits: {repeats: 1}"
    cli("fit", write("s.yaml", spec), "--anyway")
    return table[: len(cells)]


@pytest.mark.parametrize(("kind", "cells"), CASES)
def test_a_file_a_later_file_and_one_row_agree(kind, cells):
    table, options = trained(cells), ReadOptions(missing=("-999",), keep=("v",))
    file = Loader().user_file(Source("d", path=Path("d.csv"), options=options))
    field, expected = file.layout.fields[0], file.x.toarray()
    assert type(field) is kind is type(load_model(Path("model.rbm")).layout.fields[0])
    np.testing.assert_array_equal(whole_like(file.table, options, file.layout)[1].toarray(), expected)
    if field.categories:  # no spelling that training has seen is new to the rule
        assert (expected[:, :-1].sum(axis=1) == 1).all()
    # The rule for one cell also gives what any shortcut for a whole column does.
    column = Column(file.table, "v", options)
    np.testing.assert_array_equal(field.rows(field.values(column))[column.codes].toarray(), expected[:, :-1])
    for cell, wanted in zip(cells, expected, strict=False):
        row = np.zeros(1 + field.width)
        field.put(cell, field.row_rules(ReadOptions(missing=options.missing, decimal=".")), row, 1)
        np.testing.assert_array_equal(row[1:], wanted[:-1])
    model = rebalance.load_model("model.rbm")
    one_by_one = [model.predict(row)["score"] for row in table.to_dict("records")]
    assert one_by_one == pytest.approx(model.predict(table).score.tolist())
    assert load("d.csv", missing="-999", keep="v").is_level[: field.width].sum() == field.width - field.measurements


@pytest.mark.parametrize(("kind", "cells"), CASES)
def test_onnx_agrees_or_refuses_the_kind(kind, cells):
    onnxruntime = pytest.importorskip("onnxruntime")
    from rebalance.model.export.kinds import INPUTS

    table = trained(cells)
    if kind not in INPUTS:
        assert f"'v' holds {kind.contents}" in cli("export", "model.rbm", "--out", "m.onnx", status=2).stderr
        return
    cli("export", "model.rbm", "--out", "m.onnx")
    passed = np.array(list(cells.values()), object if kind is Category else float)
    (found,) = onnxruntime.InferenceSession("m.onnx").run(["score"], {"v": passed, "x": table.x.to_numpy()})
    assert found == pytest.approx(rebalance.load_model("model.rbm").predict(table).score.to_numpy())
