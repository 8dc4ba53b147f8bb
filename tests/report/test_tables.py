from pathlib import Path

import pytest
from helpers import blobs, cli, figure_texts, read_rows, study, write, write_table

SPEC = "dataset: d.csv\nmachine: [hsvm1, hsvm2]\nC: 10\nsplits: {repeats: 3}\n"
SPEC += "balancing: {mode: proportion, ratios: [0:1, 0.2:1, 1:1, 1:0]}\n"


RUNS, SUMMARY = Path("results/s/runs.csv"), Path("results/s/summary.csv")


@pytest.fixture(autouse=True)
def data(isolated):
    return write_table("d.csv", *blobs())


def test_users_text_stays_text_everywhere():
    hostile = "=1+$\\frac{<script>_a|b&$"
    write_table("d.csv", *blobs(), labels=("-1", hostile))
    study(SPEC + "table: {}")
    assert read_rows(SUMMARY)[0]["task"] == "'" + hostile
    cli("report", "results/s")
    page = Path("results/s/report.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert read_rows("results/s/comparisons.csv")[0]["task"] == "'" + hostile
    assert any(hostile in text for text in figure_texts("results/s"))
    assert (
        r"=1+\$\textbackslash{}frac\{\textless{}script\textgreater{}\_a\textbar{}b\&\$"
        in Path("results/s/table.tex").read_text()
    )
    assert r"\<script\>\_a\|b" in cli("table", "results/s").stdout


def test_the_exported_table_is_the_summary_in_percent():
    study(SPEC)
    row = read_rows(SUMMARY)[5]
    (_, second) = read_rows(write("t.csv", cli("table", "results/s", "--format", "csv", "--metric", "bcr").stdout))
    assert second["0.2:1"] == f"{100 * float(row['bcr_mean']):.1f} ± {100 * float(row['bcr_std']):.1f}"


def test_an_option_that_heads_the_columns_stays_out_of_the_rows_names():
    study("dataset: d.csv\nsplits: {repeats: 2}\nbalancing: {mode: smote, k: [2, 3], amount: [0.5, 1]}")
    rows = read_rows(write("t.csv", cli("table", "results/s", "--across", "amount", "--format", "csv").stdout))
    assert [row["setting"] for row in rows] == ["hsvm2 smote (k 2)", "hsvm2 smote (k 3)"]
    assert rows[1]["0.5"].startswith(f"{100 * float(read_rows(SUMMARY)[2]['aroc_mean']):.1f}")
