from pathlib import Path

import pandas as pd
import pytest
from claims import claims, fitted, predicted, scores
from helpers import cli, write

from rebalance.model import new_rows


def test_the_result_does_not_depend_on_the_size_of_a_piece(monkeypatch):
    fitted(rows=400)
    fresh = claims(1500, 1)
    fresh.loc[::7, "note"] = 'two\nlines, "missing" keys'
    fresh.loc[700:, "age"] = None
    whole, warnings = predicted(fresh, "--reasons", 2)
    assert any("'age' is missing in 8" in warning for warning in warnings)
    for size in (700, 9999):
        monkeypatch.setattr(new_rows, "PIECE_BYTES", size)
        pieces, again = predicted(fresh, "--reasons", 2)
        pd.testing.assert_frame_equal(pieces, whole, rtol=1e-12)
        assert again == warnings
        fresh.to_parquet("new.parquet")
        assert scores("new.parquet") == pytest.approx(whole.score.tolist(), rel=1e-12)


@pytest.mark.parametrize("bad", ["C9,lots,40,hill,rain,no", "C9,1,40,hill,rain,no,extra,cells", 'C9,1,40,hill,"open'])
def test_a_bad_line_late_in_the_file_leaves_no_output(monkeypatch, bad):
    fitted(rows=400)
    predicted(claims(10, 1))
    earlier = Path("out.csv").read_bytes()
    monkeypatch.setattr(new_rows, "PIECE_BYTES", 5000)
    write("late.csv", claims(3000, 2).to_csv(index=False) + bad + "\n")
    before = set(Path().iterdir())
    for flags in ([], ["-o", "out.csv"], ["-o", "other.csv"]):
        result = cli("predict", "model.rbm", "late.csv", *flags, status=2)
        assert "line 3002" in result.stderr.replace("3,002", "3002")
        assert result.stdout == ""
    assert (set(Path().iterdir()), Path("out.csv").read_bytes()) == (before, earlier)


def fit_on(rows, keys="", header="size,kind,y\n", encoding="utf-8"):
    lines = (f"{index % 7},{rows[index % 4 == 0]},{int(index % 4 == 0)}\n" for index in range(40))
    write("d.csv", (header + "".join(lines)).encode(encoding))
    cli("fit", write("s.yaml", f"dataset: {{path: d.csv, keep: 2, {keys}}}\nC: 1"), "--anyway")


@pytest.mark.parametrize("trained_on", [("False", "True"), ("0", "1"), ("no", "yes")])
def test_every_spelling_of_a_boolean_matches_every_other(trained_on):
    fit_on(trained_on)
    spellings = [trained_on, ("0", "1"), ("FALSE", "TRUE"), ("0.0", "1.0")]
    found = [scores(write("n.csv", f"size,kind\n3,{no}\n3,{yes}\n")) for no, yes in spellings]
    assert found[0][0] < 0 < found[0][1]
    assert found == [found[0]] * 4


def test_a_column_that_was_empty_in_training_may_hold_anything():
    fit_on(("", ""))
    assert scores(write("n.csv", "size,kind\n3,late\n3,12\n")) == scores(write("m.csv", "size,kind\n3,\n3,\n"))


def test_a_header_is_suspected_only_where_the_first_row_alone_is_at_fault():
    fit_on(("red", "blue"), "header: no", header="")
    hint = "If that row is a header"
    assert hint in cli("predict", "model.rbm", write("a.csv", "size,kind\n3,blue\n"), status=2).stderr
    assert hint not in cli("predict", "model.rbm", write("b.csv", "3,blue\nlots,red\n"), status=2).stderr


def test_one_row_without_a_header_is_told_what_to_do_and_that_works():
    fit_on(("red", "blue"))
    assert "--header no" in cli("predict", "model.rbm", write("n.csv", "3,blue\n"), status=2).stderr
    assert scores("n.csv", "--header", "no") == scores(write("m.csv", "size,kind\n3,blue\n"))


def test_a_model_reads_its_own_training_file_and_a_plain_one_too():
    fit_on(("rosé", "blue"), "encoding: cp1252, skip_rows: 1", "a,b,c\nsize,kind,y\n", "cp1252")
    assert scores("d.csv")[:2] == scores(write("n.csv", "size,kind\n0,blue\n1,rosé\n"))


def test_libsvm_rows_need_no_labels():
    cli("fit", write("s.yaml", "dataset: " + str(write("d.svm", "1 1:1 2:1\n-1 2:1\n-1 3:1\n" * 9))))
    assert scores(write("rows", "1:1 2:1\n2:1\n")) == scores("d.svm")[:2]
