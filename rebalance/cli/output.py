"""Where a command writes its rows: a file that is replaced whole, or standard output."""

import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from rebalance.core.errors import RebalanceError
from rebalance.core.files import atomic, is_stream

ADDED = (b"base_score", b"reason_", b"contribution_")  # the columns of --reasons


def require_new(out: Path | None, option: str, *inputs: Path) -> None:
    if out and not is_stream(out) and out.resolve() in (path.resolve() for path in inputs):
        raise RebalanceError(f"{option} would overwrite the input {out}. Choose another name.")


def require_replaceable(out: Path | None, content: str, columns: Sequence[str], *, overwrite: bool) -> None:
    """A file may be replaced without asking only if its header shows that the same command wrote it."""
    if out and out.suffix.lower() in (".xlsx", ".parquet", ".npz", ".gz"):
        raise RebalanceError(
            f"{content.capitalize()} are written as plain CSV. Name the file {out.with_suffix('.csv')}."
        )
    if out and out.is_file() and not is_stream(out) and out.stat().st_size and not overwrite:
        with out.open("rb") as stream:
            header = stream.readline(100_000).rstrip()
        # A column of the user's own after ours, such as their labels, would be lost.
        _, found, rest = header.partition(",".join(columns).encode())
        if not found or not all(name.startswith(ADDED) for name in rest.split(b",")[1:]):
            raise RebalanceError(f"{out} exists and does not hold {content} alone. Use --overwrite, or another --out.")


@contextmanager
def rows_output(out: Path | None) -> Iterator[BinaryIO]:
    """Standard output waits in a file too, so that a bad line late in the input leaves no output."""
    with atomic(out) if out else tempfile.TemporaryFile() as stream:
        yield stream
        if not out:
            stream.seek(0)
            shutil.copyfileobj(stream, sys.stdout.buffer)
            sys.stdout.buffer.flush()
