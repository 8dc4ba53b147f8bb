"""Tables and names under the author's control."""

from pathlib import Path

import pandas as pd
import pytest
from helpers import blobs, cli, figure_texts, read_rows, study, write, write_table
from scipy import stats

SPEC = """
scale: none
dataset: {path: "d*.csv"}
C: 1
splits: {repeats: 6}
metrics: seconds
grids:
  - {label: Plain}
  - {label: Costs & co, balancing: cost}
  - {label: Length, machine: row-length}
"""


@pytest.fixture
def compared():
    for seed in range(7):
        x, positive = blobs(30, 120, 2, shift=2, seed=seed)
        write_table(f"d{seed}.csv", x - 1, positive)
    study(SPEC)
    return pd.read_csv("results/s/summary.csv").pivot(index="dataset", columns="label", values="aroc_mean")


def table(*flags):
    return pd.read_csv(
        write("t.csv", cli("table", "results/s", "--format", "csv", *flags).stdout), index_col=0, dtype=str
    )


def test_labels_digits_means_tallies_marks_and_times(compared):
    found = table("--baseline", "plain", "--mean", "--marks", "--digits", 2, "--no-deviation", "--no-percent")
    assert list(found)[:3] == ["Plain", "Costs & co", "Length"]
    assert found.Plain[:8].tolist() == [f"{value:.2f}" for value in (*compared.Plain, compared.Plain.mean())]
    gains = compared["Costs & co"].round(2) - compared.Plain.round(2)
    counts = [(gains > 0).sum(), (gains == 0).sum(), (gains < 0).sum()]
    assert found["Costs & co"][["wins", "ties", "losses"]].astype(int).tolist() == counts
    assert found.Length["losses"] == "7"
    assert found.Length[:8].str.endswith("(-)").all()
    assert not found["Costs & co"][:8].str.contains(r"\(").any()
    assert 2 * stats.wilcoxon(compared.Length - compared.Plain).pvalue < 0.05
    seconds = pd.read_csv("results/s/runs.csv").groupby("label").seconds.mean()
    assert float(found.Plain["seconds per fit"]) == pytest.approx(seconds.Plain, rel=0.06)
    assert "fits 2 methods" in cli("table", "results/s", "--baseline", "machine=hsvm2", status=2).stderr

    assert table().setting[:3].tolist() == ["Plain", "Costs & co", "Length"]
    assert {"Plain", "Costs & co", "Length"} <= set(figure_texts("results/s"))
    cli("report", "results/s")
    assert {row["setting"] for row in read_rows("results/s/ranks.csv")} == {"Plain", "Costs & co", "Length"}
    assert {row["baseline"] for row in read_rows("results/s/comparisons.csv")} <= {"Plain", "Length"}
    for name in ("critical-difference", "roc-curves"):
        assert Path(f"results/s/{name}.pdf").read_bytes().startswith(b"%PDF")


def test_a_label_keeps_what_varies_within_it_and_costs_no_fit():
    write_table("d.csv", *blobs())
    spec = "dataset: d.csv\nsplits: {repeats: 2}\nscores: yes\ngrids: [{C: [1, 10]%s}, {machine: logistic}]\n"
    study(spec % "")
    assert " 0 fits computed" in study(spec % ", label: Mine").stderr
    assert list(table("--rows", "dataset"))[:3] == ["Mine, C 1", "Mine, C 10", "logistic, C 1, no re-balancing"]
    assert set(pd.read_parquet("results/s/scores.parquet").method_label) == {"Mine", ""}
    assert "Mine, C 10" in cli("fit", "s.yaml", "--setting", "label=Mine,C=10").stdout
    assert "label the same setting" in study("dataset: d.csv\ngrids: [{label: A}, {label: B}]", status=2).stderr
