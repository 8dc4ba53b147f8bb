"""Checking, before any work, that a command may write where it was told to."""

from collections.abc import Iterable
from pathlib import Path

from rebalance.core.errors import RebalanceError
from rebalance.core.files import is_stream
from rebalance.core.outputs import Kind, Output


def checked_output(path: Path, kind: Kind, inputs: Iterable[Path | None], *, overwrite: bool) -> Output:
    """The output, once it is known that writing it loses nothing. Not even `overwrite` replaces an input."""
    if not is_stream(path) and path.resolve() in (source.resolve() for source in inputs if source):
        raise RebalanceError(f"Writing {path} would overwrite the input. Choose another name.")
    if kind in ("predictions", "ranking") and path.suffix.lower() in (".xlsx", ".parquet", ".npz", ".gz"):
        raise RebalanceError(f"The rows are written as plain CSV. Name the file {path.with_suffix('.csv')}.")
    output = Output(path, kind, overwrite)
    output.require_replaceable()
    return output


def checked_page(path: Path | None, inputs: Iterable[Path | None], *, overwrite: bool) -> Output | None:
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise RebalanceError(f"--html names the page to write. Use a name such as {path.with_suffix('.html')}.")
    return checked_output(path, "page", inputs, overwrite=overwrite) if path else None
