"""Every command shows the measure that the spec is about."""

import shutil
from pathlib import Path

import pytest
from helpers import blobs, cli, figure_texts, read_rows, study, write_table

from rebalance.results.measures import MeasureEntry, main_column
from rebalance.spec.load import load_spec
from rebalance.study.plan.planner import make_plan

SPEC = "C: 1\nsplits: {repeats: 3}\nbalancing: [none, cost, undersample]\nmetrics: f1\n"


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, "aroc"),
        ({"nested": "f1", "table": {"metric": "bcr"}}, "f1_tuned"),
        ({"table": {"metric": "bcr"}, "plot": {"metric": "ap"}}, "bcr"),
        ({"table": {"digits": 2}, "plot": {"metric": "ap"}, "tune": "bcr"}, "ap"),
        ({"plot": [{"metric": "ap"}, {"name": "other"}]}, "aroc"),
        ({"tune": "gmean"}, "gmean"),
        ({"grids": [{"tune": "bcr"}, {"tune": "bcr", "scale": "standard"}]}, "bcr"),
        ({"table": {"metric": "seconds"}}, "aroc"),
    ],
)
def test_the_first_stated_measure_is_the_main_one(keys, expected):
    plan = make_plan(load_spec({"dataset": "checkerboard", "machine": "bsvc", **keys}))
    assert main_column(plan.loaded.spec.resolved(), list(plan.measures.values())).name == expected


def test_a_measure_that_the_tables_lack_is_not_the_main_one():
    assert main_column({"tune": {"metric": "gmean"}}, [MeasureEntry(name="aroc", title="AROC")]).name == "aroc"


def test_report_table_and_figure_agree_and_another_measure_replaces_nothing():
    for seed in range(3):
        write_table(f"d{seed}.csv", *blobs(shift=0.7, seed=seed))
    study(SPEC + "dataset: d*.csv\ntable: {metric: gmean, baseline: none, width: page, caption: Mine, label: tab:x}")
    folder = Path("results/s")
    assert cli("table", folder, "--format", "tex").stdout == (folder / "table.tex").read_text()
    assert any("G-mean" in text for text in figure_texts(folder))
    cli("report", folder)
    for name in ("comparisons.csv", "ranks.csv"):
        assert {row["metric"] for row in read_rows(folder / name)} == {"gmean"}

    before = {path: path.read_bytes() for path in folder.glob("*.*") if path.is_file()}
    assert cli("report", folder, "--metric", "f1").stdout.strip().endswith("report-f1.html")
    assert before == {path: path.read_bytes() for path in before}
    assert {row["metric"] for row in read_rows(folder / "ranks-f1.csv")} == {"f1"}
    assert (folder / "critical-difference-f1.pdf").exists()
    shutil.rmtree(folder / ".rebalance")  # as in a clone
    cli("report", folder, "--metric", "f1", "--test", "nemenyi")

    other = cli("table", folder, "--metric", "f1", "--format", "tex").stdout
    assert ("Mine" in other, r"\label{tab:s-f1}" in other, "wins" in other) == (False, True, True)
    assert "wins" not in cli("table", folder, "--rows", "setting").stdout
    assert "wins" not in cli("table", folder, "--across", "mode").stdout


@pytest.mark.parametrize(("metric", "best"), [("gmean", max), ("brier", min)])
def test_fit_takes_the_best_mean_of_the_main_measure(metric, best):
    write_table("d.csv", *blobs(20, 300, shift=0.6))
    study(SPEC + f"dataset: d.csv\nmachine: logistic\ntable: {{metric: {metric}}}")
    means = {row["mode"]: float(row[f"{metric}_mean"]) for row in read_rows("results/s/summary.csv")}
    words = {"none": "no re-balancing", "cost": "cost", "undersample": "undersample"}
    output = cli("fit", "s.yaml").stdout
    assert [mode for mode in words if words[mode] in output] == [best(means, key=means.get)]
