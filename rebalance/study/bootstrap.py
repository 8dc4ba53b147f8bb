"""A worker process's first steps.

Only the standard library is imported at the top. The parent waits while a new process reads its
arguments, so a heavy import here would start the workers one after another.
"""

import os
import pickle
import signal
import threading
import time
from contextlib import suppress
from typing import Any

Packed = tuple[bytes, list[bytearray]]

_datasets: Any = None


def pack(datasets: Any) -> Packed:
    """Arrays travel beside the pickle, so that a worker uses them in place instead of copying."""
    buffers: list[pickle.PickleBuffer] = []
    skeleton = pickle.dumps(datasets, protocol=5, buffer_callback=buffers.append)
    return skeleton, [bytearray(buffer.raw()) for buffer in buffers]


def start_packed(packed: Packed, parent: int) -> None:
    start(pickle.loads(packed[0], buffers=packed[1]), parent)


def start(datasets: Any, parent: int) -> None:
    global _datasets
    _datasets = datasets
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # the parent decides
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """On Windows `getppid` never changes, and may name a launcher instead of the run."""
    time.sleep(0.5)  # most workers are busy starting
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(1)


def work(unit: Any) -> Any:
    from rebalance.study.worker import run_unit

    return run_unit(unit, _datasets)
