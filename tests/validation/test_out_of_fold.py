import pytest
from helpers import blobs, run, write_table
from scipy import stats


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


def test_a_tuned_threshold_carries_over_from_the_folds_at_a_tiny_c():
    write_table("d.csv", *blobs(300, 3000, 1, shift=2))
    summary = run(dataset="d.csv", C=[1e-5, 1], nested="bcr", splits={"repeats": 3}).summary
    assert summary.bcr_tuned_mean.tolist() == pytest.approx([stats.norm.cdf(1)] * 2, abs=0.035)
