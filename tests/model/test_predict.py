import numpy as np
import pandas as pd
import pytest
from claims import column, predictions
from helpers import blobs, cli, write

SPEC = "dataset: {path: d.csv, ignore: ref, text: note}\nscale: standard\nC: 1\n"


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
    assert len(predictions("new.parquet")) == 200
    frame.drop(columns="a").to_csv("new.csv", index=False)
    assert "lacks the training file's columns a" in cli("predict", "model.rbm", "new.csv", status=2).stderr


def test_predict_keeps_rows_cases_and_other_files(frame):
    cli("fit", write("s.yaml", SPEC))
    expected = column(predictions("d.csv"), "score")
    frame.assign(shop=frame.shop.str.upper()).to_csv("new.csv", index=False)
    assert column(predictions("new.csv"), "score") == pytest.approx(expected)
    assert len(predictions(write("gap.csv", "a,b,shop,note\n1,1,east,x\n,,,\n\n2,2,east,x\n,,,\n"))) == 3
    assert "is not known to be from rebalance" in cli("predict", "model.rbm", "new.csv", "-o", "d.csv", status=2).stderr
    for _ in range(2):
        cli("predict", "model.rbm", "new.csv", "-o", "scores.csv")


def test_predict_reads_doubtful_numbers_as_training_did():
    rows = "".join(f"{1 + i % 3}.{100 + 17 * i}\t{int(i % 3 == 2)}\n" for i in range(30))
    write("d.tsv", "amount\ty\n" + rows)
    cli("fit", write("s.yaml", "dataset: {path: d.tsv, decimal: ',', keep: amount}\nscale: standard"))
    assert column(predictions("d.tsv"), "prediction").tolist() == [0, 0, 1] * 10
    assert "--decimal" in cli("predict", "model.rbm", write("n.csv", "amount,z\n3.100,1\n"), status=2).stderr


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


def test_a_later_file_keeps_the_training_files_order_of_day_and_month():
    days = pd.date_range("2023-01-01", periods=200)
    pd.DataFrame({"when": days.strftime("%d/%m/%Y"), "y": days.day_of_week == 0}).to_csv("d.csv", index=False)
    cli("fit", write("s.yaml", "dataset: {path: d.csv, date: when}\nscale: standard"))
    # As day-first dates, only the first is a Monday. As month-first dates, only the second is.
    assert column(predictions(write("n.csv", "when\n03/04/2023\n04/03/2023\n")), "prediction").tolist() == [1, 0]
