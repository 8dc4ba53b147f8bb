"""Keeping the C libraries' own messages from the user."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


def silent_printer(prototype: Any) -> Any:
    """A C function that ignores its argument. The bindings' own is Python, and would swallow a Ctrl-C."""
    return ctypes.cast(ctypes.pythonapi.Py_IsInitialized, prototype)


@cache
def _c_error_stream() -> tuple[Any, int | None, int] | None:
    """The C library's `stderr` variable, its usual value, and a stream that leads nowhere."""
    try:
        libc = ctypes.CDLL(None)
        variable = ctypes.c_void_p.in_dll(libc, "__stderrp" if sys.platform == "darwin" else "stderr")
    except (OSError, TypeError, ValueError):  # as on Windows
        return None
    libc.fopen.restype = ctypes.c_void_p
    # Only glibc and macOS let the variable be set.
    is_variable = sys.platform == "darwin" or hasattr(libc, "gnu_get_libc_version")
    nowhere = is_variable and libc.fopen(os.devnull.encode(), b"w")
    return (variable, variable.value, nowhere) if nowhere else None


@contextmanager
def without_c_errors() -> Iterator[None]:
    """libsvm reports its iteration limit past its printer. Python's own stderr is not touched."""
    variable, usual, nowhere = _c_error_stream() or (ctypes.c_void_p(), None, None)
    variable.value = nowhere
    try:
        yield
    finally:
        variable.value = usual
