import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import blobs, cli, figure_texts, read_rows, study, write_table

from rebalance.study.run import identity, worker

SPEC = "dataset: d.csv\nmachine: [hsvm1, hsvm2]\nC: 10\nsplits: {repeats: 3}\n"
SPEC += "balancing: {mode: proportion, ratios: [0:1, 0.2:1, 1:1, 1:0]}\n"


RUNS, SUMMARY = Path("results/s/runs.csv"), Path("results/s/summary.csv")


@pytest.fixture(autouse=True)
def data(isolated):
    return write_table("d.csv", *blobs())


@pytest.mark.parametrize("threads", [1, 2], ids=["forked workers", "spawned workers"])
def test_jobs_do_not_change_a_byte(threads):
    spec = SPEC + "grids: [{}, {machine: [bsvc, hkme-qdc], balancing: undersample, kernel: {name: rbf, gamma: 1}}]"
    study(spec)
    extra_thread = "threading.Thread(target=threading.Event().wait, daemon=True).start(); " * (threads - 1)
    script = f"import threading, rebalance; {extra_thread}rebalance.run('s.yaml', 'parallel', jobs=2)"
    subprocess.run([sys.executable, "-c", script], check=True)
    for name in ("summary.csv", "runs.csv"):
        assert Path("parallel/s", name).read_bytes() == Path("results/s", name).read_bytes()


def test_row_order_of_a_fixed_training_file_changes_nothing():
    x, positive = blobs(shift=0.5)
    write_table("test.csv", *blobs(shift=0.5, seed=1))
    tables = []
    for order in (np.arange(120), np.random.default_rng(0).permutation(120)):
        write_table("d.csv", x[order], positive[order])
        study(SPEC.replace("repeats: 3", "test: test.csv"), "--overwrite")
        tables.append(RUNS.read_bytes())
    assert tables[0] == tables[1]


def test_a_wider_grid_reuses_fits_and_a_narrower_one_loses_none():
    study(SPEC)
    before = read_rows(RUNS)
    assert "0 fits computed, 24 reused" in study(SPEC).stderr
    assert (
        "40 fits computed, 24 reused"
        in study(SPEC.replace("C: 10", "C: [10, 1]").replace("repeats: 3", "repeats: 4")).stderr
    )
    assert all(row in read_rows(RUNS) for row in before)
    assert "0 fits computed" in study(SPEC.replace("[hsvm1, hsvm2]", "hsvm1")).stderr
    assert "0 fits computed" in study(SPEC).stderr


@pytest.mark.parametrize("change", ["data", "seed", "train", "other file"])
def test_a_different_study_never_overwrites_silently(change):
    study(SPEC)
    before = RUNS.read_bytes()
    if change in ("data", "other file"):
        write_table("d.csv" if change == "data" else "e.csv", *blobs(seed=1))
    edit = {"seed": ("repeats: 3", "seed: 1"), "train": ("repeats: 3", "train: 0.5"), "other file": ("d.csv", "e.csv")}
    spec = SPEC.replace(*edit.get(change, ("", "")))
    assert "--overwrite" in study(spec, status=2).stderr
    assert RUNS.read_bytes() == before
    assert " 0 reused" in study(spec, "--overwrite").stderr


def test_without_runs_csv_or_with_a_new_solver_all_is_recomputed(monkeypatch):
    study(SPEC)
    RUNS.unlink()
    assert "24 fits computed" in study(SPEC).stderr
    monkeypatch.setattr(identity, "SOLVER_VERSION", identity.SOLVER_VERSION + 1)
    assert "24 fits computed" in study(SPEC).stderr


def test_figures_and_reports_go_only_when_their_tables_change():
    study(SPEC)
    cli("plot", "results")
    cli("report", "results")
    RUNS.unlink()
    study(SPEC)
    assert {"s.png", "report.html"} <= {path.name for path in RUNS.parent.iterdir()}
    study(SPEC.replace("C: 10", "C: 1"))
    assert not {"s.png", "report.html"} & {path.name for path in RUNS.parent.iterdir()}


def test_a_failing_fit_is_recorded_skipped_in_means_and_retried(monkeypatch):
    real, calls = worker.train, []

    def fails_once(training, method):
        calls.append(method)
        return 1 / 0 if len(calls) == 1 else real(training, method)

    monkeypatch.setattr(worker, "train", fails_once)
    assert "1 failed" in study(SPEC, status=1).stderr
    (failed,) = (row for row in read_rows(RUNS) if row["status"] == "failed")
    assert (failed["aroc"], failed["note"]) == ("", "ZeroDivisionError: division by zero")
    same = [r for r in read_rows(RUNS) if (r["machine"], r["ratio"]) == (failed["machine"], failed["ratio"])]
    (row,) = (row for row in read_rows(SUMMARY) if row["n_failed"] == "1")
    assert row["aroc_mean"] == f"{statistics.mean(float(r['aroc']) for r in same if r['aroc']):.6f}"
    assert "1 fit computed" in study(SPEC).stderr


def test_an_unsolvable_fit_is_uncertified_and_exits_1():
    x, positive = blobs(shift=0.3)
    write_table("d.csv", x * 1e9, positive)
    study("dataset: d.csv\nscale: none\nkernel: {name: poly, degree: 2}\nsplits: {repeats: 1}", status=1)
    assert "scale the features" in read_rows(RUNS)[0]["note"]
    assert "has uncertified or failed fits" in figure_texts("results/s")
