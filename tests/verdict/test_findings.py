import re
from pathlib import Path

import numpy as np
import pytest
from helpers import blobs, cli, figure_texts, read_rows, write, write_table
from scipy import stats

from rebalance.core.measures import find_measure


def report(spec):
    cli("run", write("s.yaml", spec), "--no-plot", "-j", 1)
    return cli("report", "results/s").stdout, read_rows("results/s/comparisons.csv")


def test_on_s1_mixtures_0_and_1_beat_all():
    output, rows = report(
        "dataset: s1\nC: 1000\nsplits: {train: 1/3}\nbalancing: {mode: mixture, ratios: [0, 1, 30, all]}"
    )
    assert [(row["ratio"], row["verdict"]) for row in rows] == [
        ("0", "better"),
        ("1", "better"),
        ("30", "no clear difference"),
    ]
    aroc = np.array([float(row["aroc"]) for row in read_rows("results/s/runs.csv")]).reshape(4, 20)
    d = aroc[0] - aroc[3]
    assert float(rows[0]["t"]) == pytest.approx(d.mean() / np.sqrt((1 / 20 + 6000 / 3000) * d.var(ddof=1)), rel=1e-5)
    assert "2 of 3 settings beat no re-balancing" in output
    page = Path("results/s/report.html").read_text()
    assert all(address.startswith("data:") for address in re.findall(r'(?:src|href)="([^"]*)', page))
    assert page.count("<img") == 2
    assert "s1 (simulated)" in page


def test_independent_draws_get_no_overlap_term_and_baselines_match_c():
    _, rows = report(
        "dataset: checkerboard\nkernel: rbf\nC: [1, 9]\nbalancing: [none, undersample]\n"
        "splits: {repeats: 4, imbalance: 8}"
    )
    aroc = np.array([float(row["aroc"]) for row in read_rows("results/s/runs.csv")]).reshape(4, 4)
    assert [float(row["p"]) for row in rows] == pytest.approx(
        stats.ttest_rel(aroc[1::2], aroc[::2], axis=1).pvalue, rel=1e-4
    )


def test_one_split_says_that_no_test_applies():
    output, rows = report("dataset: s3\nbalancing: [none, cost]\nsplits: {repeats: 1}")
    assert "No test applies" in output
    assert (rows[0]["p"], rows[0]["verdict"]) == ("", "no test applies")


def test_several_data_sets_are_ranked():
    spec = "dataset: {name: s1, rows: 900, data_seed: [0, 1, 2, 3]}\nsplits: {repeats: 2}\n"
    output, _ = report(spec + "balancing: {mode: proportion, ratios: [0:1, 1:1, 1:0]}")
    means = np.array([float(row["aroc_mean"]) for row in read_rows("results/s/summary.csv")]).reshape(4, 3)
    assert float(read_rows("results/s/ranks.csv")[0]["friedman_p"]) == pytest.approx(
        stats.friedmanchisquare(*means.T).pvalue
    )
    assert len(read_rows("results/s/ranks-pairwise.csv")) == 3
    assert "Across 4 data sets" in output


def test_seeds_and_imbalances_do_not_compete_for_ranks():
    report(
        "dataset: {name: s3, data_seed: [0, 1]}\nbalancing: [none, cost]\n"
        "splits: {repeats: 1, seed: [0, 1], imbalance: [40, 80]}"
    )
    assert {row["setting"] for row in read_rows("results/s/ranks.csv")} == {"no re-balancing", "cost"}


def test_a_real_gain_is_found_by_nested_selection():
    spec = "dataset: s1\nC: 1000\nnested: aroc\nsplits: {repeats: 8, train: 1/3}\n"
    spec += "balancing: {mode: mixture, ratios: [0, 10, all]}"
    output, _ = report(spec)
    assert "Re-balancing helps." in output
    assert "mixture 0 (positives only)" in output


def test_verdicts_and_pairs_use_holms_correction():
    _, rows = report(
        "dataset: {name: s1, rows: 900, data_seed: [0, 1, 2, 3, 4, 5]}\nsplits: {repeats: 4}\n"
        "balancing: {mode: proportion, ratios: [1:1, 0:1, 0.1:1, 1:0]}"
    )
    for family in (rows[:3], rows[3:6], read_rows("results/s/ranks-pairwise.csv")):
        raw, adjusted = zip(*sorted((float(row["p"]), float(row["p_holm"])) for row in family), strict=True)
        assert raw[0] < adjusted[0] == pytest.approx(min(1, len(family) * raw[0]), rel=1e-4)
    assert all((row["verdict"] == "no clear difference") == (float(row["p_holm"]) >= 0.05) for row in rows)


def test_table_and_report_name_their_threshold_and_take_either():
    write_table("d.csv", *blobs(40, 600, 2, shift=1.2))
    report("dataset: d.csv\nnested: gmean\nbalancing: [none, cost]\nsplits: {repeats: 5}")
    cost = read_rows("results/s/summary.csv")[1]
    for threshold, column, suffix in (("own", "gmean", "-gmean"), ("tuned", "gmean_tuned", "")):
        flags, mean = ("--metric", "gmean", "--threshold", threshold), float(cost[f"{column}_mean"])
        table = cli("table", "results/s", *flags).stdout
        assert f"G-mean ({threshold} threshold)" in table
        assert f"{100 * mean:.1f} ±" in table
        assert f"G-mean ({threshold} threshold)" in cli("report", "results/s", *flags).stdout
        (row,) = read_rows(f"results/s/comparisons{suffix}.csv")
        assert (row["metric"], float(row["mean"])) == (column, pytest.approx(mean, abs=1e-5))
    assert "Add `metrics: [mcc]`" in cli("table", "results/s", "--metric", "mcc", status=2).stderr
    assert "no measure 'gmaen'" in cli("report", "results/s", "--metric", "gmaen", status=2).stderr


@pytest.mark.parametrize("name", ["mcc", "specificity", "recall@10%", "precision@5"])
def test_a_measure_works_in_every_place_that_takes_one(name):
    write_table("d.csv", *blobs())
    places = "".join(f"{key}: {{metric: {name}}}\n" for key in ("plot", "table", "tune"))
    output, rows = report(
        f"dataset: d.csv\nC: auto\nbalancing: [none, cost]\nsplits: {{repeats: 2}}\nnested: {name}\n{places}"
    )
    title = find_measure(name).title
    assert rows[0]["metric"].removesuffix("_tuned") == name
    assert f"Expect {title}" in output
    assert title in Path("results/s/table.md").read_text()
    assert any(f"mean {title}" in " ".join(text.split()) for text in figure_texts("results/s"))
