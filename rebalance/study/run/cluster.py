"""Running units on a Dask cluster. Data travels over the network, so workers need no shared files.

A worker that has paused for lack of memory gets no fits until it resumes. A `boosting` study needs LightGBM on the
client as well as on the workers, since the client checks the libraries when it plans the study.
"""

import logging
import queue
import sys
import time
import uuid
import warnings
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib.metadata import PackageNotFoundError
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from rebalance._version import __version__
from rebalance.core.errors import RebalanceError
from rebalance.core.parameters import library_version
from rebalance.core.waiting import TICK_SECONDS
from rebalance.data.dataset import Dataset
from rebalance.results.record import FitRecord
from rebalance.solvers.threads import single_threaded
from rebalance.study.run.local import CRASH_NOTE
from rebalance.study.run.unit import Unit
from rebalance.study.run.worker import run_unit

CONNECT_SECONDS = 10
QUIET_TICKS = 5  # without a worker, before that is said: a nanny restarts one sooner


class StudyData(WorkerPlugin):
    """The scheduler hands a plugin to each worker once, also to one that joins or restarts later."""

    def __init__(self, datasets: Mapping[str, Dataset], libraries: Sequence[str]) -> None:
        self.datasets = datasets
        self.versions = {name: _version(name) for name in ("rebalance", *libraries)}


@dataclass(frozen=True)
class _Task:
    unit: Unit
    is_suspect: bool = False  # a worker has died under it before


def run_on_cluster(
    units: Sequence[Unit],
    datasets: Mapping[str, Dataset],
    address: str,
    libraries: Sequence[str],
    on_warning: Callable[[str], None],
) -> Generator[list[FitRecord], None, None]:
    name = f"rebalance-{uuid.uuid4().hex}"
    with _without_dasks_log():
        try:
            with warnings.catch_warnings(action="ignore"):  # of versions, since those that matter are checked below
                client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise RebalanceError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        try:
            _require_same_python(client)
            with warnings.catch_warnings(action="ignore"):  # of the data's size
                client.register_plugin(StudyData(datasets, libraries), name=name)
            yield from _Dispatcher(client, name, on_warning).results(units)
        except ImportError as error:
            raise RebalanceError(f"The cluster at {address} failed: {error}. Install rebalance on it.") from error
        except Exception as error:
            is_lost = isinstance(error, OSError | CancelledError) or client.status != "running"
            if isinstance(error, RebalanceError) or not is_lost:
                raise
            raise RebalanceError(
                f"Lost the Dask scheduler at {address}. Finished fits are kept. Check that it is up, then run again."
            ) from error
        finally:
            with suppress(Exception):  # the scheduler may be gone
                if client.status == "running":
                    client.unregister_worker_plugin(name)
            with suppress(Exception):
                client.close(timeout=CONNECT_SECONDS)


def _require_same_python(client: Client) -> set[str]:
    """Refuse a cluster with another Python, where pickled code can crash. Returns the workers that answered.

    Dask asks for the versions without pickling anything, so this is safe on any cluster.
    """
    versions: Any = client.get_versions()
    members = {f"scheduler at {client.scheduler.address}": versions["scheduler"]}
    members |= {f"worker at {address}": found for address, found in versions["workers"].items()}
    ours = f"{sys.version_info.major}.{sys.version_info.minor}"
    for member, found in members.items():
        if (theirs := ".".join(found["host"]["python"].split(".")[:2])) != ours:
            raise RebalanceError(
                f"The Dask {member} runs Python {theirs}, and this machine runs {ours}. Dask cannot send work "
                f"between different versions, so start the scheduler and every worker with Python {ours}."
            )
    return set(versions["workers"])


@contextmanager
def _without_dasks_log() -> Iterator[None]:
    """Silence Dask's log, which would report a lost scheduler with several tracebacks."""
    levels = {log: log.level for log in map(logging.getLogger, ("distributed", "distributed.client", "tornado"))}
    for log in levels:
        log.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for log, level in levels.items():
            log.setLevel(level)


class _Dispatcher:
    """Pins each unit to one worker. Left to itself, Dask would try a fit that crashes on four of them."""

    def __init__(self, client: Client, plugin: str, on_warning: Callable[[str], None]) -> None:
        self._client, self._plugin, self._on_warning = client, plugin, on_warning
        self._pending: deque[_Task] = deque()
        self._running: dict[Any, tuple[_Task, str]] = {}
        self._finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._threads: dict[str, int] = {}
        self._checked: set[str] = set()  # the workers that are known to have this machine's Python
        self._paused: set[str] = set()
        self._idle_ticks = 0

    def results(self, units: Sequence[Unit]) -> Iterator[list[FitRecord]]:
        self._pending.extend(map(_Task, units))
        next_count = 0.0
        while self._pending or self._running:
            if time.monotonic() >= next_count:
                yield self._count_workers()
                next_count = time.monotonic() + TICK_SECONDS
            self._submit()
            with suppress(queue.Empty):
                yield self._collect(self._finished.get(timeout=TICK_SECONDS))

    def _count_workers(self) -> list[FitRecord]:
        """Note which workers are left, and deal with the units of lost ones. Returns the fits that have now failed."""
        workers = self._client.scheduler_info(n_workers=-1).get("workers", {})
        if workers.keys() - self._checked:  # a worker can join at any time
            self._checked |= _require_same_python(self._client)
        self._threads = {address: about["nthreads"] for address, about in workers.items() if address in self._checked}
        self._avoid_paused_workers({address for address, about in workers.items() if about["status"] == "paused"})
        self._idle_ticks = 0 if self._threads else self._idle_ticks + 1
        if self._idle_ticks == QUIET_TICKS:
            self._on_warning("No worker is left on the cluster. Waiting for one; finished fits are kept if you stop.")
        lost = [future for future, (_, worker) in self._running.items() if worker not in self._threads]
        for future in lost:
            future.release()
        return [failure for future in lost for failure in self._blame(self._running.pop(future)[0])]

    def _avoid_paused_workers(self, paused: set[str]) -> None:
        """A worker that is short of memory goes on with its current unit, but starts no other."""
        for worker in paused - self._paused:
            self._on_warning(f"The worker at {worker} has paused for lack of memory. It gets no fits until it resumes.")
        self._paused = paused
        pinned = {future: worker for future, (_, worker) in self._running.items() if worker in paused}
        if not pinned:
            return
        started = self._client.run(_started_keys, workers=list(set(pinned.values())), on_error="ignore")
        for future, worker in pinned.items():
            if not future.done() and future.key not in started.get(worker, [future.key]):
                future.release()
                self._pending.appendleft(self._running.pop(future)[0])

    def _submit(self) -> None:
        busy = Counter(worker for _, worker in self._running.values())
        alone = {worker for task, worker in self._running.values() if task.is_suspect}
        for worker, threads in self._threads.items():
            while self._pending and busy[worker] < threads and worker not in alone | self._paused:
                if self._pending[0].is_suspect:  # it must not take other fits with it
                    if busy[worker]:
                        break
                    alone.add(worker)
                task = self._pending.popleft()
                future = self._client.submit(_work, task.unit, self._plugin, pure=False, workers=[worker])
                future.add_done_callback(self._finished.put)
                self._running[future] = task, worker
                busy[worker] += 1

    def _collect(self, future: Any) -> list[FitRecord]:
        if future not in self._running:
            return []
        try:
            records: list[FitRecord] = future.result(timeout=CONNECT_SECONDS)
        except TimeoutError:  # its worker may have died with the result, which the next count shows
            self._finished.put(future)
            return []
        except KilledWorker:
            records = self._blame(self._running[future][0])
        del self._running[future]
        return records

    def _blame(self, task: _Task) -> list[FitRecord]:
        """Deal with a unit whose worker died. Returns its fits as failed if this was its second death.

        After the first death its fits are queued again one by one, so that only the fit that crashes will fail.
        """
        unit = task.unit
        if task.is_suspect:
            return [FitRecord.failure(job.fit_id, CRASH_NOTE) for job in unit.jobs]
        singles = [replace(unit, jobs=(job,)) for job in unit.jobs] if unit.halves() else [unit]
        self._pending.extend(_Task(single, is_suspect=True) for single in singles)
        return []


def _started_keys(dask_worker: Any) -> list[Any]:
    """Runs on a worker. It is a named function, because a lambda would travel as bytecode."""
    return [task.key for task in dask_worker.state.executing]


def _version(name: str) -> str:
    try:
        return __version__ if name == "rebalance" else library_version(name)
    except PackageNotFoundError:
        return "(none)"


def _work(unit: Unit, plugin: str) -> list[FitRecord]:
    worker = get_worker()
    data: Any = worker.plugins[plugin]
    for name, wanted in data.versions.items():
        if _version(name) != wanted:
            raise RebalanceError(
                f"The worker at {worker.address} has {name} {_version(name)}, and this machine has {wanted}. "
                "Fits are stored under this machine's versions, so install the same on every worker."
            )
    single_threaded()  # left in force: restoring it would race with the worker's other threads
    return run_unit(unit, data.datasets)
