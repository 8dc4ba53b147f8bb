"""The comparison across data sets, and its table, diagram and page."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers import blobs, cli, figures, read_rows, study, write, write_table
from matplotlib.text import Text
from scipy import stats

from rebalance.stats.paired import nemenyi
from rebalance.verdict.across_datasets import Pair, RankSummary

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
    assert len(re.findall(r"<details>\s*<summary>set_\d,", page)) == 9
    assert "1/(k - 1)" in page
    assert "-0.000" not in page
    assert Path("results/s/critical-difference.png").read_bytes().startswith(b"\x89PNG")
    tables = re.findall(r"Baseline</th>(.*?)</table>", page, re.DOTALL)
    assert len(tables) == 9
    for table in tables:
        scores = [
            float(score)
            for score in re.findall(
                r'<tr class="\w*">\s*<td class="text[^>]*>.*?</td><td class="figure">([\d.]+)', table
            )
        ]
        assert scores == sorted(scores, reverse=True)
        assert len(scores) == 2


@pytest.mark.parametrize("test", ["wilcoxon", "nemenyi"])
def test_the_words_tables_and_diagram_follow_one_test(means, test):
    words = cli("report", "results/s", "--test", test).stdout
    ranks = {row["setting"]: float(row["mean_rank"]) for row in read_rows("results/s/ranks.csv")}
    pairs = read_rows("results/s/ranks-pairwise.csv")
    diagram = figures("results/s")[-1]
    texts = " ".join(text.get_text() for text in diagram.findobj(Text))
    for shown in (words, texts, Path("results/s/report.html").read_text()):
        assert ("Nemenyi" in shown, "Wilcoxon" in shown) == (test == "nemenyi", test == "wilcoxon")
    assert {pair["test"] for pair in pairs} == {test}
    differing = [float(pair["p_holm"] or pair["p"]) < 0.05 for pair in pairs]
    bars = [line.get_xdata() for line in diagram.axes[0].lines if line.get_linewidth() > 2]
    joined = [any(low < ranks[p["first"]] and ranks[p["second"]] < high for low, high in bars) for p in pairs]
    assert joined == [not differs for differs in differing]
    assert f"{sum(differing)} of 3 pairs differ" in words
    if test == "nemenyi":
        reach = 2.343 * np.sqrt(3 * 4 / (6 * 9))  # 2.343 is the usual tabled value for three methods at 5%
        assert differing == [ranks[pair["second"]] - ranks[pair["first"]] > reach for pair in pairs]
        assert 0 < sum(differing) < 3
        assert f"critical difference: {reach:.2f}" in texts
    else:
        assert "critical difference" not in texts


def test_nemenyis_p_for_two_settings_is_the_normal_one():
    assert nemenyi(np.array([0.5]), 2, 16) == pytest.approx([2 * stats.norm.sf(0.5 * np.sqrt(16))])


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
        "dataset: d.csv\nscale: none\nsplits: {repeats: 4}\n"
        "balancing: [none, {mode: mixture, ratios: 99}, {mode: proportion, ratios: 1:0}]"
    )
    assert re.search(r"The nearest is mixture 99 .* \(a tie in every split\)", cli("report", "results/s").stdout)
