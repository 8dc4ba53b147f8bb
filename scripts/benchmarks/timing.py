"""The benchmarks' clocks: for a block of code, for a call on each row, and for a whole process tree."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import psutil

REBALANCE = (sys.executable, "-m", "rebalance")
SAMPLE_SECONDS = 0.1


class Stopwatch:
    """Starts when it is made. With `processor`, it counts this process's processor time, and not the time of day."""

    def __init__(self, *, processor: bool = False) -> None:
        self._clock = time.process_time if processor else time.perf_counter
        self._start = self._clock()

    def seconds(self) -> float:
        return self._clock() - self._start


def timed(call: Callable[..., Any], *arguments: Any, processor: bool = False) -> tuple[float, Any]:
    """The seconds that a call takes, and its result."""
    watch = Stopwatch(processor=processor)
    result = call(*arguments)
    return watch.seconds(), result


def median_seconds(score: Callable[[Any], Any], rows: Iterable[Any]) -> float:
    return median(timed(score, row)[0] for row in rows)


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: list[float]  # resident memory of the process and its children, sampled over time
    finished: bool


def measure(command: Sequence[str | Path], limit: float | None = None) -> Measurement:
    """Run a command to its end, or kill it after `limit` seconds."""
    samples: list[float] = []
    with tempfile.TemporaryFile() as errors:
        stopwatch = Stopwatch()
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors)
        ended = threading.Event()

        def watch() -> None:
            while not ended.wait(SAMPLE_SECONDS):
                with suppress(psutil.Error):
                    top = psutil.Process(process.pid)
                    tree = [top, *top.children(recursive=True)]
                    samples.append(sum(member.memory_info().rss for member in tree) / 1e6)
                    if limit and stopwatch.seconds() > limit:
                        for member in tree:
                            member.kill()

        threading.Thread(target=watch, daemon=True).start()
        status = process.wait()
        seconds = stopwatch.seconds()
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
