"""Waiting for work that may sit in a C library for minutes, while staying able to report and to be interrupted."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")
TICK_SECONDS = 1.0


def in_background(work: Callable[[], T]) -> "Future[T]":
    """Run the work in another thread, so that the main thread stays free to handle Ctrl-C.

    Python handles a signal only between calls into C. An executor would not do, since it waits for its thread at exit.
    """
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
