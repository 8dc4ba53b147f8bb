"""Atomic writes, file locks, and the user's cache and data folders."""

import errno
import glob
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rebalance.core.errors import RebalanceError


def is_stream(path: Path) -> bool:
    """Whether it is a pipe, a device or one of this process's own streams, and so no file that can be replaced."""
    return path.is_fifo() or path.is_char_device() or path.as_posix().startswith(("/dev/std", "/dev/fd/"))


@contextmanager
def atomic(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content reaches `path` whole or not at all. A file that a user can see goes through `outputs`.

    As with a shell's `>`, a symbolic link is followed, a file keeps its permissions, and a pipe is written to.
    """
    with naming_faults(path), ExitStack() as ending:
        if is_stream(path):
            yield ending.enter_context(_for_stream(path))
            return
        target = real_path(path)
        with partial_file(target, ending) as stream:
            yield stream
        partial_path(target).replace(target)


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise RebalanceError(f"Cannot write {path}: {error.strerror or error}.") from error


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))


@contextmanager
def _for_stream(path: Path) -> Iterator[BinaryIO]:
    with tempfile.TemporaryFile() as content:
        yield content
        content.seek(0)
        with path.open("ab") as stream:
            shutil.copyfileobj(content, stream)


@contextmanager
def partial_file(path: Path, ending: ExitStack) -> Iterator[BinaryIO]:
    """A stream into the path's partial file. `ending` removes that file, unless it has been renamed by then."""
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_abandoned_partials(path.parent, path.name)
    partial = partial_path(path)
    ending.callback(partial.unlink, missing_ok=True)
    with partial.open("wb") as stream:
        if path.exists():
            shutil.copymode(path, partial)  # before any content, which may be private
        yield stream
        stream.flush()
        os.fsync(stream.fileno())


def partial_path(path: Path) -> Path:
    """Where this process writes the file until it is whole."""
    return path.with_name(f".{path.name}.{os.getpid()}.partial")


def remove_abandoned_partials(folder: Path, name: str | None = None) -> None:
    """Remove what killed commands left of the file with that name, or of any file."""
    for partial in folder.glob(f".{glob.escape(name) if name else '*'}.*.partial"):
        import psutil

        process = partial.name.split(".")[-2]
        if re.fullmatch(r"[0-9]{1,9}", process) and not psutil.pid_exists(int(process)):
            with suppress(OSError):  # it may be another user's
                partial.unlink()


def supports_locks(folder: Path) -> bool:
    """False if the file system refuses to lock a file that nobody else uses, as some network ones do."""
    if sys.platform == "win32":
        return True
    import fcntl

    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            fcntl.lockf(probe, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.EINVAL)
    return True


def cache_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("REBALANCE_CACHE") or platformdirs.user_cache_dir("rebalance"))


def imports_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("REBALANCE_IMPORTS") or platformdirs.user_data_dir("rebalance"))
