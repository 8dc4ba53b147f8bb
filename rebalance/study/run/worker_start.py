"""A worker process's first steps.

Only the standard library is imported at the top. The parent waits while a new process reads its
arguments, so a heavy import here would start the workers one after another.
"""

import ctypes
import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Any

Packed = tuple[bytes, list[bytearray]]

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3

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
    keep_freed_memory()
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def keep_freed_memory() -> None:
    """glibc hands large blocks back to the system at once, and the next fit then waits for fresh pages."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(M_TRIM_THRESHOLD, 128 * 2**20)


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
    from rebalance.study.run.worker import run_unit

    return run_unit(unit, _datasets)
