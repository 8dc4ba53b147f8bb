"""Running units on this machine's cores. Processes, not threads: the C libraries keep global state."""

import importlib
import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager
from functools import partial
from multiprocessing import resource_tracker
from typing import Any

from rebalance.core.waiting import TICK_SECONDS, in_background
from rebalance.data.dataset import Dataset
from rebalance.results.record import FitRecord
from rebalance.solvers.threads import single_threaded
from rebalance.study.run import worker_start
from rebalance.study.run.unit import Unit
from rebalance.study.run.worker import run_unit

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
CRASH_NOTE = "the worker process died on this fit, perhaps for lack of memory"
MOST_CRASHES = 2  # of one fit running alone


def run_here(units: Sequence[Unit], datasets: Mapping[str, Dataset]) -> Generator[list[FitRecord], None, None]:
    for unit in units:
        future = in_background(partial(_run_on_one_thread, unit, datasets))
        while not wait([future], TICK_SECONDS).done:
            yield []
        yield future.result()


def _run_on_one_thread(unit: Unit, datasets: Mapping[str, Dataset]) -> list[FitRecord]:
    with single_threaded():  # OpenMP's limit holds only for the thread that sets it
        return run_unit(unit, datasets)


def run_in_workers(
    units: Sequence[Unit], datasets: Mapping[str, Dataset], workers: int
) -> Generator[list[FitRecord], None, None]:
    queue, samplers = deque(units), {job.method.sampler for unit in units for job in unit.jobs}
    if _can_fork() and any("imbalanced-learn" in sampler.candidates[0].libraries for sampler in samplers):
        importlib.import_module("imblearn")  # which takes as long as hundreds of small fits, and forks inherit it
    while queue:
        suspects = yield from _until_crash(queue, datasets, min(workers, len(queue)))
        for unit in suspects:
            yield from _alone(unit, datasets)


def _alone(unit: Unit, datasets: Mapping[str, Dataset]) -> Iterator[list[FitRecord]]:
    """Rerun a unit that was under way in a crash. If it is the cause, narrow that down to its fits."""
    for _ in range(MOST_CRASHES):
        if not (yield from _until_crash(deque([unit]), datasets, 1)):
            return
    if not unit.halves():
        yield [FitRecord.failure(job.fit_id, CRASH_NOTE) for job in unit.jobs]
    for half in unit.halves():
        yield from _alone(half, datasets)


def _until_crash(
    queue: deque[Unit], datasets: Mapping[str, Dataset], workers: int
) -> Generator[list[FitRecord], None, list[Unit]]:
    """Work through the queue. If a process dies, return the units that were under way."""
    executor = _executor(datasets, workers)
    running: dict[Future[Any], Unit] = {}
    try:
        while queue or running:
            while queue and len(running) < 2 * workers:
                with _interrupts_deferred():
                    future = executor.submit(worker_start.work, queue[0])
                    running[future] = queue.popleft()
            while not (done := wait(running, TICK_SECONDS, FIRST_COMPLETED).done):
                yield []
            for future in sorted(done, key=lambda future: bool(future.exception())):
                yield future.result()
                del running[future]
    except (BrokenExecutor, BrokenPipeError):
        return list(running.values()) or [queue.popleft()]
    finally:
        _stop(executor, running)
    return []


def _stop(executor: Any, futures: Collection[Future[Any]]) -> None:
    """loky's manager thread dies with a traceback if workers are killed before it has taken up all work."""
    deadline = time.monotonic() + 2
    while time.monotonic() < deadline and not all(future.running() or future.done() for future in futures):
        time.sleep(0.005)
    executor.shutdown(kill_workers=True)


def _can_fork() -> bool:
    """Forked workers start at once and share the data's memory, but are safe only without other threads."""
    return sys.platform == "linux" and threading.active_count() == 1


def _executor(datasets: Mapping[str, Dataset], workers: int) -> Any:
    from joblib.externals.loky import ProcessPoolExecutor

    # loky warns when it renews a worker that has grown, as one does on meeting a large kernel.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    if _can_fork():
        context = multiprocessing.get_context("fork")
        return ProcessPoolExecutor(
            workers, context=context, initializer=_start_forked, initargs=(datasets, os.getpid())
        )
    if os.name == "posix":
        resource_tracker.ensure_running()  # starting it later would lift the block on Ctrl-C
    arguments = (worker_start.pack(datasets), os.getpid())
    return ProcessPoolExecutor(workers, initializer=worker_start.start_packed, initargs=arguments, env=ONE_THREAD)


def _start_forked(datasets: Mapping[str, Dataset], parent: int) -> None:
    os.environ.update(ONE_THREAD)  # for libraries that load later
    single_threaded()
    worker_start.start(datasets, parent)


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """A process started in here inherits the block, so Ctrl-C cannot hit it halfway through its imports."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)
