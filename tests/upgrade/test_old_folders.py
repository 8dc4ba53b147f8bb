import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, blobs, cli, read_rows, study, write, write_table

from rebalance.model import model_format
from rebalance.results.folder import StudyFolder
from rebalance.results.store import FitStore
from rebalance.study.run.identity import SOLVER_VERSION
from rebalance.upgrade.results import FORMAT_VERSION
from rebalance.upgrade.store import STORE_VERSION
from rebalance.verdict.findings import examine

FIXTURES = ROOT / "tests/fixtures"


def summary(folder, like):
    """The folder's cells in each column that the summary of `like` has, apart from the times."""
    columns = [column for column in read_rows(like / "study/summary.csv")[0] if not column.startswith("seconds")]
    return [[row[column] for column in columns] for row in read_rows(folder / "study/summary.csv")]


def test_the_current_formats_have_fixtures():
    assert (FIXTURES / f"results-{FORMAT_VERSION}").is_dir()
    assert list(FIXTURES.glob(f"results-*-store-{STORE_VERSION}"))
    assert (FIXTURES / f"models-{model_format.FORMAT_VERSION}").is_dir()


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("results-*")), ids=lambda path: path.name)
def test_an_old_result_folder_opens_whole(fixture):
    shutil.copytree(fixture, "old")
    assert {Path(line).stem for line in cli("plot", "old").stdout.split()} == {"study", "negative_only", "boundary"}
    table = (fixture / "study/table.md").read_text("utf-8")
    if fixture.name == "results-1":  # whose heading did not name the threshold
        table = table.replace("BCR in %", "BCR (own threshold) in %")
    # The fixtures' three splits are independent draws. Their files hold each deviation, which gives the standard error.
    table = table.replace("mean ± deviation", "mean over 3 draws (Monte Carlo standard error)")
    deviation, error = re.compile(r"± ([\d.]+)"), re.compile(r"\(([\d.]+)\)")
    today = cli("table", "old", "--metric", "bcr", "--digits", 1).stdout
    assert error.sub("", today) == error.sub("", deviation.sub("", table))
    expected = [float(found) / 3**0.5 for found in deviation.findall(table)] or list(map(float, error.findall(table)))
    assert list(map(float, error.findall(today))) == pytest.approx(expected, abs=0.08)  # both are rounded
    cli("report", "old")
    assert read_rows("old/study/comparisons.csv") == read_rows(fixture / "study/comparisons.csv")
    first, second = (cli("run", "old/study.yaml", "--out", "old", "--no-plot", "--jobs", 1).stderr for _ in range(2))
    assert len(read_rows("old/study/runs.csv")) == len(read_rows(fixture / "study/runs.csv"))
    assert summary(Path("old"), fixture) == summary(fixture, fixture)
    has_other_solvers = StudyFolder(fixture / "study").manifest.solver_version != SOLVER_VERSION
    assert first.count("from another release") == has_other_solvers
    assert "another release" not in second
    assert "0 fits computed" in second


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("results-*")), ids=lambda path: path.name)
def test_reading_an_old_folder_writes_nothing(fixture):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in Path("old").rglob("*")}

    shutil.copytree(fixture, "old")
    before = files()
    cli("table", "old")
    examine(StudyFolder(Path("old/study")))
    assert files() == before


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("results-*")), ids=lambda path: path.name)
def test_an_old_store_gets_the_columns_of_a_new_one_and_keeps_its_fits(fixture):
    def query(folder, text):
        with closing(sqlite3.connect(f"{folder}/fits.sqlite")) as db:
            return db.execute(text).fetchall()

    shutil.copytree(fixture / "study", "old")
    fits = query("old", "SELECT id, cells FROM fits")
    with FitStore(Path("old")) as old, FitStore(Path("new")):
        assert not old.warning
    assert query("old", "SELECT id, cells FROM fits") == fits
    for table in ("fits", "scores", "flags"):
        columns = f"SELECT name, type FROM pragma_table_info('{table}')"
        assert query("old", columns) == query("new", columns)
    assert query("old", "PRAGMA user_version") == query("new", "PRAGMA user_version") == [(STORE_VERSION,)]


def test_a_stored_spec_loses_its_second_spellings():
    shutil.copytree(FIXTURES / "results-4/study", "old")
    manifest = json.loads(Path("old/manifest.json").read_text())
    tasks, balancing = [{"any": ["a"]}], [{"steps": [{"mode": ["mixture"]}, {"mode": ["cost"]}]}]
    manifest["spec"] = {
        "dataset": [{"path": "d.csv", "task": tasks}, {"name": "reuters", "task": tasks}],
        "grids": [{"balancing": balancing, "tune": {"ratio": [1], "params": {"C": [1], "metric": ["l1"]}}}],
    }
    write("old/manifest.json", json.dumps(manifest))
    assert StudyFolder(Path("old")).manifest.spec == {
        "dataset": [{"path": "d.csv", "positive": tasks}, {"name": "reuters", "task": tasks}],
        "grids": [{"balancing": balancing, "tune": {"ratios": [1], "C": [1], "params": {"metric": ["l1"]}}}],
    }


def test_a_folder_from_a_newer_format_is_refused_and_kept():
    shutil.copytree(FIXTURES / "results-1", "old")
    path = Path("old/study/manifest.json")
    write(path, path.read_text().replace('"format_version": 1', '"format_version": 99'))
    for command in (["plot", "old"], ["run", "old/study.yaml", "--out", "old"]):
        assert "newer rebalance" in cli(*command, status=2).stderr
    assert '"format_version": 99' in path.read_text()


def old_study(edit=("", "")):
    shutil.copytree(FIXTURES / "results-1", "old", dirs_exist_ok=True)
    spec = Path("old/study.yaml")
    return cli("run", write(spec, spec.read_text().replace(*edit)), "--out", "old", "--no-plot", "--jobs", 1).stderr


def test_a_nested_folder_of_format_1_is_recomputed_to_the_same_tables_and_says_so():
    assert "from another release, whose stored fits cannot be reused. So this run computes 6 fits" in old_study()
    before = (FIXTURES / "results-1/study/summary.csv").read_bytes().splitlines()
    for old, new in zip(before, Path("old/study/summary.csv").read_bytes().splitlines(), strict=True):
        assert new.startswith(old + b",")  # the medians follow


def test_a_folder_of_format_5_runs_again_although_its_near_copies_now_stay_together(monkeypatch):
    x, positive = blobs(30, 120, 6, shift=0)
    write_table("d.csv", np.vstack([x, x + 0.01]), np.tile(positive, 2))
    spec, path = "dataset: d.csv\nsplits: {repeats: 2}\nmachine: logistic\n", Path("results/s/manifest.json")
    with monkeypatch.context() as patched:
        patched.setattr("rebalance.data.checks.copies.near_pairs", lambda *_: np.empty((2, 0), int))
        study(spec)
    write(path, json.dumps(json.loads(path.read_text()) | {"format_version": 5}))
    assert "was corrected since" in study(spec).stderr


def test_a_store_from_a_newer_release_is_refused():
    old_study()
    with closing(sqlite3.connect("old/study/fits.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    assert "newer rebalance" in cli("run", "old/study.yaml", "--out", "old", status=2).stderr
