import json
from pathlib import Path

import pytest
from helpers import blobs, cli, read_rows, write, write_table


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


def test_advise_refuses_too_few_positives():
    assert "too few positives" in cli("advise", write_table("d.csv", *blobs(3, 50)), status=2).stderr
