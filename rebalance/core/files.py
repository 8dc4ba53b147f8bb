"""Atomic writes, file locks, and the user's cache and data folders."""

import errno
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import platformdirs

from rebalance.core.errors import RebalanceError

PARTIAL_SUFFIX = ".partial"


def is_stream(path: Path) -> bool:
    """Whether it is a pipe, a device or one of this process's own streams, and so no file that can be replaced."""
    return path.is_fifo() or path.is_char_device() or path.as_posix().startswith(("/dev/std", "/dev/fd/"))


@contextmanager
def atomic(path: Path, *, replace: bool = True) -> Iterator[BinaryIO]:
    """A stream whose content reaches `path` whole or not at all.

    As with a shell's `>`, a symbolic link is followed, a file keeps its permissions, and a pipe is written to.
    Without `replace`, a file that exists by the end is an error, even if it appeared during the work.
    """
    try:
        with _for_stream(path) if is_stream(path) else _for_file(Path(os.path.realpath(path)), replace) as stream:
            yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise RebalanceError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def _for_stream(path: Path) -> Iterator[BinaryIO]:
    with tempfile.TemporaryFile() as content:
        yield content
        content.seek(0)
        with path.open("ab") as stream:
            shutil.copyfileobj(content, stream)


@contextmanager
def _for_file(path: Path, replace: bool) -> Iterator[BinaryIO]:
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with partial.open("wb") as stream:
            if path.exists():
                shutil.copymode(path, partial)  # before any content, which may be private
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if not replace:
            _claim(path)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _claim(path: Path) -> None:
    """Of several commands that create the same file at once, the system lets only one succeed."""
    try:
        path.touch(exist_ok=False)
    except FileExistsError as error:
        raise RebalanceError(
            f"{path} was written by another command meanwhile, and is kept. Use --overwrite, or another --out."
        ) from error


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


def write_text(path: Path, text: str) -> None:
    with atomic(path) as stream:
        stream.write(text.encode())


def cache_folder() -> Path:
    return Path(os.environ.get("REBALANCE_CACHE") or platformdirs.user_cache_dir("rebalance"))


def imports_folder() -> Path:
    return Path(os.environ.get("REBALANCE_IMPORTS") or platformdirs.user_data_dir("rebalance"))
