"""What every public function needs: its caller's arguments in the commands' terms, and notes as Python warnings."""

import inspect
import os
import traceback
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rebalance.core.plugins import Plugins, load_plugins
from rebalance.report.notes import Note, Notes
from rebalance.report.report import Report

PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"


def warning_notes() -> Notes:
    return Notes(_warn)


def warned(report: Report) -> Report:
    """The report, once the notes among its blocks have been given too."""
    for block in report.blocks:
        if isinstance(block, Note):
            _warn(block)
    return report


def _warn(note: Note) -> None:
    """Give the warning as if it came from the user's own line."""
    if note.level in ("warning", "error"):
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(inspect.currentframe()))
        outside = (level for level, file in enumerate(files, 1) if not file.startswith(PACKAGE))
        warnings.warn(str(note.text), stacklevel=next(outside, 1))


def plugins_of(named: Iterable[str | os.PathLike[str]]) -> Plugins:
    return load_plugins([named] if isinstance(named, str | os.PathLike) else named)


def texts(values: Any) -> list[str]:
    """From one value of any type, a list of them, or None. A mapping gives a NAME=VALUE for each entry."""
    if isinstance(values, dict):
        return [f"{name}={value}" for name, value in values.items()]
    return [] if values is None else list(map(str, values if isinstance(values, list | tuple) else [values]))
