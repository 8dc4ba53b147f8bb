"""Running units on a Dask cluster. Data travels over the network, so workers need no shared files."""

import uuid
import warnings
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker

from rebalance._version import __version__
from rebalance.core.errors import RebalanceError
from rebalance.data.dataset import Dataset
from rebalance.results.record import FitRecord
from rebalance.solvers.threads import single_threaded
from rebalance.study.local import CRASH_NOTE
from rebalance.study.unit import Unit
from rebalance.study.worker import run_unit

CONNECT_SECONDS = 10
MOST_SUBMITTED = 2000


class StudyData(WorkerPlugin):
    """The scheduler hands a plugin to each worker once, also to one that joins or restarts later."""

    def __init__(self, datasets: Mapping[str, Dataset]) -> None:
        self.datasets = datasets
        self.version = __version__


def run_on_cluster(
    units: Sequence[Unit], datasets: Mapping[str, Dataset], address: str
) -> Generator[list[FitRecord], None, None]:
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RebalanceError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    name = f"rebalance-{uuid.uuid4().hex}"
    try:
        with warnings.catch_warnings(action="ignore"):  # of the data's size
            client.register_plugin(StudyData(datasets), name=name)
        yield from _results(client, list(reversed(units)), name)
    except (OSError, CancelledError, ImportError) as error:
        raise RebalanceError(
            f"The cluster at {address} failed: {error}. Finished fits are kept. Check that it is up and "
            "that rebalance is installed on it, then run again."
        ) from error
    finally:
        with suppress(Exception):  # the scheduler may be gone
            if client.status == "running":
                client.unregister_worker_plugin(name)
        client.close()


def _results(client: Client, pending: list[Unit], name: str) -> Generator[list[FitRecord], None, None]:
    running: dict[Any, Unit] = {}
    finished = as_completed(loop=client.loop)
    while pending or running:
        while pending and len(running) < MOST_SUBMITTED:
            future = client.submit(_work, pending[-1], name, pure=False)
            running[future] = pending.pop()
            finished.add(future)
        future = next(finished)
        unit = running.pop(future)
        try:
            yield future.result()
        except KilledWorker:  # Dask has already retried it on other workers
            if not unit.halves():
                yield [FitRecord.failure(job.fit_id, CRASH_NOTE) for job in unit.jobs]
            else:
                pending += [replace(unit, jobs=(job,)) for job in unit.jobs]


def _work(unit: Unit, name: str) -> list[FitRecord]:
    data: Any = get_worker().plugins[name]
    if data.version != __version__:
        raise RebalanceError(f"A worker has rebalance {__version__}, not {data.version}. Install the same version.")
    single_threaded()  # left in force: restoring it would race with the worker's other threads
    return run_unit(unit, data.datasets)
