"""The comparison across data sets, and its table, diagram and page."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers import blobs, cli, read_rows, study, write, write_table
from scipy import stats

from rebalance.analysis.ranking import Pair, RankSummary

METHODS = "balancing: {mode: proportion, ratios: [1:1, 0.3:1, 1:0]}\nsplits: {folds: 3}\n"


@pytest.fixture
def means(isolated):
    Path("sets").mkdir()
    for seed in range(9):
        write_table(f"sets/set_{seed}.csv", *blobs(shift=0.8, seed=seed))
    study("dataset: sets/\n" + METHODS)
    return np.array([float(row["aroc_mean"]) for row in read_rows("results/s/summary.csv")]).reshape(9, 3)


def test_the_table_has_a_row_per_data_set_with_the_best_marked_and_mean_ranks(means):
    *rows, footer = read_rows(write("t.csv", cli("table", "results/s", "--rows", "dataset", "--format", "csv").stdout))
    names = list(footer)[1:4]
    assert [row["dataset"] for row in rows] == [f"set_{seed}" for seed in range(9)]
    assert [[row[name].split()[0] for name in names] for row in rows] == [
        [f"{100 * m:.1f}" for m in own] for own in means
    ]
    assert all(names[best] in row["best"] for row, best in zip(rows, means.argmax(axis=1), strict=True))
    assert [float(footer[name]) for name in names] == pytest.approx(
        stats.rankdata(-means, axis=1).mean(axis=0), abs=0.005
    )
    for kind, bold in (("md", r"\*\*([\d.]+) ±"), ("tex", r"\\textbf\{(\d+\.\d)[ }]")):
        text = cli("table", "results/s", "--rows", "dataset", "--format", kind).stdout
        assert set(re.findall(bold, text)) == {f"{100 * best:.1f}" for best in means.max(axis=1)}
        assert r"set\_0" in text


def test_the_report_opens_with_the_ranks_and_folds_each_set_away(means):
    assert cli("report", "results/s").stdout.startswith("Across 9 data sets")
    page = Path("results/s/report.html").read_text()
    assert re.findall("<h2>(.*?)<", page)[0] == "Across data sets"
    assert len(re.findall(r"<details >\s*<summary>set_\d,", page)) == 9
    assert "1/(k - 1)" in page
    assert "-0.000" not in page
    assert Path("results/s/critical-difference.png").read_bytes().startswith(b"\x89PNG")
    for table in re.findall(r"Baseline</th>(.*?)</table>", page, re.DOTALL):
        scores = [
            float(score) for score in re.findall(r'<tr class="\w*">\s*<td class="text">.*?</td><td>([\d.]+)', table)
        ]
        assert scores == sorted(scores, reverse=True)
        assert len(scores) == 2


def test_bars_join_only_runs_in_which_no_pair_differs():
    differing = {"ac", "ad", "ae", "be", "de"}
    pairs = [Pair(a, b, 0, 0, 0.01 if a + b in differing else 0.5, 0, 0) for a in "abcde" for b in "abcde" if a < b]
    assert RankSummary(None, dict.fromkeys("abcde", 0), None, pairs).cliques() == [(0, 1), (1, 3)]


def test_folds_given_as_data_sets_count_once():
    x, positive = blobs(30, 120)
    blocks = []
    for fold in range(5):
        held = np.arange(150) % 5 == fold
        write_table(f"train{fold}.csv", x[~held], positive[~held])
        write_table(f"test{fold}.csv", x[held], positive[held])
        blocks.append(f"- {{dataset: train{fold}.csv, splits: {{test: test{fold}.csv}}}}\n")
    study(METHODS + "grids:\n" + "".join(blocks))
    result = cli("report", "results/s")
    assert "Friedman" not in result.stdout
    assert "Folds are not independent data sets" in result.stderr


def test_an_exact_tie_is_nearer_than_a_loss():
    write_table("d.csv", *blobs())
    study(
        "dataset: d.csv\nsplits: {repeats: 4}\n"
        "balancing: [none, {mode: mixture, ratios: 99}, {mode: proportion, ratios: 1:0}]"
    )
    assert re.search(r"The nearest is mixture 99 .* \(a tie in every split\)", cli("report", "results/s").stdout)
