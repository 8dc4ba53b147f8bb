"""The statistics, `report` and `advise`."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import blobs, cli, read_rows, run, write, write_table
from scipy import stats

from rebalance.analysis.evidence import Context
from rebalance.analysis.selection import advise
from rebalance.analysis.statistics import corrected_t_test, friedman, holm, mean_ranks, wilcoxon

DIFFERENCES = np.array([0.01, 0.03, 0.02, 0.06])


def test_corrected_t_worked_by_hand():
    # The mean is 0.03 and the variance 0.0014 / 3. With 3 degrees of freedom the 97.5% point is 3.1824.
    error = ((1 / 4 + 3 / 7) * 0.0014 / 3) ** 0.5
    test = corrected_t_test(DIFFERENCES, 3 / 7)
    assert (test.t, test.low, test.high) == pytest.approx(
        (0.03 / error, 0.03 - 3.1824 * error, 0.03 + 3.1824 * error), rel=1e-4
    )


def test_without_overlap_it_is_the_plain_t_test():
    assert corrected_t_test(DIFFERENCES, 0).p == pytest.approx(stats.ttest_1samp(DIFFERENCES, 0).pvalue)


def test_no_test_applies_to_one_split_or_no_variance():
    assert corrected_t_test(DIFFERENCES[:1], 0.4) is None
    assert corrected_t_test(np.array([0.3 - 0.2, 0.1, 0.8 - 0.7]), 0.4) is None


def test_holm_friedman_and_wilcoxon_worked_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])
    scores = np.array([[0.9, 0.8, 0.7]] * 4)  # rank sums 4, 8 and 12 give 12 / 48 * 224 - 48 = 8
    assert mean_ranks(scores).tolist() == [1, 2, 3]
    assert friedman(scores) == pytest.approx((8, np.exp(-4)))
    assert wilcoxon(np.arange(1.0, 7)) == pytest.approx(2 / 2**6)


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


def test_nested_selection_reports_the_inner_pick_not_the_best_test_score():
    def runs(inner, outer):
        return [{"inner_aroc": str(i), "aroc": str(o)} for i, o in zip(inner, outer, strict=True)]

    settings = [{"machine": "hsvm2", "mode": mode} for mode in ("none", "cost", "smote")]
    results = [runs([0.5, 0.5], [0.6, 0.6]), runs([0.9, 0.6], [0.5, 0.99]), runs([0.7, 0.7], [0.99, 0.7])]
    advice = advise(Context("", settings, results, [], 0.4), "aroc")
    assert advice.rebalanced.test_scores.tolist() == [0.5, 0.7]
    assert (advice.rebalanced.favourite, advice.beats_baseline, advice.recommended.favourite) == (1, False, 0)


def test_inner_scores_and_thresholds_ignore_the_test_rows():
    write_table("train.csv", *blobs())
    inner = []
    for seed in (1, 2):
        write_table("test.csv", *blobs(seed=seed))
        runs = run(
            dataset="train.csv", splits={"test": "test.csv"}, nested="bcr", scale="standard", balancing="smote"
        ).runs
        inner.append(runs.filter(like="inner_").iloc[0].tolist())
    assert inner[0] == inner[1]


def verdict(*arguments):
    return json.loads(cli("advise", *arguments, "--json", "-j", 1).stdout)


def test_advise_finds_no_winner_in_noise_and_leaves_a_spec_that_reruns():
    result = verdict(write_table("d.csv", *blobs(shift=0)), "--target", "y", "--repeats", 4)
    assert result["beats_baseline"] is False
    assert result["verdict"] == "No evidence that re-balancing helps."
    assert result["recommended"] == result["baseline"]
    rows = read_rows(Path(result["spec"]).with_name("summary.csv"))
    costs = {(row["machine"], row["mode"], row["ratio"]): set() for row in rows}
    for row in rows:
        costs[row["machine"], row["mode"], row["ratio"]].add(row["C"])
    assert costs["hsvm2", "mixture", "all"] == costs["hsvm2", "smote", ""]
    assert costs["bsvc", "none", ""] == costs["hkme-avg", "undersample", ""]
    assert " 0 fits computed" in cli("run", result["spec"], "--no-plot").stderr
    assert "recommended setting" in cli("fit", Path(result["spec"]).parent).stdout

    edited = Path(result["spec"]).read_text() + "# mine\n"
    write(result["spec"], edited)
    assert "has been edited" in cli("advise", "d.csv", "--target", "y", status=2).stderr
    assert Path(result["spec"]).read_text() == edited


def test_a_moved_threshold_is_not_credited_to_rebalancing():
    result = verdict(write_table("d.csv", *blobs(40, 600, 2, shift=1.2)), "--metric", "bcr", "--repeats", 5)
    rows = read_rows(Path(result["spec"]).with_name("summary.csv"))
    at_zero = {(row["machine"], row["mode"], row["ratio"], row["C"]): float(row["bcr_mean"]) for row in rows}
    assert at_zero["hsvm2", "cost", "", "1"] > at_zero["hsvm2", "mixture", "all", "1"] + 0.1
    assert result["beats_baseline"] is False
    assert result["baseline_estimate"] == pytest.approx(at_zero["hsvm2", "cost", "", "1"], abs=0.05)


def test_a_tuned_threshold_carries_over_from_the_folds_at_a_tiny_c():
    write_table("d.csv", *blobs(300, 3000, 1, shift=2))
    summary = run(dataset="d.csv", C=[1e-5, 1], nested="bcr", splits={"repeats": 3}).summary
    assert summary.bcr_tuned_mean.tolist() == pytest.approx([stats.norm.cdf(1)] * 2, abs=0.035)


def test_a_real_gain_is_found_by_nested_selection():
    spec = "dataset: s1\nC: 1000\nnested: aroc\nsplits: {repeats: 8, train: 1/3}\n"
    spec += "balancing: {mode: mixture, ratios: [0, 10, all]}"
    output, _ = report(spec)
    assert "Re-balancing helps." in output
    assert "mixture 0 (positives only)" in output


def test_advise_refuses_too_few_positives():
    assert "too few positives" in cli("advise", write_table("d.csv", *blobs(3, 50)), status=2).stderr
