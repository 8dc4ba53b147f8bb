"""Files as other programs write them: lake tables, Spark, XlsxWriter, logs and joins."""

import csv
import io
import re
import zipfile
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from claims import scores
from helpers import cli, load, write
from hypothesis import given
from hypothesis import strategies as st

import rebalance
from rebalance.core.errors import RebalanceError
from rebalance.data.cells.dates import moment_of
from rebalance.data.columns.roles import read_times
from rebalance.data.readers import read_table
from rebalance.data.readers.delimited import _reader
from rebalance.data.source import ReadOptions

LABELS = [0, 0, 1] * 10


def column(path, name):
    return read_table(Path(path), ReadOptions()).column(name).tolist()


def workbook(rows, *changes):
    """With each (pattern, replacement) applied to all of its XML."""
    book, plain = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(plain)
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile("d.xlsx", "w") as target:
        for name in source.namelist():
            content = source.read(name).decode()
            for pattern, replacement in changes:
                content = re.sub(pattern, replacement, content)
            target.writestr(name, content)
    return "d.xlsx"


@pytest.mark.parametrize(
    ("log", "name"),
    [("_delta_log/0.json", "Delta Lake"), ("metadata/v1.metadata.json", "Iceberg"), (".hoodie/a", "Hudi")],
)
def test_a_table_with_a_log_is_refused_by_name_however_it_is_reached(log, name):
    for file in (Path("lake/data/part-0.parquet"), Path("lake/data/part-1.parquet"), Path("lake", log)):
        file.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table({"x": range(30), "y": LABELS}), file)
    for path in ("lake", "lake/data", "lake/**/*.parquet"):
        with pytest.raises(RebalanceError, match=f"{name}.*Export"):
            load(path)


def test_sparks_far_dates_and_hives_bytes_keep_their_values():
    ends = pa.array([datetime(9999, 12, 31), datetime(1500, 1, 2, 3)], pa.timestamp("us"))
    table = pa.table({"end": ends, "word": [b"yes", "caf\u00e9".encode()], "blob": [b"\xff", b"a"]})
    pq.write_table(table, "d.parquet", use_deprecated_int96_timestamps=True)
    assert column("d.parquet", "end") == ["9999-12-31 00:00:00", "1500-01-02 03:00:00"]
    assert column("d.parquet", "word") == ["yes", "caf\u00e9"]
    assert column("d.parquet", "blob") == ["b'\\xff'", "b'a'"]


@pytest.mark.parametrize("old", ["b'red'", "red_x000D_"])
def test_a_model_with_levels_as_old_releases_misread_them_still_knows_those_cells(old):
    pd.DataFrame({"colour": ["blue", "green", old] * 10, "y": LABELS}).to_csv("d.csv", index=False)
    cli("fit", write("s.yaml", "dataset: {path: d.csv, keep: colour}"))
    misread, corrected, unseen = scores(write("new.csv", f"colour\n{old}\nred\npink\n"))
    assert corrected == misread != unseen


def to_seconds(cells, local=False):
    """On the clock as it is written, or as the time that orders the splits."""
    if local:
        return np.array([moment_of(cell, None).seconds for cell in cells])
    options = ReadOptions(time="when", header=True, delimiter=";")
    return read_times(read_table(write("t.csv", "when;y\n" + "".join(f"{c};1\n" for c in cells)), options), options)


def test_a_clock_after_a_months_name_keeps_its_half_of_the_day():
    cells = ["Jan. 31, 2024, 12:30 a.m.", "Jan. 31, 2024, 9:00 a.m.", "Jan. 31, 2024, 1:00 P.M."]
    for local in (False, True):
        assert (to_seconds(cells, local=local) % 86400 / 3600).tolist() == [0.5, 9, 13]


def test_zone_names_are_refused_only_where_they_could_change_the_order():
    same, mixed = (["Wed Jan 31 10:00:00 EST 2024", f"Thu Feb 1 09:00:00 {zone} 2024"] for zone in ("EST", "PST"))
    assert np.diff(to_seconds(same)) == 23 * 3600
    with pytest.raises(RebalanceError, match=r"has 'PST'.*offset"):
        to_seconds(mixed)
    assert np.diff(to_seconds(mixed, local=True)) == 23 * 3600
    with_offsets = ["Jan 31 2024 10:00 GMT+0100 (Winter Time)", "Jan 31 2024 10:00 GMT+0200 (Summer Time)"]
    assert np.diff(to_seconds(with_offsets)) == -3600


def test_formulas_that_hold_a_placeholder_are_refused_and_true_zeros_are_not():
    rows = [["a", "twice", "y"], *([row, f"=A{row + 2}*2", label] for row, label in enumerate(LABELS))]
    zeros = (r"</f><v ?/>|</f><v></v>", "</f><v>0</v>")
    with pytest.raises(RebalanceError, match="'twice' is a formula whose value was never saved"):
        load(workbook(rows, zeros))
    assert load("d.xlsx", ignore="twice").x.shape == (30, 1)
    assert set(column(workbook(rows, zeros, (' fullCalcOnLoad="1"', "")), "twice")) == {"0"}
    assert column(workbook(rows, zeros, (r"A3\*2</f><v>0", "A3*2</f><v>2")), "twice")[:2] == ["0", "2"]


def test_a_workbooks_line_ends_and_its_strict_form():
    rows = [["colour", "y"], ["red_x000D_\n", 0], ["red", 1], ["dark_x000D_\nred", 0]]
    assert column(workbook(rows), "colour") == ["red", "red", "dark red"]
    strict = (r"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006", r"purl.oclc.org/ooxml/\1")
    with pytest.raises(RebalanceError, match="Strict Open XML"):
        load(workbook(rows, strict))


def test_a_repeated_name_is_an_error_only_where_it_is_used():
    frame = pd.DataFrame({"id": range(30), "a": np.arange(30) % 3, "other": range(30, 60), "y": LABELS})
    frame.to_csv("d.csv", index=False)
    cli("fit", write("s.yaml", "dataset: {path: d.csv, ignore: [id, other], keep: a}"))
    joined = frame.rename(columns={"other": "id"})
    joined.to_csv("joined.csv", index=False)
    assert scores("joined.csv") == scores("d.csv")
    assert rebalance.load_model("model.rbm").predict(joined).score.tolist() == scores("d.csv")
    assert load("joined.csv", ignore="id").x.toarray().ravel().tolist() == frame.a.tolist()
    frame.rename(columns={"other": "a"}).to_csv("twice.csv", index=False)
    frame.rename(columns={"other": "y"}).to_csv("labels.csv", index=False)
    for command in ("predict model.rbm twice.csv", "predict model.rbm joined.csv --id id", "check joined.csv"):
        assert "two columns are named" in cli(*command.split(), status=2).stderr
    assert "two columns are named 'y'" in cli("check", "labels.csv", "--target", "y", status=2).stderr


@given(st.lists(st.lists(st.text('a ,"\n', max_size=6), min_size=2, max_size=3), min_size=1, max_size=3), st.booleans())
def test_quoted_cells_keep_every_character_with_or_without_padding(rows, is_padded):
    pad = " " * is_padded
    text = "".join(",".join('"' + cell.replace('"', '""') + '"' + pad for cell in row) + "\n" for row in rows)
    assert list(_reader(io.StringIO(text), ",", strict=True)) == rows
    assert is_padded or list(csv.reader(io.StringIO(text))) == rows


def test_full_width_letters_are_named_as_a_near_twin():
    pd.DataFrame({"code": ["AB", "\uff21\uff22", "C"] * 10, "y": LABELS}).to_csv("d.csv", index=False)
    assert "'AB' and '\uff21\uff22' in code" in cli("check", "d.csv").stderr


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%d %B %Y %H:%M", "%a, %b %d, %Y at %I:%M %p"])
def test_check_shows_times_as_advise_reads_them(form):
    opened = pd.date_range("2024-01-01", periods=30, freq="7h").strftime(form)
    pd.DataFrame({"opened": opened, "y": LABELS}).to_csv("d.csv", index=False)
    result = cli("check", "d.csv")
    assert re.search(r"opened +feature +date +0 +2024-01-01 to 2024-01-09", result.stdout)
    assert "id-like" not in result.stderr


def test_advise_says_when_the_first_positive_comes_too_late_for_a_split_by_time():
    pd.DataFrame({"at": range(100), "x": np.arange(100) % 7, "y": np.arange(100) >= 90}).to_csv("d.csv", index=False)
    message = cli("advise", "d.csv", "--time", "at", status=2).stderr
    assert "the first positive occurs at '90', after 90% of the rows" in message
    assert "--test" in message
    assert "folds" not in message


def test_check_counts_each_row_of_keels_partitions_once():
    header = "@relation d\n@attribute x real\n@attribute y {no, yes}\n@data\n"
    rows = [f"{row}, {'yes' if label else 'no'}\n" for row, label in enumerate(LABELS)]
    for fold in range(5):
        write(f"d-5-{fold + 1}tst.dat", header + "".join(rows[fold::5]))
        write(f"d-5-{fold + 1}tra.dat", header + "".join(row for row in rows if row not in rows[fold::5]))
    spec = write("s.yaml", "dataset: '*.dat'\nsplits: {partitions: keel}")
    assert "no (20), yes (10)" in cli("check", spec).stdout
