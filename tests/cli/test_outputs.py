"""The one rule for the files that we write, over the table of commands."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from claims import SPEC, claims
from helpers import ROOT, cli, write

import rebalance
from rebalance.cli import program
from rebalance.core import files

WRITERS = {
    "predict": (["predict", "given.rbm", "d.csv", "--out", "out.csv"], "out.csv"),
    "rank": (["rank", "pool.csv", "--target", "fraud", "--out", "out.csv"], "out.csv"),
    "screen": (
        ["screen", "pool.csv", "--target", "fraud", "--log", "log.csv", "--next", 0, "--out", "out.csv"],
        "out.csv",
    ),
    "evaluate": (["evaluate", "given.rbm", "d.csv", "--html", "out.html"], "out.html"),
    "fit": (["fit", "s.yaml", "--out", "out.rbm"], "out.rbm"),
    "export": (["export", "plain.rbm", "--out", "out.onnx"], "out.onnx"),
    "init": (["init", "out"], "out.yaml"),
}
STUDY = "dataset: {name: s3, rows: 300}\nsplits: {repeats: 2}\nC: %s"
needs_runtime = pytest.mark.skipif(not importlib.util.find_spec("onnxruntime"), reason="needs ONNX Runtime")
each_writer = pytest.mark.parametrize(
    ("command", "name"),
    [pytest.param(*case, id=key, marks=[needs_runtime] * (key == "export")) for key, case in WRITERS.items()],
)


@pytest.fixture
def inputs():
    rows = claims(200)
    rows.to_csv("d.csv", index=False)
    rows.assign(fraud=rows.fraud.where(rows.index < 30)).to_csv("pool.csv", index=False)
    cli("fit", write("s.yaml", SPEC), "--out", "given.rbm")
    cli("fit", write("plain.yaml", "dataset: {path: d.csv, ignore: note}\nsplits: {repeats: 1}"), "--out", "plain.rbm")


def test_the_tables_here_cover_every_command():
    in_result_folders, print_only = {"run", "advise", "plot", "report"}, {"check", "explain", "schema", "table"}
    assert set(program.commands) == {*WRITERS, *in_result_folders, *print_only, "data"}


@each_writer
def test_only_our_own_unchanged_file_is_replaced(inputs, command, name):
    path = write(name, "the user's own")
    assert "not known to be from rebalance" in cli(*command, status=2).stderr
    assert path.read_text() == "the user's own"
    cli(*command, "--overwrite")
    cli(*command)

    ours = path.read_bytes()
    edited = bytes([ours[0] ^ 1]) + ours[1:]  # the same size, and below, the same time
    before = path.stat()
    write(name, edited)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "has changed since" in cli(*command, status=2).stderr
    assert path.read_bytes() == edited

    write(name, ours).chmod(0o444)
    assert "read-only" in cli(*command, status=2).stderr


@each_writer
def test_a_file_that_is_saved_during_the_work_is_kept(inputs, command, name, monkeypatch):
    cli(*command)
    real = files.partial_path
    monkeypatch.setattr(files, "partial_path", lambda path: (write(name, "100 labels"), real(path))[1])
    cli(*command, status=2)
    assert Path(name).read_text() == "100 labels"
    assert not list(Path().rglob("*.partial"))


@each_writer
def test_what_a_killed_command_left_is_removed_and_a_running_ones_is_not(inputs, command, name):
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    left, in_use = (write(f".{name}.{process}.partial", "half") for process in (ended.pid, os.getppid()))
    cli(*command)
    assert (left.exists(), in_use.exists()) == (False, True)


def test_one_commands_output_is_not_anothers_to_replace(inputs):
    cli(*WRITERS["rank"][0])
    assert "holds other output (ranking)" in cli(*WRITERS["predict"][0], status=2).stderr


def test_a_rerun_works_after_the_folder_has_moved(inputs):
    cli("predict", "given.rbm", "d.csv", "--out", "here/out.csv")
    Path("here").rename("there")
    cli("predict", "given.rbm", "pool.csv", "--out", "there/out.csv", "--reasons", 1)


def test_python_saves_a_model_under_the_same_rule(inputs):
    model = rebalance.load_model("given.rbm")
    model.save("given.rbm")
    with pytest.raises(rebalance.RebalanceError, match="is kept"):
        model.save("d.csv")
    model.save("d.csv", overwrite=True)
    assert rebalance.load_model("d.csv").threshold == model.threshold


@pytest.mark.parametrize("name", ["summary.csv", "manifest.json", "fits.sqlite", "notes.txt"])
@pytest.mark.parametrize(
    ("command", "folder"), [(["run", "s.yaml"], "results/s"), (["advise", "d.csv"], "results/d-advice")]
)
def test_a_folder_that_is_not_ours_is_refused(inputs, command, folder, name):
    Path(folder).mkdir(parents=True)
    write(f"{folder}/{name}", "the user's own")
    assert "is not a result folder" in cli(*command, status=2).stderr
    assert [(path.name, path.read_text()) for path in Path(folder).iterdir()] == [(name, "the user's own")]


def test_a_rerun_redoes_our_results_and_touches_nothing_else(inputs):
    cli("run", write("mine.yaml", STUDY % 1), "-j", 1)
    folder = Path("results/mine")
    cli("report", folder)
    cli("plot", folder, "--metric", "ap", "--format", "svg")
    cli("fit", "mine.yaml", "--out", folder / "model.rbm")
    theirs = [
        write(folder / name, "theirs") for name in ("mine.svg", "mine-1.png", "mine-2.png", "table.csv", "report.html")
    ]
    write(folder / "summary.csv", "damaged")

    cli("run", write("mine.yaml", STUDY % [1, 2]), "-j", 1)
    assert [path.read_text() for path in theirs] == ["theirs"] * 5
    assert (folder / "model.rbm").exists()
    assert len((folder / "summary.csv").read_text().splitlines()) == 3
    assert not (folder / "mine-ap.svg").exists() and not (folder / "comparisons.csv").exists()
    assert "is kept" in cli("plot", folder, "--format", "svg", status=2).stderr
    cli("plot", folder, "--format", "svg", "--overwrite")


def test_a_folder_without_receipts_keeps_the_users_figures_and_loses_its_own_stale_ones():
    from matplotlib.figure import Figure

    cli("run", write("mine.yaml", STUDY % 1), "-j", 1)
    folder = Path("results/mine")
    cli("plot", folder, "--metric", "ap", "--format", "pdf")
    cli("report", folder)
    shutil.rmtree(folder / ".rebalance")
    for name in ("mine.svg", "mine-1.png", "mine-2.png", "mine-3.pdf"):
        Figure().savefig(folder / name)
    cli("run", write("mine.yaml", STUDY % [1, 2]), "-j", 1)
    drawn = {path.name for path in folder.iterdir() if path.suffix in (".png", ".pdf", ".svg", ".html")}
    assert drawn == {"mine.png", "mine.pdf", "mine.svg", "mine-1.png", "mine-2.png", "mine-3.pdf"}


def test_a_shipped_result_folder_is_redone_with_no_flag():
    shutil.copytree(ROOT / "results/synthetic_s1", "results/synthetic_s1", ignore=shutil.ignore_patterns(".*", "*.pdf"))
    cli("plot", "results")
