import shutil

from helpers import ROOT, cli, read_rows

import rebalance

FIXTURE = ROOT / "tests/fixtures/table-4"


def means(path):
    return [row["aroc_mean"] for row in read_rows(path)]


def test_a_stored_study_keeps_the_defaults_that_it_had_until_it_is_overwritten():
    shutil.copytree(FIXTURE, "old")
    command = ["run", "old/study.yaml", "--out", "old", "--no-plot", "--jobs", 1]
    for _ in range(2):  # the second run reads the manifest that the first has rewritten
        said = cli(*command).stderr
        assert "numbers are not scaled, as when this study was first run" in said
        assert "0 fits computed" in said
        assert means("old/study/summary.csv") == means(FIXTURE / "study/summary.csv")
        cli("fit", "old/study.yaml", "--results", "old")
        assert rebalance.load_model("model.rbm").setting.get("scale", "none") == "none"
    cli(*command, "--overwrite")
    assert {(row["scale"], row["gaps"]) for row in read_rows("old/study/summary.csv")} == {("standard", "mark")}
