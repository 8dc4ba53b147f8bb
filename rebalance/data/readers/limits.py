"""Refusing a file that is too large, before it fills the memory."""

import gzip
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from rebalance.core.archives import ARCHIVE_FAULTS
from rebalance.core.errors import RebalanceError
from rebalance.data.source import ReadOptions

BYTES_PER_CELL = 8
DEFLATE_RATIO = 1032  # the most that gzip can expand


def require_size(path: Path, size: int, options: ReadOptions) -> None:
    if size > options.max_megabytes * 10**6:
        raise RebalanceError(
            f"{path} expands past the limit of {options.max_megabytes:,} MB. "
            "If the machine has several times that much memory, raise `max_megabytes`."
        )


def require_columns(path: Path, count: int, options: ReadOptions) -> None:
    if count > options.max_columns:
        raise RebalanceError(
            f"{path} has {count:,} columns, past the limit of {options.max_columns:,}. "
            "Save wide data in LIBSVM or .npz form, or raise `max_columns`."
        )


def require_small_text(path: Path, options: ReadOptions) -> None:
    """A gzip file's own record of its size wraps at 4 GB, so it is unpacked to be measured."""
    size, limit = path.stat().st_size, options.max_megabytes * 10**6
    if path.suffix.lower() == ".gz" and size * DEFLATE_RATIO > limit:
        size = 0
        with suppress(OSError, EOFError, zlib.error), gzip.open(path) as stream:  # the reader names these faults
            while size <= limit and (block := stream.read(2**22)):
                size += len(block)
    require_size(path, size, options)


def require_small_archive(path: Path, options: ReadOptions) -> None:
    with suppress(*ARCHIVE_FAULTS), zipfile.ZipFile(path) as archive:  # the reader names these faults
        require_size(path, sum(member.file_size for member in archive.infolist()), options)
