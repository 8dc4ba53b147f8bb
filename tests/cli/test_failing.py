"""A command that fails replaces nothing, over the table of commands."""

import errno
import importlib.util
import os
import shutil
import signal
import sys
from contextlib import chdir
from pathlib import Path

import click
import pandas as pd
import pytest
from claims import claims
from helpers import cli, write

import rebalance
from rebalance.cli import console, process, program
from rebalance.commands import finished_study
from rebalance.core import staging
from rebalance.core.outputs import Output
from rebalance.report.blocks import Paragraph
from rebalance.report.report import Report

REVIEW = "screen pool.csv --target fraud --log log.csv --next 0"
# Each command line, and a file that it writes.
WRITERS = {
    "init": ("init out", "out.yaml"),
    "plot": ("plot results", "results/s/s.png"),
    "report": ("report results", "results/s/comparisons.csv"),
    "data import": ("data import ahr --matrix ahr.svm", "imports/ahr.npz"),
    "export": ("export given.rbm --out out.onnx", "out.onnx"),
    "rank": ("rank pool.csv --target fraud --out out.csv", "out.csv"),
    "screen": (f"{REVIEW} --out out.ris", "out.ris"),
    "screen --simulate": ("screen d.csv --target fraud --simulate --html out.html", "out.html"),
    "predict": ("predict given.rbm d.csv --out out.csv", "out.csv"),
    "evaluate": ("evaluate given.rbm d.csv --html out.html", "out.html"),
    "fit": ("fit plain.yaml --out out.rbm", "out.rbm"),
}
WITHOUT_OUTPUTS = {"check", "explain", "schema", "table", "data list", "data download"}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("prepared")):
        rows = claims(200)
        rows.to_csv("d.csv", index=False)
        rows.assign(fraud=rows.fraud.where(rows.index < 60)).to_csv("pool.csv", index=False)
        write("ahr.svm", "0 1:1\n1 2:1\n2 1:1 2:1\n")
        write("plain.yaml", "dataset: {path: d.csv, ignore: note}\nscale: standard\nsplits: {repeats: 1}")
        cli("fit", "plain.yaml", "--out", "given.rbm")
        write("s.yaml", "dataset: {name: s3, rows: 300}\nsplits: {repeats: 2}\nbalancing: [none, cost]")
        cli("run", "s.yaml", "-j", 1, "--no-plot")
        cli(*REVIEW.split()[:-1], 3)
    return folder


@pytest.fixture
def inputs(prepared):
    shutil.copytree(prepared, ".", dirs_exist_ok=True)


def contents():
    """Every file, with the receipts and anything that was left half done."""
    files = (path for path in Path().rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if path.suffix != ".lock" and path.name != ".gitignore"}


def earlier_file(name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    return write(name, "earlier")


def names(group):
    for name, command in group.commands.items():
        yield from (f"{name} {inner}" for inner in names(command)) if isinstance(command, click.Group) else [name]


def test_every_command_has_a_case_here():
    assert set(names(program)) == {name.partition(" --")[0] for name in WRITERS} | WITHOUT_OUTPUTS | {*staging.RESUMING}
    assert (staging.RESUMING, staging.JUDGING) == (("run", "advise"), ("predict", "evaluate"))


@pytest.mark.parametrize("command", WRITERS)
def test_a_command_that_fails_after_its_last_write_replaces_nothing(inputs, command, monkeypatch):
    if command == "export" and not importlib.util.find_spec("onnxruntime"):
        pytest.skip("needs ONNX Runtime")
    line, name = WRITERS[command]
    path, before = earlier_file(name), contents()
    with monkeypatch.context() as patch:
        # This is a signal whose exception a library swallowed, so it comes to light only when the work is done.
        patch.setattr(process, "received", [signal.SIGTERM])
        result = cli(*line.split(), "--overwrite", status=143)
    assert contents() == before
    assert path.name not in result.output
    cli(*line.split(), "--overwrite")
    assert path.read_bytes() != b"earlier"
    assert not list(Path().rglob("*.partial"))


@pytest.fixture
def new_command(monkeypatch):
    """Add a command that replaces one file, makes another, and then ends as it is told to."""

    def add(end, name="new"):
        def work():
            for file in ("old.csv", "new.csv"):
                Output(Path(file), "ranking").write("later")
            console.say_once_written("Wrote both.")
            end()

        monkeypatch.setitem(program.commands, name, click.Command(name, callback=work))

    Output(Path("old.csv"), "ranking").write("earlier")
    return add


def raising(error):
    def end(*_, **__):
        raise error

    return end


@pytest.mark.parametrize(
    ("end", "status"),
    [
        (lambda: console.finish(Report(status=1)), 1),
        (lambda: console.finish(Report(status=2)), 2),
        (lambda: sys.exit(1), 1),
        (raising(rebalance.RebalanceError("No.")), 2),
        (raising(click.UsageError("No.")), 2),
        (raising(MemoryError), 2),
        (raising(KeyboardInterrupt), 130),
    ],
)
def test_a_new_command_is_covered_however_it_fails(new_command, end, status):
    new_command(end)
    before = contents()
    assert "Wrote" not in cli("new", status=status).output
    assert contents() == before


@pytest.mark.parametrize("end", [lambda: None, sys.exit, lambda: console.finish(Report())])
def test_a_new_command_writes_however_it_succeeds(new_command, end):
    new_command(end)
    assert cli("new").stderr == "Wrote both.\n"
    assert Path("old.csv").read_text() == Path("new.csv").read_text() == "later"


@pytest.mark.parametrize(
    ("name", "status", "content"), [("predict", 1, "later"), ("predict", 2, "earlier"), ("advise", 2, "later")]
)
def test_the_exceptions_go_no_further_than_they_are_listed(new_command, name, status, content):
    new_command(lambda: console.finish(Report(status=status)), name)
    cli(name, status=status)
    assert Path("old.csv").read_text() == content


@pytest.mark.parametrize("has_links", [True, False])
def test_if_the_last_rename_fails_the_earlier_ones_are_undone(new_command, monkeypatch, has_links):
    new_command(lambda: console.finish(Report([Paragraph("Wrote them.")])))
    before, real, refuse = contents(), Path.replace, raising(PermissionError(errno.EACCES, "In use"))
    monkeypatch.setattr(Path, "replace", lambda path, to: refuse() if to.name == "new.csv" else real(path, to))
    if not has_links:
        monkeypatch.setattr(os, "link", refuse)
    output = cli("new", status=2).output
    assert "new.csv: In use" in output and "Wrote" not in output
    assert contents() == before


@pytest.mark.parametrize(("code", "status", "content"), [(errno.ENOSPC, 2, "earlier"), (errno.EPIPE, 141, "later")])
def test_a_report_that_cannot_be_printed_is_a_failure_unless_its_reader_left(
    new_command, monkeypatch, code, status, content
):
    new_command(lambda: console.finish(Report([Paragraph("Done.")])))
    monkeypatch.setattr(console, "as_text", raising(OSError(code, os.strerror(code))))
    cli("new", status=status)
    assert Path("old.csv").read_text() == content


def test_a_page_shows_a_missed_limit(inputs):
    page = earlier_file("out.html")
    cli(*WRITERS["evaluate"][0].split(), "--overwrite", "--fail-over", "flagged=0%", status=1)
    assert "<html" in page.read_text("utf-8")


def test_a_refusal_in_the_second_study_keeps_the_figures_of_the_first(inputs):
    shutil.copytree("results/s", "results/t")
    earlier_file("results/t/s.png")
    before = contents()
    assert cli("plot", "results", status=2).stdout == ""
    assert contents() == before


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_python_replaces_nothing_if_it_raises(inputs, monkeypatch):
    results = rebalance.load_results("results/s")
    earlier_file("results/s/report.html")  # the last of the report's files
    before = contents()
    with pytest.raises(rebalance.RebalanceError, match="is kept"):
        results.report()
    monkeypatch.setattr(finished_study, "Report", raising(KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        results.plot()
    assert contents() == before


@pytest.mark.parametrize(
    "options",
    [
        "--log mistyped.csv --next 0",
        "--log mistyped.csv --next 0 --overwrite",
        "--log mistyped.csv --next 5 --search keys",
        "--log mistyped.csv --next 0 --target fraud",
        "--log excluded.csv --next 5 --search keys",
    ],
)
def test_an_empty_review_does_not_replace_included_records(inputs, options):
    write("mine.csv", "row,label\n100,yes\n101,no\n")
    write("excluded.csv", "row,label\n101,no\n")
    cli("screen", "pool.csv", "--log", "mine.csv", "--next", 0, "--out", "out.ris")
    before = contents()
    message = cli("screen", "pool.csv", *options.split(), "--out", "out.ris", status=2).stderr
    assert "out.ris is kept. Check the name in --log" in message
    assert contents() == before


def test_a_review_may_name_its_output_before_it_includes_a_record(inputs):
    for _ in range(2):
        rebalance.screen(pd.read_csv("pool.csv"), log="new.csv", search="keys", next=2, out="out.csv")
    assert (len(pd.read_csv("new.csv")), len(pd.read_csv("out.csv"))) == (4, 0)


@pytest.mark.parametrize(
    "line", ["predict given.rbm empty.csv", "rank empty.csv --like d.csv", "rank d.csv --target fraud"]
)
def test_no_rows_are_an_error(inputs, line):
    claims(10)[:0].to_csv("empty.csv", index=False)
    path = earlier_file("out.csv")
    cli(*line.split(), "--out", path, "--overwrite", status=2)
    assert path.read_text() == "earlier"
