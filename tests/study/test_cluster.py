import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import COMMAND, ROOT, cli, read_rows, write

distributed = pytest.importorskip("distributed")

SPEC = "dataset: {name: s1, rows: 1500}\nmachine: [hsvm1, hsvm2]\nC: [1, 100]\nsplits: {repeats: 30}\n"
SPEC += "balancing: {mode: mixture, ratios: [0, 1, all]}\n"
STORE = Path("results/s/fits.sqlite")
WORKER = ("--host", "127.0.0.1", "--nthreads", "1", "--no-nanny")
CRASH = """
import os
from rebalance.study.run import worker
real = worker.run_unit
worker.run_unit = lambda unit, data: (
    os._exit(1) if unit.split == 0 and 7 in [job.method.learner.C for job in unit.jobs] else real(unit, data)
)
"""
OTHER_NUMPY = """
from importlib import metadata
real = metadata.version
metadata.version = lambda name: "2.0.99" if name == "numpy" else real(name)
"""
# Dask turns to cloudpickle for a lambda, or for any other function that must travel as bytecode.
WITHOUT_BYTECODE = """
import os, cloudpickle
from rebalance.cli import main
cloudpickle.dumps = lambda *_, **__: os._exit(9)
main()
"""
OTHER_PYTHON = """
import sys
from distributed import versions
real = versions.get_system_info
if {is_other}:
    versions.get_system_info = lambda: real() | {{"python": "3.9.1.final.0"}}
"""


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


def start_member(*arguments):
    elsewhere = Path("workers").absolute()
    command = [sys.executable, "-m", "dask", *arguments, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(elsewhere), str(ROOT)])}
    return subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL, env=environment)


@contextmanager
def cluster(workers, startup=""):
    """The scheduler's address, a client, and the processes with the scheduler first."""
    address = free_address()
    Path("workers").mkdir()
    write("workers/sitecustomize.py", startup)
    members = [start_member("scheduler", "--host", address)]
    members += [start_member("worker", address, *WORKER) for _ in range(workers)]
    try:
        with distributed.Client(address, timeout=60) as client:
            if workers:
                client.wait_for_workers(workers, timeout=60)
            yield address, client, members
    finally:
        for member in members:
            member.kill()
            member.wait()


def start(address, spec=SPEC, program=COMMAND):
    command = [*program, "run", write("s.yaml", spec), "--no-plot", "--scheduler", address]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def under_way(address, program=COMMAND):
    process, size = start(address, program=program), STORE.stat().st_size if STORE.exists() else 0
    while not STORE.exists() or STORE.stat().st_size < size + 60_000:
        assert process.poll() is None
        time.sleep(0.01)
    return process


def holds_our_data(client):
    return "rebalance" in str(client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.worker_plugins)))


def test_a_run_that_is_terminated_and_then_loses_a_worker_gives_the_local_summary():
    with cluster(2) as (address, client, members):
        process = under_way(address)
        assert holds_our_data(client)
        process.terminate()
        assert "Traceback" not in process.communicate()[1]
        assert (process.returncode, holds_our_data(client)) == (143, False)
        process = under_way(address)
        members[1].kill()
        message = process.communicate()[1]
        assert (process.returncode, holds_our_data(client)) == (0, False), message
    cli("run", "s.yaml", "--out", "here", "--no-plot", "--jobs", 1)
    assert Path("results/s/summary.csv").read_bytes() == Path("here/s/summary.csv").read_bytes()


def test_workers_make_the_draws_of_a_generator_that_only_the_client_has():
    source = "from sklearn.datasets import make_moons\ndef draw(**keys):\n    return make_moons(noise=0.3, **keys)\n"
    spec = "dataset: {function: mine.draw, rows: 40}\nsplits: {draws: 4, test_rows: 50}\nmachine: logistic"
    command = ["run", write("s.yaml", spec), "--no-plot", "--plugin", write("mine.py", source)]
    with cluster(1) as (address, _, _):
        cli(*command, "--scheduler", address)
    cli(*command, "--out", "here", "--jobs", 1)
    assert Path("results/s/runs.csv").read_bytes() == Path("here/s/runs.csv").read_bytes()


def test_a_crashing_fit_is_blamed_after_two_workers_and_an_empty_cluster_is_named():
    spec = "dataset: {name: s3, rows: 600}\nC: [1, 7]\nsplits: {repeats: 2}"
    with cluster(3, CRASH) as (address, client, _):
        assert start(address, spec).wait(timeout=90) == 1
        assert [row["status"] for row in read_rows("results/s/runs.csv")] == ["ok", "ok", "failed", "ok"]
        assert len(client.nthreads()) == 1
        process = start(address, spec)
        assert any("No worker is left" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 130


@pytest.mark.filterwarnings("ignore:Mismatched versions")
def test_a_worker_with_other_libraries_is_refused():
    with cluster(1, OTHER_NUMPY) as (address, _, _):
        process = start(address)
        assert "has numpy 2.0.99, and this machine has" in process.communicate()[1]
    assert process.returncode == 2


@pytest.mark.parametrize("member", ["scheduler", "worker"])
def test_another_python_is_refused_before_anything_is_pickled(member, monkeypatch):
    with cluster(1, OTHER_PYTHON.format(is_other=f"'{member}' in sys.orig_argv")) as (address, _, _):
        for sender in ("register_plugin", "submit", "run", "run_on_scheduler"):
            monkeypatch.delattr(distributed.Client, sender)
        message = cli("run", write("s.yaml", SPEC), "--scheduler", address, status=2).stderr
    assert f"The Dask {member} at tcp://127.0.0.1:" in message
    assert "runs Python 3.9, and this machine runs 3." in message


def test_a_worker_that_joins_later_with_another_python_is_refused():
    with cluster(0, OTHER_PYTHON.format(is_other="'worker' in sys.orig_argv")) as (address, _, members):
        process = start(address)
        assert any("No worker is left" in line for line in process.stderr)
        members.append(start_member("worker", address, *WORKER))
        assert "runs Python 3.9" in process.communicate(timeout=90)[1]
    assert process.returncode == 2


def test_a_lost_scheduler_gives_one_message():
    with cluster(1) as (address, client, members):
        client.close()
        process = under_way(address)
        members[0].kill()
        _, message = process.communicate(timeout=90)[1].splitlines()
    assert (process.returncode, message.startswith("Error: Lost the Dask scheduler")) == (2, True)


def test_an_absent_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr("rebalance.study.run.cluster.CONNECT_SECONDS", 1)
    result = cli("run", write("s.yaml", SPEC), "--scheduler", free_address(), status=2)
    assert "Cannot reach a Dask scheduler" in result.stderr


def test_a_paused_worker_is_named_and_its_fits_go_elsewhere_with_no_bytecode_sent():
    def pause(dask_worker):
        dask_worker.periodic_callbacks["memory_monitor"].stop()  # or it would resume the worker at once
        dask_worker.status = distributed.Status.paused

    with cluster(2) as (address, client, _):
        process = under_way(address, [sys.executable, "-c", WITHOUT_BYTECODE])
        client.run(pause, workers=[min(client.nthreads())])
        assert "has paused for lack of memory" in process.communicate(timeout=120)[1]
    assert process.returncode == 0
    assert {row["status"] for row in read_rows("results/s/runs.csv")} <= {"ok", "flat"}
