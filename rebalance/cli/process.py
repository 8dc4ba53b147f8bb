"""The process around a command: its signals and its output streams."""

import io
import os
import signal
import sys
import threading
from typing import Any, NoReturn

CLOSED_PIPE = 141
received: list[int] = []


def handle_signals() -> None:
    """SIGTERM, which SLURM and CI send, unwinds the run as Ctrl-C does."""
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)


def _interrupt(number: int, frame: Any) -> None:
    received.append(number)
    raise KeyboardInterrupt


def stop_if_interrupted() -> None:
    """A library's callback or finaliser can swallow the exception that a signal raised."""
    if received:
        raise KeyboardInterrupt


def interrupted_status() -> int:
    return 128 + (received[0] if received else signal.SIGINT)


def accept_any_text() -> None:
    """On Windows, redirected output has a local code page, which lacks most characters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_chosen = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if is_chosen else "utf-8", errors="backslashreplace")


def leave_closed_pipe() -> NoReturn:
    """A reader such as `head` has had enough. Like other tools, end in silence with the status of SIGPIPE."""
    sys.stdout = sys.stderr = io.StringIO()  # Python would otherwise complain when it flushes them at exit
    sys.exit(CLOSED_PIPE)


def leave_abandoned_fit() -> None:
    """End the process at once if a fit is still running in C, since Python's shutdown would free its arrays."""
    if received and threading.active_count() > 1:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(interrupted_status())
