import os
import random
import re
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import COMMAND, blobs, cli, read_rows, write

from rebalance.results.store import FitStore

SPEC = "dataset: {name: s1, rows: 1500}\nmachine: [hsvm1, hsvm2]\nC: [1, 100]\nsplits: {repeats: 30}\n"
SPEC += "balancing: {mode: mixture, ratios: [0, 1, all]}\n"


FITS = 360


STORE, SUMMARY = Path("results/s/fits.sqlite"), Path("results/s/summary.csv")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    cli("run", write(folder / "s.yaml", SPEC), "--out", folder, "--no-plot", "--jobs", 1)
    return (folder / "s/summary.csv").read_bytes()


def start(*flags, **options):
    command = [*COMMAND, "run", write("s.yaml", SPEC), "--no-plot", "--jobs", "2", *flags]
    return subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, start_new_session=True, **options
    )


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def store_size():
    return STORE.stat().st_size if STORE.exists() else 0


def wait_for_some_fits():
    wait_for(lambda: store_size() > 60_000)


def stored_fits():
    with suppress(sqlite3.Error), closing(sqlite3.connect(STORE)) as db:
        return db.execute("SELECT count(*) FROM fits").fetchone()[0]
    return 0


def survivors(process):
    found = []
    for other in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            found += [other] * (os.getsid(other.pid) == process.pid and other.status() != psutil.STATUS_ZOMBIE)
    return found


def assert_resumes(undisturbed):
    kept, process = stored_fits(), start()
    assert re.search(rf" {FITS - kept} fits? computed, {kept} reused", process.communicate()[1])
    assert process.returncode == 0
    assert SUMMARY.read_bytes() == undisturbed
    assert len(read_rows("results/s/runs.csv")) == FITS
    assert {path.name for path in STORE.parent.iterdir()} == {
        "fits.sqlite",
        "manifest.json",
        "runs.csv",
        "summary.csv",
        ".rebalance",
        "figure-curves.csv",
    }


def test_kills_at_random_moments_lose_nothing_and_leave_no_orphan(undisturbed):
    chance, kept = random.Random(0), [0]
    for _ in range(7):
        size, process = store_size(), start()
        if chance.random() < 0.3:
            time.sleep(chance.uniform(0.2, 1.5))
        else:
            wait_for(lambda p=process, before=size: store_size() > before or p.poll() is not None)
            time.sleep(chance.uniform(0, 0.1))
        process.kill()
        process.communicate()
        wait_for(lambda p=process: not survivors(p))
        kept.append(stored_fits())
    assert kept == sorted(kept)
    assert len(set(kept)) > 2
    assert_resumes(undisturbed)


@pytest.mark.parametrize("moment", ["workers starting", "mid-run"])
def test_ctrl_c_exits_130_quietly(undisturbed, moment):
    process = start()
    wait_for_some_fits() if moment == "mid-run" else wait_for(lambda: len(survivors(process)) > 1)
    os.killpg(process.pid, signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    wait_for(lambda: not survivors(process))
    assert stored_fits() > 0 or moment != "mid-run"
    assert_resumes(undisturbed)


def test_ctrl_c_just_after_a_submission_is_quiet():
    # A slow manager thread makes certain what is otherwise a rare race: work still queued at shutdown.
    script = """
import signal, time
from joblib.externals.loky.process_executor import ProcessPoolExecutor as Pool, _ExecutorManagerThread as Manager
from rebalance.cli import main
wait, submit, calls = Manager.wait_result_broken_or_wakeup, Pool.submit, []
Manager.wait_result_broken_or_wakeup = lambda self: (wait(self), time.sleep(0.3))[0]
def interrupted(*arguments):
    calls.append(submit(*arguments))
    time.sleep(0.05)
    if len(calls) == 3:
        signal.raise_signal(signal.SIGINT)
    return calls[-1]
Pool.submit = interrupted
main()
"""
    command = [sys.executable, "-c", script, "run", write("s.yaml", SPEC), "--no-plot", "-j2"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert "Traceback" not in result.stderr
    assert result.returncode == 130


def test_a_killed_worker_costs_nothing(undisturbed):
    process = start()
    wait_for_some_fits()
    max(psutil.Process(process.pid).children(), key=lambda child: child.memory_info().rss).kill()
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 0
    assert SUMMARY.read_bytes() == undisturbed


@pytest.mark.parametrize("repeats", [1, 2])
def test_a_fit_that_always_crashes_its_process_fails_alone(repeats):
    write(
        "sitecustomize.py",
        "import os\nfrom rebalance.study.run import worker\nreal = worker.run_unit\n"
        "worker.run_unit = lambda unit, data: "
        "os._exit(1) if unit.split == 0 and 7 in [j.method.learner.C for j in unit.jobs] else real(unit, data)\n",
    )
    write("s.yaml", f"dataset: {{name: s3, rows: 600}}\nC: [1, 7]\nsplits: {{repeats: {repeats}}}")
    result = subprocess.run([*COMMAND, "run", "s.yaml", "--no-plot", "-j2"], env=os.environ | {"PYTHONPATH": "."})
    assert result.returncode == 1
    assert [row["status"] for row in read_rows("results/s/runs.csv")] == ["ok", "ok", "failed", "ok"][:: 3 - repeats]


def test_a_full_disk_keeps_finished_fits(undisturbed):
    process = start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000)))
    message = process.communicate()[1]
    assert process.returncode == 2
    assert "Free some disk space" in message
    assert "Traceback" not in message
    assert 0 < stored_fits() < FITS
    assert_resumes(undisturbed)


def test_a_second_run_on_one_folder_is_turned_away():
    with FitStore(STORE.parent):
        process = start("--overwrite")
        assert "Another run is using" in process.communicate()[1]
    assert process.returncode == 2


def test_runs_started_together_leave_a_whole_study(undisturbed):
    processes = [start() for _ in range(3)]
    assert not any("Traceback" in process.communicate()[1] for process in processes)
    assert min(process.returncode for process in processes) == 0
    assert SUMMARY.read_bytes() == undisturbed


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
@pytest.mark.parametrize("command", ["run --jobs 1", "run --jobs 2", "fit"])
def test_a_signal_ends_a_fit_that_would_stay_in_libsvm_for_minutes(command, number, status):
    x, positive = blobs(3000, 27_000, 2, shift=0.1)
    np.savez("d.npz", X=x, y=positive)
    write("s.yaml", "dataset: d.npz\nmachine: bsvc\nC: 1e6\nkernel: {name: rbf, gamma: 5}\nsplits: {repeats: 2}")
    write(
        "sitecustomize.py",
        "from rebalance.solvers import libsvm\nreal = libsvm.without_c_errors\n"
        "libsvm.without_c_errors = lambda: (open('inside', 'w').close(), real())[1]\n",
    )
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    process = subprocess.Popen([*COMMAND, *command.split(), "s.yaml"], env=os.environ | {"PYTHONPATH": "."}, **options)
    try:
        wait_for(Path("inside").exists)
        time.sleep(0.2)
        os.killpg(process.pid, number)
        assert "Traceback" not in process.communicate(timeout=30)[1]
    finally:
        process.kill()
    assert process.returncode == status
    wait_for(lambda: not survivors(process))
    assert not list(Path().rglob("*.partial"))
