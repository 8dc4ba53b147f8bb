"""`row` is a record's position in the user's file, which is pandas' index plus 1."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, run, write

import rebalance
from rebalance.data.readers import read_pieces, read_table
from rebalance.data.source import ReadOptions

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

BETWEEN_ROWS = {
    "empty records": ",,\n,,\n",
    "short empty records": ',\n""\n',
    "blank lines": "\n  \n\t\n",
    "both": "\n,,\n\n",
    "repeated headers": "ref,note,y\n",
    "cells of several lines": 'extra,"one\n\n  \ntwo",no\n,,\n',
}


def pandas_rows(name, **reading):
    """Each row's number by its first cell, for the rows that have one."""
    first = (pd.read_excel if name.endswith("xlsx") else pd.read_csv)(name, **reading).iloc[:, 0].dropna()
    return [(cell, index + 1) for index, cell in first.items() if cell != "ref"]


def own_rows(tables):
    pairs = (pair for table in tables for pair in zip(table.column(table.names[0]), table.records, strict=True))
    return [(cell, record) for cell, record in pairs if cell]


@pytest.mark.parametrize("keep_empty_rows", [False, True])
@pytest.mark.parametrize("between", BETWEEN_ROWS.values(), ids=BETWEEN_ROWS)
def test_a_csv_is_numbered_as_pandas_does_it_whole_and_in_pieces(between, keep_empty_rows):
    rows = [f"r{row},a note,no\n" + between * (3000 if row == 700 else row % 400 == 0) for row in range(3000)]
    path = write("d.csv", "ref,note,y\n" + between + "".join(rows) + between)
    options = ReadOptions(header=True, delimiter=",", quotes=True, skip_rows=0, keep_empty_rows=keep_empty_rows)
    pieces = list(read_pieces(path, options, 1))
    assert len(pieces) > 3
    assert own_rows(pieces) == own_rows([read_table(path, options)]) == pandas_rows("d.csv")


@pytest.mark.parametrize(
    ("text", "ours", "theirs"),
    [
        ("Export\n,,\nref,x,y\n,,\na,1,0\nb,2,1\nc,3,1\n", {}, {"skiprows": 2}),
        (",,\n\n,,\na,1,0\n,,\nb,2,1\n", {"header": False}, {"header": None}),
        ("ref\tx\na\t1\n\t\n\nb\t2\n", {}, {"sep": "\t"}),
        ('ref\na\n\n""\nb\n', {"header": True}, {}),
        ("ref\na\n \nb\n", {"header": True}, {}),
    ],
    ids=["titles", "no header", "tabs", "one column", "one column with spaces"],
)
def test_other_shapes_are_numbered_as_pandas_does_it(text, ours, theirs):
    assert own_rows([read_table(write("d.csv", text), ReadOptions(**ours))]) == pandas_rows("d.csv", **theirs)


def test_empty_rows_above_a_sheet_without_a_header_count():
    pd.DataFrame([["a", 1], [None, None], ["b", 2]]).to_excel("d.xlsx", index=False, header=False, startrow=2)
    assert own_rows([read_table(Path("d.xlsx"), ReadOptions(header=False))]) == pandas_rows("d.xlsx", header=None)


@pytest.mark.parametrize("name", ["d.arff", "d.svm", "d.parquet"])
def test_other_formats_count_records_through_their_pieces(name):
    write("d.arff", "@relation r\n@attribute x numeric\n@attribute y {0,1}\n@data\n" + "1,0\n\n% a remark\n" * 50)
    write("d.svm", "1 1:2\n\n# a remark\n" * 50)
    pd.DataFrame({"x": [1, None] * 25}).to_parquet("d.parquet")
    pieces = list(read_pieces(Path(name), ReadOptions(), 100))
    assert len(pieces) > 3
    assert np.concatenate([piece.records for piece in pieces]).tolist() == list(range(1, 51))


@pytest.fixture(params=["csv", "xlsx"])
def gappy(request):
    """A file with empty records and unlabelled rows, and pandas' frame of it."""
    x, positive = blobs(30, 170, 2)
    frame = pd.DataFrame({"ref": [f"r{row}" for row in range(200)], "a": x[:, 0], "b": x[:, 1]})
    frame["y"] = np.where(positive, "yes", "no")
    frame.loc[5::9, "y"] = None
    frame.loc[[0, 3, 4, 90]] = None
    name = f"d.{request.param}"
    (frame.to_csv if request.param == "csv" else frame.to_excel)(name, index=False)
    return name, (pd.read_csv if request.param == "csv" else pd.read_excel)(name)


def dataset(name):
    return {"path": name, "target": "y", "ignore": "ref", "unlabelled": "drop"}


def test_rank_and_predict_give_each_record_its_position(gappy):
    name, frame = gappy
    cli("rank", name, "--target", "y", "--ignore", "ref", "--id", "ref", "--out", "ranked.csv")
    cli("fit", write("s.yaml", f"dataset: {dataset(name)}"))
    cli("predict", "model.rbm", name, "--id", "ref", "--out", "scored.csv")
    results = [pd.read_csv("ranked.csv"), pd.read_csv("scored.csv")]
    for data in (name, frame):
        results.append(rebalance.rank(data, "y", ids="ref", ignore="ref"))
        results.append(rebalance.load_model("model.rbm").predict(data, ids="ref"))
    for result in results:
        assert result["ref"].fillna("").tolist() == frame["ref"].fillna("")[result["row"] - 1].tolist()


@pytest.mark.parametrize("has_test_file", [False, True])
def test_kept_scores_give_each_record_its_position(gappy, has_test_file):
    name, frame = gappy
    frame.dropna().iloc[::-1].to_csv("training.csv", index=False)
    path, splits = ("training.csv", {"test": name}) if has_test_file else (name, {"folds": 2})
    scores = run(dataset=dataset(path), splits=splits, scores=True).scores
    expected = {(index + 1, label == "yes") for index, label in frame["y"].dropna().items()}
    assert set(zip(scores["row"], scores["label"], strict=True)) == expected


def test_a_drift_warning_names_the_row_as_the_predictions_do(gappy):
    name, frame = gappy
    cli("fit", write("s.yaml", f"dataset: {dataset(name)}"))
    frame.loc[100, "a"] = 1e6
    (frame.to_csv if name.endswith("csv") else frame.to_excel)(name, index=False)
    place = "line 102" if name.endswith("csv") else "row 102 of the sheet"
    assert f"in row 101 ({place})" in cli("predict", "model.rbm", name).stderr
