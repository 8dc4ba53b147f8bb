import os
import subprocess
from pathlib import Path

import numpy as np
from helpers import COMMAND, blobs, cli, study, write, write_table

from rebalance.advisor import planning
from rebalance.cli.progress import Log
from rebalance.study.run import local


def test_the_number_of_fits_is_stated_first():
    assert study("dataset: s3\nsplits: {repeats: 2}").stderr.startswith("s: starting 2 fits.")
    assert study("dataset: s3\nsplits: {repeats: 5}").stderr.startswith("s: starting 3 fits of 5.")


def test_the_log_has_a_line_each_half_minute_with_the_time_left(capsys):
    log = Log("s", iter([0, 0, 29, 30, 45, 60]).__next__)
    for done in (10, 10, 10, 12, 15):
        log(done, 100)
    assert capsys.readouterr().err.splitlines() == [
        "s: 10 of 100 fits after 30 s, time left unknown.",
        "s: 15 of 100 fits after 60 s, about 17 min left.",
    ]


def test_a_long_fit_does_not_silence_the_log(monkeypatch):
    monkeypatch.setattr(local, "TICK_SECONDS", 0.0001)
    monkeypatch.setattr("rebalance.cli.progress.LOG_SECONDS", 0)
    for jobs in (1, 2):
        result = cli(
            "run", write("s.yaml", "dataset: s1\nsplits: {repeats: 1}"), "-j", jobs, "--no-plot", "--overwrite"
        )
        assert result.stderr.count("0 of 1 fits after") > 1


def test_check_warns_of_hours_and_names_landmarks():
    x, positive = blobs(2000, 198_000, 2)
    np.savez("d.npz", X=x, y=positive)
    assert "`landmarks`" in cli("check", write("s.yaml", "dataset: d.npz\nmachine: bsvc\nsplits: {repeats: 1}")).stderr
    assert "hours" not in cli("check", write("s.yaml", "dataset: d.npz\nkernel: {name: rbf, landmarks: 100}")).stderr


def test_tiny_values_get_a_warning_that_names_scale():
    x, positive = blobs()
    write_table("d.csv", x * 1e-9, positive)
    assert "`scale: standard`" in cli("check", write("s.yaml", "dataset: d.csv\nscale: none")).stderr


def test_redirected_output_may_hold_any_text():
    write("d.csv", "größe,y\n1,是\n2,否\n3,否\n")
    plain = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    for keys, expected in ((plain, "是".encode()), ({"PYTHONIOENCODING": "cp1252"}, b"\\u662f")):
        assert expected in subprocess.check_output([*COMMAND, "check", "d.csv"], env=os.environ | keys)


def test_a_file_on_another_drive_keeps_its_whole_path(monkeypatch):
    def refuse(*paths):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    monkeypatch.setattr(os.path, "relpath", refuse)
    saved = planning._with_relative_paths({"dataset": {"path": "d.csv"}, "splits": {}}, Path("out"))
    monkeypatch.undo()
    assert Path(saved["dataset"]["path"]).is_absolute()
