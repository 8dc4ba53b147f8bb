"""No row is lost in silence, and following a message works."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, load, write

from rebalance.core.errors import RebalanceError

ROWS = [f"{row / 2},{'ab'[row % 2]},{'yes' if row % 5 == 0 else 'no'}\n" for row in range(30)]
PLAIN = "size,kind,y\n" + "".join(ROWS)


def refusal(name, **keys):
    with pytest.raises(RebalanceError) as caught:
        load(name, **keys)
    return str(caught.value)


def test_rows_that_spill_into_unnamed_columns_make_no_titles_of_the_rest():
    rows = [f"{'fault' if row % 5 == 0 else 'fine'},w{row % 7},,,\n" for row in range(40)]
    rows[21] = "fine,w1,old,part,fitted\n"
    dataset = load(write("d.csv", "state,remark,,,\n" + "".join(rows)), target=1)
    assert (len(dataset.positive), dataset.positive.sum(), dataset.fields[0].name) == (40, 8, "remark")
    assert "in 1 row: line 23." in " ".join(dataset.warnings)


def test_a_first_row_with_many_gaps_is_no_title():
    assert len(load(write("d.csv", "p,,,\n" + "p,1,2,3\nq,4,5,6\n" * 5), target=1).positive) == 11


def test_each_skipped_line_is_named():
    facts = " ".join(load(write("d.csv", "Loans,,\n\nBy branch,,\n" + PLAIN + PLAIN)).facts)
    assert "2 lines above the table: line 1 ('Loans'), line 3 ('By branch')" in facts
    assert "repeated, at line 35 (1 in all)" in facts


@pytest.mark.parametrize("delimiter", ["\t", " ", ","])
def test_rs_row_names_are_left_out(delimiter):
    text = '"size","kind","y"\n' + "".join(f'"{number}",{row}' for number, row in enumerate(ROWS, 1))
    assert load(write("d.txt", text.replace(",", delimiter))).fingerprint == load(write("d.csv", PLAIN)).fingerprint


@pytest.mark.parametrize("above", ["A1,A2,B\n", "A,A,B\n"])
def test_a_second_header_row_is_named_with_the_key_that_mends_it(above):
    assert "`skip_rows: 1`" in refusal(write("two.csv", above + PLAIN))
    assert load("two.csv", skip_rows=1).fingerprint == load(write("d.csv", PLAIN)).fingerprint


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize(("writer", "form"), [("to_excel", "excel"), ("to_parquet", "parquet"), ("to_stata", None)])
def test_a_binary_file_is_not_blamed_on_its_encoding(writer, form, encoding):
    with write("d.bin", b"").open("wb") as stream:
        getattr(pd.read_csv(write("plain.csv", PLAIN)), writer)(stream, **{"version": 118} if not form else {})
    message = refusal(write("d.csv", Path("d.bin").read_bytes()), encoding=encoding)
    assert (f"`format: {form}`" if form else "Stata") in message
    assert not form or load("d.csv", format=form).positive.sum() == 6


def test_a_file_past_a_limit_is_refused_by_name_and_the_limit_can_be_raised():
    frame = pd.DataFrame(np.zeros((5000, 60))).assign(y=np.arange(5000) % 9 == 0).add_prefix("v")
    write("d.csv.gz", gzip.compress(frame.to_csv(index=False).encode()))
    frame.to_parquet("d.parquet")
    np.savez_compressed("d.npz", X=frame.to_numpy(float), y=frame.vy)
    for name in ("d.csv.gz", "d.parquet", "d.npz"):
        assert f"{name} expands past the limit of 1 MB" in refusal(name, max_megabytes=1)
        assert len(load(name, max_megabytes=3).positive) == 5000
    for name in ("d.csv.gz", "d.parquet"):
        assert "61 columns, past the limit of 60" in refusal(name, max_columns=60)


def table_of(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_check_shows_what_was_understood_of_a_file_or_a_specs_file():
    write("d.csv", PLAIN.replace("\n2.0,a", "\n,").replace("\n", ",x\n").replace("y,x", "y,ref"))
    expected = ["size feature number 1 0 to 14.5", "kind feature category 1 2: a, b", "y target 0 2: no (24), yes (6)"]
    expected.append("ref ignored 0 1: x")
    assert table_of(cli("check", "d.csv", "--target", "y", "--ignore", "ref").stdout)[1:5] == expected
    for name in ("s.yaml", "study"):
        assert (
            table_of(cli("check", write(name, "dataset: {path: d.csv, target: y, ignore: ref}")).stdout)[2:6]
            == expected
        )
    refused = cli("check", "d.csv", status=2)
    assert ("ref target" in " ".join(table_of(refused.stdout)), "set --target" in refused.stderr) == (True, True)


def test_joined_exports_and_merged_cells_give_the_plain_table():
    frame = pd.read_csv(write("d.csv", PLAIN + "".join(ROWS)))
    assert load(write("joined.csv", 2 * ("\ufeff" + PLAIN))).fingerprint == load("d.csv").fingerprint
    indexed = frame.set_index(["kind", "size"]).sort_index()
    indexed.to_csv("d.csv")
    indexed.to_excel("d.xlsx")
    assert load("d.xlsx").fingerprint == load("d.csv").fingerprint


def test_a_row_of_totals_is_no_case():
    assert "line 32 looks like a row of totals" in refusal(write("d.csv", PLAIN + "Total,,6\n"), positive="yes")
    assert len(load(write("d.csv", PLAIN + "Total,,\n"), unlabelled="drop").positive) == 30


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (",,v,y\n" + "0,0,5,p\n0,1,6,q\n1,0,7,q\n" * 2, "column 1, column 2 had no name"),
        ("w,z,bad\n" + "u,s,good\nv,t,bad\nv,s,good\n" * 3, "line 1 is taken as the header"),
        ("v,y\nred,p\n#REF!,q\nred,q\n", "spreadsheet errors"),
    ],
)
def test_other_doubts_are_named(text, words):
    assert words in " ".join(load(write("d.csv", text), target=text.split()[0].split(",")[-1]).warnings)
