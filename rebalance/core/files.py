"""Atomic writes, and the user's cache and data folders."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import platformdirs

from rebalance.core.errors import RebalanceError

PARTIAL_SUFFIX = ".partial"


@contextmanager
def atomic(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content replaces `path` whole or not at all."""
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise RebalanceError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_text(path: Path, text: str) -> None:
    with atomic(path) as stream:
        stream.write(text.encode())


def cache_folder() -> Path:
    return Path(os.environ.get("REBALANCE_CACHE") or platformdirs.user_cache_dir("rebalance"))


def imports_folder() -> Path:
    return Path(os.environ.get("REBALANCE_IMPORTS") or platformdirs.user_data_dir("rebalance"))
