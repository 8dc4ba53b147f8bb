"""Showing how far a run has come: a bar on a terminal, and otherwise a line every half minute."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rebalance.cli.console import plain, say
from rebalance.cli.process import stop_if_interrupted
from rebalance.core.errors import counted

Progress = Callable[[int, int], None]  # fits done, fits in all
LOG_SECONDS = 30


class Log:
    def __init__(self, name: str, clock: Callable[[], float] = time.monotonic) -> None:
        self._name, self._clock = name, clock
        self._start = self._last = clock()
        self._reused: int | None = None

    def __call__(self, done: int, total: int) -> None:
        now = self._clock()
        if self._reused is None:
            self._reused, self._start = done, now
        if now - self._last >= LOG_SECONDS and done < total:
            self._last, computed, spent = now, done - self._reused, now - self._start
            left = f"about {_duration(spent / computed * (total - done))} left" if computed else "time left unknown"
            say(f"{self._name}: {done:,} of {total:,} fits after {_duration(spent)}, {left}.")


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


@contextmanager
def progress_of(name: str) -> Iterator[Progress]:
    with _bar(name) if sys.stderr.isatty() else nullcontext(Log(name)) as shown:
        is_announced = False

        def progress(done: int, total: int) -> None:
            nonlocal is_announced
            stop_if_interrupted()
            if not is_announced and done < total:
                say(f"{name}: starting {counted(total - done, 'fit')}" + (f" of {total:,}." if done else "."))
            is_announced = True
            shown(done, total)

        yield progress


@contextmanager
def _bar(name: str) -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("fits"),
        progress.TimeRemainingColumn(),
    )
    # Without a refresh thread, workers can be forked.
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task(plain(name), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)
