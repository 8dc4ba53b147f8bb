"""Links, permissions, pipes and other commands at work on the same files."""

import errno
import fcntl
import os
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from claims import claims, fitted
from helpers import COMMAND, cli, study, write

from rebalance.commands import fit as fit_command
from rebalance.model import predict


@pytest.fixture
def expected():
    fitted(rows=300)
    claims(3000, 1).to_csv("new.csv", index=False)
    return cli("predict", "model.rbm", "new.csv").stdout


def test_out_follows_a_link_and_keeps_the_permissions(expected):
    write("private.csv", "").chmod(0o600)
    Path("latest.csv").symlink_to("private.csv")
    cli("predict", "model.rbm", "new.csv", "--out", "latest.csv")
    assert Path("latest.csv").is_symlink()
    assert (Path("private.csv").read_text(), Path("private.csv").stat().st_mode & 0o777) == (expected, 0o600)


def test_named_pipes_serve_as_input_and_output(expected):
    os.mkfifo("in"), os.mkfifo("out")
    with ThreadPoolExecutor() as pool:
        pool.submit(write, "in", Path("new.csv").read_text())
        received = pool.submit(Path("out").read_text)
        cli("predict", "model.rbm", "in", "--out", "out")
    assert received.result() == expected
    assert Path("out").is_fifo()
    assert "is a pipe" in cli("advise", "in", status=2).stderr


def test_standard_input_and_a_reader_that_leaves_early(expected):
    script = '("$@" predict model.rbm - < new.csv 2> said; echo $? > status) | head -1'
    first = subprocess.run(["sh", "-c", script, "sh", *COMMAND], capture_output=True, text=True).stdout
    assert first == expected.splitlines(keepends=True)[0]
    assert (Path("said").read_text(), Path("status").read_text()) == ("", "141\n")


def test_a_model_that_appears_during_training_is_kept(monkeypatch):
    real = fit_command.train
    monkeypatch.setattr(fit_command, "train", lambda *given: (write("model.rbm", "the other's"), real(*given))[1])
    spec = write("s.yaml", "dataset: {name: s3, rows: 600}")
    assert "is not known to be from rebalance" in cli("fit", spec, status=2).stderr
    assert Path("model.rbm").read_text() == "the other's"


def test_an_interrupted_predict_does_not_talk_of_fits(expected, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(predict, "write_predictions", interrupt)
    assert cli("predict", "model.rbm", "new.csv", "-o", "out.csv", status=130).stderr.strip() == "Interrupted."
    assert not list(Path().glob("*out.csv*"))


@pytest.mark.parametrize(("number", "name"), [(errno.ENOLCK, "SQLITE_BUSY"), (errno.ENOSYS, "SQLITE_IOERR_LOCK")])
def test_a_file_system_without_locks_is_named(number, name, monkeypatch):
    def refuse_lock(*_):
        raise OSError(number, os.strerror(number))

    def refuse_store(_):
        error = sqlite3.OperationalError("locked")
        error.sqlite_errorname = name
        raise error

    monkeypatch.setattr(fcntl, "lockf", refuse_lock)
    monkeypatch.setattr("rebalance.results.store.FitStore._open", refuse_store)
    assert "no working file locks" in study("dataset: {name: s3, rows: 600}", status=2).stderr


def test_cut_scores_are_named_and_a_rerun_mends_them():
    spec = "dataset: {name: s3, rows: 600}\nbalancing: [none, cost]\nscores: yes\nsplits: {repeats: 2}"
    study(spec)
    path = Path("results/s/scores.parquet")
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    assert "scores.parquet is damaged" in cli("report", "results/s", status=2).stderr
    assert "0 fits computed" in study(spec).stderr
    assert path.read_bytes() == whole
