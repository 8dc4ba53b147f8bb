from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, figure_texts, figures, study
from scipy import stats
from statsmodels.stats.multitest import multipletests

SPEC = """
dataset: {name: s1, rows: [600, 1500], noise_columns: [1, 300], positive_share: 0.05}
C: 1000
balancing: {mode: mixture, ratios: [0, all]}
splits: {repeats: 8}
plot: {x: noise_columns, y: rows, difference: [{ratio: 0}, {ratio: all}]}
"""


def test_each_cell_is_the_paired_difference_and_those_within_noise_are_hatched():
    study(SPEC)
    runs = pd.read_csv("results/s/runs.csv").pivot(index=["noise_columns", "rows", "split"], columns="ratio").aroc
    gains = (runs["0"] - runs["all"]).astype(float).groupby(["noise_columns", "rows"])
    t = gains.mean() / np.sqrt((1 / 8 + 3 / 7) * gains.var())
    p = pd.Series(2 * stats.t.sf(t.abs(), 7), t.index).dropna()
    p_holm = pd.Series(multipletests(p, method="holm")[1], p.index)
    stored = pd.read_csv("results/s/figure-maps.csv", index_col=["x", "y"])
    assert stored.difference.to_dict() == pytest.approx(gains.mean().to_dict(), abs=1e-5)
    assert stored.p_holm.dropna().to_dict() == pytest.approx(p_holm.to_dict(), rel=0.02)
    wins = int((p_holm < 0.05).sum())
    assert 0 < wins < 4

    lines = cli("report", "results/s").stdout.splitlines()
    assert f"beats 'mixture all (no re-balancing)' in {wins} of 4 cells" in lines[0]
    assert len(lines) == 3
    page = Path("results/s/report.html").read_text()
    assert page.index("A map of the differences") < page.index("Warnings") < page.index("Each data set")

    Path("results/s/runs.csv").unlink()
    figure, _diagram = figures("results/s")
    drawn = {text.get_position(): text.get_text() for text in figure.axes[0].texts}
    assert drawn[1, 0] == f"{gains.mean()[300, 600]:+.3f}"
    assert sum(not patch.get_hatch() for patch in figure.axes[0].patches) == wins
    assert any("simulated" in text for text in figure_texts("results/s"))


def test_a_side_without_an_axis_meets_each_of_its_values_and_other_axes_make_panels():
    grids = "grids: [{C: [1, 100], scale: [none, unit]}, {machine: row-length, C: 1}]\n"
    plot = "plot: {x: C, y: rows, difference: [{machine: hsvm2}, {machine: row-length}]}"
    study("dataset: {name: s3, rows: [300, 400], positive_share: 0.1}\nsplits: {repeats: 2}\n" + grids + plot)
    cells, summary = pd.read_csv("results/s/figure-maps.csv"), pd.read_csv("results/s/summary.csv")
    assert (len(cells), set(cells.panel)) == (8, {"scale none", "scale unit"})
    first, second = (summary.iloc[cells[side] - 1].reset_index() for side in ("first_row", "second_row"))
    assert cells.difference.tolist() == pytest.approx((first.aroc_mean - second.aroc_mean).tolist(), abs=1e-5)
    assert cells.y.tolist() == first.rows.tolist() == second.rows.tolist()
    assert cli("plot", "results/s", "--metric", "ap", "--format", "pdf").stdout.strip().endswith("s-map-ap.pdf")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("y: rows, ", "", "a map needs two axes"),
        ("y: rows", "y: row", "Did you mean 'rows'"),
        ("{ratio: all}]", "{ratio: 5}]", "no setting has ratio 5"),
        ("{ratio: 0}, {ratio: all}", "{rows: 600}, {rows: 1500}", "on the same data and splits"),
    ],
)
def test_a_map_that_cannot_be_drawn_is_refused_before_any_fit(old, new, cause):
    assert cause in study(SPEC.replace(old, new), status=2).stderr
    assert not Path("results").exists()
