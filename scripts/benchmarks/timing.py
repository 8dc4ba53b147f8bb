"""Timing a whole process tree, for the measuring scripts."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

REBALANCE = (sys.executable, "-m", "rebalance")
SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: list[float]  # resident memory of the process and its children, sampled over time
    finished: bool


def measure(command: Sequence[str | Path], limit: float | None = None) -> Measurement:
    """Run a command to its end, or kill it after `limit` seconds."""
    samples: list[float] = []
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors)
        ended = threading.Event()

        def watch() -> None:
            while not ended.wait(SAMPLE_SECONDS):
                with suppress(psutil.Error):
                    top = psutil.Process(process.pid)
                    tree = [top, *top.children(recursive=True)]
                    samples.append(sum(member.memory_info().rss for member in tree) / 1e6)
                    if limit and time.perf_counter() - start > limit:
                        for member in tree:
                            member.kill()

        threading.Thread(target=watch, daemon=True).start()
        status = process.wait()
        seconds = time.perf_counter() - start
        ended.set()
        finished = not (limit and seconds > limit)
        if status and finished:
            errors.seek(0)
            sys.exit(f"{' '.join(map(str, command))} exited with {status}:\n{errors.read().decode()}")
    return Measurement(seconds, samples, finished)


def processor_seconds(command: Sequence[str | Path], folder: str | None = None) -> float:
    """Of a command and all its children. `python -m` finds a package in `folder` before the installed one."""
    before = os.times()
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stderr}")
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system
