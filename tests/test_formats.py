"""Result folders and model files of every released format still open, and the manual's examples run."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, blobs, cli, read_rows, write

from rebalance.deploy import model_file
from rebalance.results import manifest

FIXTURES = Path(__file__).with_name("fixtures")


def test_the_current_formats_have_fixtures():
    assert (FIXTURES / f"results-{manifest.FORMAT_VERSION}").is_dir()
    assert (FIXTURES / f"models-{model_file.FORMAT_VERSION}").is_dir()


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("results-*")), ids=lambda path: path.name)
def test_an_old_result_folder_opens_whole(fixture):
    shutil.copytree(fixture, "old")
    assert {Path(line).stem for line in cli("plot", "old").stdout.split()} == {"study", "negative_only", "boundary"}
    assert cli("table", "old", "--metric", "bcr").stdout == (fixture / "study/table.md").read_text("utf-8")
    cli("report", "old")
    assert read_rows("old/study/comparisons.csv") == read_rows(fixture / "study/comparisons.csv")
    cli("run", "old/study.yaml", "--out", "old", "--no-plot", "--jobs", 1)
    assert len(read_rows("old/study/runs.csv")) == len(read_rows(fixture / "study/runs.csv"))


def test_a_folder_from_a_newer_format_is_refused_and_kept():
    shutil.copytree(FIXTURES / "results-1", "old")
    path = Path("old/study/manifest.json")
    write(path, path.read_text().replace('"format_version": 1', '"format_version": 99'))
    for command in (["plot", "old"], ["run", "old/study.yaml", "--out", "old"]):
        assert "newer rebalance" in cli(*command, status=2).stderr
    assert '"format_version": 99' in path.read_text()


@pytest.mark.parametrize("model", sorted(FIXTURES.glob("models-*/*.rbm")), ids=lambda path: path.stem)
def test_an_old_model_gives_its_old_predictions(model):
    (rows,) = model.parent.glob(f"{model.stem}-input.*")
    cli("predict", model, rows, "--out", "now.csv")
    pd.testing.assert_frame_equal(pd.read_csv("now.csv"), pd.read_csv(model.with_suffix(".csv")), atol=1e-9)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


def write_loans():
    x, positive = blobs(20, 130, 1)
    ids = {"loan_id": [f"L{i:04}" for i in range(150)], "customer": [f"C{i // 2}" for i in range(150)]}
    loans = pd.DataFrame(ids | {"amount": x[:, 0], "region": np.resize(["north", "south"], 150)})
    loans.to_csv("applications.csv", index=False)
    loans.assign(defaulted=np.where(positive, "yes", "no")).to_csv("loans.csv", index=False)


def test_the_tutorial_runs_as_written():
    write_loans()
    for line in "".join(blocks("tutorial.md", "sh")).splitlines():
        cli(*line.split()[1:], *["--repeats", 2] * ("advise" in line))
    assert list(read_rows("scores.csv")[0]) == ["loan_id", "customer", "row", "score", "probability", "prediction"]


def test_the_spec_references_examples_are_valid():
    write_loans()
    for example in blocks("spec.md", "yaml"):
        assert "fits" in cli("check", write("s.yaml", example.replace("breast", "s3"))).stdout


def test_the_python_examples_run():
    names = {}
    exec("\n".join(blocks("python.md", "python")), names)
    assert names["results"].summary.aroc_mean[0] > 0.85
    assert names["search"].best_score_ > 0.7
