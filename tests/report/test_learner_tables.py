"""Machines by balancings, with several measures, and what a table or a figure says of tests and failed fits."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, figure_texts, figures, read_rows, study, write, write_table
from scipy import stats

import rebalance
from rebalance.report.figures import layout
from rebalance.report.table_cells import Numbers, Score
from rebalance.results.measures import MeasureColumn, MeasureEntry
from rebalance.spec.plot_section import TableSection
from rebalance.stats.medians import median_error
from rebalance.verdict.against_baseline import Outcome

DRAWS = """
dataset: {name: checkerboard, majority: 60, minority: [8, 20], test_rows: 50}
splits: {repeats: 7}
grids:
  - {machine: nusvc, nu: 0.2}
  - {machine: [bsvc, hsvm2], C: 10, kernel: {name: rbf, gamma: 2}, balancing: [none, undersample, cost]}
table:
  - {name: main, metric: [aroc, bcr], rows: machine, across: balancing, baseline: {mode: none}, marks: yes, digits: 2}
  - {name: middle, metric: bcr, rows: machine, average: median, digits: 2}
"""
HEADINGS = {"none": "no re-balancing", "undersample": "undersample", "cost": "cost"}
FAILING = """
from sklearn.linear_model import LogisticRegression

class Fragile(LogisticRegression):
    def fit(self, X, y):
        if round(abs(X[:, 0].sum()) * 1e6) % 3 == 0:
            raise ValueError("no luck")
        return super().fit(X, y)
"""


def table(*flags):
    return read_rows(write("t.csv", cli("table", "results/s", "--format", "csv", *flags).stdout))


def fail(where, splits):
    """Rewrite the study's tables as they would be had those fits failed."""
    runs, summary = (
        pd.read_csv(f"results/s/{name}.csv", dtype=str, keep_default_na=False) for name in ("runs", "summary")
    )
    lost = runs.eval(where) & runs.split.astype(int).isin(splits)
    runs.loc[lost, ["aroc", "ap", "bcr", "status"]] = ["", "", "", "failed"]
    left = runs[runs.eval(where) & ~lost].aroc.astype(float)
    summary.loc[summary.eval(where), ["aroc_mean", "n_failed"]] = [
        f"{left.mean()}" if len(left) else "",
        str(len(splits)),
    ]
    runs.to_csv("results/s/runs.csv", index=False)
    summary.to_csv("results/s/summary.csv", index=False)


def test_each_machine_is_tested_against_its_own_baseline_in_each_scenario():
    study(DRAWS)
    runs, rows = pd.read_csv("results/s/runs.csv"), read_rows("results/s/table-main.csv")
    assert len(rows) == 2 * 2 * 3
    marks = []
    for minority in (8, 20):
        for metric in ("aroc", "bcr"):
            scores = 100 * runs[runs.minority == minority].pivot(
                index="split", columns=["machine", "mode"], values=metric
            )
            pairs = [key for key in scores if key[1] != "none" and np.ptp(scores[key] - scores[key[0], "none"]) > 1e-9]
            p = {key: stats.ttest_rel(scores[key], scores[key[0], "none"]).pvalue for key in pairs}
            clear = set()
            for rank, key in enumerate(sorted(p, key=p.get)):
                if p[key] * (len(p) - rank) >= 0.05:
                    break
                clear.add(key)
            block = {
                r["machine"]: r
                for r in rows
                if r["scenario"] == f"minority {minority}" and metric.upper() in r["measure"]
            }
            for machine, mode in scores:
                own, cell = scores[machine, mode], block[machine][HEADINGS[mode]]
                assert float(cell.split()[0]) == pytest.approx(own.mean(), abs=0.0051)
                assert float(cell.split()[1].strip("()")) == pytest.approx(stats.sem(own), abs=0.0051)
                sign = "(+)" if own.mean() > scores[machine, "none"].mean() else "(-)"
                marks.append(cell.endswith(("(+)", "(-)")))
                assert (marks[-1], cell.endswith(sign)) == ((machine, mode) in clear,) * 2
            assert (block["nusvc"]["undersample"], block["nusvc"]["cost"]) == ("", "")
    assert any(marks)
    assert "7 draws. In brackets is its Monte Carlo standard error" in rows[0]["table"]

    middle = read_rows("results/s/table-middle.csv")[-1]["cost"]
    own = 100 * runs.query("minority == 20 and machine == 'hsvm2' and mode == 'cost'").bcr
    assert middle == f"{own.median():.2f} ({median_error(own.to_numpy()):.2f})"

    results = rebalance.load_results("results/s")
    for kind in ("csv", "md", "tex"):
        written = Path(f"results/s/table-main.{kind}").read_text()
        assert cli("table", "results/s", "--name", "main", "--format", kind).stdout == written
        assert results.table(kind, name="main") + "\n" == written
    asked = ["--metric", "aroc", "--metric", "bcr", "--baseline", "mode=none", "--average", "mean"]
    assert table("--name", "middle", "--across", "balancing", *asked) == rows
    assert results.table("tex").count(r"\label{tab:s-m") == 2
    assert "Did you mean 'main'" in cli("table", "results/s", "--name", "mian", status=2).stderr
    turned = table("--name", "main", "--rows", "balancing", "--across", "machine")
    assert [row["bsvc"] for row in turned[:3]] == [rows[1][heading] for heading in HEADINGS.values()]


@pytest.mark.parametrize("layout_flags", [["--rows", "dataset"], ["--rows", "machine"]])
def test_a_cell_counts_its_fits_and_a_caption_claims_only_the_tests_that_were_made(layout_flags):
    write_table("d.csv", *blobs(shift=0.8))
    study("dataset: d.csv\nmachine: logistic\nsplits: {repeats: 4}\nbalancing: [none, undersample]")
    fail("mode == 'undersample'", [0])
    row = table("--baseline", "none", "--marks", *layout_flags)[0]
    assert row["undersample"].endswith("[3 of 4 fits]")
    assert "A test uses the fits that both sides have" in row["table"]
    assert "1 of 8 fits failed: 1 for logistic undersample." in "\n".join(figure_texts("results/s"))

    fail("mode == 'undersample'", [0, 1, 2])
    row = table("--baseline", "none", "--marks", *layout_flags)[0]
    assert row["undersample"].endswith("[1 of 4 fits; not tested]")
    assert "No score could be tested" in row["table"]
    assert "significant" not in row["table"]

    fail("mode == 'undersample'", [0, 1, 2, 3])
    row = table("--baseline", "none", "--marks", *layout_flags)[0]
    assert row.get("undersample") == "failed [0 of 4 fits]" or "Left out for want of a score" in row["table"]


def test_a_cell_that_is_marked_as_worse_is_never_the_best():
    scores = [Score(0.9001), Score(0.9), Score(0.95)]
    numbers = Numbers(MeasureColumn(MeasureEntry(name="aroc", title="AROC"), False), TableSection(), scores)
    assert [cell.is_best for cell in numbers.rivals(scores, [None, Outcome.WORSE, Outcome.WORSE])] == [
        True,
        False,
        False,
    ]


def test_the_error_of_a_median_is_that_of_its_bootstrap():
    random = np.random.default_rng(0)
    values = random.exponential(size=41)
    assert median_error(values) == pytest.approx(np.median(random.choice(values, (40_000, 41)), axis=1).std(), rel=0.02)


def test_replicates_get_a_mean_for_each_scenario():
    data = "dataset: {name: logistic, rows: 200, positive_share: [0.3, 0.2], data_seed: [0, 1]}\n"
    study(data + "splits: {repeats: 1}\nmachine: logistic\nbalancing: [none, cost]\ntable: {mean: yes, across: mode}")
    means = pd.read_csv("results/s/summary.csv").query("mode == 'cost'").groupby("positive_share").aroc_mean.mean()
    rows = [row for row in read_rows("results/s/table.csv") if row["table"].startswith("Mean over 2 replicates")]
    assert [row["cost"] for row in rows] == [f"{100 * means[share]:.1f}" for share in (0.3, 0.2)]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("[{metric: ap}, {metric: bcr}]", "Give each a `name`"),
        ("{rows: machin}", "Did you mean 'machine'"),
        ("{rows: mode, across: balancing}", "cannot both go by"),
        ("{rows: machine, baseline: {mode: smote}}", "fits 0 methods"),
        ("{rows: machine, baseline: {mode: proportion}}", "fits 2 methods"),
        ("{rows: machine, baseline: {dataset: checkerboard}}", "a method on the same data"),
    ],
)
def test_a_table_that_cannot_be_made_is_refused_before_any_fit(keys, cause):
    spec = f"dataset: checkerboard\nbalancing: [none, {{mode: proportion, ratios: [1:1, 0.5:1]}}]\ntable: {keys}"
    assert cause in study(spec, status=2).stderr
    assert not Path("results/s/runs.csv").exists()


def test_a_nearest_setting_that_is_clearly_worse_is_called_so():
    write_table("d.csv", *(lambda x, positive: (x - 1.5, positive))(*blobs(60, 200, shift=3)))
    study("dataset: d.csv\nscale: none\nmachine: [logistic, row-length]\nsplits: {repeats: 5}")
    assert "Even the nearest is clearly worse: row-length" in cli("report", "results/s").stdout


def test_every_setting_has_its_curves_in_the_panel_of_its_machine_even_after_a_failed_fit():
    write_table("d.csv", *blobs(40, 120))
    machines = "machine: [logistic, {class: fragile.Fragile}, hsvm2]\nbalancing: [none, undersample, oversample, smote]"
    spec = f"dataset: d.csv\nscale: none\nsplits: {{repeats: 5}}\nmetrics: brier\nscores: yes\n{machines}"
    cli("run", write("s.yaml", spec), "--no-plot", "--jobs", 1, "--plugin", write("fragile.py", FAILING), status=1)
    failed = pd.read_csv("results/s/summary.csv").n_failed
    assert 0 < failed.max() < 5
    figure = figures("results/s")[-1]
    drawn = {ax.get_title(): len(ax.containers) for ax in figure.axes[::2]}
    assert drawn == {"Calibration: logistic": 4, "Calibration: Fragile": 4}
    assert f"{failed.sum()} of 60 fits failed" in figure.get_suptitle()
    assert "No probabilities to draw for 4 settings: hsvm2" in figure.get_suptitle()


def test_figures_that_stop_at_a_limit_say_so(monkeypatch):
    write_table("d.csv", *blobs())
    study("dataset: d.csv\nsplits: {repeats: 1, seed: [0, 1, 2, 3, 4]}\nC: 1\nbalancing: [none, cost]")
    monkeypatch.setattr(layout, "MOST_PAGES", 1)
    monkeypatch.setattr(layout, "MOST_ROWS", 1)
    assert "Only 1 of 2 figures are drawn" in "\n".join(figure_texts("results/s"))
